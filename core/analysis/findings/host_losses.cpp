#include "core/analysis/findings/suspect.h"
#include "core/base/format.h"
#include "core/base/text.h"

#include <cmath>
#include <numeric>

namespace traceloom {
namespace {

constexpr double leastShareBetweenOperators = 0.1;
constexpr double leastShareOfAStarver = 0.03;

// Means over the ranks and steps in scope.
struct HostLoss {
    double starved = 0;
    double inFoundCalls = 0;
    std::array<double, stallCount> stalls{};
    double kernels = 0;
    double tinyKernels = 0;
    RankStep typical;

    double stall(Stall cause) const { return stalls[std::size_t(cause)]; }
};

bool isMended(const SlowCall& call, const JobRank& rank, std::span<const Finding> found)
{
    return std::ranges::any_of(found, [&](const Finding& finding) {
        return std::ranges::count(finding.mendedCalls, call.name) > 0 ||
               (finding.rank == rank.number && finding.name == call.inner);
    });
}

HostLoss hostLossOf(const Inquiry& inquiry, const std::vector<RankStep>& steps, std::span<const Finding> found)
{
    HostLoss loss;
    const auto count = double(steps.size());
    std::vector<double> starved;
    for (const RankStep& step : steps) {
        const RankEvidence* evidence = inquiry.evidenceOf(*step.rank);
        double mended = 0;
        for (const SlowCall& call : evidence != nullptr ? std::span(evidence->slowCalls) : std::span<const SlowCall>())
            mended += isMended(call, *step.rank, found) ? valueFor(call.idle, step) : 0;
        starved.push_back(evidence != nullptr
                              ? std::max(valueFor(evidence->starved, step) - mended, 0.0)
                              : std::accumulate(step.step->stalls.begin() + 1, step.step->stalls.end(), 0.0));
        loss.starved += starved.back() / count;
        loss.inFoundCalls += mended / count;
        loss.kernels += double(step.step->kernelCount) / count;
        loss.tinyKernels += double(step.step->tinyKernelCount) / count;
        for (std::size_t cause = 0; cause < stallCount; ++cause)
            loss.stalls[cause] += double(step.step->stalls[cause]) / count;
    }
    const auto nearest =
        std::ranges::min_element(starved, {}, [&](double own) { return std::abs(own - loss.starved); });
    loss.typical = steps[std::size_t(nearest - starved.begin())];
    return loss;
}

// What one rank's host does in the starved time that no other finding has, in shares of that.
struct Starvers {
    std::vector<HostShare> named; // the largest first
    HostShare unseen;

    bool areMostlyUnseen() const { return unseen.share > 0.5; }
};

Starvers starversOf(const RankEvidence& evidence, const JobRank& rank, std::span<const Finding> found)
{
    const auto sumOf = [](const std::vector<Nanos>& times) { return std::accumulate(times.begin(), times.end(), 0.0); };
    Starvers starvers{evidence.starvers, evidence.unseen};
    double left = 1;
    for (const SlowCall& call : evidence.slowCalls) {
        const double share = sumOf(call.idle) / std::max(sumOf(evidence.starved), 1.0);
        const auto same = std::ranges::find(starvers.named, call.name, &HostShare::name);
        if (isMended(call, rank, found))
            left -= share;
        else if (same != starvers.named.end())
            same->share = std::max(same->share, share);
        else
            starvers.named.push_back({call.name, call.where, share});
    }
    // Calls on several threads may cover the same time.
    double sum = starvers.unseen.share;
    for (const HostShare& own : starvers.named)
        sum += own.share;
    const auto rescale = [&](HostShare& own) { own.share /= std::max({left, sum, 0.01}); };
    rescale(starvers.unseen);
    std::ranges::for_each(starvers.named, rescale);
    std::ranges::stable_sort(starvers.named, std::greater(), &HostShare::share);
    return starvers;
}

std::string percentText(double share)
{
    return formatFixed(100 * share, 0) + " %";
}

// A sentence on them. It also gives the finding its name and its place.
std::string describe(const Starvers& starvers, Finding& finding)
{
    constexpr std::size_t mostNamed = 3;
    const HostShare* first = starvers.areMostlyUnseen() ? &starvers.unseen
                             : starvers.named.empty()   ? nullptr
                                                        : &starvers.named.front();
    if (first != nullptr && !first->name.empty())
        setPlace(finding, first->name, first->where);
    if (starvers.areMostlyUnseen())
        return " " + percentText(first->share) + " of that time is not covered by any recorded CPU event" +
               (finding.name ? "; the longest such gap ends in " + quotedName(*finding.name) + atPlace(finding) : "") +
               ".";
    std::vector<std::string> parts;
    for (const HostShare& own : starvers.named) {
        if (own.share >= leastShareOfAStarver && parts.size() < mostNamed)
            parts.push_back(percentText(own.share) + (parts.empty() ? " goes to " : " to ") + quotedName(own.name) +
                            (parts.empty() ? atPlaceInBrackets(finding) : ""));
    }
    return parts.empty() ? " That time is spread over many short calls." : " Of that time, " + shortList(parts) + ".";
}

void describeWaitOfDevice(const HostLoss& loss, const RankEvidence* evidence, const Starvers& starvers,
                          Finding& finding)
{
    const bool followsWaits =
        loss.stall(Stall::Synchronisation) > std::max(loss.stall(Stall::TinyKernels), loss.stall(Stall::OtherHost));
    if (followsWaits && !starvers.areMostlyUnseen() && (evidence == nullptr || evidence->blockingCall.share > 0.5)) {
        finding.kind = "blocking_calls";
        if (evidence != nullptr)
            setPlace(finding, evidence->blockingCall.name, evidence->blockingCall.where);
        finding.message += ", mostly right after a CPU-GPU sync" +
                           (finding.name ? " in " + quotedName(*finding.name) + atPlace(finding) : "") + ".";
        return;
    }
    if (loss.stall(Stall::TinyKernels) > loss.stall(Stall::OtherHost)) {
        finding.kind = "tiny_kernels";
        finding.message += "; " + formatCount(std::llround(loss.tinyKernels)) + " of " +
                           counted(std::llround(loss.kernels), "kernel") + " take under 10 µs";
    }
    finding.message += "." + (evidence != nullptr ? describe(starvers, finding) : "");
}

} // namespace

Suspects findSlowHosts(const Inquiry& inquiry, std::span<const Finding> found)
{
    const std::vector<RankStep> steps = inquiry.steps();
    const HostLoss loss = steps.empty() ? HostLoss() : hostLossOf(inquiry, steps, found);
    if (loss.starved == 0)
        return {};
    const JobRank& rank = *loss.typical.rank;
    const RankEvidence* evidence = inquiry.evidenceOf(rank);
    const Starvers starvers = evidence != nullptr ? starversOf(*evidence, rank, found) : Starvers();
    Suspect suspect{.finding = {.kind = "host_bound", .shownRank = rank.number, .shownStep = loss.typical.step->number},
                    .estimate = loss.starved};
    Finding& finding = suspect.finding;
    const bool isMany = steps.front().rank != steps.back().rank;
    const std::string time = roughDuration(loss.starved) + inquiry.perStep();
    if (rank.data->hasDeviceWork()) {
        finding.message = isMany ? "The GPUs sit idle for " + time + ", waiting for the CPU to launch work"
                                 : "The GPU sits idle for " + time + ", waiting for the CPU to launch work";
        describeWaitOfDevice(loss, evidence, starvers, finding);
        suspect.changes = {{.kind = ReplayChange::Kind::Hosts, .factor = 0}};
    } else {
        finding.message = (isMany ? "The ranks spend " : "The rank spends ") + time +
                          " on overhead, neither computing nor waiting." + describe(starvers, finding);
        suspect.topic = "between_operators";
        suspect.leastShare = leastShareBetweenOperators;
        suspect.mend = [&inquiry](TaskTimes& times) {
            for (TaskId task = 0; task < times.rest.size(); ++task)
                times.rest[task] *= inquiry.replayer->graph().tasks[task].kind == TaskKind::Host ? 0 : 1;
        };
    }
    if (loss.inFoundCalls * 20 > loss.starved)
        finding.message += " That time leaves out the slow calls that are listed separately.";
    if (starvers.areMostlyUnseen() && finding.kind != "tiny_kernels")
        suspect.topic = "unseen_host";
    const auto isMainLoader = [&](const SlowCall& call) {
        return call.loadsData && call.name == finding.name && starvers.named.front().share > 0.5;
    };
    if (!starvers.named.empty() && std::ranges::any_of(evidence->slowCalls, isMainLoader))
        suspect.topic = "data_loader";
    return {std::move(suspect)};
}

} // namespace traceloom
