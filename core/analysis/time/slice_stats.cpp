#include "core/analysis/engine/declare.h"
#include "core/analysis/time/slice_totals.h"

namespace traceloom {
namespace {

struct SliceRow : SliceTotal {
    int rank = 0;
    std::optional<std::string> side; // unset from a summary of before this column, whose rows sum both sides
};

const char* sideOf(Role role)
{
    return isOnDevice(role) ? "device" : "host";
}

std::vector<SliceRow> sliceStatsOf(const ScopedRank& scoped)
{
    std::vector<SliceRow> rows;
    for (SliceTotal& sum : sliceTotals(scoped, [](TrackId) { return true; })) {
        const char* side = sideOf(sum.role);
        rows.push_back({std::move(sum), scoped.number(), side});
    }
    return rows;
}

Matches slicesOfName(const ScopedRank& scoped, const RowRequest& request)
{
    return slicesOfTypes(scoped, [&](const SliceType& type, auto name) {
        return request.filter.wants("name", name) && request.filter.wants("side", sideOf(type.role));
    });
}

std::vector<Chart> selfTimeChart(const Rows<SliceRow>& rows, const AnalysisContext&)
{
    using R = SliceRow;
    constexpr std::string_view title = "Most self time";
    if (std::ranges::any_of(rows, [&](const R& row) { return row.side != rows.front().side; }))
        return {rows.bars({title, {&R::name, &R::side}, &R::self, {Swatch::Operator}})};
    return {rows.bars({title, {&R::name}, &R::self, {Swatch::Operator}})};
}

} // namespace

Analysis sliceStatsAnalysis()
{
    using R = SliceRow;
    return AnalysisOf<R>{
        .about = {"slice_stats",
                  "Slice statistics",
                  "The count, total time and self time of every event name, on the CPU and on the GPU.",
                  {"There are no slices in this scope."}},
        .columns = {{&R::rank, rankColumn},
                    {&R::name, "name", "Name", Unit::Name, anyNameLabel},
                    {&R::count, "count", "Count", Unit::Count},
                    {&R::total, "total_us", "Total", Unit::Time},
                    {&R::self, "self_us", "Self", Unit::Time},
                    {&R::side, "side", "Side", Unit::Text}},
        .rows = storedOfEachRank(sliceStatsOf),
        .page = {Topic::Time, "All slices", "Self time is a slice's duration minus that of the slices nested in it."},
        .keys = {&R::rank, &R::name, &R::side},
        .charts = selfTimeChart,
        .slicesOf = slicesOfName,
        .isLit = hasLitName};
}

} // namespace traceloom
