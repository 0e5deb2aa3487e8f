#include "core/analysis/engine/declare.h"
#include "core/analysis/findings/verdict.h"
#include "core/analysis/ranks/collective_charts.h"

namespace traceloom {
namespace {

struct BlameRow {
    int rank = 0;
    double step = 0, own = 0; // these four are means over the steps
    std::optional<double> excess;
    double waited = 0;
    std::int64_t lastCount = 0;
    Total causedWait;
};

std::vector<BlameRow> blameRows(AnalysisContext& context)
{
    const Job& job = context.job;
    if (!job.collectives)
        return {};
    std::vector<Total> waited(job.ranks.size());
    std::vector<Total> caused(job.ranks.size());
    std::vector<std::int64_t> lastCounts(job.ranks.size());
    for (std::size_t rank = 0; rank < job.ranks.size(); ++rank) {
        for (const Arrival& arrival : job.collectives->arrivals[rank]) {
            const Collective& collective = job.collectives->list[arrival.collective];
            if (collective.memberCount < 2 ||
                !isInScope(job, collective, {std::nullopt, context.scope.steps, context.scope.range}))
                continue;
            waited[rank] += arrival.waited;
            if (collective.awaitsProfiler)
                continue;
            caused[collective.last.rank] += arrival.waited;
            lastCounts[rank] += collective.last.rank == rank ? 1 : 0;
        }
    }

    noteCulprits(context);
    const Blame blame = blameOf(job, context.scope);
    std::vector<BlameRow> rows;
    for (std::size_t rank = 0; rank < job.ranks.size(); ++rank) {
        const auto count = double(blame.steps[rank].size());
        if (count == 0 || !context.scope.hasRank(job.ranks[rank].number))
            continue;
        double length = 0;
        double own = 0;
        for (const RankStep& step : blame.steps[rank]) {
            length += double(step.step->window.length());
            own += double(step.step->ownTime());
        }
        rows.push_back({job.ranks[rank].number, length / count, own / count, blame.meanExcess(rank),
                        double(waited[rank]) / count, lastCounts[rank], caused[rank]});
    }
    return rows;
}

std::vector<Chart> blameCharts(const Rows<BlameRow>& rows, const AnalysisContext& context)
{
    std::vector<Chart> charts = excessHeatMap(context);
    charts.emplace_back(rows.bars(
        {"Time that other ranks waited for it", {&BlameRow::rank}, &BlameRow::causedWait, {Swatch::Waiting}}));
    return charts;
}

} // namespace

Analysis rankBlameAnalysis()
{
    using R = BlameRow;
    return AnalysisOf<R>{.about = {"rank_blame",
                                   "Busy and wait time by rank",
                                   "Each rank's time excluding waits, compared with its peers', and how often it "
                                   "arrived last at a collective.",
                                   {"Ranks are compared over the steps in scope, once a single run has fully loaded."}},
                         .columns = {{&R::rank, rankColumn},
                                     {&R::step, "step_us", "Step", Unit::Time},
                                     {&R::own, "own_us", "Excl. waits", Unit::Time},
                                     {&R::excess, "excess_us", "Excess", Unit::TimeChange},
                                     {&R::waited, "waited_us", "Waited", Unit::Time},
                                     {&R::lastCount, "last_count", "Arrived last", Unit::Count},
                                     {&R::causedWait, "caused_wait_us", "Others waited", Unit::Time}},
                         .parameters = {&alignClocks},
                         .rows = ofJob(blameRows),
                         .page = {Topic::Ranks, "Who waits",
                                  "Red is time above the peers' median, excluding waits. A rank that arrives last but "
                                  "shows no red was itself delayed by another."},
                         .keys = {&R::rank},
                         .charts = blameCharts,
                         .slicesOf = slicesOfRankStep};
}

} // namespace traceloom
