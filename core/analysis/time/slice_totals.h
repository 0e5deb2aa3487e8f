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

// The slices of some tracks by name, the largest total first.
std::vector<SliceTotal> sliceTotals(const ScopedRank& scoped, const std::function<bool(TrackId)>& isWanted);
std::vector<SliceTotal> mergeSliceTotals(std::span<const std::vector<SliceTotal>> ofRanks);

} // namespace traceloom
