#include "core/analysis/kernels/kernel_breakdown.h"

#include "core/analysis/engine/declare.h"
#include "core/base/format.h"
#include "core/base/text.h"
#include "core/model/names/labels.h"

#include <algorithm>
#include <set>

namespace traceloom {
namespace {

constexpr Parameter groupKernelsBy{
    "kernels_by", "Group kernels", Parameter::Kind::Groupings, "name", "What kernels are grouped by", {}, true};
constexpr Parameter kernelsPerRank{"per_rank", "Per rank", Parameter::Kind::Flag, "false",
                                   "One row for each rank, not their sum"};
constexpr Parameter kernelNameFilter{"names_with", "Filter", Parameter::Kind::Text, "",
                                     "Only names with this text are ranked"};

KernelGroupings groupingIn(const Parameters& parameters)
{
    return parseGroupings(parameters.text(groupKernelsBy)).value_or(KernelGroupings());
}

struct RankKernels {
    ClassTimes times;
    std::vector<KernelGroup> groups;
};

RankKernels kernelsOfRank(const ScopedRank& scoped, const AnalysisContext& context)
{
    const auto own = highlightOf(context.highlight, scoped);
    return {classTimes(scoped, own.get()),
            kernelGroups(scoped, groupingIn(context.parameters), own.get(), annotationSourceIn(context.parameters))};
}

std::map<std::string_view, std::string> labelsOf(KernelGrouping grouping, const std::set<std::string_view>& distinct)
{
    const std::vector<std::string_view> names(distinct.begin(), distinct.end());
    std::vector<std::string> labels(names.size());
    std::ranges::transform(names, labels.begin(), [&](std::string_view name) { return groupLabel(grouping, name); });
    tellApart(names, labels);
    std::map<std::string_view, std::string> byName;
    for (std::size_t i = 0; i < names.size(); ++i)
        byName[names[i]] = std::move(labels[i]);
    return byName;
}

void labelRows(std::vector<KernelRow>& rows, KernelGroupings groupings)
{
    std::set<std::string_view> names;
    std::set<std::string_view> secondNames;
    std::map<std::string_view, std::set<WorkClass>> classes;
    for (const KernelRow& row : rows) {
        names.insert(row.name);
        if (row.secondName)
            secondNames.insert(*row.secondName);
        if (groupings.isOnly(KernelGrouping::Name))
            classes[row.name].insert(row.workClass);
    }
    auto labels = labelsOf(groupings.first, names);
    auto secondLabels = labelsOf(groupings.second.value_or(KernelGrouping::Name), secondNames);
    for (KernelRow& row : rows) {
        row.label =
            labels[row.name] + (classes[row.name].size() > 1 ? " · " + toLower(workClassName(row.workClass)) : "");
        row.secondLabel = row.secondName ? secondLabels[*row.secondName] : "";
    }
}

// A series' filter is the set of its "classes".
Bars timeByType(const ClassTimes& times, bool hasHighlight)
{
    // Each overlap lies between the classes that make it up.
    constexpr std::pair<ClassSet, Swatch> combinations[]{
        {computationBit, Swatch::Computation},
        {computationBit | communicationBit, Swatch::ComputationAndCommunication},
        {namedClasses, Swatch::AllWork},
        {communicationBit, Swatch::Communication},
        {communicationBit | memoryBit, Swatch::CommunicationAndMemory},
        {memoryBit, Swatch::Memory},
        {computationBit | memoryBit, Swatch::ComputationAndMemory}};
    const auto busy = double(times.where({.anyOf = namedClasses}));
    Bars chart{
        .title = "Time by type", .bars = std::vector<Bar>(1), .style = BarStyle::Strip, .hasHighlight = hasHighlight};
    for (const auto& [named, swatch] : combinations) {
        const auto time = double(times.where(ClassCondition::exactly(named)));
        if (time <= 0)
            continue;
        chart.series.push_back({std::string(titleOf(swatch)),
                                swatch,
                                {{"classes", std::int64_t(named)}},
                                formatDuration(time) + " · " + formatPercent(100 * time / busy)});
        chart.bars.front().values.push_back(time);
        chart.bars.front().lit.push_back(double(times.litWhere(ClassCondition::exactly(named))));
    }
    return chart;
}

std::vector<KernelRow> kernelRows(const Parts<RankKernels>& parts, AnalysisContext& context)
{
    const KernelGroupings groupings = groupingIn(context.parameters);
    ClassTimes times;
    std::vector<KernelRow> rows;
    std::vector<std::vector<KernelGroup>> toMerge;
    for (const auto& [rank, own] : parts) {
        times += own.times;
        if (context.parameters.flag(kernelsPerRank))
            std::ranges::move(rowsOfGroups(own.groups, groupings, rank.number), std::back_inserter(rows));
        else
            toMerge.push_back(std::move(own.groups));
    }
    std::ranges::move(rowsOfGroups(mergeKernelGroups(toMerge), groupings, std::nullopt), std::back_inserter(rows));
    labelRows(rows, groupings);
    context.charts.emplace_back(timeByType(times, context.highlight != nullptr));
    return largestFirst(std::move(rows), &KernelRow::total);
}

Matches workOfKernelRows(const ScopedRank& scoped, const RowRequest& request)
{
    return workOfGroups(scoped, groupingIn(request.parameters), annotationSourceIn(request.parameters),
                        [&](auto first, auto second) {
                            return request.filter.wants("name", first) && request.filter.wants("second_name", second);
                        });
}

} // namespace

std::vector<KernelRow> rowsOfGroups(const std::vector<KernelGroup>& groups, KernelGroupings groupings,
                                    std::optional<int> rank)
{
    std::vector<KernelRow> rows;
    std::vector<DurationStats> stats;
    std::map<std::pair<std::string_view, std::string_view>, std::size_t> rowOfGroup;
    Total sum;
    for (const KernelGroup& group : groups) {
        const std::size_t at = !groupings.isOnly(KernelGrouping::Name)
                                   ? rowOfGroup.try_emplace({group.name, group.secondName}, rows.size()).first->second
                                   : rows.size();
        if (at == rows.size()) {
            rows.push_back({{},
                            rank,
                            group.workClass,
                            group.name,
                            groupings.second ? std::optional(group.secondName) : std::nullopt});
            stats.emplace_back();
        }
        stats[at].add(group.stats);
        rows[at].times[std::size_t(group.workClass)] = group.stats.total;
        rows[at].litTimes[std::size_t(group.workClass)] = group.litTime;
        sum += group.stats.total;
    }
    for (std::size_t at = 0; at < rows.size(); ++at) {
        static_cast<DurationFigures&>(rows[at]) = figuresOf(stats[at]);
        rows[at].share = percentOf(stats[at].total, sum).value_or(0);
    }
    return largestFirst(std::move(rows), &KernelRow::total);
}

Parameters withKernelSettings(Parameters others, const KernelBreakdownOptions& options, std::string_view filter)
{
    others.set(groupKernelsBy, options.groupings.text());
    others.set(kernelsPerRank, options.isPerRank ? "true" : "false");
    others.set(kernelNameFilter, toLower(trimmed(filter)));
    return others;
}

Bars kernelBars(std::span<const KernelRow> rows, std::span<const std::uint32_t> chosen, KernelGroupings groupings,
                bool hasHighlight)
{
    Bars chart{.title = groupings.isOnly(KernelGrouping::Name) ? "Top kernels"
                                                               : "Kernel time by " + toLower(groupings.title()),
               .style = BarStyle::Ranking,
               .noteTitle = "Total",
               .whenEmpty = "No name matches.",
               .hasHighlight = hasHighlight};
    for (const Swatch swatch : {Swatch::Computation, Swatch::Communication, Swatch::Memory})
        chart.series.push_back({std::string(titleOf(swatch)), swatch});
    if (std::ranges::any_of(rows, [](const KernelRow& row) { return row.times[std::size_t(WorkClass::Other)] > 0; }))
        chart.series.push_back({std::string(titleOf(Swatch::OtherWork)), Swatch::OtherWork});
    for (const std::uint32_t index : chosen) {
        const KernelRow& row = rows[index];
        Bar& bar = chart.bars.emplace_back(
            Bar{(row.rank ? rankTitle(*row.rank) + " · " : "") + row.label +
                    (row.secondName ? " · " + row.secondLabel : ""),
                {},
                {{"name", row.name}, {"second_name", cellOf(row.secondName)}, {"rank", cellOf(row.rank)}},
                formatDuration(double(row.total)),
                printable(row.name + (row.secondName ? " · " + *row.secondName : ""))});
        for (std::size_t series = 0; series < chart.series.size(); ++series) {
            bar.values.push_back(double(row.times[series]));
            bar.lit.push_back(double(row.litTimes[series]));
        }
    }
    return chart;
}

Bars kernelRanking(std::span<const KernelRow> rows, const Parameters& parameters, bool hasHighlight)
{
    constexpr std::size_t mostBars = 400;
    const std::string_view wanted = parameters.text(kernelNameFilter);
    std::vector<std::uint32_t> chosen;
    for (std::uint32_t row = 0; row < rows.size(); ++row) {
        if (wanted.empty() || mentions(toLower(rows[row].name), wanted) ||
            mentions(toLower(rows[row].secondName.value_or("")), wanted))
            chosen.push_back(row);
    }
    Bars chart = kernelBars(rows, std::span(chosen).first(std::min(chosen.size(), mostBars)), groupingIn(parameters),
                            hasHighlight);
    chart.title += wanted.empty() ? "" : ", names with “" + printable(wanted) + "”";
    chart.noteTitle = "Total · share";
    chart.barsLeftOut = chosen.size() - chart.bars.size();
    for (std::size_t i = 0; i < chart.bars.size(); ++i)
        chart.bars[i].note += " · " + formatPercent(rows[chosen[i]].share);
    return chart;
}

auto fieldsOf(MaybeConst<KernelRow> auto& it)
{
    return std::tie(it.count, it.total, it.min, it.max, it.mean, it.deviation, it.rank, it.workClass, it.name,
                    it.secondName, it.times, it.litTimes, it.share, it.label, it.secondLabel);
}

static void vetKernelRow(KernelRow& row)
{
    requireSense(row.workClass < WorkClass::None && std::isfinite(row.share + row.mean + row.deviation));
    row.label = printable(row.label);
    row.secondLabel = printable(row.secondLabel);
}

Analysis kernelsAnalysis()
{
    using R = KernelRow;
    Analysis analysis = AnalysisOf<R>{
        .about = {"kernels", "Kernel breakdown", "GPU time by kernel type, and the top kernels.", noDeviceWork},
        .columns = {{&R::name, "name", "Kernel", Unit::Name},
                    {&R::secondName, "second_name", "", Unit::Name},
                    {&R::rank, rankColumn},
                    {&R::count, "count", "Count", Unit::Count},
                    {&R::total, "total_us", "Total", Unit::Time},
                    {&R::share, "total_pct", "Share", Unit::Percent},
                    {&R::min, "min_us", "Min", Unit::Time},
                    {&R::mean, "mean_us", "Mean", Unit::Time},
                    {&R::max, "max_us", "Max", Unit::Time},
                    {&R::deviation, "stddev_us", "Deviation", Unit::Time}},
        .parameters = {&groupKernelsBy, &kernelsPerRank, &kernelNameFilter, &hostAnnotations},
        .rows = merged(kernelsOfRank, kernelRows),
        .stored = {classTimesPartial, kernelGroupsPartial},
        .page = {Topic::Headline, "Kernels"},
        .keys = {&R::name, &R::secondName, &R::rank},
        .charts =
            [](const Rows<R>& rows, const AnalysisContext& context) {
                return std::vector<Chart>{kernelRanking(rows, context.parameters, context.highlight != nullptr)};
            },
        .slicesOf = workOfKernelRows,
        .isLit =
            [](const R& row, const LitSlices&) {
                return std::ranges::any_of(row.litTimes, [](Total time) { return time > 0; });
            }};
    analysis.suitsReport = [](const Job& job) { return !job.worksOnHosts(); };
    analysis.rowCodec = rowCodecOf<R, vetKernelRow>();
    return analysis;
}

} // namespace traceloom
