#include "core/analysis/stacks/flame_graph.h"
#include "core/layout/rank_layout.h"

#include <algorithm>

// From a frame of a flame graph to its slices, and back.
namespace traceloom {
namespace {

bool isSameFrame(std::string_view a, std::string_view b)
{
    return a == b || stableName(a) == stableName(b);
}

// Where the slices of a stack stand in a graph with these options; bottom-up, with all their callers.
// Empty if they have no place in it.
std::vector<std::string_view> shownPath(const JobRank& entry, StackId stack, const FlameOptions& options)
{
    const Rank& rank = *entry.data;
    const std::vector<Stack>& stacks = entry.layout->stacks.stacks;
    std::vector<std::string_view> path;
    if (stack == 0 || options.hides(rank.types[stacks[stack].type].role))
        return path;
    for (; stack != 0; stack = stacks[stack].parent) {
        const SliceType& type = rank.types[stacks[stack].type];
        if (!options.hides(type.role))
            path.push_back(rank.strings[type.frame]);
        if (type.role == Role::Work && stacks[stack].parent == 0 && rank.info.recordsLaunches)
            path.push_back(noLaunchName);
    }
    if (options.focus) {
        const auto outermost = std::find_if(path.rbegin(), path.rend(),
                                            [&](std::string_view name) { return isSameFrame(name, *options.focus); });
        if (outermost == path.rend() || (options.isBottomUp && outermost != path.rend() - 1))
            return {};
        if (!options.isBottomUp)
            path.erase(outermost.base(), path.end());
    }
    if (!options.isBottomUp)
        std::reverse(path.begin(), path.end());
    return path;
}

template <class Path>
std::pair<FrameId, bool> followPath(const FlameGraph& graph, const Path& path)
{
    FrameId at = 0;
    for (const std::string_view name : path) {
        const std::string key = stableName(name);
        const auto& children = graph.frames[at].children;
        const auto next = std::find_if(children.begin(), children.end(),
                                       [&](FrameId i) { return graph.names[graph.frames[i].key] == key; });
        if (next == children.end())
            return {at, false};
        at = *next;
    }
    return {at, true};
}

std::vector<SliceId> slicesOfFrame(const ScopedRank& scoped, const FlameOptions& options, const FramePath& path)
{
    const Rank& rank = scoped.rank();
    const CallStacks& stacks = scoped.layout().stacks;
    // Bottom-up, and for work without a launch, a frame stands for all whose path begins like its own.
    const bool isOrphanRoot = path.back() == noLaunchName && !options.isBottomUp;
    const bool isPrefix = options.isBottomUp || isOrphanRoot;
    const std::vector<char> hasOwnName =
        rank.typesWhere([&, own = stableName(options.isBottomUp ? path.front() : path.back())](
                            const SliceType& type, auto) { return stableName(rank.strings[type.frame]) == own; });
    const auto stackOf = [&](SliceId slice) { return stacks.of(slice, options.movesBackwardWork()); };
    std::vector<char> isWanted(stacks.stacks.size());
    for (StackId stack = 1; stack < isWanted.size(); ++stack) {
        if (!isOrphanRoot && hasOwnName[stacks.stacks[stack].type] == 0)
            continue;
        const auto shown = shownPath(scoped.entry(), stack, options);
        const bool fits = isPrefix ? shown.size() >= path.size() : shown.size() == path.size();
        isWanted[stack] = fits && std::equal(path.begin(), path.end(), shown.begin(), isSameFrame) ? 1 : 0;
    }
    std::vector<SliceId> found = slicesWhere(scoped, [&](SliceId slice) { return isWanted[stackOf(slice)] != 0; });
    // The GPU lags behind the host, so a range can hold a frame's work and not the frame. And no frame holds the
    // launches of its backward work.
    std::vector<char> isBelow(isWanted.size());
    for (StackId stack = 1; stack < isBelow.size(); ++stack)
        isBelow[stack] = char(isWanted[stacks.stacks[stack].parent] | isBelow[stacks.stacks[stack].parent]);
    scoped.forEachWork([&](SliceId slice, TimeRange) {
        const StackId stack = stackOf(slice);
        if (isBelow[stack] != 0 && isWanted[stack] == 0 &&
            (stack != stacks.ofSlice[slice] || !scoped.contains(rank.launch[slice])))
            found.push_back(slice);
    });
    return found;
}

} // namespace

FramePath FlameGraph::pathOf(FrameId frame) const
{
    FramePath path;
    for (; frame != 0; frame = frames[frame].parent)
        path.emplace_back(nameOf(frame));
    std::reverse(path.begin(), path.end());
    return path;
}

FrameId FlameGraph::deepestOn(const FramePath& path) const
{
    return followPath(*this, path).first;
}

std::optional<FrameId> FlameGraph::frameOf(const JobRank& rank, SliceId slice) const
{
    if (options.metric == FlameMetric::CpuTime && rank.data->launch[slice] != noSlice)
        slice = rank.data->launch[slice];
    auto path = shownPath(rank, rank.layout->stacks.of(slice, options.movesBackwardWork()), options);
    if (path.empty())
        return std::nullopt;
    if (options.isBottomUp)
        path.resize(1);
    const auto [frame, isWhole] = followPath(*this, path);
    return isWhole ? std::optional(frame) : std::nullopt;
}

HighlightQuery frameQuery(const FlameGraph& graph, FrameId frame)
{
    FrameId named = frame;
    while (graph.options.isBottomUp && graph.frames[named].parent != 0)
        named = graph.frames[named].parent;
    std::string label = graph.labelOf(named);
    if (named != frame)
        label += " under " + graph.labelOf(frame);
    return frameQuery(graph.options, graph.pathOf(frame), std::move(label));
}

HighlightQuery frameQuery(const FlameOptions& options, FramePath path, std::string label)
{
    QueryRecipe recipe{options.movesBackwardWork() ? "joined_frame" : "frame", label};
    for (const bool flag :
         {options.metric == FlameMetric::GpuTime, options.isBottomUp, options.hidesPython, options.focus.has_value()})
        recipe.emplace_back(flag ? "1" : "0");
    recipe.insert(recipe.end(), path.begin(), path.end());
    return {std::move(label), std::move(recipe), [options, path = std::move(path)](const ScopedRank& scoped) {
                return path.empty() ? std::vector<SliceId>() : slicesOfFrame(scoped, options, path);
            }};
}

} // namespace traceloom
