#include "core/analysis/ranks/collective_charts.h"
#include "core/analysis/registry.h"
#include "core/base/statistics.h"

#include <map>

namespace traceloom {
namespace {

const std::string noCollectives =
    "No collective is in this scope. They are matched once one run has loaded whole, from the NCCL kernels or the gloo "
    "calls in the traces of its ranks.";
const Column groupColumn{"group", "Group"};
const Column operationColumn{"operation", "Operation"};
const Column bytesColumn{"bytes", "Size", Unit::Bytes};

std::vector<std::string> groupLabels(const Job& job)
{
    std::vector<std::string> labels;
    for (GroupId group = 0; group < job.collectives->groups.size(); ++group)
        labels.push_back(groupLabel(job, group));
    return labels;
}

void noteUnseenRanks(AnalysisContext& context)
{
    if (std::ranges::any_of(context.job.collectives->groups, &CollectiveGroup::mayHideRanks))
        context.notes.push_back(
            {Severity::Info, "unseen-ranks",
             "Some groups have members without a trace, or are not known. The late rank may be one that "
             "cannot be seen, and then its wait counts as transfer."});
}

std::vector<Row> collectiveRows(std::vector<std::any>&, AnalysisContext& context)
{
    const Job& job = context.job;
    if (!job.collectives)
        return {};
    const Collectives& all = *job.collectives;
    const std::vector<std::string> labels = groupLabels(job);
    std::vector<Row> rows;
    for (const Collective& own : all.list) {
        if (isInScope(job, own, context.scope))
            rows.push_back({labels[own.group], std::string(all.operations[own.operation]), cellOf(own.step),
                            std::int64_t(own.memberCount), cellOf(own.bytes), own.range.start - job.extent.start,
                            job.ranks[own.last.rank].number, own.wait, own.transfer, cellOf(all.busBandwidth(own)),
                            std::int64_t(own.firstMember)});
    }
    noteUnseenRanks(context);
    return rows;
}

std::vector<Row> collectiveSummaryRows(std::vector<std::any>&, AnalysisContext& context)
{
    struct Sum {
        std::int64_t count = 0;
        Nanos wait = 0;
        Nanos transfer = 0;
        std::vector<double> rates;
    };
    if (!context.job.collectives)
        return {};
    const Collectives& all = *context.job.collectives;
    std::map<std::tuple<GroupId, StringId, std::optional<std::int64_t>>, Sum> sums;
    for (const Collective& own : all.list) {
        if (!isInScope(context.job, own, context.scope))
            continue;
        Sum& sum = sums[{own.group, own.operation, own.bytes}];
        ++sum.count;
        sum.wait += own.wait;
        sum.transfer += own.transfer;
        if (const std::optional<double> rate = all.busBandwidth(own))
            sum.rates.push_back(*rate);
    }
    const std::vector<std::string> labels = groupLabels(context.job);
    std::vector<Row> rows;
    for (const auto& [key, sum] : sums) {
        const auto& [group, operation, bytes] = key;
        rows.push_back({labels[group], std::string(all.operations[operation]), cellOf(bytes), sum.count, sum.wait,
                        sum.transfer, sum.rates.empty() ? Cell() : Cell(medianOf(sum.rates)),
                        sum.rates.empty() ? Cell() : Cell(std::ranges::min(sum.rates))});
    }
    sortByColumn(rows, 4);
    noteUnseenRanks(context);
    return rows;
}

Matches callsOfCollectives(const ScopedRank& scoped, const RowRequest& request)
{
    if (request.filter.text("step"))
        return slicesOfRankStep(scoped, request);
    const RowFilter& filter = request.filter;
    std::map<GroupId, bool> isGroupWanted;
    Matches found;
    for (const Arrival& arrival : arrivalsOf(request.job, scoped.number())) {
        const Collectives& all = *request.job.collectives;
        const Collective& own = all.list[arrival.collective];
        const auto [group, isNew] = isGroupWanted.try_emplace(own.group);
        if (isNew)
            group->second = filter.wants("group", groupLabel(request.job, own.group));
        if (group->second && filter.wants("id", own.firstMember) &&
            filter.wants("operation", all.operations[own.operation]) && filter.wants("bytes", own.bytes.value_or(-1)) &&
            (filter.text("id") || scoped.contains(arrival.slice)))
            found.slices.push_back(arrival.slice);
    }
    return found;
}

std::vector<Chart> collectiveOverviewCharts(const Table&, const AnalysisContext& context)
{
    std::vector<Chart> charts = excessHeatMap(context);
    charts.insert(charts.begin(), waitAgainstTransfer(context));
    std::ranges::move(bandwidthAgainstSize(context), std::back_inserter(charts));
    return charts;
}

std::vector<Row> clockRows(std::vector<std::any>&, AnalysisContext& context)
{
    std::vector<Row> rows;
    for (const JobRank* rank :
         context.job.collectives ? ranksIn(context.scope, context.job) : std::vector<const JobRank*>()) {
        const ClockOffset& clock = context.job.collectives->clocks[std::size_t(rank - context.job.ranks.data())];
        const std::string& host = rank->data->info.host;
        rows.push_back(
            {rank->number, clock.offset, clock.drift * 1e6, clock.collectives, host.empty() ? Cell() : Cell(host)});
    }
    return rows;
}

std::vector<Chart> clockCharts(const Table& table, const AnalysisContext&)
{
    Bars chart{"Against the lowest rank's clock", Unit::Time, {{"Ahead", Swatch::Slower}, {"Behind", Swatch::Faster}}};
    for (const Row& row : table.rows) {
        const double offset = numberIn(row[1]);
        if (offset != 0)
            chart.bars.push_back({rankTitle(int(numberIn(row[0]))),
                                  {std::max(offset, 0.0), std::max(-offset, 0.0)},
                                  {{"rank", row[0]}},
                                  numberText(offset, Unit::TimeChange)});
    }
    if (chart.bars.empty())
        return {Statements{{}, {{.text = "No clock is found to be more than 50 µs from the others."}}}};
    return {std::move(chart)};
}

} // namespace

Analysis collectivesAnalysis()
{
    return {.name = "collectives",
            .title = "Collectives",
            .explanation =
                "Each collective, and each send with its receive: who came last, the wait, and the transfer.",
            .whenEmpty = noCollectives,
            .columns = {groupColumn,
                        operationColumn,
                        {"step", "Step", Unit::Id},
                        {"ranks", "Ranks", Unit::Count},
                        bytesColumn,
                        {"start_us", "Start", Unit::Time},
                        {"last_rank", "Last", Unit::Id},
                        {"wait_us", "Wait", Unit::Time},
                        {"transfer_us", "Transfer", Unit::Time},
                        {"bus_gbps", "Bus bandwidth", Unit::Bandwidth},
                        {"id", "Id", Unit::Id, nullptr, true}},
            .parameters = {&alignClocks},
            .merge = collectiveRows,
            .view = {.topic = Topic::Ranks,
                     .tab = "Each call",
                     .howToRead = "A long wait points to the rank that came last, and a long transfer to the network.",
                     .keys = {"operation", "id"},
                     .charts =
                         [](const Table&, const AnalysisContext& context) {
                             return std::vector<Chart>{waitAgainstTransfer(context)};
                         },
                     .slicesOf = callsOfCollectives}};
}

Analysis collectiveSummaryAnalysis()
{
    return {.name = "collective_summary",
            .title = "Collectives by group and size",
            .explanation = "The wait, the transfer and the bus bandwidth of each group, operation and size.",
            .whenEmpty = noCollectives,
            .columns = {groupColumn,
                        operationColumn,
                        bytesColumn,
                        {"count", "Count", Unit::Count},
                        {"wait_us", "Wait", Unit::Time},
                        {"transfer_us", "Transfer", Unit::Time},
                        {"median_gbps", "Median", Unit::Bandwidth},
                        {"min_gbps", "Lowest", Unit::Bandwidth}},
            .parameters = {&alignClocks},
            .merge = collectiveSummaryRows,
            .view = {.topic = Topic::Ranks,
                     .tab = "Overview",
                     .howToRead = "Waiting means that a rank is late, and the heat map says which; low bandwidth at a "
                                  "large size means a slow network.",
                     .keys = {"group", "operation", "bytes"},
                     .charts = collectiveOverviewCharts,
                     .slicesOf = callsOfCollectives}};
}

Analysis clockOffsetsAnalysis()
{
    return {
        .name = "clock_offsets",
        .title = "Clock offsets",
        .explanation = "How far each rank's clock is ahead of the lowest rank's, and how fast it drifts.",
        .whenEmpty = "Clocks are compared once one run has loaded whole.",
        .columns = {rankColumn,
                    {"offset_us", "Ahead by", Unit::TimeChange},
                    {"drift_ppm", "Drift, ppm", Unit::Quantity},
                    {"collectives", "Collectives", Unit::Count},
                    {"host", "Host"}},
        .parameters = {&alignClocks},
        .merge = clockRows,
        .view = {
            .topic = Topic::Ranks,
            .tab = "Clocks",
            .howToRead =
                "Members of a collective end together, so a steady difference of their ends is that of their clocks.",
            .keys = {"rank"},
            .charts = clockCharts,
            .slicesOf = callsOfCollectives}};
}

} // namespace traceloom
