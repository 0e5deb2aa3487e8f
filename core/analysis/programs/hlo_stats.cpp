#include "core/analysis/engine/declare.h"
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

DeviceOps opsOfDevice(const ScopedRank& scoped)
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

// Known only where the profile has an op's costs.
struct OpRates {
    std::optional<double> stallShare, modelFlopRate, flopRate, bandwidth, hbmBandwidth, cmemRead, cmemWrite, intensity;
    std::optional<std::string> bound;
};

struct OpRow : OpRates {
    std::int64_t position = 0;
    std::string program, category, name;
    std::optional<std::string> text;
    std::string frameworkName;
    std::int64_t count = 0;
    double total = 0, mean = 0, self = 0, meanSelf = 0, share = 0, runningShare = 0;
    bool isRecomputed = false, isOnHost = false, isAutotuned = false;
};

OpRates ratesOf(const OpSum& sum, const ResourceAmounts& peaks)
{
    if (!sum.op.costs)
        return {};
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

bool runsOnHost(const CompiledOp& op)
{
    const std::string text = op.text.value_or("");
    return op.frameworkName.ends_with(":XlaSendToHost") || op.frameworkName.ends_with(":XlaRecvFromHost") ||
           (mentions(text, "send-done") && mentions(text, "is_host_transfer=true"));
}

std::vector<OpRow> hloRows(const Parts<DeviceOps>& parts, AnalysisContext& context)
{
    std::map<std::pair<std::string, std::uint64_t>, OpSum> byOp;
    std::optional<ResourceAmounts> peaks;
    std::int64_t deviceCount = 0;
    double deviceTime = 0;
    for (const auto& [rank, device] : parts) {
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

    std::vector<OpRow> rows;
    double selfSoFar = 0;
    for (const OpSum* sum : sorted) {
        const auto count = double(sum->occurrences);
        selfSoFar += sum->self;
        rows.push_back({ratesOf(*sum, *peaks), std::ssize(rows) + 1, std::to_string(sum->op.program), sum->op.category,
                        sum->op.name, sum->op.text, sum->op.frameworkName, sum->occurrences, sum->total,
                        sum->total / count, sum->self, sum->self / count, 100 * quotient(sum->self, deviceTime),
                        100 * quotient(selfSoFar, deviceTime),
                        mentions(sum->op.name, ".remat") || mentions(sum->op.frameworkName, "rematted_computation"),
                        runsOnHost(sum->op)});
    }
    if (!rows.empty()) {
        context.notes.push_back(
            {Severity::Info, "device-time",
             "Ops take " + formatDuration(selfSoFar) + " of " + formatDuration(deviceTime) + " on " +
                 counted(deviceCount, "device") + "; the other " +
                 formatDuration(std::max(deviceTime - selfSoFar, 0.0)) + " are idle." +
                 (deviceCount > 1 ? " These times are sums over the devices, so they can exceed the "
                                    "length of the trace. Each device counts from its first op to its last."
                                  : "")});
    }
    return rows;
}

Dots rooflineOf(std::span<const OpRow> rows, const AnalysisContext& context)
{
    Dots chart{"Roofline", {"FLOP per byte", Unit::Quantity}, {"FLOP/s", Unit::Quantity}};
    double least = 1e300;
    double most = 0;
    for (const OpRow& row : rows) {
        const double intensity = row.intensity.value_or(0);
        const double rate = 1e9 * row.flopRate.value_or(0);
        if (!(intensity > 1e-30 && intensity < 1e30 && rate > 1e-30 && rate < 1e30))
            continue;
        const std::string& bound = *row.bound;
        const auto series = std::size_t(std::ranges::find(chart.series, bound, &Series::name) - chart.series.begin());
        if (series == chart.series.size())
            chart.series.push_back({bound, nthSwatch(series)});
        chart.dots.push_back(
            {intensity, rate, series, printable(row.name), {{"program_id", row.program}, {"hlo_op_name", row.name}}});
        least = std::min(least, intensity);
        most = std::max(most, intensity);
    }
    const ResourceAmounts& peaks = context.job.ranks.front().data->programs.peaks;
    if (const double ridge = quotient(peaks[0], peaks[1]);
        !chart.dots.empty() && ridge > 1e-9 && ridge < 1e9 && peaks[0] > 0 && peaks[0] < 1e20) {
        const double left = std::min(least, ridge) / 2;
        chart.lines.push_back(
            {"Peak",
             {{left, 1e9 * peaks[1] * left}, {ridge, 1e9 * peaks[0]}, {std::max(most, ridge) * 2, 1e9 * peaks[0]}}});
    }
    return chart;
}

std::vector<Chart> rooflineCharts(const Rows<OpRow>& rows, const AnalysisContext& context)
{
    Dots roofline = rooflineOf(rows, context);
    return roofline.dots.empty() ? std::vector<Chart>() : std::vector<Chart>{std::move(roofline)};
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
    using R = OpRow;
    return AnalysisOf<R>{
        .about = {"hlo_stats",
                  "HLO op statistics",
                  "The time of each compiled op over all devices, with its rates and what bounds it.",
                  {"There are no compiled ops in this scope. They come from the XPlane profiles of JAX and TensorFlow, "
                   "as jax.profiler.trace writes them."}},
        .columns = {{&R::position, "op_rank", "No.", Unit::Id},
                    {&R::program, "program_id", "Program", Unit::Text, nullptr, true},
                    {&R::category, "category", "Category"},
                    {&R::name, "hlo_op_name", "Op", Unit::Name},
                    {&R::text, "hlo_op_text", "Op text", Unit::Name, nullptr, true},
                    {&R::frameworkName, "framework_op_name", "Framework op", Unit::Name},
                    {&R::count, "occurrences", "Count", Unit::Count},
                    {&R::total, "total_time_us", "Total", Unit::Time},
                    {&R::mean, "avg_time_us", "Mean", Unit::Time, nullptr, true},
                    {&R::self, "total_self_time_us", "Self", Unit::Time},
                    {&R::meanSelf, "avg_self_time_us", "Mean self", Unit::Time},
                    {&R::share, "total_self_time_pct", "Share", Unit::Percent},
                    {&R::runningShare, "cumulative_self_time_pct", "Cumulative share", Unit::Percent, nullptr, true},
                    {&R::stallShare, "dma_stall_pct", "DMA stall", Unit::Percent, nullptr, true},
                    {&R::modelFlopRate, "model_gflop_per_s", "Model GFLOP/s", Unit::Quantity, nullptr, true},
                    {&R::flopRate, "normalized_gflop_per_s", "GFLOP/s", Unit::Quantity},
                    {&R::bandwidth, "memory_bw_gib_per_s", "Memory GiB/s", Unit::Quantity, nullptr, true},
                    {&R::hbmBandwidth, "hbm_bw_gib_per_s", "HBM GiB/s", Unit::Quantity},
                    {&R::cmemRead, "cmem_read_bw_gib_per_s", "CMEM read GiB/s", Unit::Quantity, nullptr, true},
                    {&R::cmemWrite, "cmem_write_bw_gib_per_s", "CMEM write GiB/s", Unit::Quantity, nullptr, true},
                    {&R::intensity, "operational_intensity_flop_per_byte", "FLOP/byte", Unit::Quantity},
                    {&R::bound, "bound_by", "Bound by"},
                    {&R::isRecomputed, "rematerialization", "Recomputed", Unit::Flag},
                    {&R::isOnHost, "outside_compilation", "On the host", Unit::Flag, nullptr, true},
                    {&R::isAutotuned, "autotuned", "Autotuned", Unit::Flag, nullptr, true}},
        .rows = merged(opsOfDevice, hloRows),
        .page = {Topic::Programs, "HLO ops",
                 "An op far below the roofline uses neither the cores nor the memory well; only TPU profiles record "
                 "the FLOPs and bytes for a roofline."},
        .keys = {&R::program, &R::name},
        .bars = {{"Self time by category", {&R::category}, &R::self, {Swatch::Computation}}},
        .charts = rooflineCharts,
        .slicesOf = slicesOfOps};
}

} // namespace traceloom
