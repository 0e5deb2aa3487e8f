#pragma once

#include "core/analysis/efficiency/operator_calls.h"
#include "core/analysis/engine/duration_stats.h"
#include "core/model/scope.h"

#include "core/model/remote_call.h"
#include <array>

namespace traceloom {

// All calls of one name in the scope.
struct CallDistribution {
    static constexpr std::size_t binCount = 32;

    DurationStats stats;
    std::array<std::int64_t, binCount> bins{}; // from the shortest to the longest
    bool isLogarithmic = false;
    std::int64_t longerCalls = 0;    // than the slice that was asked about
    std::int64_t uncountedRanks = 0; // in scope, but still to be read, or without their slices
    SliceRef slowest;
    SliceRef slowestWithLaunch; // work from before the recording began has none

    std::size_t binOf(Nanos duration) const;
};

// What explains a slice beyond its own columns.
struct SliceFacts {
    Nanos selfTime = 0;
    std::vector<SliceId> callers; // outermost first, through the launch for device slices
    std::vector<SliceId> work;    // what it launched, or what was launched within it; the longest few
    std::int64_t workCount = 0;
    Total workTime;
    TimeRange workExtent = TimeRange::nothing(); // in job time
    SliceId shapedOperator = noSlice;            // the innermost operator at or above it with recorded input shapes
    SliceId callingOperator = noSlice;
    SliceId forwardOperator = noSlice; // if this is part of a backward pass
    SliceId pythonLine = noSlice;      // as WorkOrigins finds these three
    SliceId module = noSlice;
    Total backwardTime; // of a module's call: the work that differentiates or repeats it
    ModelPass pass = ModelPass::Unknown;
    std::optional<OperatorCalls> ratedCall; // that it is or belongs to, if that has a formula
    Efficiency efficiency;                  // of that call
    CallDistribution calls;
};

// Needs a job with layouts. Throws Cancelled.
SliceFacts sliceFacts(const Job& job, const Scope& scope, SliceRef ref, const Execution& execution = {},
                      const Parameters& parameters = {});

void serveCallTimes(Decoder& arguments, const Job& job, const Scope& scope, const Execution& execution,
                    Encoder& result);

} // namespace traceloom
