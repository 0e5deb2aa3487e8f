#include "core/analysis/ranks/collective_charts.h"
#include "core/analysis/registry.h"

namespace traceloom {
namespace {

std::vector<Row> blameRows(std::vector<std::any>&, AnalysisContext& context)
{
    const Job& job = context.job;
    if (!job.collectives)
        return {};
    std::vector<Nanos> waited(job.ranks.size());
    std::vector<Nanos> caused(job.ranks.size());
    std::vector<std::int64_t> lastCounts(job.ranks.size());
    for (std::size_t rank = 0; rank < job.ranks.size(); ++rank) {
        for (const Arrival& arrival : job.collectives->arrivals[rank]) {
            const Collective& collective = job.collectives->list[arrival.collective];
            if (collective.memberCount < 2 ||
                !isInScope(job, collective, {std::nullopt, context.scope.steps, context.scope.range}))
                continue;
            waited[rank] += arrival.waited;
            caused[collective.last.rank] += arrival.waited;
            lastCounts[rank] += collective.last.rank == rank ? 1 : 0;
        }
    }

    const Blame blame = blameOf(job, context.scope);
    std::vector<Row> rows;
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
        rows.push_back({job.ranks[rank].number, length / count, own / count, cellOf(blame.meanExcess(rank)),
                        double(waited[rank]) / count, lastCounts[rank], caused[rank]});
    }
    return rows;
}

std::vector<Chart> blameCharts(const Table& table, const AnalysisContext& context)
{
    std::vector<Chart> charts = excessHeatMap(context);
    charts.emplace_back(barsOf(table, {.title = "What the others waited for it",
                                       .by = {"rank"},
                                       .values = {"caused_wait_us"},
                                       .swatches = {Swatch::Waiting}}));
    return charts;
}

} // namespace

Analysis rankBlameAnalysis()
{
    return {
        .name = "rank_blame",
        .title = "Own time and blame",
        .explanation = "Each rank's time without its waiting, against its peers', and how often it came last.",
        .whenEmpty = "Ranks are compared once one run has loaded whole, in the steps that are in scope.",
        .columns = {rankColumn,
                    {"step_us", "Step", Unit::Time},
                    {"own_us", "Own", Unit::Time},
                    {"excess_us", "Excess", Unit::TimeChange},
                    {"waited_us", "Waited", Unit::Time},
                    {"last_count", "Came last", Unit::Count},
                    {"caused_wait_us", "Others waited", Unit::Time}},
        .parameters = {&alignClocks},
        .merge = blameRows,
        .view = {.topic = Topic::Ranks,
                 .tab = "Blame",
                 .howToRead =
                     "Red is own time beyond the peers' median; a rank that comes last without it was itself held up.",
                 .keys = {"rank"},
                 .charts = blameCharts,
                 .slicesOf = slicesOfRankStep}};
}

} // namespace traceloom
