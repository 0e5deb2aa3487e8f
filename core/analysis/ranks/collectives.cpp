#include "core/analysis/engine/declare.h"
#include "core/analysis/ranks/collective_charts.h"
#include "core/base/statistics.h"

#include <map>

namespace traceloom {
namespace {

constexpr Absence noCollectives{"There are no collectives in this scope. They are matched from the ranks' NCCL kernels "
                                "or gloo calls, once a single run has fully loaded."};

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
        context.notes.push_back({Severity::Info, "unseen-ranks",
                                 "Some process groups are unknown, or have ranks without a trace. If the straggler is "
                                 "one of those, the wait for it is counted as transfer time."});
}

struct CollectiveRow {
    std::string group, operation;
    std::optional<std::int64_t> step;
    std::int64_t ranks = 0;
    std::optional<std::int64_t> bytes;
    Nanos start = 0;
    int lastRank = 0;
    Nanos wait = 0, transfer = 0;
    std::optional<double> bandwidth;
    std::int64_t id = 0;
};

std::vector<CollectiveRow> collectiveRows(AnalysisContext& context)
{
    const Job& job = context.job;
    if (!job.collectives)
        return {};
    const Collectives& all = *job.collectives;
    const std::vector<std::string> labels = groupLabels(job);
    std::vector<CollectiveRow> rows;
    for (const Collective& own : all.list) {
        if (isInScope(job, own, context.scope))
            rows.push_back({labels[own.group], std::string(all.operations[own.operation]), own.step,
                            std::int64_t(own.memberCount), own.bytes, own.range.start - job.extent.start,
                            job.ranks[own.last.rank].number, own.wait, own.transfer, all.busBandwidth(own),
                            std::int64_t(own.firstMember)});
    }
    noteUnseenRanks(context);
    return rows;
}

struct CollectiveKindRow {
    std::string group, operation;
    std::optional<std::int64_t> bytes;
    std::int64_t count = 0;
    Total wait, transfer;
    std::optional<double> medianBandwidth, lowestBandwidth;
    std::vector<double> bandwidths;
};

std::vector<CollectiveKindRow> collectiveSummaryRows(AnalysisContext& context)
{
    if (!context.job.collectives)
        return {};
    const Collectives& all = *context.job.collectives;
    const std::vector<std::string> labels = groupLabels(context.job);
    std::map<std::tuple<GroupId, StringId, std::optional<std::int64_t>>, CollectiveKindRow> rows;
    for (const Collective& own : all.list) {
        if (!isInScope(context.job, own, context.scope))
            continue;
        CollectiveKindRow& row = rows[{own.group, own.operation, own.bytes}];
        if (row.count == 0)
            row = {labels[own.group], std::string(all.operations[own.operation]), own.bytes};
        ++row.count;
        row.wait += own.wait;
        row.transfer += own.transfer;
        if (const std::optional<double> rate = all.busBandwidth(own))
            row.lowestBandwidth = std::min(row.bandwidths.emplace_back(*rate), row.lowestBandwidth.value_or(*rate));
    }
    for (auto& [key, row] : rows)
        row.medianBandwidth = row.lowestBandwidth ? std::optional(medianOf(std::move(row.bandwidths))) : std::nullopt;
    noteUnseenRanks(context);
    return largestFirst(rowsIn(std::move(rows)), &CollectiveKindRow::wait);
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

std::vector<Chart> collectiveOverviewCharts(const Rows<CollectiveKindRow>&, const AnalysisContext& context)
{
    std::vector<Chart> charts = excessHeatMap(context);
    charts.insert(charts.begin(), waitAgainstTransfer(context));
    std::ranges::move(bandwidthAgainstSize(context), std::back_inserter(charts));
    return charts;
}

struct ClockRow {
    int rank = 0;
    Nanos offset = 0;
    double driftPerMillion = 0;
    std::int64_t collectives = 0;
    std::optional<std::string> host;
};

std::vector<ClockRow> clockRows(AnalysisContext& context)
{
    std::vector<ClockRow> rows;
    for (const JobRank* rank :
         context.job.collectives ? ranksIn(context.scope, context.job) : std::vector<const JobRank*>()) {
        const ClockOffset& clock = context.job.collectives->clocks[std::size_t(rank - context.job.ranks.data())];
        const std::string& host = rank->data->info.host;
        rows.push_back({rank->number, clock.offset, clock.drift * 1e6, clock.collectives,
                        host.empty() ? std::nullopt : std::optional(host)});
    }
    return rows;
}

std::vector<Chart> clockCharts(const Rows<ClockRow>& rows, const AnalysisContext&)
{
    Bars chart{
        "Offset from the lowest rank's clock", Unit::Time, {{"Ahead", Swatch::Slower}, {"Behind", Swatch::Faster}}};
    for (const ClockRow& row : rows) {
        const auto offset = double(row.offset);
        if (offset != 0)
            chart.bars.push_back({rankTitle(row.rank),
                                  {std::max(offset, 0.0), std::max(-offset, 0.0)},
                                  {{"rank", row.rank}},
                                  numberText(offset, Unit::TimeChange)});
    }
    if (chart.bars.empty())
        return {Statements{{}, {{.text = "No rank's clock was found to be more than 50 µs from the others."}}}};
    return {std::move(chart)};
}

} // namespace

Analysis collectivesAnalysis()
{
    using R = CollectiveRow;
    return AnalysisOf<R>{
        .about = {"collectives", "Collectives",
                  "Each collective, and each send with its receive: which rank arrived last, the wait time and the "
                  "transfer time.",
                  noCollectives},
        .columns = {{&R::group, groupColumn},
                    {&R::operation, operationColumn},
                    {&R::step, "step", "Step", Unit::Id},
                    {&R::ranks, "ranks", "Ranks", Unit::Count},
                    {&R::bytes, bytesColumn},
                    {&R::start, "start_us", "Start", Unit::Time},
                    {&R::lastRank, "last_rank", "Last", Unit::Id},
                    {&R::wait, "wait_us", "Wait", Unit::Time},
                    {&R::transfer, "transfer_us", "Transfer", Unit::Time},
                    {&R::bandwidth, "bus_gbps", "Bus bandwidth", Unit::Bandwidth},
                    {&R::id, "id", "Id", Unit::Id, nullptr, true}},
        .parameters = {&alignClocks},
        .rows = ofJob(collectiveRows),
        .page = {Topic::Ranks, "Each call",
                 "A long wait points to the rank that arrived last, and a long transfer to the network."},
        .keys = {&R::operation, &R::id},
        .charts = [](const Rows<R>&,
                     const AnalysisContext& context) { return std::vector<Chart>{waitAgainstTransfer(context)}; },
        .slicesOf = callsOfCollectives};
}

Analysis collectiveSummaryAnalysis()
{
    using R = CollectiveKindRow;
    return AnalysisOf<R>{
        .about = {"collective_summary", "Collectives by group and size",
                  "Wait time, transfer time and bus bandwidth by process group, operation and message size.",
                  noCollectives},
        .columns = {{&R::group, groupColumn},
                    {&R::operation, operationColumn},
                    {&R::bytes, bytesColumn},
                    {&R::count, "count", "Count", Unit::Count},
                    {&R::wait, "wait_us", "Wait", Unit::Time},
                    {&R::transfer, "transfer_us", "Transfer", Unit::Time},
                    {&R::medianBandwidth, "median_gbps", "Median", Unit::Bandwidth},
                    {&R::lowestBandwidth, "min_gbps", "Lowest", Unit::Bandwidth}},
        .parameters = {&alignClocks},
        .rows = ofJob(collectiveSummaryRows),
        .page = {Topic::Ranks, "Overview",
                 "Waiting means that a rank is late, and the heat map says which; low bandwidth at a "
                 "large size means a slow network."},
        .keys = {&R::group, &R::operation, &R::bytes},
        .charts = collectiveOverviewCharts,
        .slicesOf = callsOfCollectives};
}

Analysis clockOffsetsAnalysis()
{
    using R = ClockRow;
    return AnalysisOf<R>{.about = {"clock_offsets",
                                   "Clock offsets",
                                   "How far each rank's clock is ahead of the lowest rank's, and how fast it drifts.",
                                   {"Clocks are compared once a single run has fully loaded."}},
                         .columns = {{&R::rank, rankColumn},
                                     {&R::offset, "offset_us", "Ahead by", Unit::TimeChange},
                                     {&R::driftPerMillion, "drift_ppm", "Drift, ppm", Unit::Quantity},
                                     {&R::collectives, "collectives", "Collectives", Unit::Count},
                                     {&R::host, "host", "Host"}},
                         .parameters = {&alignClocks},
                         .rows = ofJob(clockRows),
                         .page = {Topic::Ranks, "Clocks",
                                  "A collective ends at the same moment on all its ranks, so a constant difference "
                                  "between the recorded ends is a clock offset."},
                         .keys = {&R::rank},
                         .charts = clockCharts,
                         .slicesOf = callsOfCollectives};
}

} // namespace traceloom
