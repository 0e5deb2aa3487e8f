#include "core/analysis/findings/suspect.h"
#include "core/base/format.h"

#include <set>

namespace traceloom {
namespace {

constexpr double leastShareOfImbalance = 0.05;

struct Spread {
    double least = 0;
    double most = 0;
    std::uint32_t lightest = noPlace; // steps of the graph
    std::uint32_t heaviest = noPlace;
};

// The name whose time differs most between two steps.
StringId mostVariedBetween(const JobGraph& graph, std::span<const Spread> spreads)
{
    std::map<StringId, double> extra{{0, 0}};
    for (const Spread& spread : spreads) {
        for (const auto& [step, sign] : {std::pair(spread.heaviest, 1.0), {spread.lightest, -1.0}}) {
            for (const TaskId task : graph.steps[step].computingTasks()) {
                for (const TaskPart& part : graph.partsOf(task))
                    extra[graph.kinds[part.kind].name] +=
                        graph.kinds[part.kind].computes ? sign * double(part.time) : 0;
            }
        }
    }
    return std::ranges::max_element(extra, {}, [](const auto& entry) { return entry.second; })->first;
}

} // namespace

Suspects findImbalance(const Inquiry& inquiry, const TaskTimes& times)
{
    const JobGraph& graph = inquiry.replayer->graph();
    std::map<std::uint32_t, Spread> ofPeerSets;
    for (const std::uint32_t step : inquiry.replayer->steps()) {
        if (graph.steps[step].peerSet != noPlace)
            ofPeerSets.try_emplace(graph.steps[step].peerSet);
    }
    std::vector<Spread> spreads;
    for (auto& [peers, spread] : ofPeerSets) {
        for (const std::uint32_t step : graph.peerSets[peers]) {
            const double time = times.computationIn(graph.steps[step]);
            if (spread.lightest == noPlace || time < spread.least)
                std::tie(spread.least, spread.lightest) = std::pair(time, step);
            if (spread.heaviest == noPlace || time > spread.most)
                std::tie(spread.most, spread.heaviest) = std::pair(time, step);
        }
        spreads.push_back(spread);
    }
    if (spreads.empty())
        return {};
    std::ranges::sort(spreads, {}, [](const Spread& spread) { return spread.most - spread.least; });
    // Peers that differ this little are not worth a replay.
    std::map<std::optional<std::int64_t>, double> ofSteps;
    for (const Spread& spread : spreads)
        ofSteps[graph.steps[spread.heaviest].number] += spread.most - spread.least;
    if (std::ranges::max_element(ofSteps, {}, [](const auto& entry) { return entry.second; })->second * 4 <
        leastShareOfImbalance * inquiry.replayer->recordedStepTime())
        return {};
    // What shows in few steps is a pause.
    const Spread& typical = spreads[spreads.size() / 2];
    if ((typical.most - typical.least) * 4 < spreads.back().most - spreads.back().least && spreads.size() < 8)
        return {};
    std::set<std::uint32_t> lateRanks;
    for (const Spread& spread : spreads)
        lateRanks.insert(graph.steps[spread.heaviest].rank);
    const JobRank& heaviest = inquiry.job.ranks[graph.steps[typical.heaviest].rank];
    const std::string name(graph.names[mostVariedBetween(graph, spreads)]);
    Finding finding{.kind = "imbalance",
                    .name = name,
                    .where = inquiry.placeOf(heaviest, name),
                    .shownRank = heaviest.number,
                    .peer = inquiry.job.ranks[graph.steps[typical.lightest].rank].number,
                    .shownStep = graph.steps[typical.heaviest].number};
    finding.message =
        "The load is imbalanced: ranks that do the same work wait for each other" +
        (lateRanks.size() > 1 ? ", with " + formatCount(std::ssize(lateRanks)) + " ranks taking turns as the slowest"
         : spreads.size() > 1 ? ", mostly for rank " + std::to_string(heaviest.number)
                              : "") +
        ". Their compute time ranges from " + roughDuration(typical.least) + " to " + roughDuration(typical.most) +
        (inquiry.job.steps.empty() ? "" : " in a typical step") + ", and varies most in " + quotedName(name) +
        atPlace(finding) + ".";
    return {{.finding = std::move(finding),
             .changes = {{ReplayChange::Kind::Balanced}},
             .leastShare = leastShareOfImbalance,
             .mend = [&graph](TaskTimes& changed) { evenOutPeers(graph, changed); }}};
}

} // namespace traceloom
