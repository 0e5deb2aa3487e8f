#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <vector>

namespace traceloom {

// The number after "rank" or "worker", or before "-of-", in a file's name or else in its folder's.
std::optional<int> rankFromPath(const std::filesystem::path& file);

struct RankClaim {
    std::optional<int> number; // from the trace, else from its path
    bool hasDeviceWork = false;
};

// The rank of each file. If none claims one, they count up from 0. Otherwise a file without a claim takes the
// lowest free number, or none if it is a helper process: one without device work beside ranks that have some.
std::vector<std::optional<int>> numberRanks(std::span<const RankClaim> claims);

} // namespace traceloom
