#pragma once

#include "core/base/parallel.h"
#include "core/base/total.h"
#include "core/structure/calls/collectives.h"

namespace traceloom {

// The collective to look at next, from a slice that takes part in one: its own if another rank came last, or else
// the one in which this rank was itself held up. Null where the chain ends.
const Collective* nextInChain(const Job& job, SliceRef slice);

struct NamedTime {
    SliceId example = noSlice; // the one with the most
    Total time;
};

// What the last member did while the first was waiting for it, the most time first.
struct LateArrival {
    std::vector<NamedTime> work;
    std::vector<NamedTime> host; // self time
    Nanos idle = 0;              // of its device
};

LateArrival explainLateness(const Job& job, const Collective& collective, const Execution& execution = {});

} // namespace traceloom
