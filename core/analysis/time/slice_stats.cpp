#include "core/analysis/engine/declare.h"
#include "core/analysis/time/slice_totals.h"

namespace traceloom {
namespace {

struct SliceRow : SliceTotal {
    int rank = 0;
};

std::vector<SliceRow> sliceStatsOf(const ScopedRank& scoped)
{
    std::vector<SliceRow> rows;
    for (SliceTotal& sum : sliceTotals(scoped, [](TrackId) { return true; }))
        rows.push_back({std::move(sum), scoped.number()});
    return rows;
}

Matches slicesOfName(const ScopedRank& scoped, const RowRequest& request)
{
    return slicesOfTypes(scoped, [&](const SliceType&, auto name) { return request.filter.wants("name", name); });
}

} // namespace

Analysis sliceStatsAnalysis()
{
    using R = SliceRow;
    return AnalysisOf<R>{
        .about = {"slice_stats",
                  "Slice statistics",
                  "The count, total time and self time of every name, on all tracks.",
                  {"There are no slices in this scope."}},
        .columns = {{&R::rank, rankColumn},
                    {&R::name, "name", "Name", Unit::Name, anyNameLabel},
                    {&R::count, "count", "Count", Unit::Count},
                    {&R::total, "total_us", "Total", Unit::Time},
                    {&R::self, "self_us", "Self", Unit::Time}},
        .rows = storedOfEachRank(sliceStatsOf),
        .page = {Topic::Time, "All slices", "Self time is a slice's duration less that of the slices within it."},
        .keys = {&R::rank, &R::name},
        .bars = {{"Most self time", {&R::name}, &R::self, {Swatch::Operator}}},
        .slicesOf = slicesOfName,
        .isLit = hasLitName};
}

} // namespace traceloom
