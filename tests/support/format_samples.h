#pragma once

#include <QString>

#include <string>
#include <vector>

namespace traceloom::test {

// Simulated files of each format, for tests, benchmarks and the fuzzers' seeds. Each repeats one round of work.

// Round i begins at 10 i µs: "step" for 8 µs, with "load" from 1 to 3 µs.
std::string chromeSample(int rounds);
// The same, 5 ms later, on an incremental clock. "load" launches "gemm", which runs from 4 to 6 µs, and a counter grows
// by 2.
std::string perfettoSample(int rounds);
// One TPU. Each round of 20 ms is a step with a "while.1" around a "fusion.1", and an all-reduce between slices.
std::string xplaneSample(int rounds);
std::string foldedSample(int rounds);
// Two processes, 11 on GPU 1 and 12 on GPU 0, that use the same correlations. `extraSql` runs last.
void writeNsightSample(const QString& path, int rounds, const std::string& extraSql = {});
// Runs the statements in a new database. With `leavesLog`, their rows stay in its write-ahead log.
void writeDatabase(const QString& path, const std::string& sql, bool leavesLog = false);
// Two ranks, whose clock has 3 ticks a nanosecond. Rank 0 sends before rank 1 receives, and then both reduce.
// Returns the anchor, or nothing if the build lacks libotf2.
QString writeOtf2Sample(const QString& folder, int rounds);

// A region "MPI_Call" of 1 µs with one record. The operation is an OTF2_CollectiveOp.
struct MpiCall {
    enum Kind : std::uint8_t { Collective, Request, Completion, Send, Receive };

    Kind kind = Collective;
    int operation = 0;
    std::uint64_t sent = 0;
    std::uint64_t received = 0;
    std::uint64_t request = 0;
    std::uint32_t peer = 0; // or root
};
struct Otf2Job {
    std::string name = "run";
    std::string creator;
    std::vector<std::vector<MpiCall>> callsOfRanks; // each 2 µs after the one before, on one communicator
    std::vector<std::uint64_t> members;             // of that; empty for all ranks
    std::uint64_t date = 0;                         // in Unix nanoseconds
};
// Returns the anchor, or nothing if the build lacks libotf2.
QString writeOtf2Job(const QString& folder, const Otf2Job& job);

} // namespace traceloom::test
