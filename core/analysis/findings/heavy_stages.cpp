#include "core/analysis/findings/name_excess.h"
#include "core/analysis/findings/suspect.h"
#include "core/base/format.h"
#include "core/base/statistics.h"

namespace traceloom {
namespace {

// The first and the last stage always have a little more to do.
constexpr double heavyStageFactor = 1.1;
constexpr double leastShareOfAStage = 0.03;
constexpr double slowKernelFactor = 1.15;

double loadOf(const RankStep& step)
{
    return step.rank->digest->hasWork ? kernelTimeOf(*step.step) : double(step.step->ownTime());
}

struct PipelineStage {
    std::vector<RankStep> steps; // a typical one of each rank, by load

    const RankStep& typical() const { return steps[(steps.size() - 1) / 2]; }
    int lowestRank() const
    {
        return std::ranges::min(steps, {}, [](const RankStep& step) { return step.rank->number; }).rank->number;
    }
};

// Whole steps only.
std::map<int, PipelineStage> stagesOf(const Blame& blame)
{
    std::map<int, PipelineStage> stages;
    for (std::size_t rank = 0; rank < blame.steps.size(); ++rank) {
        std::vector<RankStep> whole = blame.steps[rank];
        if (!blame.stages[rank] || whole.empty())
            continue;
        const std::int64_t most =
            std::ranges::max(whole, {}, [](const RankStep& step) { return step.step->kernelCount; }).step->kernelCount;
        std::erase_if(whole, [&](const RankStep& step) {
            return step.step->kernelCount * 20 < most * 19 || step.step->isDoubtful;
        });
        if (whole.empty())
            continue;
        std::ranges::sort(whole, {}, loadOf);
        stages[*blame.stages[rank]].steps.push_back(whole[(whole.size() - 1) / 2]);
    }
    for (auto& [number, stage] : stages)
        std::ranges::sort(stage.steps, {}, loadOf);
    return stages;
}

// A stage of one rank has no peer, but it can still be seen to be slower in the kernels that it shares with the others.
std::optional<Suspect> slowLoneRank(const Inquiry& inquiry, const RankStep& own, const std::vector<RankStep>& others)
{
    const NameExcesses kernels = excessesPerCall(own, others);
    const auto [name, sum] = worstOf(kernels);
    Suspect suspect{
        .finding = {.rank = own.rank->number, .peer = others.front().rank->number, .shownStep = own.step->number},
        .changes = {{ReplayChange::Kind::RankAsPeers, own.rank->number}},
        .estimate = totalOf(kernels).extra()};
    Finding& finding = suspect.finding;
    if (isSlowerThroughout(kernels) && kernels.size() > 1) {
        finding.kind = "slow_device";
        finding.message = rankTitle(own.rank->number) + " is a straggler: its kernels run " +
                          slowerBy(totalOf(kernels)) + " than the same kernels on the other pipeline stages.";
        return suspect;
    }
    if (!sum.hasSameCount || sum.own <= slowKernelFactor * sum.peers || sum.extra() * 2 < suspect.estimate)
        return std::nullopt;
    finding.kind = "slow_kernel";
    finding.name = name;
    finding.where = inquiry.placeOf(*own.rank, name);
    finding.message = rankTitle(own.rank->number) + " spends " + roughDuration(sum.own) + inquiry.perStep() +
                      " in the kernel " + quotedName(name) + atPlace(finding) + ", while other pipeline stages spend " +
                      roughDuration(sum.peers) + " on the same number of calls.";
    return suspect;
}

Suspect heavyStage(const Inquiry& inquiry, int number, const PipelineStage& stage, const std::vector<RankStep>& others,
                   double usual)
{
    const RankStep& own = stage.typical();
    NameExcesses sums;
    addExcesses(sums, own, others, own.rank->digest->hasWork ? &StepDigest::kernels : &StepDigest::host);
    // The host's waits are no computation.
    std::erase_if(sums, [&](const auto& entry) { return entry.second.own > loadOf(own); });
    const auto [name, sum] = worstOf(sums);
    Finding finding{.kind = "heavy_stage",
                    .rank = stage.lowestRank(),
                    .where = inquiry.placeOf(*own.rank, name),
                    .peer = others.front().rank->number,
                    .shownStep = own.step->number};
    finding.message = "Pipeline stage " + std::to_string(number) + " (first rank: " + std::to_string(*finding.rank) +
                      ") is overloaded: it computes for " + roughDuration(loadOf(own)) + inquiry.perStep() +
                      ", while the other stages compute for " + roughDuration(usual) + ". " +
                      roughDuration(sum.extra()) + " of the difference is in " + quotedName(name) +
                      (finding.where != name ? atPlace(finding) : "") + ".";
    const auto runsAsMany = [&](const RankStep& other) {
        return other.step->kernelCount * 11 >= own.step->kernelCount * 10;
    };
    if (stage.steps.size() == 1 && std::ranges::any_of(others, runsAsMany))
        finding.message += " No other rank runs this stage, so the cause could also be a slower device.";
    return {.finding = std::move(finding),
            .changes = {{ReplayChange::Kind::StageAsPeers, number}},
            .estimate = loadOf(own) - usual,
            .leastShare = leastShareOfAStage};
}

} // namespace

Suspects findHeavyStages(const Inquiry& inquiry, const Blame& blame)
{
    const std::map<int, PipelineStage> stages = stagesOf(blame);
    Suspects suspects;
    for (const auto& [number, stage] : stages) {
        std::vector<RankStep> others;
        std::vector<double> loads;
        for (const auto& entry : stages) {
            if (entry.first != number)
                loads.push_back(loadOf(others.emplace_back(entry.second.typical())));
        }
        if (others.empty())
            continue;
        const Rank& rank = *stage.typical().rank->data;
        const bool isLone = stage.steps.size() == 1 && rank.hasDeviceWork() && rank.info.idling == Idling::IsOwn;
        const double usual = medianOf(std::move(loads));
        const double extra = loadOf(stage.typical()) - usual;
        std::optional<Suspect> slow = isLone ? slowLoneRank(inquiry, stage.typical(), others) : std::nullopt;
        if (slow && slow->estimate * 2 >= extra)
            suspects.push_back(std::move(*slow));
        else if (extra > (heavyStageFactor - 1) * usual)
            suspects.push_back(heavyStage(inquiry, number, stage, others, usual));
    }
    return suspects;
}

} // namespace traceloom
