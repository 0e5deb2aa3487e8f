#include "tests/support/format_samples.h"

#include "tests/support/proto.h"

#include <sqlite3.h>

#include <array>
#include <memory>
#include <stdexcept>

namespace traceloom::test {
namespace {

enum StatId : std::uint8_t {
    Category = 1,
    Program,
    Symbol,
    Flops,
    BytesAccessed,
    Group,
    PeakFlops,
    PeakHbm,
    HloProto,
    DcnInfo,
    StartTime
};

Proto planeNamed(std::string_view name)
{
    Proto plane = Proto().text(2, name);
    int id = 0;
    for (const char* stat :
         {"hlo_category", "program_id", "symbol_id", "flops", "bytes_accessed", "group_id", "peak_teraflops_per_second",
          "peak_hbm_bw_gigabytes_per_second", "Hlo Proto", "dcn_collective_info", "profile_start_time"}) {
        ++id;
        plane.part(5, Proto().number(1, id).part(2, namedEntry(id, stat)));
    }
    return plane;
}

Proto integerStat(StatId id, std::int64_t value)
{
    return Proto().number(1, id).number(4, value);
}

Proto programPlane()
{
    const auto attribute = [](const char* key, const char* value) { return Proto().text(1, key).text(2, value); };
    const Proto attributes = Proto()
                                 .part(1, attribute("_xla_host_transfer_rendezvous", "grads"))
                                 .part(1, attribute("_xla_megascale_transfer_type", "ALL_REDUCE"));
    const Proto shape = Proto()
                            .number(2, 13)
                            .part(4, Proto().number(2, 11).number(3, 1000).number(3, 250))
                            .part(4, Proto().number(2, 17));
    const Proto computation =
        Proto()
            .part(2, Proto().text(1, "send.1").text(2, "send").number(26, 1).part(68, attributes))
            .part(2, Proto().text(1, "recv-done.1").text(2, "recv-done").number(26, 1).part(3, shape));
    const Proto program = Proto().number(1, HloProto).part(6, Proto().part(1, Proto().part(3, computation)));
    return planeNamed("/host:metadata")
        .part(4, Proto().number(1, 1).part(2, namedEntry(1, "train(42)").part(5, program)));
}

} // namespace

std::string chromeSample(int rounds)
{
    std::string json = "[";
    for (int i = 0; i < rounds; ++i) {
        const auto at = [&](int micros) { return R"("pid": 1, "tid": 2, "ts": )" + std::to_string(10LL * i + micros); };
        json += std::string(i == 0 ? "" : ",\n") + R"({"ph": "B", "cat": "app", "name": "step", )" + at(0) +
                R"(, "args": {"round": )" + std::to_string(i) + "}},\n" +
                R"({"ph": "X", "cat": "io", "name": "load", "dur": 2, )" + at(1) +
                R"(, "args": {"file": "shard.bin"}},)" + "\n" + R"({"ph": "E", )" + at(8) + "}";
    }
    return json + "]";
}

std::string perfettoSample(int rounds)
{
    Proto trace;
    const auto add = [&](Proto packet, int flags = 2) { trace.part(1, packet.number(10, 1).number(13, flags)); };
    add(Proto()
            .part(59, Proto().number(58, 64).part(11, Proto().number(11, 7).number(31, 8)))
            .part(12, Proto()
                          .part(2, namedEntry(1, "step"))
                          .part(2, namedEntry(2, "load"))
                          .part(2, namedEntry(3, "gemm"))
                          .part(3, namedEntry(1, "round"))
                          .part(24, namedEntry(1, "compute")))
            .part(6, Proto()
                         .part(1, Proto().number(1, 64).number(2, 1000).number(3, 1).number(4, 1000))
                         .part(1, Proto().number(1, 6).number(2, 5'000'000))),
        1);
    add(Proto().part(60, Proto().number(1, 7).part(4, Proto().number(1, 1).number(2, 2).text(5, "main"))));
    add(Proto().part(60, Proto().number(1, 8).number(5, 7).text(2, "bytes").part(8, Proto().number(5, 1))));
    for (int i = 0; i < rounds; ++i) {
        add(Proto()
                .number(8, i == 0 ? 0 : 2)
                .part(11, Proto().number(9, 1).number(10, 1).number(12, 2).part(4, Proto().number(1, 1).number(4, i))));
        add(Proto().number(8, 1).part(11, Proto().number(9, 1).number(10, 2).part(3000, Proto().number(1, i))));
        add(Proto().number(8, 2).part(11, Proto().number(9, 2)));
        add(Proto().number(8, 1).part(53, Proto().number(1, i).number(2, 2000).number(13, 1).number(20, 3)));
        add(Proto().number(8, 4).part(11, Proto().number(9, 2)));
    }
    return trace.bytes();
}

std::string xplaneSample(int rounds)
{
    Proto plane = planeNamed("/device:TPU:0");
    plane.part(6, Proto().number(1, PeakFlops).real(2, 100)).part(6, Proto().number(1, PeakHbm).real(2, 1000));
    const Proto fourEndpoints = Proto().part(2, Proto().text(1, "").text(1, "").text(1, "").text(1, ""));
    int id = 0;
    for (const auto& [name, category] : {std::pair("while.1", "while"),
                                         {"fusion.1", "loop fusion"},
                                         {"send.1", "host send"},
                                         {"recv-done.1", "host recv-done"},
                                         {"train(42)", ""}}) {
        ++id;
        Proto kind = namedEntry(id, id == 5 ? name : "%" + std::string(name) + " = op()").text(4, name);
        kind.part(5, Proto().number(1, Category).text(5, category))
            .part(5, integerStat(Program, 42))
            .part(5, integerStat(Symbol, id));
        if (id == 2)
            kind.part(5, integerStat(Flops, 3'000'000)).part(5, integerStat(BytesAccessed, 1'000'000));
        plane.part(4, Proto().number(1, id).part(2, kind.part(5, Proto().number(1, DcnInfo).part(6, fourEndpoints))));
    }
    Proto ops = namedEntry(1, "XLA Ops");
    Proto modules = namedEntry(2, "XLA Modules");
    Proto steps = namedEntry(3, "Steps");
    constexpr std::int64_t micro = 1'000'000;
    for (int i = 0; i < rounds; ++i) {
        const auto event = [&](int kind, std::int64_t start, std::int64_t duration) {
            return Proto().number(1, kind).number(2, 20'000 * micro * i + start).number(3, duration);
        };
        ops.part(4, event(1, 0, 10 * micro))
            .part(4, event(2, micro, 2 * micro + 500))
            .part(4, event(3, 1000 * micro, 100 * micro))
            .part(4, event(4, 5000 * micro, 700 * micro));
        modules.part(4, event(5, 0, 10'000 * micro));
        if (i < 10)
            steps.part(4, event(5, 0, 20'000 * micro).part(4, integerStat(Group, i)));
    }
    plane.part(3, ops).part(3, modules).part(3, steps);
    return Proto()
        .part(1, plane)
        .part(1, programPlane())
        .part(1, planeNamed("Task Environment").part(6, integerStat(StartTime, 1'700'000'000'000'000'000)))
        .bytes();
}

std::string foldedSample(int rounds)
{
    std::string text;
    for (int i = 0; i < rounds; ++i)
        text += "main;train;layer_" + std::to_string(i % 97) + ";forward;op_" + std::to_string(i % 89) + " 3\n";
    return text;
}

void writeNsightSample(const QString& path, int rounds, const std::string& extraSql)
{
    const std::string sql = R"(
        CREATE TABLE StringIds (id INTEGER PRIMARY KEY, value TEXT);
        INSERT INTO StringIds VALUES (1, 'gemm'), (2, 'ncclKernel_AllReduce'), (3, 'cudaLaunchKernel_v7000'), (4, 'forward');
        CREATE TEMP TABLE calls AS WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i + 1 < 2 * )" +
                            std::to_string(rounds) + R"()
            SELECT i, i * 1000 AS at, pid, pid << 24 AS id FROM n, (SELECT 11 AS pid UNION SELECT 12);
        CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL AS SELECT at + 200 AS start, at + 700 AS "end", id AS globalPid, 12 - pid AS deviceId,
            7 AS streamId, i + 1 AS correlationId, 1 + i % 2 AS demangledName, 8 AS gridX, 1 AS gridY, 1 AS gridZ FROM calls;
        CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME AS SELECT at + 10 AS start, at + 10 + pid AS "end", id + 5 AS globalTid, 3 AS nameId,
            i + 1 AS correlationId FROM calls;
        CREATE TABLE NVTX_EVENTS AS SELECT at AS start, at + 100 AS "end", id + 5 AS globalTid, 59 AS eventType, 4 AS textId FROM calls;)" +
                            extraSql;
    writeDatabase(path, sql);
}

void writeDatabase(const QString& path, const std::string& sql, bool leavesLog)
{
    sqlite3* connection = nullptr;
    sqlite3_open(path.toUtf8().constData(), &connection);
    const std::unique_ptr<sqlite3, int (*)(sqlite3*)> owner(connection, sqlite3_close);
    sqlite3_db_config(connection, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, int(leavesLog), nullptr);
    if (sqlite3_exec(connection, ((leavesLog ? "PRAGMA journal_mode = WAL;" : "") + sql).c_str(), nullptr, nullptr,
                     nullptr) != SQLITE_OK)
        throw std::runtime_error(sqlite3_errmsg(connection));
}

} // namespace traceloom::test
