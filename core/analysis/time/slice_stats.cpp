#include "core/analysis/registry.h"
#include "core/analysis/time/slice_totals.h"

namespace traceloom {
namespace {

std::vector<Row> sliceStatsOf(const ScopedRank& scoped, const Parameters&)
{
    std::vector<Row> rows;
    for (const SliceTotal& sum : sliceTotals(scoped, [](TrackId) { return true; }))
        rows.push_back({scoped.number(), sum.name, sum.count, sum.total, sum.self});
    return rows;
}

} // namespace

Analysis sliceStatsAnalysis()
{
    return {
        .name = "slice_stats",
        .title = "Slice statistics",
        .explanation = "The count, total time and self time of every name, on all tracks.",
        .whenEmpty = "There are no slices in this scope.",
        .columns = {{"rank", "Rank", Unit::Id},
                    {"name", "Name", Unit::Name, anyNameLabel},
                    {"count", "Count", Unit::Count},
                    {"total_us", "Total", Unit::Time},
                    {"self_us", "Self", Unit::Time}},
        .ofRank = sliceStatsOf,
        .view = {
            .topic = Topic::Time,
            .tab = "All slices",
            .howToRead = "Self time is a slice's duration less that of the slices within it.",
            .keys = {"rank", "name"},
            .charts = barCharts(
                {{.title = "Most self time", .by = {"name"}, .values = {"self_us"}, .swatches = {Swatch::Operator}}}),
            .slicesOf = [](const ScopedRank& scoped, const RowRequest& request) {
                return slicesOfTypes(scoped, [&](const SliceType&, std::string_view name) {
                    return request.filter.wants("name", name);
                });
            }}};
}

} // namespace traceloom
