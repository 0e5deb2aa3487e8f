#include "core/analysis/registry.h"
#include "core/base/format.h"

#include <cmath>
#include <map>

namespace traceloom {
namespace {

constexpr std::array resourceNames{"Compute", "HBM", "CMEM Read", "CMEM Write", "VMEM Read", "VMEM Write"};
constexpr double gibibytesPerGigabyte = 1e9 / double(1 << 30);

struct OpSum {
    CompiledOp op; // with the sum of the costs
    std::int64_t occurrences = 0;
    double total = 0; // these three in nanoseconds
    double self = 0;
    double stall = 0;
};

struct DeviceOps {
    std::vector<OpSum> sums;
    double time = 0;
    ResourceAmounts peaks{};
};

bool isRunInScope(const ScopedRank& scoped, SliceId slice)
{
    return slice != noSlice
               ? scoped.contains(slice)
               : scoped.hasStep(noStep) && scoped.range().clipped(scoped.rank().extent) == scoped.rank().extent;
}

DeviceOps opsOfDevice(const ScopedRank& scoped, const Parameters&)
{
    const ProgramProfile& profile = scoped.rank().programs;
    DeviceOps device{std::vector<OpSum>(profile.ops.size()), 0, profile.peaks};
    TimeRange span = TimeRange::nothing();
    bool hasAll = true;
    for (const OpRun& run : profile.runs) {
        if (!isRunInScope(scoped, run.slice)) {
            hasAll = false;
            continue;
        }
        OpSum& sum = device.sums[run.op];
        sum.occurrences += run.occurrences;
        sum.total += double(run.duration) / 1000;
        sum.self += double(run.self) / 1000;
        sum.stall += double(run.stall) / 1000;
        span = span.united({run.start, run.start + run.duration});
    }
    for (std::size_t op = 0; op < profile.ops.size(); ++op) {
        OpSum& sum = device.sums[op];
        sum.op = profile.ops[op];
        if (sum.op.costs)
            sum.op.costs.emplace().add(*profile.ops[op].costs, double(sum.occurrences));
        device.time += sum.self;
    }
    std::erase_if(device.sums, [](const OpSum& sum) { return sum.occurrences == 0; });
    device.time = std::max(device.time, double(hasAll ? profile.span : span.length()) / 1000);
    return device;
}

double quotient(double part, double whole)
{
    return whole != 0 ? part / whole : 0;
}

Row costCells(const OpSum& sum, const ResourceAmounts& peaks)
{
    if (!sum.op.costs)
        return Row(9);
    OpCosts costs = *sum.op.costs;
    if (!costs.hasTraffic)
        costs.use[std::size_t(Resource::Hbm)] = costs.bytes;
    std::string bound = "Unknown";
    double highest = 0;
    for (std::size_t i = 0; i < peaks.size(); ++i) {
        if (const double share = quotient(quotient(costs.use[i], sum.total), peaks[i]); share > highest)
            std::tie(highest, bound) = std::pair(share, resourceNames[i]);
    }
    const auto bandwidth = [&](double bytes) { return gibibytesPerGigabyte * quotient(bytes, sum.total); };
    return {100 * quotient(sum.stall, sum.total),
            quotient(costs.modelFlops, sum.total),
            quotient(costs.use[0], sum.total),
            bandwidth(costs.bytes),
            bandwidth(costs.use[1]),
            bandwidth(costs.use[2]),
            bandwidth(costs.use[3]),
            quotient(costs.use[0], costs.bytes),
            bound};
}

Row flagCells(const CompiledOp& op)
{
    const std::string text = op.text.value_or("");
    const bool isOutside = op.frameworkName.ends_with(":XlaSendToHost") ||
                           op.frameworkName.ends_with(":XlaRecvFromHost") ||
                           (mentions(text, "send-done") && mentions(text, "is_host_transfer=true"));
    return {std::int64_t(mentions(op.name, ".remat") || mentions(op.frameworkName, "rematted_computation")),
            std::int64_t(isOutside), std::int64_t(0)};
}

std::vector<Row> hloRows(std::vector<std::any>& parts, AnalysisContext& context)
{
    std::map<std::pair<std::string, std::uint64_t>, OpSum> byOp;
    std::optional<ResourceAmounts> peaks;
    std::int64_t deviceCount = 0;
    double deviceTime = 0;
    for (std::any& part : parts) {
        const auto& device = std::any_cast<DeviceOps&>(part);
        deviceCount += device.time > 0 ? 1 : 0;
        deviceTime += device.time;
        peaks = peaks || device.sums.empty() ? peaks : device.peaks;
        for (const OpSum& own : device.sums) {
            const auto [entry, isNew] = byOp.try_emplace({own.op.name, own.op.program}, own);
            OpSum& sum = entry->second;
            if (isNew)
                continue;
            sum.occurrences += own.occurrences;
            sum.total += own.total;
            sum.self += own.self;
            sum.stall += own.stall;
            if (sum.op.costs && own.op.costs)
                sum.op.costs->add(*own.op.costs, 1);
        }
    }
    std::vector<const OpSum*> sorted;
    sorted.reserve(byOp.size());
    for (const auto& [key, sum] : byOp)
        sorted.push_back(&sum);
    std::ranges::stable_sort(sorted, std::greater(), [](const OpSum* sum) { return std::round(sum->self * 1000); });

    std::vector<Row> rows;
    double selfSoFar = 0;
    for (const OpSum* sum : sorted) {
        const auto count = double(sum->occurrences);
        selfSoFar += sum->self;
        Row row{std::ssize(rows) + 1,
                std::to_string(sum->op.program),
                sum->op.category,
                sum->op.name,
                cellOf(sum->op.text),
                sum->op.frameworkName,
                sum->occurrences,
                sum->total,
                sum->total / count,
                sum->self,
                sum->self / count,
                100 * quotient(sum->self, deviceTime),
                100 * quotient(selfSoFar, deviceTime)};
        std::ranges::move(costCells(*sum, *peaks), std::back_inserter(row));
        std::ranges::move(flagCells(sum->op), std::back_inserter(row));
        rows.push_back(std::move(row));
    }
    if (!rows.empty()) {
        context.notes.push_back({Severity::Info, "device-time",
                                 "Ops take " + formatDuration(selfSoFar) + " of " + formatDuration(deviceTime) +
                                     " on " + counted(deviceCount, "device") + "; the other " +
                                     formatDuration(std::max(deviceTime - selfSoFar, 0.0)) + " are idle."});
    }
    return rows;
}

Dots rooflineOf(const Table& table, const AnalysisContext& context)
{
    Dots chart{"Roofline", {"FLOP per byte", Unit::Quantity}, {"FLOP/s", Unit::Quantity}};
    double least = 1e300;
    double most = 0;
    for (const Row& row : table.rows) {
        const double intensity = numberIn(row[table.columnIndex("operational_intensity_flop_per_byte")]);
        const double rate = 1e9 * numberIn(row[table.columnIndex("normalized_gflop_per_s")]);
        if (!(intensity > 1e-30 && intensity < 1e30 && rate > 1e-30 && rate < 1e30))
            continue;
        const auto& bound = std::get<std::string>(row[table.columnIndex("bound_by")]);
        const auto series = std::size_t(std::ranges::find(chart.series, bound, &Series::name) - chart.series.begin());
        if (series == chart.series.size())
            chart.series.push_back({bound, nthSwatch(series)});
        chart.dots.push_back({intensity, rate, series,
                              printable(std::get<std::string>(row[table.columnIndex("hlo_op_name")])),
                              filterOfRow(table, row, {"program_id", "hlo_op_name"})});
        least = std::min(least, intensity);
        most = std::max(most, intensity);
    }
    const ResourceAmounts& peaks = context.job.ranks.front().data->programs.peaks;
    if (const double ridge = quotient(peaks[0], peaks[1]);
        !chart.dots.empty() && ridge > 1e-9 && ridge < 1e9 && peaks[0] > 0 && peaks[0] < 1e20) {
        const double left = std::min(least, ridge) / 2;
        chart.line = {
            {left, 1e9 * peaks[1] * left}, {ridge, 1e9 * peaks[0]}, {std::max(most, ridge) * 2, 1e9 * peaks[0]}};
        chart.lineName = "What HBM and the cores allow";
    }
    return chart;
}

std::vector<Chart> hloCharts(const Table& table, const AnalysisContext& context)
{
    std::vector<Chart> charts{barsOf(table, {.title = "Self time by category",
                                             .by = {"category"},
                                             .values = {"total_self_time_us"},
                                             .swatches = {Swatch::Computation}})};
    if (Dots roofline = rooflineOf(table, context); !roofline.dots.empty())
        charts.emplace_back(std::move(roofline));
    return charts;
}

Matches slicesOfOps(const ScopedRank& scoped, const RowRequest& request)
{
    const ProgramProfile& profile = scoped.rank().programs;
    std::vector<bool> isWanted;
    for (const CompiledOp& op : profile.ops)
        isWanted.push_back(request.filter.wants("program_id", std::to_string(op.program)) &&
                           request.filter.wants("hlo_op_name", op.name) &&
                           request.filter.wants("category", op.category));
    Matches found;
    for (const OpRun& run : profile.runs) {
        if (isWanted[run.op] && run.slice != noSlice && scoped.contains(run.slice))
            found.slices.push_back(run.slice);
    }
    return found;
}

} // namespace

Analysis hloStatsAnalysis()
{
    return {.name = "hlo_stats",
            .title = "HLO op statistics",
            .explanation = "The time of each compiled op over all devices, with its rates and what bounds it.",
            .whenEmpty = "There are no compiled ops in this scope. They come from the XPlane profiles of JAX and "
                         "TensorFlow, as jax.profiler.trace writes them.",
            .columns = {{"op_rank", "No.", Unit::Id},
                        {"program_id", "Program", Unit::Text, nullptr, true},
                        {"category", "Category"},
                        {"hlo_op_name", "Op", Unit::Name},
                        {"hlo_op_text", "Op text", Unit::Name, nullptr, true},
                        {"framework_op_name", "Framework op", Unit::Name},
                        {"occurrences", "Count", Unit::Count},
                        {"total_time_us", "Total", Unit::Time},
                        {"avg_time_us", "Mean", Unit::Time, nullptr, true},
                        {"total_self_time_us", "Self", Unit::Time},
                        {"avg_self_time_us", "Mean self", Unit::Time},
                        {"total_self_time_pct", "Share", Unit::Percent},
                        {"cumulative_self_time_pct", "Running share", Unit::Percent, nullptr, true},
                        {"dma_stall_pct", "DMA stall", Unit::Percent, nullptr, true},
                        {"model_gflop_per_s", "Model GFLOP/s", Unit::Quantity, nullptr, true},
                        {"normalized_gflop_per_s", "GFLOP/s", Unit::Quantity},
                        {"memory_bw_gib_per_s", "Memory GiB/s", Unit::Quantity, nullptr, true},
                        {"hbm_bw_gib_per_s", "HBM GiB/s", Unit::Quantity},
                        {"cmem_read_bw_gib_per_s", "CMEM read GiB/s", Unit::Quantity, nullptr, true},
                        {"cmem_write_bw_gib_per_s", "CMEM write GiB/s", Unit::Quantity, nullptr, true},
                        {"operational_intensity_flop_per_byte", "FLOP/byte", Unit::Quantity},
                        {"bound_by", "Bound by"},
                        {"rematerialization", "Recomputed", Unit::Flag},
                        {"outside_compilation", "On the host", Unit::Flag, nullptr, true},
                        {"autotuned", "Autotuned", Unit::Flag, nullptr, true}},
            .ofRank = opsOfDevice,
            .merge = hloRows,
            .view = {.topic = Topic::Programs,
                     .tab = "HLO ops",
                     .howToRead = "An op far below the roofline uses neither the cores nor the memory well; only TPU "
                                  "profiles have the costs for it.",
                     .keys = {"program_id", "hlo_op_name"},
                     .charts = hloCharts,
                     .slicesOf = slicesOfOps}};
}

} // namespace traceloom
