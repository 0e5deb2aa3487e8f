#pragma once

#include "core/model/rank.h"

#include <map>
#include <memory>

namespace traceloom {

struct RankDigest;
struct RankLayout;

// What is kept of a rank when its slices are not. Nothing in it depends on the rank's number or on other ranks.
struct RankSummary {
    std::shared_ptr<const Rank> outline;
    std::shared_ptr<const RankDigest> digest;
    std::shared_ptr<const RankLayout> layout; // has only the coarse picture
    // The stored partials of the analyses, for the whole rank or for single steps, encoded, with their texts among
    // `names`.
    std::map<std::string, std::string, std::less<>> answers;
    StringPool names;              // begins with the digest's
    std::uint64_t detailBytes = 0; // that its slices and their index take
    std::uint64_t bytes = 0;       // that this takes
    std::uint64_t leastRows = 0;   // that the rank must have for the slices that a stored digest names
};

} // namespace traceloom
