#include "core/analysis/findings/finding.h"
#include "core/base/format.h"
#include "core/base/statistics.h"

#include <cmath>
#include <map>

namespace traceloom {
namespace {

constexpr double smallestSavingShare = 0.02;

// Means over the steps. Each is of the rank that has least of it, since what one rank alone loses is a culprit's.
struct TypicalStep {
    double length = 0;
    double exposed = 0;
    std::array<double, stallCount> stalls{};
    double kernels = 0;
    double tinyKernels = 0;
    double count = 0;
    bool isWholeTrace = false;
};

TypicalStep meanStepOf(const Job& job, const std::vector<RankStep>& steps)
{
    TypicalStep mean{.count = double(steps.size()), .isWholeTrace = !steps.front().step->number};
    for (const RankStep& own : steps) {
        mean.length += double(own.step->window.length()) / mean.count;
        mean.exposed += double(own.step->exposed) / mean.count;
        mean.kernels += double(own.step->kernelCount) / mean.count;
        mean.tinyKernels += double(own.step->tinyKernelCount) / mean.count;
        for (std::size_t cause = 0; cause < stallCount; ++cause)
            mean.stalls[cause] += double(own.step->stalls[cause]) / mean.count;
    }
    // The wait for the other ranks' profilers is no part of a step.
    for (const RankStep& own : job.collectives ? std::span(steps) : std::span<const RankStep>()) {
        const auto found = job.collectives->startWaits.find(
            {std::size_t(own.rank - job.ranks.data()), StepId(own.step - own.rank->digest->steps.data())});
        const Nanos wait = found != job.collectives->startWaits.end() ? std::min(found->second, own.step->exposed) : 0;
        mean.length -= double(wait) / mean.count;
        mean.exposed -= double(wait) / mean.count;
    }
    return mean;
}

std::optional<TypicalStep> typicalStepOf(const Job& job, const Blame& blame, const Scope& scope)
{
    std::optional<TypicalStep> least;
    for (const std::vector<RankStep>& steps : blame.steps) {
        if (steps.empty() || !scope.hasRank(steps.front().rank->number))
            continue;
        const TypicalStep mean = meanStepOf(job, steps);
        least = least.value_or(mean);
        least->exposed = std::min(least->exposed, mean.exposed);
        for (std::size_t cause = 0; cause < stallCount; ++cause)
            least->stalls[cause] = std::min(least->stalls[cause], mean.stalls[cause]);
    }
    return least;
}

std::string amountOf(double time, const TypicalStep& step)
{
    return roughDuration(time) + (step.isWholeTrace ? " of the trace (" : " of each step (") +
           formatFixed(100 * time / step.length, 0) + " %)";
}

// Transfers that reach under half of what their own group reaches with another size or operation.
std::optional<Finding> lowBandwidthOf(const Job& job, const Scope& scope, const TypicalStep& step)
{
    const Collectives& all = *job.collectives;
    std::map<GroupId, std::map<std::pair<StringId, std::int64_t>, std::vector<const Collective*>>> kinds;
    for (const Collective& collective : all.list) {
        // On the host, a call's time is mostly that of getting a turn on a core.
        if (!all.groups[collective.group].mayHideRanks && !job.ranks[collective.last.rank].digest->calls.areOnHost &&
            all.busBandwidth(collective) > 0.0 && isInScope(job, collective, scope))
            kinds[collective.group][{collective.operation, *collective.bytes}].push_back(&collective);
    }
    std::optional<Finding> worst;
    for (const auto& [group, own] : kinds) {
        std::vector<std::pair<double, const std::vector<const Collective*>*>> rates;
        for (const auto& [kind, list] : own) {
            std::vector<double> each;
            for (const Collective* collective : list)
                each.push_back(*all.busBandwidth(*collective));
            rates.emplace_back(medianOf(std::move(each)), &list);
        }
        const double best = std::ranges::max(rates).first;
        for (const auto& [rate, list] : rates) {
            double time = 0;
            for (const Collective* collective : *list)
                time += double(collective->transfer) / step.count;
            const double saving = std::min(time * (1 - rate / best), step.exposed);
            if (list->front()->isMessage || rate * 2 > best || (worst && saving <= worst->saving))
                continue;
            worst = {.kind = "low_bandwidth",
                     .name = std::to_string(*list->front()->bytes),
                     .saving = saving,
                     .message = "Transfers of " + formatBytes(double(*list->front()->bytes)) + " reach " +
                                numberText(rate, Unit::Bandwidth) + " where their group reaches " +
                                numberText(best, Unit::Bandwidth) + ", which costs up to " + amountOf(saving, step) +
                                ". Send fewer, larger messages, as with a larger bucket size."};
        }
    }
    return worst;
}

} // namespace

std::vector<Finding> findJobWideLosses(const Job& job, const Scope& scope, const Blame& blame)
{
    const std::optional<TypicalStep> step = typicalStepOf(job, blame, scope);
    if (!step)
        return {};
    const bool isMany = ranksIn(scope, job).size() > 1;
    const std::string device = job.ranks.front().digest->hasWork && !job.worksOnHosts()
                                   ? (isMany ? "Every GPU" : "The GPU")
                                   : (isMany ? "Every rank" : "The rank");
    std::vector<Finding> findings;
    const auto add = [&](const char* kind, double time, const std::string& before, const std::string& after) {
        findings.push_back({.kind = kind,
                            .saving = time,
                            .message = device + before + (isMany ? "at least " : "") + amountOf(time, *step) + after});
    };
    const auto stall = [&](Stall cause) { return step->stalls[std::size_t(cause)]; };
    add("exposed_communication", step->exposed, " spends ",
        " in communication with no computation beside it. Overlap the two, as with smaller buckets, prefetching or "
        "more microbatches.");
    add("data_loader", stall(Stall::DataLoader), " waits ",
        " for the data loader. Give it more workers, and pin its memory.");
    add("blocking_calls", stall(Stall::Synchronisation), " stands idle for ",
        " after the host has waited for it, in synchronisations and blocking copies. Avoid item(), cpu() and printing "
        "tensors within the step.");
    add("tiny_kernels", stall(Stall::TinyKernels), " waits ",
        " for the launches of tiny kernels; " + formatCount(std::llround(step->tinyKernels)) + " of " +
            formatCount(std::llround(step->kernels)) +
            " take under 10 µs. Fuse them with torch.compile, or capture a CUDA graph.");
    add("host_bound", stall(Stall::OtherHost), " waits ",
        " for its host to launch work. Look at the CPU flame graph; a larger batch or a CUDA graph hides that time.");
    if (job.collectives) {
        std::ranges::copy_if(findSlowLinks(job, {std::nullopt, scope.steps, scope.range}, blame),
                             std::back_inserter(findings), [](const Finding& finding) { return !finding.rank; });
        if (std::optional<Finding> bandwidth = lowBandwidthOf(job, scope, *step))
            findings.push_back(std::move(*bandwidth));
    }
    std::erase_if(findings,
                  [&](const Finding& finding) { return finding.saving < smallestSavingShare * step->length; });
    return findings;
}

} // namespace traceloom
