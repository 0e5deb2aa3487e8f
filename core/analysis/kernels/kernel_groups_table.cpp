#include "core/analysis/engine/declare.h"
#include "core/analysis/kernels/kernel_groups.h"
#include "core/base/format.h"
#include "core/base/text.h"

namespace traceloom {
namespace {

constexpr std::size_t mostGroupSeries = 7;

struct GroupRow {
    int rank = 0;
    std::optional<std::string> first, second;
    std::int64_t count = 0;
    Total total;
    double share = 0;
    KernelGroupings groupings;
    AnnotationSource source = AnnotationSource::Stream;
};

std::optional<std::string> unlessOwnerless(KernelGrouping grouping, std::string_view name)
{
    return name != termsOf(grouping).ownerless ? std::optional<std::string>(name) : std::nullopt;
}

std::string nameOrOwnerless(KernelGrouping grouping, const std::optional<std::string>& name)
{
    return name.value_or(std::string(termsOf(grouping).ownerless));
}

std::vector<GroupRow> groupRowsOf(const ScopedRank& scoped, const Parameters& parameters)
{
    const KernelGroupings groupings = groupingsIn(parameters);
    KernelGrouper grouper(scoped.rank(), groupings, annotationSourceIn(parameters));
    std::vector<GroupRow> rows;
    Total all;
    scoped.forEachWork([&](SliceId work, TimeRange range) {
        const std::size_t group = grouper.groupOf(work);
        if (group == rows.size())
            rows.push_back({.rank = scoped.number(),
                            .first = unlessOwnerless(groupings.first, grouper.nameOf(group)),
                            .second = unlessOwnerless(groupings.second.value_or(KernelGrouping::Name),
                                                      grouper.secondNameOf(group)),
                            .groupings = groupings,
                            .source = annotationSourceIn(parameters)});
        ++rows[group].count;
        rows[group].total += range.length();
        all += range.length();
    });
    for (GroupRow& row : rows)
        row.share = percentOf(row.total, all).value_or(0);
    return largestFirst(std::move(rows), &GroupRow::total);
}

void nameGroupColumns(Table& table, const Parameters& parameters)
{
    const auto name = [&](std::string_view column, KernelGrouping grouping) {
        Column& own = table.columns[table.columnIndex(column)];
        own.name = termsOf(grouping).word;
        own.title = termsOf(grouping).title;
        own.whenEmpty = termsOf(grouping).ownerless;
        for (const Row& row : table.rows) {
            if (const auto* text = std::get_if<std::string>(&row[table.columnIndex(own.name)]);
                text != nullptr && !own.labels.contains(*text))
                own.labels[*text] = groupLabel(grouping, *text);
        }
    };
    const KernelGroupings groupings = groupingsIn(parameters);
    name("first", groupings.first);
    if (groupings.second)
        name("second", *groupings.second);
    else
        table.removeColumn("second");
}

Swatch swatchOfGroup(KernelGrouping grouping, std::string_view name, std::size_t position)
{
    if (grouping == KernelGrouping::Pass)
        return swatchOf(ModelPass(std::ranges::find(passWords, name) - passWords.begin()));
    if (grouping == KernelGrouping::Family)
        return swatchOf(Family(std::ranges::find(familyWords, name) - familyWords.begin()));
    return nthSwatch(position);
}

// The largest groups of the second grouping each get a colour, and one more series holds the rest.
std::vector<Series> seriesOfGroups(const Rows<GroupRow>& rows, KernelGrouping grouping)
{
    std::map<std::string, Total> totals;
    for (const GroupRow& row : rows)
        totals[nameOrOwnerless(grouping, row.second)] += row.total;
    using Entry = std::pair<std::string, Total>;
    const bool hasOwnColors = grouping == KernelGrouping::Pass || grouping == KernelGrouping::Family;
    std::vector<Series> series;
    for (const auto& [name, total] : largestFirst(std::vector<Entry>(totals.begin(), totals.end()), &Entry::second)) {
        if (series.size() == mostGroupSeries && !hasOwnColors) {
            series.push_back({"Others", Swatch::Idle});
            break;
        }
        series.push_back({groupLabel(grouping, name),
                          swatchOfGroup(grouping, name, series.size()),
                          {{std::string(termsOf(grouping).word), name}}});
    }
    return series;
}

std::vector<Chart> groupCharts(const Rows<GroupRow>& rows, const AnalysisContext&)
{
    const KernelGroupings groupings = rows.front().groupings;
    const KernelGrouping second = groupings.second.value_or(KernelGrouping::Name);
    Bars chart{"GPU time by " + toLower(groupings.title()), Unit::Time,
               groupings.second ? seriesOfGroups(rows, second) : std::vector<Series>{{"Total", Swatch::Computation}}};
    std::map<std::string, Bar> bars;
    for (const GroupRow& row : rows) {
        const std::string name = nameOrOwnerless(groupings.first, row.first);
        const auto [entry, isNew] = bars.try_emplace(name);
        if (isNew)
            entry->second = {groupLabel(groupings.first, name),
                             std::vector<double>(chart.series.size()),
                             {{std::string(termsOf(groupings.first).word), name}},
                             {},
                             printable(name)};
        const std::string inner = nameOrOwnerless(second, row.second);
        const auto series = std::ranges::find_if(
            chart.series, [&](const Series& own) { return own.filter.wants(termsOf(second).word, inner); });
        entry->second.values[std::size_t(series - chart.series.begin())] += double(row.total);
    }
    chart.bars = rowsIn(std::move(bars));
    keepLongest(chart);
    return {std::move(chart)};
}

Matches workOfGroupRows(const ScopedRank& scoped, const RowRequest& request)
{
    const KernelGroupings groupings = groupingsIn(request.parameters);
    return workOfGroups(scoped, groupings, annotationSourceIn(request.parameters), [&](auto first, auto second) {
        return request.filter.wants(termsOf(groupings.first).word, first) &&
               (!groupings.second || request.filter.wants(termsOf(*groupings.second).word, second));
    });
}

} // namespace

Analysis kernelGroupsAnalysis()
{
    using R = GroupRow;
    Analysis analysis = AnalysisOf<R>{
        .about = {"kernel_groups", "Kernel groups",
                  "GPU time grouped by one or two of: operator, shapes, module, pass, kernel family, line of code.",
                  noDeviceWork},
        .columns = {{&R::rank, rankColumn},
                    {&R::first, "first", "", Unit::Name},
                    {&R::second, "second", "", Unit::Name},
                    {&R::count, "count", "Count", Unit::Count},
                    {&R::total, "total_us", "Total", Unit::Time},
                    {&R::share, "total_pct", "Share", Unit::Percent}},
        .parameters = {&groupWorkBy, &hostAnnotations},
        .rows = ofEachRank(groupRowsOf),
        .page = {Topic::Model, "Groups", "Each kernel and memcpy counts once. The bars are sums over the ranks."},
        .keys = {&R::rank},
        .charts = groupCharts,
        .slicesOf = workOfGroupRows,
        .isLit = [](const R& row, const LitSlices& lit) {
            const KernelGroupings by = row.groupings;
            return hasLitGroup(lit, row.rank, by, nameOrOwnerless(by.first, row.first),
                               by.second ? nameOrOwnerless(*by.second, row.second) : std::string(), row.source);
        }};
    analysis.fitColumns = nameGroupColumns;
    for (const GroupingTerms& terms : groupingTerms)
        analysis.keys.emplace_back(terms.word);
    return analysis;
}

} // namespace traceloom
