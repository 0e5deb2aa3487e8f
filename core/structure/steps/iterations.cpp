#include "core/structure/steps/iterations.h"

#include "core/model/scope.h"
#include "core/structure/steps/step_clues.h"

namespace traceloom {
namespace {

// With a draft model, an iteration has several passes: the draft's, the check of its tokens, and the draft's update.
std::vector<Iteration> iterationsOfPasses(const Rank& rank, const std::vector<SliceId>& markers)
{
    const bool isSpeculative = rank.hasTypeWith(Trait::VerifyPass);
    std::vector<Iteration> iterations;
    for (std::size_t i = 0; i < markers.size(); ++i) {
        const SliceType& type = rank.typeOf(markers[i]);
        const bool isGenerating = type.has(Trait::DecodePass) || type.has(Trait::VerifyPass);
        const bool goesOn = isSpeculative && i > 0 &&
                            (isGenerating ? rank.typeOf(markers[i - 1]).has(Trait::DecodePass)
                                          : !iterations.empty() && iterations.back().marker == markers[i - 1] &&
                                                rank.name(markers[i]) == rank.name(markers[i - 1]));
        if (!goesOn && !type.has(Trait::DraftPass))
            iterations.push_back({markers[i], batchOfMarker(rank.name(markers[i]))});
        else if (type.has(Trait::VerifyPass) && !iterations.empty())
            iterations.back().batch = batchOfMarker(rank.name(markers[i]));
    }
    return iterations;
}

void markPrefillsByFrames(const Rank& rank, std::vector<Iteration>& iterations)
{
    const auto startOf = [&](const Iteration& own) { return rank.start[own.marker]; };
    for (const SliceId frame : outermostOf(rank, rank.typesWith(Trait::PrefillPass))) {
        if (const auto after = std::ranges::upper_bound(iterations, rank.start[frame], {}, startOf);
            after != iterations.begin())
            (after - 1)->batch.phase = Phase::Prefill;
    }
}

} // namespace

std::vector<Iteration> iterationsOf(const Rank& rank)
{
    for (const bool wantsFrames : {false, true}) {
        const std::vector<SliceId> markers = outermostOf(rank, rank.typesWhere([&](const SliceType& type, auto) {
            return type.has(Trait::Iteration) && isHostSlice(type.role) &&
                   (type.role == Role::PythonFrame) == wantsFrames;
        }));
        std::vector<Iteration> iterations = iterationsOfPasses(rank, markers);
        if (iterations.empty())
            continue;
        if (wantsFrames)
            markPrefillsByFrames(rank, iterations);
        return iterations;
    }
    return {};
}

void markPhases(Rank& rank)
{
    for (const Iteration& iteration : iterationsOf(rank)) {
        if (const std::optional<Phase> own = iteration.batch.phase; own && rank.step[iteration.marker] != noStep) {
            std::optional<Phase>& phase = rank.steps[rank.step[iteration.marker]].phase;
            phase = phase.value_or(*own) == *own ? *own : Phase::Mixed;
        }
    }
}

NumberSet stepsOfPhase(const Job& job, Phase phase)
{
    NumberSet steps;
    for (const JobRank* rank : drawnRanksIn({}, job)) {
        for (StepId step = 0; step < rank->data->steps.size(); ++step) {
            if (const std::int64_t number = rank->stepNumber(step) + rank->stepShift;
                rank->data->steps[step].phase == phase && !steps.contains(number))
                steps.insert(number);
        }
    }
    return steps;
}

} // namespace traceloom
