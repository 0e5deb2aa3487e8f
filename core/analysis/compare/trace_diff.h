#pragma once

#include "core/analysis/engine/analysis.h"

namespace traceloom {

inline constexpr Parameter comparedRank{"peer_rank", "Rank", Parameter::Kind::Rank, "",
                                        "The rank to compare with its peers; by default the one with the most excess"};

std::optional<int> comparedRankIn(const Parameters& parameters);

inline const std::string noSecondRun =
    "There is no second run. Choose one with File > Compare With, or with --against.";
inline const std::string noPeers =
    "That rank has no peers: no other rank with a trace does the same work in these steps.";

} // namespace traceloom
