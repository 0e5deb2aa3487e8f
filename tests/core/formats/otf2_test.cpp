#include "core/formats/otf2/otf2_collectives.h"
#include "core/structure/calls/collectives.h"
#include "tests/support/format_samples.h"
#include "tests/support/test_registry.h"
#include "tests/support/traces.h"

#include <numeric>
#include <set>

namespace traceloom::test {

class Otf2Test : public QObject {
    Q_OBJECT

    using Operation = otf2::Operation;
    using Counting = otf2::ByteCounting;
    using Recorded = std::vector<std::pair<std::int64_t, std::int64_t>>; // each member's bytes sent and received

    static std::int64_t sizeOf(Operation operation, Counting counting, const Recorded& members)
    {
        std::vector<otf2::CollectivePart> parts;
        for (const auto& [sent, received] : members)
            parts.push_back({.operation = operation,
                             .process = std::uint32_t(parts.size()),
                             .memberCount = std::ssize(members),
                             .sent = sent,
                             .received = received});
        otf2::resolveCollectives(parts, counting);
        return parts.back().bytes;
    }
    static MpiCall call(Operation operation, std::uint64_t sent, std::uint64_t received)
    {
        return {MpiCall::Collective, int(operation), sent, received};
    }
    static std::string collectivesOf(const Job& job)
    {
        std::multiset<std::string> all;
        for (const Collective& own : job.collectives->list)
            all.insert(std::string(job.collectives->operations[own.operation]) + " " +
                       std::to_string(own.bytes.value_or(-1)) + " x" + std::to_string(own.memberCount) + ";");
        return std::accumulate(all.begin(), all.end(), std::string());
    }
    static bool hasLibrary() { return !writeOtf2Sample(Folder().path(), 1).isEmpty(); }

private slots:
    void sizesAreThoseOfNcclTests();
    void theCountingComesFromTheArchive();
    void nonBlockingCollectivesPairInTheOrderOfTheirStart();
    void twoArchivesKeepTheirMessages();
};

TRACELOOM_TEST(Otf2Test)

// Three members and blocks of 400 bytes, or of 400, 800 and 1,200. The root is the first.
void Otf2Test::sizesAreThoseOfNcclTests()
{
    struct Case {
        Operation operation;
        std::int64_t size;
        Recorded scoreP, scorePInPlace, ezTrace;
    };
    const Recorded three(3, {1200, 1200}), two(3, {800, 800}), one(3, {400, 400});
    const Case cases[] = {
        {Operation::AllReduce, 400, three, two, one},
        {Operation::AllGather, 1200, three, two, one},
        {Operation::AllToAll, 1200, three, two, one},
        {Operation::ReduceScatterBlock, 1200, three, two, {}},
        {Operation::AllToAllV, 1200, three, {}, three},
        {Operation::Broadcast, 400, {{1200, 400}, {0, 400}, {0, 400}}, {}, one},
        {Operation::Reduce, 400, {{400, 1200}, {400, 0}, {400, 0}}, {{0, 800}, {400, 0}, {400, 0}}, one},
        {Operation::Gather, 1200, {{400, 1200}, {400, 0}, {400, 0}}, {{0, 800}, {400, 0}, {400, 0}}, one},
        {Operation::Scatter, 1200, {{1200, 400}, {0, 400}, {0, 400}}, {{800, 0}, {0, 400}, {0, 400}}, one},
        {Operation::GatherV, 2400, {{400, 2400}, {800, 0}, {1200, 0}}, {}, {{400, 2400}, {800, 2400}, {1200, 2400}}},
        {Operation::ScatterV, 2400, {{2400, 400}, {0, 800}, {0, 1200}}, {}, {{2400, 400}, {2400, 800}, {2400, 1200}}},
        {Operation::AllGatherV,
         2400,
         {{1200, 2400}, {2400, 2400}, {3600, 2400}},
         {{800, 2000}, {1600, 1600}, {2400, 1200}},
         {{400, 2400}, {800, 2400}, {1200, 2400}}},
        {Operation::ReduceScatter, 2400, {{2400, 1200}, {2400, 2400}, {2400, 3600}}, {}, Recorded(3, {2400, 2400})},
        {Operation::Scan, 400, {{1200, 400}, {800, 800}, {400, 1200}}, {{800, 0}, {400, 400}, {0, 800}}, {}},
        {Operation::ExclusiveScan, 400, {{800, 0}, {400, 400}, {0, 800}}, {}, {}}};
    for (const Case& own : cases) {
        for (const Recorded* members : {&own.scoreP, &own.scorePInPlace, &own.ezTrace}) {
            const Counting counting = members == &own.ezTrace ? Counting::OneMember : Counting::EveryMember;
            QVERIFY2(members->empty() || sizeOf(own.operation, counting, *members) == own.size,
                     std::string(nameOf(own.operation)).c_str());
        }
    }
    // One double among eight, in place: 56 bytes are not 8 times 7.
    QCOMPARE(sizeOf(Operation::AllReduce, Counting::EveryMember, Recorded(8, {56, 56})), 8);
}

void Otf2Test::theCountingComesFromTheArchive()
{
    if (!hasLibrary())
        QSKIP("built without libotf2");
    const auto read = [](const char* creator, std::uint64_t sentByRoot) {
        const MpiCall reduction = call(Operation::AllReduce, 800, 800);
        Otf2Job job{.creator = creator, .callsOfRanks = {{reduction}, {reduction}}};
        for (std::size_t rank = 0; rank < 2 && sentByRoot > 0; ++rank)
            job.callsOfRanks[rank].push_back(call(Operation::Broadcast, rank == 0 ? sentByRoot : 0, 40));
        const Folder folder;
        const JobPtr loaded = loadPath(writeOtf2Job(folder.path(), job));
        return collectivesOf(*loaded) + codesOf(loaded->diagnostics);
    };
    QCOMPARE(read("Score-P 9.0", 0), "allreduce 400 x2;");
    QCOMPARE(read("EZTrace", 0), "allreduce 800 x2;");
    QCOMPARE(read("", 80), "allreduce 400 x2;broadcast 40 x2;");
    QCOMPARE(read("", 40), "allreduce 800 x2;broadcast 40 x2;");
    QCOMPARE(read("", 0), "allreduce 400 x2;assumed-sizes");
}

void Otf2Test::nonBlockingCollectivesPairInTheOrderOfTheirStart()
{
    if (!hasLibrary())
        QSKIP("built without libotf2");
    const auto start = [](std::uint64_t request) { return MpiCall{.kind = MpiCall::Request, .request = request}; };
    const auto wait = [](std::uint64_t request, std::uint64_t bytes) {
        return MpiCall{MpiCall::Completion, int(Operation::AllReduce), 2 * bytes, 2 * bytes, request};
    };
    const MpiCall barrier = call(Operation::Barrier, 0, 0);
    const Folder folder;
    const JobPtr job = loadPath(writeOtf2Job(
        folder.path(),
        {.creator = "Score-P",
         .callsOfRanks = {{start(1), start(2), wait(1, 40), wait(2, 80), barrier, start(1), wait(1, 16), start(9)},
                          {start(7), start(8), barrier, wait(8, 80), wait(7, 40), start(7), wait(7, 16)}}}));
    QCOMPARE(collectivesOf(*job), "barrier 0 x2;iallreduce 16 x2;iallreduce 40 x2;iallreduce 80 x2;");
    QVERIFY(mentions(job->diagnostics.at(0).message, "1 collective call with no recorded end"));
    const Rank& rank = *job->ranks.at(1).data;
    QCOMPARE(rank.flows.size(), 3U);
    QVERIFY(rank.start[rank.flows[0].from] == 0 && rank.start[rank.flows[0].to] == 8000);
}

void Otf2Test::twoArchivesKeepTheirMessages()
{
    if (!hasLibrary())
        QSKIP("built without libotf2");
    // Both have a communicator 0, with other members.
    const auto send = [](std::uint64_t bytes) {
        return std::vector<MpiCall>{{.kind = MpiCall::Send, .sent = bytes, .peer = 1}, call(Operation::Barrier, 0, 0)};
    };
    const auto receive = [](std::uint64_t bytes) {
        return std::vector<MpiCall>{{.kind = MpiCall::Receive, .received = bytes}, call(Operation::Barrier, 0, 0)};
    };
    constexpr std::uint64_t date = 1'800'000'000'000'000'000;
    const Folder folder;
    writeOtf2Job(
        folder.path(),
        {.name = "a", .callsOfRanks = {send(16), receive(16), {call(Operation::Barrier, 0, 0)}}, .date = date});
    writeOtf2Job(folder.path(), {.name = "b", .callsOfRanks = {send(32), receive(32)}, .date = date + 1'000'000});
    const JobPtr job = folder.load();
    QCOMPARE(job->extent.start, Nanos(date));
    QCOMPARE(collectivesOf(*job), "barrier 0 x2;barrier 0 x3;sendrecv 16 x2;sendrecv 32 x2;");
}

} // namespace traceloom::test

#include "otf2_test.moc"
