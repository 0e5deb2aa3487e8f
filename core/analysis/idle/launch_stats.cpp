#include "core/analysis/engine/declare.h"
#include "core/analysis/idle/launches.h"
#include "core/base/format.h"

namespace traceloom {
namespace {

constexpr Parameter runtimeCutoff{"runtime_cutoff_us", "Slow launch", Parameter::Kind::Micros, "50",
                                  "A launch call that takes longer is an outlier"};
constexpr Parameter delayCutoff{"delay_cutoff_us", "Long delay", Parameter::Kind::Micros, "100",
                                "Work that starts later than this after its launch is an outlier"};
struct LaunchTimes {
    Total cpu, gpu, delay;
};

struct LaunchRow : LaunchTimes {
    int rank = 0;
    std::optional<std::int64_t> correlation;
};

struct LaunchSummaryRow : LaunchTimes {
    int rank = 0;
    std::int64_t launches = 0, shortKernels = 0, slowCalls = 0, longDelays = 0;
};

const std::vector<std::string> outlierKinds{"short_kernels", "runtime_outliers", "delay_outliers"};
constexpr std::array outlierCounts{&LaunchSummaryRow::shortKernels, &LaunchSummaryRow::slowCalls,
                                   &LaunchSummaryRow::longDelays};
const std::vector<std::string> launchMeasures{"cpu_us", "gpu_us", "delay_us"};
constexpr std::array measuredTimes{&LaunchTimes::cpu, &LaunchTimes::gpu, &LaunchTimes::delay};

LaunchTimes timesOf(const ScopedRank& scoped, const Launch& launch)
{
    const Rank& rank = scoped.rank();
    Total gpu;
    for (const SliceId work : launch.work)
        gpu += scoped.clipped(work).length();
    return {rank.duration[launch.call], gpu,
            TimeRange{rank.end(launch.call), rank.start[launch.work.front()]}.length()};
}

class OutlierTest {
public:
    explicit OutlierTest(const Parameters& parameters)
        : m_runtime(parameters.time(runtimeCutoff)), m_delay(parameters.time(delayCutoff))
    {
    }

    // In the order of the kinds.
    std::array<bool, 3> operator()(const LaunchTimes& times) const
    {
        const auto [cpu, gpu, delay] = times;
        return {gpu < cpu && cpu <= m_runtime, cpu > m_runtime, delay > m_delay};
    }

private:
    Nanos m_runtime;
    Nanos m_delay;
};

// Bin 0 is below 1 µs, and each further one is ten times as wide. The last is open.
constexpr std::int64_t decadeCount = 7;

std::int64_t decadeOf(Total time)
{
    std::int64_t decade = 0;
    for (Nanos limit = 1000; time >= limit && decade + 1 < decadeCount; limit *= 10)
        ++decade;
    return decade;
}

std::vector<LaunchRow> launchStatsOf(const ScopedRank& scoped)
{
    const Rank& rank = scoped.rank();
    const Launches launches(scoped);
    std::vector<LaunchRow> rows;
    rows.reserve(launches.size());
    for (const Launch& launch : launches)
        rows.push_back({timesOf(scoped, launch), scoped.number(), rank.launchId(launch.call)});
    return rows;
}

std::vector<LaunchSummaryRow> launchSummaryOf(const ScopedRank& scoped, const Parameters& parameters)
{
    const OutlierTest outliersOf(parameters);
    LaunchSummaryRow row{{}, scoped.number()};
    for (const Launch& launch : Launches(scoped)) {
        const LaunchTimes times = timesOf(scoped, launch);
        const std::array<bool, 3> isOutlier = outliersOf(times);
        ++row.launches;
        for (const auto time : measuredTimes)
            row.*time += times.*time;
        for (std::size_t kind = 0; kind < isOutlier.size(); ++kind)
            row.*outlierCounts[kind] += isOutlier[kind] ? 1 : 0;
    }
    return {row};
}

Matches launchesWanted(const ScopedRank& scoped, const RowRequest& request)
{
    const OutlierTest outliersOf(request.parameters);
    const auto positionIn = [&](const std::vector<std::string>& names, const char* column) {
        return std::size_t(std::ranges::find(names, request.filter.text(column).value_or("")) - names.begin());
    };
    const std::size_t kind = positionIn(outlierKinds, "outliers");
    const std::size_t measure = positionIn(launchMeasures, "measure");
    const std::optional<std::int64_t> correlation = request.filter.number("correlation");
    const std::optional<std::int64_t> decade = request.filter.number("decade");
    Matches found;
    for (const Launch& launch : Launches(scoped)) {
        const LaunchTimes times = timesOf(scoped, launch);
        if ((kind == outlierKinds.size() || outliersOf(times)[kind]) &&
            (measure == launchMeasures.size() || decadeOf(times.*measuredTimes[measure]) == decade) &&
            (!correlation || scoped.rank().launchId(launch.call) == correlation))
            found.slices.insert(found.slices.end(), launch.work.begin(), launch.work.end());
    }
    return found;
}

std::vector<Chart> launchHistograms(const Rows<LaunchRow>& rows, const AnalysisContext&)
{
    constexpr std::array labels{"Under 1 µs", "1 to 10 µs",   "10 to 100 µs",  "0.1 to 1 ms",
                                "1 to 10 ms", "10 to 100 ms", "100 ms or more"};
    constexpr std::array titles{"Launches by CPU time", "By GPU time", "By launch delay"};
    constexpr std::array swatches{Swatch::ApiCall, Swatch::Computation, Swatch::Counter};
    std::vector<Chart> charts;
    for (std::size_t i = 0; i < launchMeasures.size(); ++i) {
        std::array<double, decadeCount> counts{};
        for (const LaunchRow& row : rows)
            ++counts[std::size_t(decadeOf(row.*measuredTimes[i]))];
        Bars chart{titles[i], Unit::Count, {{"Launches", swatches[i]}}};
        for (std::size_t decade = 0; decade < counts.size(); ++decade) {
            if (counts[decade] > 0)
                chart.bars.push_back({labels[decade],
                                      {counts[decade]},
                                      {{"measure", launchMeasures[i]}, {"decade", std::int64_t(decade)}}});
        }
        charts.emplace_back(std::move(chart));
    }
    return charts;
}

std::vector<Chart> outlierCharts(const Rows<LaunchSummaryRow>& rows, const AnalysisContext& context)
{
    const auto sumOf = [&](std::int64_t LaunchSummaryRow::*count) {
        double sum = 0;
        for (const LaunchSummaryRow& row : rows)
            sum += double(row.*count);
        return sum;
    };
    const double all = sumOf(&LaunchSummaryRow::launches);
    if (all == 0)
        return {Statements{"No launches", {{.text = withAdvice(noLaunches, context.job)}}}};
    Bars chart{"Of " + counted(std::int64_t(all), "launch", "launches"), Unit::Count, {{"Launches", Swatch::ApiCall}}};
    constexpr std::array labels{"Shorter than their launch", "Slow launch calls", "Long delays"};
    for (std::size_t kind = 0; kind < outlierKinds.size(); ++kind) {
        const double count = sumOf(outlierCounts[kind]);
        chart.bars.push_back({labels[kind],
                              {count},
                              {{"outliers", outlierKinds[kind]}},
                              formatCount(std::int64_t(count)) + " · " + formatPercent(100 * count / all)});
    }
    return {std::move(chart)};
}

} // namespace

Analysis launchStatsAnalysis()
{
    using R = LaunchRow;
    return AnalysisOf<R>{
        .about = {"launch_stats", "Launches",
                  "For each launch: the CPU time of the call, its GPU time, and the delay between the two.",
                  noLaunches},
        .columns = {{&R::rank, rankColumn},
                    {&R::correlation, "correlation", "Correlation", Unit::Id},
                    {&R::cpu, "cpu_us", "Call", Unit::Time},
                    {&R::gpu, "gpu_us", "GPU work", Unit::Time},
                    {&R::delay, "delay_us", "Delay", Unit::Time}},
        .rows = ofEachRank(launchStatsOf),
        .page = {Topic::Idle, "Launches",
                 "A long delay means that the CPU runs ahead, which is good; a delay near zero means that the GPU was "
                 "waiting."},
        .keys = {&R::rank, &R::correlation},
        .charts = launchHistograms,
        .slicesOf = launchesWanted};
}

Analysis launchSummaryAnalysis()
{
    using R = LaunchSummaryRow;
    return AnalysisOf<R>{
        .about = {"launch_summary", "Launch outliers",
                  "Launch totals per rank, with the counts of short kernels, slow calls and long delays.", noLaunches},
        .columns = {{&R::rank, rankColumn},
                    {&R::launches, "launches", "Launches", Unit::Count},
                    {&R::cpu, "cpu_us", "Calls", Unit::Time},
                    {&R::gpu, "gpu_us", "GPU work", Unit::Time},
                    {&R::delay, "delay_us", "Delays", Unit::Time},
                    {&R::shortKernels, "short_kernels", "Short", Unit::Count},
                    {&R::slowCalls, "runtime_outliers", "Slow calls", Unit::Count},
                    {&R::longDelays, "delay_outliers", "Delayed", Unit::Count}},
        .parameters = {&runtimeCutoff, &delayCutoff},
        .rows = storedOfEachRank(launchSummaryOf),
        .page = {Topic::Idle, "Outliers",
                 "Kernels that are shorter than their launch cannot keep the GPU busy; fuse them, or capture a CUDA "
                 "graph."},
        .keys = {&R::rank},
        .charts = outlierCharts,
        .slicesOf = launchesWanted};
}

} // namespace traceloom
