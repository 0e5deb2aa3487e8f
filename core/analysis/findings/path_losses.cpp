#include "core/analysis/findings/suspect.h"
#include "core/base/format.h"
#include "core/base/statistics.h"
#include "core/base/text.h"

#include <numeric>
#include <set>

namespace traceloom {
namespace {

constexpr double leastShareOfGaps = 0.1;
constexpr double leastShareOfBubbles = 0.05;
constexpr double leastShareUnrecorded = 0.05;

// The critical paths of a replay, in shares of their length.
class PathShares {
public:
    PathShares(const Inquiry& inquiry, const Replay& replay)
        : m_inquiry(inquiry), m_graph(inquiry.replayer->graph()), m_paths(inquiry.replayer->criticalPaths(replay)),
          m_step(inquiry.replayer->stepTime(replay))
    {
        for (const StepPath& path : m_paths) {
            for (const PathTask& task : path.tasks)
                std::ranges::transform(m_sums, task.times, m_sums.begin(), std::plus());
        }
        m_length = std::max(std::accumulate(m_sums.begin(), m_sums.end(), 0.0), 1.0);
    }

    double step() const { return m_step; }
    // In a mean step.
    double timeOf(BoundBy bound) const { return m_sums[std::size_t(bound)] / m_length * m_step; }

    // A finding that is shown at the task which has most of that time, among those with the name that has most.
    Finding findingAt(const char* kind, BoundBy bound) const
    {
        std::map<std::pair<StringId, StringId>, std::tuple<double, double, TaskId>> byName;
        for (const StepPath& path : m_paths) {
            for (const PathTask& own : path.tasks) {
                const double time = own.times[std::size_t(bound)];
                const TaskId named = own.task + (m_graph.tasks[own.task].kind == TaskKind::Arrival ? 1 : 0);
                if (time <= 0)
                    continue;
                auto& [sum, most, task] = byName[{nameOf(named, bound), m_graph.tasks[named].where}];
                sum += time;
                if (time > most)
                    std::tie(most, task) = std::pair(time, named);
            }
        }
        Finding finding{kind};
        if (byName.empty())
            return finding;
        const auto& [names, sums] =
            *std::ranges::max_element(byName, {}, [](const auto& entry) { return std::get<0>(entry.second); });
        const JobTask& task = m_graph.tasks[std::get<2>(sums)];
        const JobRank& rank = m_inquiry.job.ranks[task.rank];
        if (names.first != 0)
            finding.name = m_graph.names[names.first];
        finding.where = names.second != 0 ? std::optional(std::string(m_graph.names[names.second]))
                                          : m_inquiry.placeOf(rank, m_graph.names[names.first]);
        finding.shownRank = rank.number;
        finding.shownStep = task.step != noPlace ? m_graph.steps[task.step].number : std::nullopt;
        return finding;
    }

    // The changes that do away with most of the copies' time.
    ReplayChanges withoutCopies() const
    {
        constexpr std::size_t mostNames = 16;
        std::map<StringId, double> byName;
        for (const StepPath& path : m_paths) {
            for (const PathTask& own : path.tasks) {
                const double time = own.times[std::size_t(BoundBy::Copy)];
                for (const TaskPart& part : time > 0 ? m_graph.partsOf(own.task) : std::span<const TaskPart>()) {
                    if (!m_graph.kinds[part.kind].computes)
                        byName[m_graph.kinds[part.kind].name] +=
                            time * double(part.time) / m_graph.tasks[own.task].rest;
                }
            }
        }
        std::vector<std::pair<StringId, double>> names(byName.begin(), byName.end());
        std::ranges::stable_sort(names, std::greater(), [](const auto& entry) { return entry.second; });
        ReplayChanges changes;
        double left = m_sums[std::size_t(BoundBy::Copy)];
        for (const auto& [name, time] : std::span(names).first(std::min(names.size(), mostNames))) {
            if (left > m_sums[std::size_t(BoundBy::Copy)] / 10 && !trimmed(m_graph.names[name]).empty())
                changes.push_back(
                    {.kind = ReplayChange::Kind::Kernels, .text = std::string(m_graph.names[name]), .factor = 0});
            left -= time;
        }
        return changes;
    }

private:
    // Of its longest copy, if that is asked for; else of its first piece.
    StringId nameOf(TaskId task, BoundBy bound) const
    {
        const std::span<const TaskPart> parts = m_graph.partsOf(task);
        const auto part =
            bound != BoundBy::Copy ? parts.begin() : std::ranges::max_element(parts, {}, [&](const TaskPart& own) {
                return m_graph.kinds[own.kind].computes ? -1 : own.time;
            });
        return part != parts.end() ? m_graph.kinds[part->kind].name : 0;
    }

    const Inquiry& m_inquiry;
    const JobGraph& m_graph;
    std::vector<StepPath> m_paths;
    double m_step;
    std::array<double, boundByWords.size()> m_sums{};
    double m_length = 1;
};

std::string mostlyIn(const Finding& finding)
{
    return finding.name ? "; the largest part is " + quotedName(*finding.name) + atPlace(finding) + "." : ".";
}

// Transfers that reach under half of what their own group reaches with another size or operation.
void addLowBandwidth(const Inquiry& inquiry, Suspects& suspects)
{
    const Job& job = inquiry.job;
    const Collectives& all = *job.collectives;
    std::map<GroupId, std::map<std::pair<StringId, std::int64_t>, std::vector<CollectiveId>>> kinds;
    for (CollectiveId id = 0; id < all.list.size(); ++id) {
        const Collective& collective = all.list[id];
        // On the host, a call's time is mostly that of getting a turn on a core.
        if (!all.groups[collective.group].mayHideRanks && !job.ranks[collective.last.rank].digest->calls.areOnHost &&
            !collective.isMessage && all.busBandwidth(collective) > 0.0 && isInScope(job, collective, inquiry.scope))
            kinds[collective.group][{collective.operation, *collective.bytes}].push_back(id);
    }
    std::vector<double> factors(all.list.size(), 1);
    Suspect worst{.isPartOfNext = true};
    for (const auto& [group, own] : kinds) {
        std::vector<std::pair<double, const std::vector<CollectiveId>*>> rates;
        for (const auto& [kind, list] : own) {
            std::vector<double> each;
            for (const CollectiveId id : list)
                each.push_back(*all.busBandwidth(all.list[id]));
            rates.emplace_back(medianOf(std::move(each)), &list);
        }
        const auto [best, fastest] = std::ranges::max(rates);
        for (const auto& [rate, list] : rates) {
            const std::int64_t bytes = *all.list[list->front()].bytes;
            // A lone small message cannot be joined with any other.
            if (rate * 2 > best || bytes >= all.list[fastest->front()].bytes ||
                list->size() < 2 * std::max<std::size_t>(job.steps.size(), 1))
                continue;
            double lost = 0;
            for (const CollectiveId id : *list) {
                factors[id] = rate / best;
                lost += double(all.list[id].transfer) * (1 - rate / best);
            }
            if (lost <= worst.estimate)
                continue;
            worst.estimate = lost;
            worst.finding = {.kind = "low_bandwidth",
                             .name = std::to_string(bytes),
                             .message = "Small messages get low bandwidth: collectives of " +
                                        formatBytes(double(bytes)) + " reach " + numberText(rate, Unit::Bandwidth) +
                                        ", while larger ones in the same process group reach " +
                                        numberText(best, Unit::Bandwidth) + "."};
        }
    }
    if (worst.estimate == 0)
        return;
    worst.mend = [&inquiry, factors = std::move(factors)](TaskTimes& times) {
        const JobGraph& graph = inquiry.replayer->graph();
        for (TaskId task = 0; task < graph.firstTasks.back(); ++task)
            times.rest[task] *=
                graph.tasks[task].collective != noCollective ? factors[graph.tasks[task].collective] : 1;
    };
    suspects.push_back(std::move(worst));
}

// An old index has only each step's sum. The rank that has least of it waited least.
Suspects communicationFromSums(const Inquiry& inquiry)
{
    std::optional<double> least;
    for (const std::vector<RankStep>& steps : inquiry.blame.steps) {
        double time = 0;
        for (const RankStep& step : steps)
            time += double(step.step->exposed) / double(steps.size());
        if (!steps.empty())
            least = std::min(least.value_or(time), time);
    }
    return {{.finding = {.kind = "exposed_communication",
                         .message = "Every rank spends at least " + roughDuration(least.value_or(0)) +
                                    inquiry.perStep() + " in exposed communication (not overlapped with computation)."},
             .estimate = least.value_or(0)}};
}

// The critical path has more computation than even the busiest rank: the stages take turns.
void addBubbles(const Inquiry& inquiry, const Replay& replay, const PathShares& shares, Suspects& suspects)
{
    const JobGraph& graph = inquiry.replayer->graph();
    std::map<std::uint32_t, std::pair<double, double>> ofRanks;
    std::set<std::optional<int>> stages;
    for (const std::uint32_t id : inquiry.replayer->steps()) {
        const GraphStep& step = graph.steps[id];
        auto& [computation, length] = ofRanks[step.rank];
        computation += replay.times.computationIn(step);
        length += replay.steps[id].end - replay.steps[id].start;
    }
    for (const JobRank& rank : inquiry.job.ranks)
        stages.insert(rank.coordinates[Parallelism::Stage]);
    double busiest = 0;
    for (const auto& [rank, sums] : ofRanks)
        busiest = std::max(busiest, sums.first / std::max(sums.second, 1.0));
    const double bubbles = shares.timeOf(BoundBy::Computation) - busiest * shares.step();
    if (stages.size() < 2 || bubbles < leastShareOfBubbles * shares.step())
        return;
    suspects.push_back(
        {{.kind = "bubbles",
          .saving = bubbles / 2,
          .message =
              "Pipeline bubbles leave even the busiest of the " + counted(std::ssize(stages), "stage") + " idle for " +
              roughDuration(bubbles) + inquiry.perStep() +
              ", while the pipeline fills and drains. Halving the microbatch size would save about half of that.",
          .shownStep = graph.steps[inquiry.replayer->steps()[inquiry.replayer->steps().size() / 2]].number,
          .loss = bubbles}});
}

double addUnrecordedWork(const Inquiry& inquiry, double step, Suspects& suspects)
{
    const std::vector<RankStep> steps = inquiry.steps();
    Finding finding{"unrecorded_work"};
    double most = 0;
    for (const RankStep& own : steps) {
        const double time = valueFor(inquiry.evidenceOf(*own.rank)->unrecorded, own);
        finding.loss += time / double(steps.size());
        if (time > most)
            std::tie(most, finding.shownRank, finding.shownStep) = std::tuple(time, own.rank->number, own.step->number);
    }
    if (finding.loss < leastShareUnrecorded * step)
        return 0;
    finding.message = "GPU work is probably missing from the trace: for " + roughDuration(finding.loss) +
                      inquiry.perStep() +
                      " the GPU looks idle although work has been launched and the CPU is waiting for it. That time is "
                      "not CPU overhead.";
    return suspects.emplace_back(Suspect{std::move(finding)}).finding.loss;
}

// Work may wait on the critical path while other work keeps the device busy, and then nothing is lost.
double longestStallOf(const Inquiry& inquiry)
{
    double longest = 0;
    for (const std::vector<RankStep>& steps : inquiry.blame.steps) {
        double time = 0;
        for (const RankStep& step : steps) {
            const std::vector<Nanos>& stalled = inquiry.evidenceOf(*step.rank)->stalled;
            time += stalled.empty() ? double(step.step->window.length()) : valueFor(stalled, step);
        }
        longest = std::max(longest, time / std::max(double(steps.size()), 1.0));
    }
    return longest;
}

Suspect unexplainedGaps(const Inquiry& inquiry, const PathShares& shares, double time)
{
    Finding finding = shares.findingAt("unexplained", BoundBy::Unexplained);
    const JobRank& rank = *inquiry.job.findRank(finding.shownRank.value_or(inquiry.job.ranks.front().number));
    const RankEvidence& evidence = *inquiry.evidenceOf(rank);
    finding.loss = time;
    finding.message =
        "Nothing runs for " + roughDuration(time) + inquiry.perStep() + ", and the trace does not show why" +
        (finding.name ? "; the largest part comes before " + quotedName(*finding.name) + atPlace(finding) : "") + ".";
    if (!evidence.whileStalled.name.empty())
        finding.message += " During the longest gap the CPU is in " + quotedName(evidence.whileStalled.name) + ".";
    return {.finding = std::move(finding),
            .topic = rank.data->info.idling == Idling::Waits ? "unrecorded_messages"
                     : !rank.data->hasDeviceWork()           ? "unexplained_on_host"
                     : evidence.starved.empty()              ? "unrecorded_launches"
                     : evidence.stallsAtFirst                ? "warm_up"
                                                             : "unexplained"};
}

// As under a profiler that records only the host, or only counters.
void addUnrecordedDevice(const Inquiry& inquiry, Suspects& suspects)
{
    const auto launchesUnseenWork = [&](const JobRank& rank) {
        return !rank.data->hasWork() && SliceType{.traits = inquiry.evidenceOf(rank)->traits}.has(Trait::Launch);
    };
    if (const auto rank = std::ranges::find_if(inquiry.job.ranks, launchesUnseenWork); rank != inquiry.job.ranks.end())
        suspects.push_back({.finding = {.kind = "unrecorded_work",
                                        .message = "The trace has kernel launches but no GPU events, so an operator's "
                                                   "time may include waiting for the GPU.",
                                        .shownRank = rank->number},
                            .topic = "unrecorded_device"});
}

} // namespace

Suspects findExposedWork(const Inquiry& inquiry, const Replay* replay)
{
    if (replay == nullptr)
        return communicationFromSums(inquiry);
    const PathShares shares(inquiry, *replay);
    Suspects suspects;
    if (Finding copies = shares.findingAt("exposed_copies", BoundBy::Copy); copies.name) {
        copies.message = "Exposed memcpys (not overlapped with computation) take " +
                         roughDuration(shares.timeOf(BoundBy::Copy)) + inquiry.perStep() + mostlyIn(copies);
        suspects.push_back({std::move(copies), shares.withoutCopies()});
    }
    if (Finding transfers = shares.findingAt("exposed_communication", BoundBy::Transfer); transfers.name) {
        addLowBandwidth(inquiry, suspects);
        const JobGraph& graph = inquiry.replayer->graph();
        const bool mayWait = graph.loneTransfers.size() > inquiry.job.collectives->members.size() ||
                             inquiry.job.ranks.front().data->info.worldSize > std::ssize(inquiry.job.ranks);
        transfers.message = "Exposed communication (not overlapped with computation) takes " +
                            roughDuration(shares.timeOf(BoundBy::Transfer)) + inquiry.perStep() + mostlyIn(transfers) +
                            (mayWait ? " Some of that time may be spent waiting for ranks that have no trace." : "");
        suspects.push_back({std::move(transfers), {{.kind = ReplayChange::Kind::Communication, .factor = 0}}});
    }
    return suspects;
}

Suspects findRemainingLosses(const Inquiry& inquiry, const Replay& replay)
{
    const PathShares shares(inquiry, replay);
    const double step = inquiry.replayer->stepTime(inquiry.replayer->unchanged());
    Suspects suspects;
    addBubbles(inquiry, replay, shares, suspects);
    addUnrecordedDevice(inquiry, suspects);
    const double unexplained = std::min(shares.timeOf(BoundBy::Unexplained), longestStallOf(inquiry)) -
                               addUnrecordedWork(inquiry, step, suspects);
    if (const double gaps = shares.timeOf(BoundBy::Launch); gaps > leastShareOfGaps * step) {
        Finding finding = shares.findingAt("tiny_kernels", BoundBy::Launch);
        finding.saving = finding.loss = gaps;
        finding.message = "Launch latency costs " + roughDuration(gaps) + inquiry.perStep() +
                          ", in many short gaps before already launched work starts" +
                          (finding.name ? ", such as before " + quotedName(*finding.name) + atPlace(finding) : "") +
                          ".";
        suspects.push_back({std::move(finding)});
    }
    if (unexplained > leastShareOfGaps * step)
        suspects.push_back(unexplainedGaps(inquiry, shares, unexplained));
    return suspects;
}

} // namespace traceloom
