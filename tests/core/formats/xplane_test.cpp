#include "core/formats/xplane/replica_groups.h"
#include "core/structure/calls/collectives.h"
#include "tests/support/proto.h"
#include "tests/support/test_registry.h"
#include "tests/support/traces.h"

#include <numeric>
#include <set>

namespace traceloom::test {
namespace {

// A plane with one line. An event's stats are integers, or else texts.
class PlaneSample {
public:
    explicit PlaneSample(const std::string& name) : m_plane(Proto().text(2, name)) {}

    PlaneSample& event(std::string_view name, Nanos start, Nanos duration,
                       const std::map<std::string, std::string>& stats)
    {
        ++m_kindCount;
        m_plane.part(4, Proto().number(1, m_kindCount).part(2, namedEntry(m_kindCount, name)));
        Proto own = Proto().number(1, m_kindCount).number(2, 1000 * start).number(3, 1000 * duration);
        for (const auto& [key, value] : stats) {
            const std::optional<std::int64_t> number = parseInteger(value);
            own.part(4, number ? stat(key).number(4, *number) : stat(key).text(5, value));
        }
        m_line.part(4, own);
        return *this;
    }
    PlaneSample& program(const Proto& module)
    {
        const Proto encoded = stat("Hlo Proto").part(6, Proto().part(1, module));
        m_plane.part(4, Proto().number(1, 1).part(2, namedEntry(1, "jit_f(5)").part(5, encoded)));
        return *this;
    }
    std::string bytes() const { return Proto().part(1, Proto(m_plane).part(3, m_line)).bytes(); }

private:
    Proto stat(const std::string& name)
    {
        const auto [entry, isNew] = m_statIds.try_emplace(name, std::ssize(m_statIds) + 1);
        if (isNew)
            m_plane.part(5, Proto().number(1, entry->second).part(2, namedEntry(entry->second, name)));
        return Proto().number(1, entry->second);
    }

    Proto m_plane;
    Proto m_line = namedEntry(1, "Stream #1");
    int m_kindCount = 0;
    std::map<std::string, std::int64_t> m_statIds;
};

} // namespace

class XPlaneTest : public QObject {
    Q_OBJECT

    static Proto repeated(std::uint32_t field, const std::vector<int>& values, Proto message = {})
    {
        for (const int value : values)
            message.number(field, value);
        return message;
    }
    static Proto listed(const std::vector<std::vector<int>>& groups)
    {
        Proto list;
        for (const std::vector<int>& group : groups)
            list.part(1, repeated(1, group));
        return Proto().part(87, list);
    }
    static Proto floats(int count) { return Proto().number(2, 11).number(3, count); }
    static Proto moduleWith(Proto instruction, const char* opcode)
    {
        return Proto()
            .text(1, "jit_f")
            .part(3, Proto().part(2, instruction.text(1, "op").text(2, opcode).part(3, floats(100))));
    }
    // Each GPU runs "op" once, all at the same time.
    static std::string hostWith(int gpus, const Proto& module)
    {
        std::string bytes = PlaneSample("/host:metadata").program(module).bytes();
        for (int gpu = 0; gpu < gpus; ++gpu)
            bytes += PlaneSample("/device:GPU:" + std::to_string(gpu))
                         .event("ncclKernel", 1000, 5000, {{"hlo_op", "op"}, {"program_id", "5"}})
                         .bytes();
        return bytes;
    }
    static JobPtr load(const std::string& bytes, int hosts = 1)
    {
        const Folder folder;
        for (int host = 0; host < hosts; ++host)
            folder.write(QString("w%1.xplane.pb").arg(host), bytes);
        return folder.load();
    }
    // The ranks of each collective.
    static std::string membersOf(const JobPtr& job)
    {
        std::set<std::string> all;
        for (const Collective& collective : job->collectives->list) {
            std::string ranks;
            for (std::uint32_t i = 0; i < collective.memberCount; ++i)
                ranks += std::to_string(job->collectives->members[collective.firstMember + i].rank);
            std::ranges::sort(ranks);
            all.insert(ranks + " ");
        }
        return std::accumulate(all.begin(), all.end(), std::string());
    }

private slots:
    void readsEveryFormOfReplicaGroups();
    void subgroupsFollowTheOrderOfTheMesh();
    void subgroupsAreFoundAcrossHosts();
    void sizesComeFromTheShapes();
    void copiesAreMemoryAndWorkHasItsLaunchsStep();
};

TRACELOOM_TEST(XPlaneTest)

void XPlaneTest::readsEveryFormOfReplicaGroups()
{
    using Groups = xplane::ReplicaGroups;
    const auto read = [](const Proto& instruction) { return xplane::replicaGroupsIn(instruction.bytes()); };
    const Groups rows{{0, 1, 2}, {3, 4, 5}};
    const Groups columns{{0, 3}, {1, 4}, {2, 5}};
    QVERIFY(read(listed({{2, 0, 1}, {3, 4, 5}})) == rows);
    QVERIFY(read(Proto().part(49, repeated(1, {0, 1, 2})).part(49, repeated(1, {3, 4, 5}))) == rows);

    const auto iota = [](int size, const std::vector<int>& sides, const std::vector<int>& order) {
        return repeated(4, order, repeated(3, sides, Proto().number(2, size)));
    };
    QVERIFY(read(Proto().part(92, iota(3, {6}, {0}))) == rows);
    QVERIFY(read(Proto().part(87, Proto().part(2, iota(2, {2, 3}, {1, 0})))) == columns);
    QVERIFY(read(Proto().part(92, iota(2, {2, 2, 2}, {2, 0, 1}))) == Groups({{0, 2}, {4, 6}, {1, 3}, {5, 7}}));
    QVERIFY(read(Proto().part(92, iota(2, {2, 3}, {1, 1}))).empty());
    QVERIFY(read(Proto().part(92, iota(2, {1 << 20, 1 << 20}, {}))).empty());

    const Proto mesh = Proto().part(1, Proto().number(2, 2)).part(1, Proto().number(2, 3));
    QVERIFY(read(Proto().part(93, Proto().part(1, mesh).part(2, Proto()))) == columns);
    QVERIFY(read(Proto().part(93, Proto().part(1, mesh).part(2, Proto().number(1, 1)))) == rows);
    QVERIFY(read(Proto().part(93, Proto().part(1, repeated(2, {0, 1, 2, 5, 4, 3}, mesh)).part(2, Proto()))) ==
            Groups({{0, 5}, {1, 4}, {2, 3}}));
    const Proto outerHalf = Proto().part(2, Proto().number(1, 1).number(2, 2));
    QVERIFY(read(Proto().part(93, Proto().part(1, Proto().part(1, Proto().number(2, 6))).part(2, outerHalf))) ==
            columns);

    Proto permutation;
    for (const int source : {0, 1, 4, 3})
        permutation.part(52, Proto().number(1, source).number(2, source + 1));
    QVERIFY(read(permutation) == rows);
}

void XPlaneTest::subgroupsFollowTheOrderOfTheMesh()
{
    const std::string gpus = hostWith(4, moduleWith(listed({{0, 1}, {2, 3}}), "all-reduce"));
    const JobPtr assumed = load(gpus);
    QCOMPARE(membersOf(assumed), "01 23 ");
    QVERIFY(mentions(codesOf(assumed->diagnostics), "assumed-device-order"));

    PlaneSample host("/host:CPU");
    int partition = 0;
    for (const char* device : {"3", "0", "2", "1"})
        host.event("Execute", 0, 10,
                   {{"name", "jit_f"}, {"partition", std::to_string(partition++)}, {"global_device_id", device}});
    const JobPtr stated = load(gpus + host.bytes());
    QCOMPARE(membersOf(stated), "03 12 ");
    QVERIFY(!mentions(codesOf(stated->diagnostics), "assumed-device-order"));
}

void XPlaneTest::subgroupsAreFoundAcrossHosts()
{
    const auto onTwoHosts = [](const std::vector<std::vector<int>>& groups) {
        return load(hostWith(2, moduleWith(listed(groups), "all-reduce")), 2);
    };
    QCOMPARE(membersOf(onTwoHosts({{0, 1}, {2, 3}})), "01 23 ");
    QCOMPARE(membersOf(onTwoHosts({{0, 2}, {1, 3}})), "02 13 ");
    QCOMPARE(membersOf(onTwoHosts({{0, 1, 2, 3}})), "0123 ");
    QVERIFY(mentions(codesOf(onTwoHosts({{0, 3}, {1, 2}})->diagnostics), "unknown-subgroups"));
}

void XPlaneTest::sizesComeFromTheShapes()
{
    const auto callOf = [](const Proto& module) {
        const JobPtr job = load(hostWith(4, module));
        const Collective& first = job->collectives->list.at(0);
        return std::string(job->collectives->operations[first.operation]) + " " +
               std::to_string(first.bytes.value_or(-1)) + " " + membersOf(job);
    };
    const Proto pairs = listed({{0, 2}, {1, 3}});
    QCOMPARE(callOf(moduleWith(pairs, "all-reduce-start")), "all-reduce-start 400 02 13 ");
    QCOMPARE(callOf(moduleWith(pairs, "reduce-scatter")), "reduce-scatter 800 02 13 ");

    const Proto inputAndOutput = Proto().number(2, 13).part(4, floats(50)).part(4, floats(100));
    const Proto gather = Proto(pairs).text(1, "op").text(2, "all-gather-start").part(3, inputAndOutput);
    QCOMPARE(callOf(Proto().part(3, Proto().part(2, gather))), "all-gather-start 400 02 13 ");

    const Proto wrapped =
        Proto().number(5, 8).part(2, Proto(pairs).text(1, "inner").text(2, "all-to-all").part(3, floats(25)));
    const Proto caller = Proto().part(2, Proto().text(1, "op").text(2, "async-start").number(38, 8));
    QCOMPARE(callOf(Proto().part(3, wrapped).part(3, caller)), "all-to-all-start 100 02 13 ");
}

void XPlaneTest::copiesAreMemoryAndWorkHasItsLaunchsStep()
{
    // The work runs after the host has left its step.
    const std::string host = PlaneSample("/host:CPU")
                                 .event("train", 0, 1000, {{"_r", "1"}, {"step_num", "12"}})
                                 .event("launch", 100, 10, {{"correlation_id", "1"}})
                                 .event("launch", 200, 10, {{"correlation_id", "2"}})
                                 .bytes();
    const std::string first = PlaneSample("/device:GPU:0")
                                  .event("CopyDeviceToDevice", 2000, 100,
                                         {{"correlation_id", "1"}, {"memcpy_details", "kind:Unknown size:500 dest:2"}})
                                  .event("fill", 3000, 100, {{"memset_details", "num_bytes:100"}})
                                  .event("copy_fusion", 4000, 100, {})
                                  .bytes();
    const JobPtr job =
        load(host + first + PlaneSample("/device:GPU:1").event("gemm", 2000, 100, {{"correlation_id", "2"}}).bytes());
    for (const JobRank& own : job->ranks)
        QCOMPARE(own.data->steps.at(own.data->step[own.data->work[0]]).number, 12);
    const Rank& rank = *job->ranks.at(0).data;
    QCOMPARE(rank.typeOf(sliceNamed(rank, "copy_fusion")).workClass, WorkClass::Computation);
    const std::vector<Copy>& copies = rank.meaning.copies;
    QCOMPARE(copies.size(), 2U);
    QVERIFY(rank.strings[copies[0].kind] == "Memcpy DtoD" && copies[0].gigabytesPerSecond == 5);
    QVERIFY(rank.strings[copies[1].kind] == "Memset" && copies[1].gigabytesPerSecond == 1);
}

} // namespace traceloom::test

#include "xplane_test.moc"
