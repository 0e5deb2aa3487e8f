#pragma once

#include "core/analysis/engine/analysis.h"

namespace traceloom {

inline constexpr Parameter comparedRank{"peer_rank", "Rank", Parameter::Kind::Rank, "",
                                        "The rank to compare with its peers; by default the first straggler, or else "
                                        "the rank that is furthest above its peers"};

std::optional<int> comparedRankIn(const Parameters& parameters);

// The slices of one name on one rank.
struct NameTotal {
    std::string device; // "cpu" or "gpu"
    std::string name;
    std::int64_t count = 0;
    Total time;
};

auto fieldsOf(MaybeConst<NameTotal> auto& it)
{
    return std::tuple(Field{1, it.device}, Field{2, it.name}, Field{3, it.count}, Field{4, it.time});
}

// A name may be listed more than once.
extern const Partial<std::vector<NameTotal>> nameTotalsPartial;

} // namespace traceloom
