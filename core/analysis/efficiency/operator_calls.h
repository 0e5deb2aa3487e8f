#pragma once

#include "core/analysis/efficiency/device_peaks.h"
#include "core/base/total.h"
#include "core/model/scope.h"

namespace traceloom {

// A rank's calls of one operator that are alike in their shapes, type, FLOPs and bytes, and have work in scope.
struct OperatorCalls {
    std::string name;
    OperatorCost cost;             // of one
    Family family = Family::Other; // of its longest work
    std::int64_t count = 0;
    double wholeCalls = 0; // less than the count where a range cuts their work
    Total time;
    bool usesTensorCores = false;
    bool leavesDevice = false;
    std::vector<SliceId> work; // the longest first
};

// Of the outermost operators that have a formula, with all work that was launched within them.
std::vector<OperatorCalls> operatorCallsIn(const ScopedRank& scoped);
// The one such call that a slice is, lies in or was launched in, with all its work.
std::optional<OperatorCalls> operatorCallAt(const JobRank& entry, SliceId slice);

// How they stand to the device's roofline. What cannot be derived is unset.
struct Efficiency {
    std::optional<double> teraflops; // in a second
    std::optional<double> gigabytes;
    std::optional<Precision> precision; // whose peak holds
    std::optional<double> peakTeraflops;
    std::optional<std::string> bound; // "compute" or "memory"
    std::optional<double> percentOfPeak;
    std::optional<double> lostTime;
};

Efficiency efficiencyOf(const OperatorCalls& calls, const DevicePeaks& peaks);

} // namespace traceloom
