#pragma once

#include "core/base/total.h"
#include "core/model/remote_call.h"

#include <set>

namespace traceloom {

struct SliceTotal {
    std::string name;
    Role role = Role::OtherHost;
    WorkClass workClass = WorkClass::None;
    std::int64_t count = 0;
    Total total;
    Total self;
};

// The slices of some tracks by name, the largest total first. A name that is both on the host and on a device has a
// total for each, since an annotation's copy on a stream is not a second call.
std::vector<SliceTotal> sliceTotals(const ScopedRank& scoped, const std::function<bool(TrackId)>& isWanted);
std::vector<SliceTotal> mergeSliceTotals(std::span<const std::vector<SliceTotal>> ofRanks);
// Both, for the ranks in scope. `tracks` are by rank, and none means all.
std::vector<SliceTotal> sliceTotalsIn(const Job& job, const Scope& scope,
                                      const std::map<int, std::set<TrackId>>& tracks, const Execution& execution);
void serveSliceTotals(Decoder& arguments, const Job& job, const Scope& scope, const Execution& execution,
                      Encoder& result);

} // namespace traceloom
