#include "core/analysis/engine/declare.h"
#include "core/analysis/path/path_graph.h"
#include "core/base/number_set.h"
#include "core/base/text.h"

#include <numeric>

namespace traceloom {
namespace {

constexpr Parameter windowName{
    "annotation", "Window", Parameter::Kind::Text, "ProfilerStep",
    "Find the path within the CPU slices that have this text in their name; empty for the whole trace"};
constexpr Parameter windowInstance{
    "instance", "Number", Parameter::Kind::Run, "0",
    "Which of the matching slices in scope to use, counted from 0, or a range such as 0-2"};
constexpr Parameter loadingNames{
    "data_loading", "Data loading", Parameter::Kind::Text, "",
    "CPU slices with one of these comma-separated texts in their name count as data loading"};
constexpr Parameter longestKernelGap{"kernel_gap_us", "Longest gap", Parameter::Kind::Micros, "1500",
                                     "After a longer gap a kernel is not considered to depend on the previous one"};
const std::vector<const Parameter*> pathParameters{&windowName, &windowInstance, &loadingNames, &longestKernelGap};

const std::vector<std::string> bucketNames{"cpu_bound",
                                           "data_loading",
                                           "gpu_compute_bound",
                                           "gpu_communication_bound",
                                           "gpu_kernel_launch_overhead",
                                           "gpu_kernel_kernel_overhead"};
const std::vector bucketSwatches{Swatch::Operator,      Swatch::Annotation, Swatch::Computation,
                                 Swatch::Communication, Swatch::ApiCall,    Swatch::Counter};
constexpr Absence noCriticalPath{"No operator or API call starts in the window chosen for the critical path.",
                                 Recording::CallsInWindow};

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
    if (text.empty() || (slices.empty() && text == windowName.standard)) {
        TimeRange all = scoped.hasStep(noStep) ? rank.extent : TimeRange::nothing();
        for (StepId step = 0; !scoped.hasStep(noStep) && step < rank.steps.size(); ++step)
            all = scoped.hasStep(step) ? all.united(rank.steps[step].extent) : all;
        return all.clipped(scoped.range());
    }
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
    std::array<Total, std::size_t(Bucket::Free) + 1> byBucket{};
    bool hasPath = false;
    bool hasCycle = false;
    bool lacksWaits = false;
    std::map<std::pair<std::string, Bucket>, Total> byName;

    Total length() const { return std::accumulate(byBucket.begin(), byBucket.end(), Total()); }
};

PathTimes pathTimesOf(const ScopedRank& scoped, const Parameters& parameters)
{
    const CriticalPath path = criticalPathOf(scoped, parameters);
    PathTimes times{.rank = scoped.number(),
                    .window = path.window.length(),
                    .hasPath = path.hasCalls && path.edges,
                    .hasCycle = !path.edges,
                    .lacksWaits =
                        path.hasCalls && !scoped.rank().work.empty() && scoped.rank().meaning.synchronisations.empty()};
    std::map<std::pair<TypeId, Bucket>, Total> byType;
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
std::vector<PathTimes> pathsAmong(const Parts<PathTimes>& parts, AnalysisContext& context)
{
    std::vector<PathTimes> paths;
    NumberSet cyclic;
    bool lacksWaits = false;
    for (const auto& [rank, times] : parts) {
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
                                     ": the recorded times form a dependency cycle."});
    if (lacksWaits)
        context.notes.push_back({Severity::Info, "critical-path-without-waits",
                                 withAdvice({"The trace has no sync events, so the critical path misses all waits for "
                                             "the GPU and between streams.",
                                             Recording::SyncEvents},
                                            context.job)});
    return paths;
}

struct PathLengthRow {
    int rank = 0;
    Nanos window = 0;
    Total length;
};

// A bucket's part of a path, or that of one name in it.
struct PathPartRow {
    int rank = 0;
    std::string name, bucket;
    Total total;
    std::optional<double> share;
};

std::vector<PathLengthRow> pathLengthRows(const Parts<PathTimes>& parts, AnalysisContext& context)
{
    std::vector<PathLengthRow> rows;
    for (const PathTimes& path : pathsAmong(parts, context))
        rows.push_back({path.rank, path.window, path.length()});
    return rows;
}

std::vector<PathPartRow> pathBucketRows(const Parts<PathTimes>& parts, AnalysisContext& context)
{
    std::vector<PathPartRow> rows;
    for (const PathTimes& path : pathsAmong(parts, context)) {
        for (std::size_t bucket = 0; bucket < bucketNames.size(); ++bucket) {
            if (const Total time = path.byBucket[bucket]; time > 0)
                rows.push_back({path.rank, {}, bucketNames[bucket], time, percentOf(time, path.length())});
        }
    }
    return rows;
}

std::vector<PathPartRow> pathNameRows(const Parts<PathTimes>& parts, AnalysisContext& context)
{
    std::vector<PathPartRow> rows;
    for (const PathTimes& path : pathsAmong(parts, context)) {
        for (const auto& [key, time] : path.byName)
            rows.push_back(
                {path.rank, key.first, bucketNames[std::size_t(key.second)], time, percentOf(time, path.length())});
    }
    return largestFirst(std::move(rows), &PathPartRow::total);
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
    using R = PathPartRow;
    return AnalysisOf<R>{.about = {"critical_path_bound_by", "Critical path by cause",
                                   "What the time on the critical path is spent on.", noCriticalPath},
                         .columns = {{&R::rank, rankColumn},
                                     {&R::bucket, "bound_by", "Bound by", Unit::Text, bucketLabel},
                                     {&R::total, "total_us", "Total", Unit::Time},
                                     {&R::share, "total_pct", "Share", Unit::Percent}},
                         .parameters = pathParameters,
                         .rows = merged(pathTimesOf, pathBucketRows),
                         .page = {Topic::Path, "Bound by",
                                  "Only speeding up work on the critical path shortens the step. Click a part to draw "
                                  "the path on the timeline."},
                         .keys = {&R::rank, &R::bucket},
                         .bars = {{"Critical path", {&R::rank}, &R::total, bucketSwatches, &R::bucket, bucketNames}},
                         .slicesOf = slicesOnPath};
}

Analysis criticalPathSlicesAnalysis()
{
    using R = PathPartRow;
    return AnalysisOf<R>{
        .about = {"critical_path_slices", "Critical path by name",
                  "The operators, calls and kernels that the critical path runs through.", noCriticalPath},
        .columns = {{&R::rank, rankColumn},
                    {&R::name, "name", "Name", Unit::Name, anyNameLabel},
                    {&R::bucket, "bound_by", "Bound by", Unit::Text, bucketLabel},
                    {&R::total, "total_us", "Total", Unit::Time},
                    {&R::share, "total_pct", "Share", Unit::Percent}},
        .parameters = pathParameters,
        .rows = merged(pathTimesOf, pathNameRows),
        .page = {Topic::Path, "Slices",
                 "A launch's overhead and the gap before a kernel are attributed to that kernel."},
        .keys = {&R::rank, &R::name, &R::bucket},
        .bars = {{"Most time on the path", {&R::name}, &R::total, bucketSwatches, &R::bucket, bucketNames}},
        .slicesOf = slicesOnPath,
        .isLit = hasLitName};
}

Analysis criticalPathAnalysis()
{
    using R = PathLengthRow;
    return AnalysisOf<R>{.about = {"critical_path", "Critical path",
                                   "The length of the longest chain of dependent CPU and GPU work in a step.",
                                   noCriticalPath},
                         .columns = {{&R::rank, rankColumn},
                                     {&R::window, "window_us", "Window", Unit::Time},
                                     {&R::length, "length_us", "Path", Unit::Time}},
                         .parameters = pathParameters,
                         .rows = merged(pathTimesOf, pathLengthRows),
                         .page = {Topic::Path, "Length",
                                  "The path and its window differ in length: Python time between operators is not "
                                  "counted, and GPU work may run past the window."},
                         .keys = {&R::rank},
                         .bars = {{"Length of the path", {&R::rank}, &R::length, {Swatch::Slower}}},
                         .slicesOf = slicesOnPath};
}

} // namespace traceloom
