#pragma once

#include "core/base/total.h"
#include "core/model/scope.h"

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

} // namespace traceloom
