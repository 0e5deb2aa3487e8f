#include "core/analysis/engine/declare.h"
#include "core/analysis/engine/level_stats.h"

namespace traceloom {
namespace {

// visit(copy, its range within the scope)
template <class Visit>
void forEachCopy(const ScopedRank& scoped, Visit visit)
{
    const std::vector<Copy>& copies = scoped.rank().meaning.copies;
    scoped.forEachWork([&](SliceId work, TimeRange) {
        const auto copy = std::ranges::lower_bound(copies, work, {}, &Copy::work);
        if (copy != copies.end() && copy->work == work)
            visit(*copy, copyRange(scoped.rank(), *copy).clipped(scoped.range()));
    });
}

struct BandwidthRow : LevelStats {
    int rank = 0;
    std::string type;
};

std::vector<BandwidthRow> bandwidthLevelsOf(const ScopedRank& scoped)
{
    std::map<std::string_view, Level> levels;
    forEachCopy(scoped, [&](const Copy& copy, TimeRange range) {
        levels[scoped.rank().strings[copy.kind]].add(range, copy.gigabytesPerSecond);
    });
    std::vector<BandwidthRow> rows;
    rows.reserve(levels.size());
    for (auto& [type, level] : levels)
        rows.push_back({statsOf(level), scoped.number(), std::string(type)});
    return rows;
}

Matches copiesOfType(const ScopedRank& scoped, const RowRequest& request)
{
    Matches found;
    forEachCopy(scoped, [&](const Copy& copy, TimeRange) {
        if (request.filter.wants("copy_type", scoped.rank().strings[copy.kind]))
            found.slices.push_back(copy.work);
    });
    return found;
}

} // namespace

Analysis memoryBandwidthLevelsAnalysis()
{
    using R = BandwidthRow;
    return AnalysisOf<R>{.about = {"memory_bandwidth_levels",
                                   "Memcpy bandwidth",
                                   "How long memcpys of each type run, and their mean and peak bandwidth.",
                                   {"No memcpy in this scope has a recorded bandwidth.", Recording::CopyBandwidth}},
                         .columns = {{&R::rank, rankColumn},
                                     {&R::type, "copy_type", "Type"},
                                     {&R::active, "active_us", "Active", Unit::Time},
                                     {&R::mean, "mean_gbps", "Mean", Unit::Bandwidth},
                                     {&R::peak, "peak_gbps", "Peak", Unit::Bandwidth}},
                         .rows = ofEachRank(bandwidthLevelsOf),
                         .page = {Topic::Memory, "Memcpy bandwidth",
                                  "A mean far below the peak points to small copies or to pageable memory; expand a "
                                  "rank to see its bandwidth over time."},
                         .keys = {&R::rank, &R::type},
                         .bars = {{.title = "Mean bandwidth, on the fastest rank",
                                   .by = {&R::type},
                                   .value = &R::mean,
                                   .swatches = {Swatch::Memory},
                                   .takesHighest = true},
                                  {"Time, all ranks", {&R::type}, &R::active, {Swatch::Memory}}},
                         .slicesOf = copiesOfType};
}

} // namespace traceloom
