#include "core/analysis/path/device_edges.h"
#include "core/analysis/path/host_edges.h"
#include "core/analysis/registry.h"
#include "core/base/number_set.h"
#include "core/base/text.h"

#include <numeric>

namespace traceloom {
namespace {

constexpr Parameter windowName{"annotation", "Window", Parameter::Kind::Text, "ProfilerStep",
                               "The host slices with this in their name; empty for the whole trace"};
constexpr Parameter windowInstance{"instance", "Number", Parameter::Kind::Run, "0",
                                   "Which of those slices in scope, from 0, or a run such as 0-2"};
constexpr Parameter loadingNames{
    "data_loading", "Data loading", Parameter::Kind::Text, "",
    "Host slices with one of these texts in their name, separated by commas, count as data loading"};
constexpr Parameter longestKernelGap{"kernel_gap_us", "Longest gap", Parameter::Kind::Micros, "1500",
                                     "After a longer gap a kernel is not taken to have waited for the one before"};
const std::vector<const Parameter*> pathParameters{&windowName, &windowInstance, &loadingNames, &longestKernelGap};

const std::vector<std::string> bucketNames{"cpu_bound",
                                           "data_loading",
                                           "gpu_compute_bound",
                                           "gpu_communication_bound",
                                           "gpu_kernel_launch_overhead",
                                           "gpu_kernel_kernel_overhead"};
const std::vector bucketSwatches{Swatch::Operator,      Swatch::Annotation, Swatch::Computation,
                                 Swatch::Communication, Swatch::ApiCall,    Swatch::Counter};
const std::string noCriticalPath =
    "No operator or API call starts in that window. Check the settings annotation and instance, "
    "and record with ProfilerActivity.CPU.";

struct CriticalPath {
    TimeRange window = TimeRange::nothing();
    std::optional<std::vector<PathEdge>> edges = std::vector<PathEdge>(); // none with a cycle
    bool hasCalls = false;
};

TimeRange windowOf(const ScopedRank& scoped, const Parameters& parameters)
{
    const Rank& rank = scoped.rank();
    const std::string_view text = parameters.text(windowName);
    std::vector<SliceId> slices = slicesOfTypes(scoped, [&](const SliceType& type, auto name) {
        return !text.empty() && isHostSlice(type.role) && mentions(name, text);
    });
    if (text.empty() || (slices.empty() && text == windowName.standard))
        return rank.extent.clipped(scoped.range());
    std::ranges::stable_sort(slices, {}, [&](SliceId slice) { return rank.start[slice]; });
    TimeRange window = TimeRange::nothing();
    const auto [first, last] = parameters.run(windowInstance);
    for (std::int64_t i = first; i <= last && i < std::ssize(slices); ++i)
        window = window.united(scoped.clipped(slices[std::size_t(i)]));
    return window;
}

CriticalPath criticalPathOf(const ScopedRank& scoped, const Parameters& parameters)
{
    const Rank& rank = scoped.rank();
    CriticalPath path{windowOf(scoped, parameters)};
    if (!path.window.isValid())
        return path;
    const std::vector<std::string_view> loaders = split(parameters.text(loadingNames), ',');
    const std::vector<char> isDataLoading = rank.typesWhere([&](const SliceType& type, auto name) {
        return isHostSlice(type.role) && std::ranges::any_of(loaders, [&](auto part) {
                   return !trimmed(part).empty() && mentions(name, trimmed(part));
               });
    });

    PathGraph graph(scoped);
    std::vector<SliceId> calls;
    for (const Track& track : rank.tracks) {
        for (SliceId slice = rank.firstFrom(track, path.window.start);
             slice < track.end && rank.start[slice] <= path.window.end; ++slice) {
            const bool isCall = rank.role(slice) == Role::Operator || rank.role(slice) == Role::ApiCall ||
                                isDataLoading[rank.type[slice]] != 0;
            if (isCall && rank.duration[slice] > 0 && scoped.contains(slice))
                graph.addNodes(calls.emplace_back(slice));
        }
    }
    for (const SliceId work : rank.work) {
        if (graph.hasNodes(rank.launch[work]))
            graph.addNodes(work);
    }
    addHostEdges(graph, rank, path.window, calls, isDataLoading);
    throwIfStopped(scoped.stop());
    addDeviceEdges(graph, rank, parameters.time(longestKernelGap));
    path.edges = graph.heaviestPath();
    path.hasCalls = !calls.empty();
    return path;
}

struct PathTimes {
    int rank = 0;
    Nanos window = 0;
    std::array<Nanos, std::size_t(Bucket::Free) + 1> byBucket{};
    bool hasPath = false;
    bool hasCycle = false;
    bool lacksWaits = false;
    std::map<std::pair<std::string, Bucket>, Nanos> byName;

    Nanos length() const { return std::accumulate(byBucket.begin(), byBucket.end(), Nanos(0)); }
};

PathTimes pathTimesOf(const ScopedRank& scoped, const Parameters& parameters)
{
    const CriticalPath path = criticalPathOf(scoped, parameters);
    PathTimes times{.rank = scoped.number(),
                    .window = path.window.length(),
                    .hasPath = path.hasCalls && path.edges,
                    .hasCycle = !path.edges,
                    .lacksWaits = path.hasCalls && !scoped.rank().work.empty() && !hasSyncMarkers(scoped.rank())};
    std::map<std::pair<TypeId, Bucket>, Nanos> byType;
    for (const PathEdge& edge : path.edges.value_or(std::vector<PathEdge>())) {
        times.byBucket[std::size_t(edge.bucket)] += edge.weight;
        if (edge.weight > 0)
            byType[{scoped.rank().type[edge.owner], edge.bucket}] += edge.weight;
    }
    for (const auto& [key, time] : byType)
        times.byName[{std::string(scoped.rank().strings[scoped.rank().types[key.first].name]), key.second}] += time;
    return times;
}

// The ranks that have a path. What is amiss goes to the notes.
std::vector<PathTimes> pathsAmong(const std::vector<std::any>& parts, AnalysisContext& context)
{
    std::vector<PathTimes> paths;
    NumberSet cyclic;
    bool lacksWaits = false;
    for (const std::any& part : parts) {
        const auto& times = std::any_cast<const PathTimes&>(part);
        if (times.hasPath)
            paths.push_back(times);
        if (times.hasCycle)
            cyclic.insert(times.rank);
        lacksWaits |= times.lacksWaits;
    }
    if (!cyclic.isEmpty())
        context.notes.push_back({Severity::Warning, "critical-path-cycle",
                                 "There is no critical path for " +
                                     std::string(cyclic.isSingle() ? "rank " : "ranks ") + cyclic.toString() +
                                     ": the recorded times make calls wait for each other in a circle."});
    if (lacksWaits)
        context.notes.push_back(
            {Severity::Info, "critical-path-without-waits",
             "The trace has no sync events, so the path lacks all waits for the GPU and between streams. To record "
             "them, pass experimental_config=_ExperimentalConfig(enable_cuda_sync_events=True)."});
    return paths;
}

std::vector<Row> pathLengthRows(std::vector<std::any>& parts, AnalysisContext& context)
{
    std::vector<Row> rows;
    for (const PathTimes& path : pathsAmong(parts, context))
        rows.push_back({path.rank, path.window, path.length()});
    return rows;
}

std::vector<Row> pathBucketRows(std::vector<std::any>& parts, AnalysisContext& context)
{
    std::vector<Row> rows;
    for (const PathTimes& path : pathsAmong(parts, context)) {
        for (std::size_t bucket = 0; bucket < bucketNames.size(); ++bucket) {
            if (const Nanos time = path.byBucket[bucket]; time > 0)
                rows.push_back({path.rank, bucketNames[bucket], time, percentOf(time, path.length())});
        }
    }
    return rows;
}

std::vector<Row> pathNameRows(std::vector<std::any>& parts, AnalysisContext& context)
{
    std::vector<Row> rows;
    for (const PathTimes& path : pathsAmong(parts, context)) {
        for (const auto& [key, time] : path.byName)
            rows.push_back(
                {path.rank, key.first, bucketNames[std::size_t(key.second)], time, percentOf(time, path.length())});
    }
    sortByColumn(rows, 3);
    return rows;
}

// The whole path is drawn, and the slices of the bucket that was asked for are lit.
Matches slicesOnPath(const ScopedRank& scoped, const RowRequest& request)
{
    const Rank& rank = scoped.rank();
    const auto timeOf = [&](PathNode node) { return node.isEnd ? rank.end(node.slice) : rank.start[node.slice]; };
    Matches found;
    for (const PathEdge& edge : criticalPathOf(scoped, request.parameters).edges.value_or(std::vector<PathEdge>())) {
        if (edge.bucket == Bucket::Free)
            continue;
        if (request.filter.wants("bound_by", bucketNames[std::size_t(edge.bucket)]) &&
            request.filter.wants("name", rank.name(edge.owner)))
            found.slices.push_back(edge.owner);
        const TimeRange range{timeOf(edge.from), timeOf(edge.to)};
        if (edge.bucket == Bucket::LaunchOverhead || range.length() == 0)
            continue;
        if (!found.path.empty() && found.path.back().range.end == range.start &&
            rank.trackOf(found.path.back().slice) == rank.trackOf(edge.owner))
            found.path.back().range.end = range.end;
        else
            found.path.push_back({edge.owner, range});
    }
    return found;
}

std::string bucketLabel(std::string_view name)
{
    constexpr std::array labels{
        "CPU", "Data loading", "GPU computation", "GPU communication", "Launch overhead", "Between kernels", ""};
    return labels[std::size_t(std::ranges::find(bucketNames, name) - bucketNames.begin())];
}

} // namespace

Analysis criticalPathBoundByAnalysis()
{
    return {.name = "critical_path_bound_by",
            .title = "Critical path by cause",
            .explanation = "What the time on the critical path is spent on.",
            .whenEmpty = noCriticalPath,
            .columns = {rankColumn,
                        {"bound_by", "Bound by", Unit::Text, bucketLabel},
                        {"total_us", "Total", Unit::Time},
                        {"total_pct", "Share", Unit::Percent}},
            .parameters = pathParameters,
            .ofRank = pathTimesOf,
            .merge = pathBucketRows,
            .view = {.topic = Topic::Path,
                     .tab = "Bound by",
                     .howToRead = "Only what is on this chain of dependencies can shorten the step; click a part to "
                                  "draw the path on the timeline.",
                     .keys = {"rank", "bound_by"},
                     .charts = barCharts({{.title = "Critical path",
                                           .by = {"rank"},
                                           .values = {"total_us"},
                                           .stack = "bound_by",
                                           .stackOrder = bucketNames,
                                           .swatches = bucketSwatches}}),
                     .slicesOf = slicesOnPath}};
}

Analysis criticalPathSlicesAnalysis()
{
    return {.name = "critical_path_slices",
            .title = "Critical path by name",
            .explanation = "The operators, calls and kernels that the critical path runs through.",
            .whenEmpty = noCriticalPath,
            .columns = {rankColumn,
                        {"name", "Name", Unit::Name, anyNameLabel},
                        {"bound_by", "Bound by", Unit::Text, bucketLabel},
                        {"total_us", "Total", Unit::Time},
                        {"total_pct", "Share", Unit::Percent}},
            .parameters = pathParameters,
            .ofRank = pathTimesOf,
            .merge = pathNameRows,
            .view = {.topic = Topic::Path,
                     .tab = "Slices",
                     .howToRead = "A launch's overhead and the gap before a kernel count for that kernel.",
                     .keys = {"rank", "name", "bound_by"},
                     .charts = barCharts({{.title = "Most time on the path",
                                           .by = {"name"},
                                           .values = {"total_us"},
                                           .stack = "bound_by",
                                           .stackOrder = bucketNames,
                                           .swatches = bucketSwatches}}),
                     .slicesOf = slicesOnPath}};
}

Analysis criticalPathAnalysis()
{
    return {.name = "critical_path",
            .title = "Critical path",
            .explanation = "The length of the longest chain of dependent host and GPU work in a step.",
            .whenEmpty = noCriticalPath,
            .columns = {rankColumn, {"window_us", "Window", Unit::Time}, {"length_us", "Path", Unit::Time}},
            .parameters = pathParameters,
            .ofRank = pathTimesOf,
            .merge = pathLengthRows,
            .view = {.topic = Topic::Path,
                     .tab = "Length",
                     .howToRead = "Python between operators weighs nothing, and GPU work may outlast the window, so "
                                  "the two lengths differ.",
                     .keys = {"rank"},
                     .charts = barCharts({{.title = "Length of the path",
                                           .by = {"rank"},
                                           .values = {"length_us"},
                                           .swatches = {Swatch::Slower}}}),
                     .slicesOf = slicesOnPath}};
}

} // namespace traceloom
