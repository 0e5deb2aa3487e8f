#include "core/analysis/idle/level_stats.h"
#include "core/analysis/registry.h"

namespace traceloom {
namespace {

// visit(work, its transfer within the scope)
template <class Visit>
void forEachTransfer(const ScopedRank& scoped, Visit visit)
{
    const TransferReader transferOf(scoped.rank());
    scoped.forEachWork([&](SliceId work, TimeRange) {
        if (std::optional<Transfer> transfer = transferOf(work)) {
            transfer->range = transfer->range.clipped(scoped.range());
            visit(work, *transfer);
        }
    });
}

std::vector<Row> bandwidthLevelsOf(const ScopedRank& scoped, const Parameters&)
{
    std::map<std::string_view, Level> levels;
    forEachTransfer(scoped, [&](SliceId, const Transfer& transfer) {
        levels[transfer.type].add(transfer.range, transfer.gigabytesPerSecond);
    });
    std::vector<Row> rows;
    for (auto& [type, level] : levels) {
        const LevelStats stats = statsOf(level);
        rows.push_back({scoped.number(), std::string(type), stats.active, stats.mean, stats.peak});
    }
    return rows;
}

Matches copiesOfType(const ScopedRank& scoped, const RowRequest& request)
{
    Matches found;
    forEachTransfer(scoped, [&](SliceId work, const Transfer& transfer) {
        if (request.filter.wants("copy_type", transfer.type))
            found.slices.push_back(work);
    });
    return found;
}

} // namespace

Analysis memoryBandwidthLevelsAnalysis()
{
    return {.name = "memory_bandwidth_levels",
            .title = "Copy bandwidth",
            .explanation = "How long copies of each type run, and their mean and peak bandwidth.",
            .whenEmpty =
                "No copy in this scope has a recorded bandwidth. ProfilerActivity.CUDA records it on NVIDIA GPUs.",
            .columns = {rankColumn,
                        {"copy_type", "Type"},
                        {"active_us", "Active", Unit::Time},
                        {"mean_gbps", "Mean", Unit::Bandwidth},
                        {"peak_gbps", "Peak", Unit::Bandwidth}},
            .ofRank = bandwidthLevelsOf,
            .view = {.topic = Topic::Memory,
                     .tab = "Copy bandwidth",
                     .howToRead = "A mean far below the peak points to small copies or to pageable memory; expand a "
                                  "rank to see it over time.",
                     .keys = {"rank", "copy_type"},
                     .charts = barCharts({{.title = "Mean bandwidth, on the fastest rank",
                                           .by = {"copy_type"},
                                           .values = {"mean_gbps"},
                                           .swatches = {Swatch::Memory},
                                           .combine = BarRecipe::Combine::Highest},
                                          {.title = "Time, over the ranks",
                                           .by = {"copy_type"},
                                           .values = {"active_us"},
                                           .swatches = {Swatch::Memory}}}),
                     .slicesOf = copiesOfType}};
}

} // namespace traceloom
