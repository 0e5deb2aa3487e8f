#pragma once

#include "core/model/scope.h"

namespace traceloom {

struct SliceTotal {
    std::string name;
    Role role = Role::OtherHost;
    WorkClass workClass = WorkClass::None;
    std::int64_t count = 0;
    Nanos total = 0;
    Nanos self = 0;
};

// The slices of some tracks by name, the largest total first.
std::vector<SliceTotal> sliceTotals(const ScopedRank& scoped, const std::function<bool(TrackId)>& isWanted);
std::vector<SliceTotal> mergeSliceTotals(std::span<const std::vector<SliceTotal>> ofRanks);

} // namespace traceloom
