#pragma once

#include "core/analysis/engine/partial.h"

namespace traceloom {

// Indexes store these numbers.
enum class PassKind : std::uint8_t { Forward, Backward, Update };

// One microbatch's way through one stage of a pipeline, or the work after the step's last.
struct MicrobatchPass {
    TimeRange range;
    StepId step = noStep;
    PassKind kind = PassKind::Forward;
    std::int64_t microbatch = 0;
};

auto fieldsOf(MaybeConst<MicrobatchPass> auto& it)
{
    return std::tuple(Field{1, it.range}, Field{2, it.step}, Field{3, it.kind}, Field{4, it.microbatch});
}

// Of the whole rank, by start. A rank that neither sends nor receives has none.
extern const Partial<std::vector<MicrobatchPass>> passesPartial;

// What the passes are made of: computation, or on a rank without a device the outermost operators. By start.
std::vector<SliceId> computingSlicesOf(const Rank& rank);

} // namespace traceloom
