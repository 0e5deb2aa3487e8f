#pragma once

#include "core/model/job.h"

namespace traceloom {

struct CallAddress {
    GroupId group = noGroup; // among the rank's own
    std::optional<int> peer; // as the rank's trace numbers the ranks
};

// For each rank whose calls name no groups though it lists some, as gloo's do: the group and the peer of each call.
// Empty for all other ranks.
std::vector<std::vector<CallAddress>> findHostGroups(const Job& job);

} // namespace traceloom
