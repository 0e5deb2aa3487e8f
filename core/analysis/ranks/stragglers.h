#pragma once

#include "core/analysis/engine/partial.h"

namespace traceloom {

struct VotingKernel {
    std::string stream;
    std::string name;
    std::int64_t step = 0;
    TimeRange range;
};

auto fieldsOf(MaybeConst<VotingKernel> auto& it)
{
    return std::tuple(Field{1, it.stream}, Field{2, it.name}, Field{3, it.step}, Field{4, it.range});
}

// What a rank brings to the vote on stragglers.
struct Ballot {
    TimeRange stepped = TimeRange::nothing();
    std::vector<std::int64_t> steps;
    std::vector<VotingKernel> kernels;
};

auto fieldsOf(MaybeConst<Ballot> auto& it)
{
    return std::tuple(Field{1, it.stepped}, Field{2, it.steps}, Field{3, it.kernels});
}

// On the rank's own clock.
extern const Partial<Ballot> ballotPartial;

} // namespace traceloom
