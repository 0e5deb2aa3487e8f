#pragma once

#include "core/analysis/engine/chart.h"
#include "core/analysis/engine/partial.h"
#include "core/producers/batches.h"

namespace traceloom {

// An iteration of a server, with the work that was launched from its marker's start to the next one's.
struct IterationTimes {
    StepId step = noStep;
    Batch batch;
    std::int64_t workCount = 0;
    Total workTime;
    TimeRange range;          // from its first work to the end of its last; without work, its marker's
    std::optional<Nanos> gap; // since earlier work ended
};

auto fieldsOf(MaybeConst<IterationTimes> auto& it)
{
    return std::tuple(Field{1, it.step}, Field{2, it.batch.phase}, Field{3, it.batch.requests},
                      Field{4, it.batch.tokens}, Field{5, it.batch.isPhaseUncertain}, Field{6, it.workCount},
                      Field{7, it.workTime}, Field{8, it.range}, Field{9, it.gap});
}

// All of a rank's, whatever the scope.
extern const Partial<std::vector<IterationTimes>> iterationsPartial;

struct PlacedIteration : IterationTimes {
    int rank = 0;
    std::optional<std::int64_t> stepNumber;
    bool isInScope = false;
    bool hasPhaseOfStep = false;
};

std::vector<PlacedIteration> placedIterationsOf(const ScopedRank& scoped);

// Times by phase and batch, and against the batch. Those out of scope are dimmed, so that another can be chosen.
std::vector<Chart> iterationCharts(std::span<const PlacedIteration> iterations);

} // namespace traceloom
