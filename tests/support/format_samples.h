#pragma once

#include <QString>

#include <string>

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
// Two ranks, whose clock has 3 ticks a nanosecond. Rank 0 sends before rank 1 receives, and then both reduce.
// Returns the anchor, or nothing if the build lacks libotf2.
QString writeOtf2Sample(const QString& folder, int rounds);

} // namespace traceloom::test
