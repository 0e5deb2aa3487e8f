#include "core/analysis/kernels/kernel_breakdown.h"

#include "core/analysis/engine/declare.h"
#include "core/base/format.h"
#include "core/base/text.h"
#include "core/layout/rank_layout.h"

#include <algorithm>
#include <set>

namespace traceloom {
namespace {

constexpr Parameter groupKernelsBy{"group_by",
                                   "Group kernels",
                                   Parameter::Kind::Choice,
                                   "name",
                                   "What names a kernel's row",
                                   "name, operator, shape, annotation or module"};
constexpr std::array<std::string_view, 5> groupingWords{"name", "operator", "shape", "annotation", "module"};
constexpr Parameter kernelsPerRank{"per_rank", "Per rank", Parameter::Kind::Flag, "false",
                                   "One row for each rank, not their sum"};
constexpr Parameter kernelNameFilter{"names_with", "Filter", Parameter::Kind::Text, "",
                                     "Only names with this text are ranked"};

KernelGrouping groupingIn(const Parameters& parameters)
{
    return KernelGrouping(std::ranges::find(groupingWords, parameters.text(groupKernelsBy)) - groupingWords.begin());
}

struct RankKernels {
    ClassTimes times;
    std::vector<KernelGroup> groups;
};

RankKernels kernelsOfRank(const ScopedRank& scoped, const AnalysisContext& context)
{
    const RankHighlight* own = highlightOf(context.highlight, scoped);
    return {classTimes(scoped, own),
            kernelGroups(scoped, groupingIn(context.parameters), own, annotationSourceIn(context.parameters))};
}

std::vector<std::string_view> wordsOf(std::string_view name)
{
    constexpr std::string_view separators = " <>(){}[],:*&#";
    std::vector<std::string_view> words;
    for (std::size_t at = name.find_first_not_of(separators); at != std::string_view::npos;) {
        const std::size_t end = std::min(name.find_first_of(separators, at), name.size());
        if (const std::string_view word = name.substr(at, end - at); std::ranges::count(words, word) == 0)
            words.push_back(word);
        at = name.find_first_not_of(separators, end);
    }
    return words;
}

// The word that is rarest among the look-alikes, and of those the longest, is nearly always the functor.
std::map<std::string_view, std::string_view> tellingWords(const std::set<std::string_view>& names)
{
    std::map<std::string_view, std::size_t> uses;
    for (const std::string_view name : names) {
        for (const std::string_view word : wordsOf(name))
            ++uses[word];
    }
    std::map<std::string_view, std::string_view> telling;
    for (const std::string_view name : names) {
        std::vector<std::string_view> words = wordsOf(name);
        std::erase_if(words, [&](std::string_view word) { return uses[word] == names.size(); });
        const auto rarity = [&](std::string_view word) {
            return std::tuple(word.size() < 8, uses[word], -std::ssize(word));
        };
        if (!words.empty())
            telling[name] = std::ranges::min(words, {}, rarity);
    }
    return telling;
}

void labelRows(std::vector<KernelRow>& rows, KernelGrouping grouping)
{
    const Role role = grouping == KernelGrouping::Name ? Role::Work : Role::Operator;
    std::map<std::string_view, std::string> labels;
    std::map<std::string, std::set<std::string_view>> namesByLabel;
    for (const KernelRow& row : rows) {
        if (const auto [entry, isNew] = labels.try_emplace(row.name); isNew)
            namesByLabel[entry->second = displayName(row.name, role)].insert(row.name);
    }
    for (const auto& entry : namesByLabel) {
        for (const auto& [name, word] : tellingWords(entry.second))
            labels[name] += " · " + displayName(word, Role::Operator);
    }
    for (KernelRow& row : rows)
        row.label = labels[row.name];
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
    const KernelGrouping grouping = groupingIn(context.parameters);
    ClassTimes times;
    std::vector<KernelRow> rows;
    std::vector<std::vector<KernelGroup>> toMerge;
    for (const auto& [rank, own] : parts) {
        times += own.times;
        if (context.parameters.flag(kernelsPerRank))
            std::ranges::move(rowsOfGroups(own.groups, grouping, rank.number), std::back_inserter(rows));
        else
            toMerge.push_back(std::move(own.groups));
    }
    std::ranges::move(rowsOfGroups(mergeKernelGroups(toMerge), grouping, std::nullopt), std::back_inserter(rows));
    labelRows(rows, grouping);
    context.charts.emplace_back(timeByType(times, context.highlight != nullptr));
    return largestFirst(std::move(rows), &KernelRow::total);
}

Matches workOfKernelRows(const ScopedRank& scoped, const RowRequest& request)
{
    KernelGrouper grouper(scoped.rank(), groupingIn(request.parameters), annotationSourceIn(request.parameters));
    Matches found;
    scoped.forEachWork([&](SliceId work, TimeRange) {
        if (grouper.takes(work) && request.filter.wants("name", grouper.nameOf(grouper.groupOf(work))))
            found.slices.push_back(work);
    });
    return found;
}

} // namespace

AnnotationSource annotationSourceIn(const Parameters& parameters)
{
    return parameters.flag(hostAnnotations) ? AnnotationSource::Launch : AnnotationSource::Stream;
}

std::vector<KernelRow> rowsOfGroups(const std::vector<KernelGroup>& groups, KernelGrouping grouping,
                                    std::optional<int> rank)
{
    std::vector<KernelRow> rows;
    std::vector<DurationStats> stats;
    std::unordered_map<std::string_view, std::size_t> rowOfAnnotation;
    Total sum;
    for (const KernelGroup& group : groups) {
        const std::size_t at = grouping == KernelGrouping::Annotation
                                   ? rowOfAnnotation.try_emplace(group.name, rows.size()).first->second
                                   : rows.size();
        if (at == rows.size()) {
            rows.push_back({{}, rank, group.workClass, group.name});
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
    others.set(groupKernelsBy, groupingWords[std::size_t(options.grouping)]);
    others.set(kernelsPerRank, options.isPerRank ? "true" : "false");
    others.set(kernelNameFilter, toLower(trimmed(filter)));
    return others;
}

std::string_view groupTitle(KernelGrouping grouping)
{
    constexpr std::array titles{"Kernel", "Operator", "Operator and input shape", "Annotation", "Module"};
    return titles[std::size_t(grouping)];
}

Bars kernelBars(std::span<const KernelRow> rows, std::span<const std::uint32_t> chosen, KernelGrouping grouping,
                bool hasHighlight)
{
    Bars chart{.title =
                   grouping == KernelGrouping::Name ? "Top kernels" : "Kernel time by " + toLower(groupTitle(grouping)),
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
        Bar& bar = chart.bars.emplace_back(Bar{(row.rank ? rankTitle(*row.rank) + " · " : "") + row.label,
                                               {},
                                               {{"name", row.name}, {"rank", cellOf(row.rank)}},
                                               formatDuration(double(row.total)),
                                               printable(row.name)});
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
        if (wanted.empty() || mentions(toLower(rows[row].name), wanted))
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

Analysis kernelsAnalysis()
{
    using R = KernelRow;
    Analysis analysis = AnalysisOf<R>{
        .about = {"kernels", "Kernel breakdown", "GPU time by kernel type, and the top kernels.", noDeviceWork},
        .columns = {{&R::name, "name", "Kernel", Unit::Name},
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
        .keys = {&R::name, &R::rank},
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
    return analysis;
}

} // namespace traceloom
