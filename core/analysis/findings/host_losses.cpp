#include "core/analysis/findings/suspect.h"
#include "core/base/format.h"
#include "core/base/text.h"

#include <cmath>
#include <numeric>
#include <utility>

namespace traceloom {
namespace {

constexpr std::size_t mostSlowCallsTried = 6;
constexpr double leastShareOfALoneLoader = 0.04;
constexpr double leastShareBetweenOperators = 0.1;

StepId stepIdOf(const RankStep& step)
{
    return StepId(step.step - step.rank->digest->steps.data());
}

double valueFor(const std::vector<Nanos>& bySteps, const RankStep& step)
{
    return stepIdOf(step) < bySteps.size() ? double(bySteps[stepIdOf(step)]) : 0;
}

std::optional<std::string> placeIfAny(const std::string& where)
{
    return where.empty() ? std::nullopt : std::optional(where);
}

// One function on all ranks and in all steps in scope.
struct CallRecord {
    const SlowCall* worst = nullptr;
    RankStep worstStep;
    double worstIdle = 0;
    double idle = 0;
    std::map<const JobRank*, std::vector<double>> idleOfSteps;

    double idleOf(const JobRank& rank) const
    {
        return std::accumulate(idleOfSteps.at(&rank).begin(), idleOfSteps.at(&rank).end(), 0.0);
    }

    // As a collection of garbage or a checkpoint does.
    bool comesNowAndThen() const
    {
        const std::vector<double>& steps = idleOfSteps.at(worstStep.rank);
        return std::size_t(std::ranges::count_if(steps, [&](double own) { return own * 5 > worstIdle; })) * 2 <=
               steps.size();
    }
};

std::string callsAndTime(const CallRecord& record)
{
    const TimeRange window = record.worstStep.step->window;
    std::int64_t count = 0;
    double time = 0;
    for (const TimeRange range : record.worst->ranges) {
        count += window.isReachedBy(range) ? 1 : 0;
        time += double(range.clipped(window).length());
    }
    return count > 1 ? ", whose " + formatCount(count) + " calls take " + roughDuration(time / double(count)) + " each"
                     : "";
}

Suspect suspectOf(const Inquiry& inquiry, const CallRecord& record, std::size_t stepCount)
{
    const SlowCall& call = *record.worst;
    const JobRank& rank = *record.worstStep.rank;
    const bool isPause = record.comesNowAndThen();
    const bool isOfOneRank =
        inquiry.job.ranks.size() > 1 && record.idleOf(rank) > 0.9 * record.idle && !inquiry.scope.ranks;
    Suspect suspect{.finding = {.kind = call.loadsData ? "data_loader" : "slow_call",
                                .name = call.name,
                                .where = placeIfAny(call.where),
                                .shownRank = rank.number,
                                .shownStep = record.worstStep.step->number},
                    .changes = {{.kind = ReplayChange::Kind::HostSlices, .text = call.name, .factor = 0}},
                    .estimate = record.idle / double(stepCount)};
    Finding& finding = suspect.finding;
    suspect.topic = finding.kind;
    if (const std::vector<RankStep> peers = inquiry.blame.peersOf(record.worstStep, 1); !peers.empty())
        finding.peer = peers.front().rank->number;
    const std::string place = (call.loadsData ? "the data loader" : quotedName(call.name)) + atPlace(finding);
    const bool isMany = record.idleOfSteps.size() > 1 && !isOfOneRank;
    const std::string who = isMany                         ? formatCount(std::ssize(record.idleOfSteps)) + " ranks"
                            : inquiry.job.ranks.size() > 1 ? rankTitle(rank.number)
                            : rank.data->hasDeviceWork()   ? "The GPU"
                                                           : "The rank";
    if (isPause)
        finding.message = who + (isMany ? " stop" : " stops") + " now and then for " + place + ": for " +
                          roughDuration(record.worstIdle) + " in step " +
                          std::to_string(finding.shownStep.value_or(0)) + ".";
    else
        finding.message =
            who + (isMany ? " wait " : " waits ") +
            roughDuration((isMany ? record.idle / double(record.idleOfSteps.size()) : record.idleOf(rank)) /
                          double(record.idleOfSteps.at(&rank).size())) +
            inquiry.perStep() + " for " + place + callsAndTime(record) + ".";
    if (isOfOneRank) {
        finding.kind = isPause ? "pause" : "slow_host";
        finding.rank = std::exchange(finding.shownRank, std::nullopt);
        finding.step = isPause ? finding.shownStep : std::nullopt;
        finding.name = call.inner;
        suspect.leastShare = call.loadsData ? leastShareOfALoneLoader : 0;
    } else if (isPause && isMany && !call.loadsData) {
        suspect.topic = finding.kind = "pause";
    }
    return suspect;
}

// An old index has only each step's sums.
Suspects loaderFromSums(const Inquiry& inquiry)
{
    const std::vector<RankStep> steps = inquiry.steps();
    double time = 0;
    for (const RankStep& step : steps)
        time += double(step.step->stalls[std::size_t(Stall::DataLoader)]) / double(steps.size());
    return {
        {.finding = {.kind = "data_loader",
                     .message = "The ranks wait " + roughDuration(time) + inquiry.perStep() + " for the data loader."},
         .estimate = time}};
}

// Means over the ranks and steps in scope.
struct HostLoss {
    double starved = 0;
    std::array<double, stallCount> stalls{};
    double kernels = 0;
    double tinyKernels = 0;
    RankStep typical;
};

HostLoss hostLossOf(const Inquiry& inquiry, std::vector<RankStep> steps)
{
    const auto starvedIn = [&](const RankStep& step) {
        if (const RankEvidence* evidence = inquiry.evidenceOf(*step.rank))
            return valueFor(evidence->starved, step);
        return std::accumulate(step.step->stalls.begin() + 1, step.step->stalls.end(), 0.0);
    };
    HostLoss loss;
    const auto count = double(steps.size());
    for (const RankStep& step : steps) {
        loss.starved += starvedIn(step) / count;
        loss.kernels += double(step.step->kernelCount) / count;
        loss.tinyKernels += double(step.step->tinyKernelCount) / count;
        for (std::size_t cause = 0; cause < stallCount; ++cause)
            loss.stalls[cause] += double(step.step->stalls[cause]) / count;
    }
    // The step that is nearest to the mean.
    loss.typical =
        std::ranges::min(steps, {}, [&](const RankStep& step) { return std::abs(starvedIn(step) - loss.starved); });
    return loss;
}

// " The host spends 12 % of that in “a”, at x, and 9 % in “b”."
std::string nameStarvers(const RankEvidence& evidence, Finding& finding)
{
    std::vector<HostShare> starvers = evidence.starvers;
    std::erase_if(starvers, [&](const HostShare& own) {
        return starvers.size() > 1 && std::ranges::count(evidence.slowCalls, own.name, &SlowCall::inner) > 0;
    });
    std::vector<std::string> parts;
    for (const HostShare& starver : starvers) {
        if (parts.empty()) {
            finding.name = starver.name;
            finding.where = placeIfAny(starver.where);
        }
        parts.push_back(quotedName(starver.name) + " (" + formatFixed(100 * starver.share, 0) + " %" +
                        (parts.empty() ? atPlace(finding) : "") + ")");
    }
    return parts.empty() ? " No slice says what the host does then."
                         : " Most of that goes to " + shortList(parts) + ".";
}

} // namespace

Suspects findSlowCalls(const Inquiry& inquiry)
{
    if (inquiry.replayer == nullptr)
        return loaderFromSums(inquiry);
    const std::vector<RankStep> steps = inquiry.steps();
    std::map<std::string_view, CallRecord> records;
    for (const RankStep& step : steps) {
        for (const SlowCall& call : inquiry.evidenceOf(*step.rank)->slowCalls) {
            CallRecord& record = records[call.name];
            const double idle = record.idleOfSteps[step.rank].emplace_back(valueFor(call.idle, step));
            record.idle += idle;

            if (idle > record.worstIdle)
                std::tie(record.worst, record.worstStep, record.worstIdle) = std::tuple(&call, step, idle);
        }
    }
    Suspects suspects;
    for (const auto& [name, record] : records) {
        if (record.worst != nullptr)
            suspects.push_back(suspectOf(inquiry, record, steps.size()));
    }
    std::ranges::stable_sort(suspects, std::greater(), &Suspect::estimate);
    suspects.resize(std::min(suspects.size(), mostSlowCallsTried));
    return suspects;
}

Suspects findSlowHosts(const Inquiry& inquiry)
{
    const std::vector<RankStep> steps = inquiry.steps();
    if (steps.empty())
        return {};
    const HostLoss loss = hostLossOf(inquiry, steps);
    const JobRank& rank = *loss.typical.rank;
    const RankEvidence* evidence = inquiry.evidenceOf(rank);
    if (loss.starved == 0)
        return {};
    Suspect suspect{.finding = {.kind = "host_bound", .shownRank = rank.number, .shownStep = loss.typical.step->number},
                    .estimate = loss.starved};
    Finding& finding = suspect.finding;
    const bool isMany = steps.front().rank != steps.back().rank;
    const std::string time = roughDuration(loss.starved) + inquiry.perStep();
    const std::string starvers = evidence != nullptr ? nameStarvers(*evidence, finding) : "";
    if (!rank.data->hasWork()) {
        finding.message = (isMany ? "The ranks spend " : "The rank spends ") + time + " outside operators." + starvers;
        suspect.topic = "between_operators";
        suspect.leastShare = leastShareBetweenOperators;
        suspect.mend = [&inquiry](TaskTimes& times) {
            for (TaskId task = 0; task < times.rest.size(); ++task)
                times.rest[task] *= inquiry.replayer->graph().tasks[task].kind == TaskKind::Host ? 0 : 1;
        };
        return {std::move(suspect)};
    }
    suspect.changes = {{.kind = ReplayChange::Kind::Hosts, .factor = 0}};
    const auto stall = [&](Stall cause) { return loss.stalls[std::size_t(cause)]; };
    finding.message =
        (isMany ? "The GPUs wait " + time + " for their hosts" : "The GPU waits " + time + " for its host") +
        " to launch work";
    if (stall(Stall::Synchronisation) > std::max(stall(Stall::TinyKernels), stall(Stall::OtherHost)) &&
        (evidence == nullptr || !evidence->blockingCall.name.empty())) {
        finding.kind = "blocking_calls";
        if (evidence != nullptr) {
            finding.name = evidence->blockingCall.name;
            finding.where = placeIfAny(evidence->blockingCall.where);
        }
        finding.message += ", mostly just after the host has waited for the GPU" +
                           (finding.name ? " in " + quotedName(*finding.name) + atPlace(finding) : "") + ".";
    } else if (stall(Stall::TinyKernels) > stall(Stall::OtherHost)) {
        finding.kind = "tiny_kernels";
        finding.message += ", and " + formatCount(std::llround(loss.tinyKernels)) + " of " +
                           counted(std::llround(loss.kernels), "kernel") + " take under 10 µs." + starvers;
    } else {
        finding.message += "." + starvers;
    }
    return {std::move(suspect)};
}

} // namespace traceloom
