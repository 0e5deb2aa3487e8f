#include "core/analysis/stacks/flame_graph.h"

#include "core/analysis/ranks/blame.h"
#include "core/base/statistics.h"
#include "core/layout/rank_layout.h"

#include <algorithm>
#include <numeric>
#include <unordered_map>

namespace traceloom {
namespace {

constexpr std::string_view noLaunchName = "(launch not recorded)";
constexpr FrameId noFrame = ~FrameId(0);

constexpr int mostCallersShown = 512; // each frame lists all its callers, which grows with the square of the depth

struct StackTime {
    std::int64_t calls = 0;
    Nanos self = 0;
    Nanos lit = 0;
    Nanos baseline = 0;
};

bool isHidden(Role role, const FlameOptions& options)
{
    return (role == Role::PythonFrame && options.hidesPython) ||
           (role == Role::Work && options.metric == FlameMetric::CpuTime);
}

std::vector<StackTime> timeByStack(const ScopedRank& scoped, FlameMetric metric, const RankHighlight* highlight)
{
    const CallStacks& stacks = scoped.layout().stacks;
    std::vector<StackTime> times(stacks.stacks.size());
    const auto add = [&](SliceId slice, Nanos self, int calls) {
        StackTime& time = times[stacks.ofSlice[slice]];
        time.calls += calls;
        time.self += self;
        time.lit += highlight != nullptr && highlight->isLitOrRelated(slice) ? self : 0;
    };
    for (const Track& track : scoped.rank().tracks) {
        if (metric == FlameMetric::GpuTime && track.isOnDevice)
            scoped.forEachSlice(track, [&](SliceId slice, TimeRange range) { add(slice, range.length(), 1); });
        else if (metric == FlameMetric::CpuTime && !track.isOnDevice)
            scoped.sumSelfTimes(
                track, [&](SliceId slice, Nanos length) { add(slice, length, 1); },
                [&](SliceId slice, Nanos covered) { add(slice, -covered, 0); });
    }
    times.front() = {}; // what has no stack
    return times;
}

// Frames with their own time only; finish() sums them up.
class FrameTree {
public:
    std::vector<Frame> frames = std::vector<Frame>(1);

    FrameId child(FrameId parent, const Frame& like)
    {
        const auto [entry, isNew] =
            m_known.try_emplace(std::uint64_t(parent) << 32 | like.name, FrameId(frames.size()));
        if (isNew)
            frames.push_back({like.name, parent, like.role, like.workClass});
        return entry->second;
    }

    void add(FrameId to, const StackTime& time)
    {
        frames[to].calls += time.calls;
        frames[to].self += time.self;
        frames[to].lit += time.lit;
        frames[to].baseline += time.baseline;
    }

    std::vector<Frame> finish(const StringPool& names)
    {
        for (auto i = FrameId(frames.size() - 1); i > 0; --i) {
            Frame& frame = frames[i];
            frame.total += frame.self;
            Frame& parent = frames[frame.parent];
            parent.total += frame.total;
            parent.lit += frame.lit;
            parent.baseline += frame.baseline;
            if (frame.total > 0)
                parent.children.push_back(i);
        }
        for (Frame& frame : frames) {
            std::sort(frame.children.begin(), frame.children.end(), [&](FrameId a, FrameId b) {
                return std::pair(frames[b].total, names[frames[a].name]) <
                       std::pair(frames[a].total, names[frames[b].name]);
            });
        }
        return std::move(frames);
    }

private:
    std::unordered_map<std::uint64_t, FrameId> m_known;
};

// The stacks of one rank that have time, with all that it takes to place them once the rank is gone.
struct UsedStacks {
    struct Entry {
        std::uint32_t parent = 0;
        StringId name = 0;
        Role role = Role::OtherHost;
        WorkClass workClass = WorkClass::None;
        bool lacksLaunch = false;
        StackTime time;
    };

    int rank = 0;
    StringPool names;
    std::vector<Entry> entries{{}};
};

UsedStacks usedStacksOf(const ScopedRank& scoped, const std::vector<StackTime>& times)
{
    const Rank& rank = scoped.rank();
    const std::vector<Stack>& stacks = scoped.layout().stacks.stacks;
    std::vector<std::uint32_t> entryOfStack(stacks.size());
    for (std::size_t i = stacks.size() - 1; i > 0; --i) {
        entryOfStack[i] |= times[i].calls > 0 ? 1 : 0;
        entryOfStack[stacks[i].parent] |= entryOfStack[i];
    }
    entryOfStack.front() = 0;
    UsedStacks used{scoped.number()};
    for (std::size_t i = 1; i < stacks.size(); ++i) {
        if (entryOfStack[i] == 0)
            continue;
        const SliceType& type = rank.types[stacks[i].type];
        entryOfStack[i] = std::uint32_t(used.entries.size());
        used.entries.push_back(
            {entryOfStack[stacks[i].parent], used.names.intern(rank.strings[type.frame]), type.role, type.shownClass(),
             type.role == Role::Work && stacks[i].parent == 0 && rank.info.recordsLaunches, times[i]});
    }
    return used;
}

// The rank's times by frame. The tree gets the frames that it lacks, and none of the time.
std::vector<std::pair<FrameId, StackTime>> placeRank(FrameTree& tree, FlameGraph& graph, const UsedStacks& used)
{
    std::vector<std::pair<FrameId, StackTime>> placed;
    std::vector<std::optional<StringId>> names(used.names.size());
    std::vector<FrameId> frameOfEntry(used.entries.size());
    for (std::size_t i = 1; i < used.entries.size(); ++i) {
        const UsedStacks::Entry& entry = used.entries[i];
        FrameId parent = frameOfEntry[entry.parent];
        if (isHidden(entry.role, graph.options)) {
            // Its own time falls to the frame above it, so that this keeps its length.
            frameOfEntry[i] = parent;
            placed.emplace_back(parent, parent != 0 ? StackTime{0, entry.time.self, entry.time.lit} : StackTime());
            continue;
        }
        if (entry.lacksLaunch)
            parent = tree.child(0, {graph.names.intern(noLaunchName)});
        std::optional<StringId>& name = names[entry.name];
        if (!name)
            name = graph.names.intern(used.names[entry.name]);
        frameOfEntry[i] = tree.child(parent, {*name, 0, entry.role, entry.workClass});
        placed.emplace_back(frameOfEntry[i], entry.time);
    }
    return placed;
}

void addMedians(FrameTree& tree, const std::vector<std::vector<std::pair<FrameId, StackTime>>>& peers)
{
    std::vector<std::vector<Nanos>> times(tree.frames.size());
    for (std::size_t peer = 0; peer < peers.size(); ++peer) {
        for (const auto& [frame, time] : peers[peer]) {
            times[frame].resize(peers.size());
            times[frame][peer] += time.self;
        }
    }
    for (FrameId frame = 1; frame < times.size(); ++frame) {
        const Nanos median = medianOf(std::move(times[frame]));
        tree.add(frame, {0, median, 0, median});
    }
}

// For a comparison with peers, the rank comes first.
std::vector<const JobRank*> ranksOfFlame(const Job& job, const Scope& scope, FlameOptions& options)
{
    if (options.baseline == FlameBaseline::None)
        return ranksIn(scope, job);
    if (options.baseline == FlameBaseline::Control)
        return job.comparison ? drawnRanksIn(scope, job) : std::vector<const JobRank*>();
    PeerChoice choice = choosePeers(job, scope, options.rank);
    if (!choice.peers.empty())
        options.rank = (*choice.peers.insert(choice.peers.begin(), choice.rank))->number;
    return choice.peers;
}

// For each frame, the outermost frame named `focus` at or above it. Counting only those keeps recursion single.
std::vector<FrameId> focusAbove(const std::vector<Frame>& frames, std::optional<StringId> focus)
{
    std::vector<FrameId> above(frames.size(), noFrame);
    for (FrameId i = 1; i < frames.size(); ++i) {
        const FrameId inherited = above[frames[i].parent];
        above[i] = inherited != noFrame ? inherited : frames[i].name == focus ? i : noFrame;
    }
    return above;
}

FrameTree calleesOf(const std::vector<Frame>& frames, const std::vector<FrameId>& above)
{
    FrameTree tree;
    std::vector<FrameId> moved(frames.size());
    for (FrameId i = 1; i < frames.size(); ++i) {
        if (above[i] == noFrame)
            continue;
        moved[i] = tree.child(above[i] == i ? 0 : moved[frames[i].parent], frames[i]);
        tree.add(moved[i], {frames[i].calls, frames[i].self, frames[i].lit, frames[i].baseline});
    }
    return tree;
}

// Each frame's time goes to the path that runs upwards from `startOf[frame]`.
FrameTree callersOf(const std::vector<Frame>& frames, const std::vector<FrameId>& startOf, const std::stop_token& stop)
{
    std::vector<StackTime> times(frames.size());
    for (FrameId i = 1; i < frames.size(); ++i) {
        if (startOf[i] == noFrame)
            continue;
        StackTime& time = times[startOf[i]];
        time = {frames[startOf[i]].calls, time.self + frames[i].self, time.lit + frames[i].lit,
                time.baseline + frames[i].baseline};
    }
    FrameTree tree;
    for (FrameId i = 1; i < frames.size(); ++i) {
        if (times[i].self == 0)
            continue;
        throwIfStopped(stop);
        FrameId at = 0;
        int depth = 0;
        for (FrameId frame = i; frame != 0 && depth++ < mostCallersShown; frame = frames[frame].parent) {
            at = tree.child(at, frames[frame]);
            tree.add(at, {times[i].calls});
        }
        tree.add(at, {0, times[i].self, times[i].lit, times[i].baseline});
    }
    return tree;
}

// Where the slices of a stack stand in a graph with these options; bottom-up, with all their callers.
// Empty if they have no place in it.
std::vector<std::string_view> shownPath(const JobRank& entry, StackId stack, const FlameOptions& options)
{
    const Rank& rank = *entry.data;
    const std::vector<Stack>& stacks = entry.layout->stacks.stacks;
    std::vector<std::string_view> path;
    if (stack == 0 || isHidden(rank.types[stacks[stack].type].role, options))
        return path;
    for (; stack != 0; stack = stacks[stack].parent) {
        const SliceType& type = rank.types[stacks[stack].type];
        if (!isHidden(type.role, options))
            path.push_back(rank.strings[type.frame]);
        if (type.role == Role::Work && stacks[stack].parent == 0 && rank.info.recordsLaunches)
            path.push_back(noLaunchName);
    }
    if (options.focus) {
        const auto outermost = std::find(path.rbegin(), path.rend(), *options.focus);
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
        const auto& children = graph.frames[at].children;
        const auto next =
            std::find_if(children.begin(), children.end(), [&](FrameId i) { return graph.nameOf(i) == name; });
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
    const std::optional<StringId> ownName = rank.strings.find(options.isBottomUp ? path.front() : path.back());
    std::vector<char> isWanted(stacks.stacks.size());
    for (StackId stack = 1; stack < isWanted.size(); ++stack) {
        if (!isOrphanRoot && rank.types[stacks.stacks[stack].type].frame != ownName)
            continue;
        const auto shown = shownPath(scoped.entry(), stack, options);
        const bool fits = isPrefix ? shown.size() >= path.size() : shown.size() == path.size();
        isWanted[stack] = fits && std::equal(path.begin(), path.end(), shown.begin()) ? 1 : 0;
    }
    std::vector<SliceId> found;
    scoped.forEachSlice([&](SliceId slice, TimeRange) {
        if (isWanted[stacks.ofSlice[slice]] != 0)
            found.push_back(slice);
    });
    // The GPU lags behind the host, so a range can hold a frame's work and not the frame.
    std::vector<char> isBelow(isWanted.size());
    for (StackId stack = 1; stack < isBelow.size(); ++stack)
        isBelow[stack] = char(isWanted[stacks.stacks[stack].parent] | isBelow[stacks.stacks[stack].parent]);
    scoped.forEachWork([&](SliceId slice, TimeRange) {
        const StackId stack = stacks.ofSlice[slice];
        if (isBelow[stack] != 0 && isWanted[stack] == 0 && !scoped.contains(rank.launch[slice]))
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
    auto path = shownPath(rank, rank.layout->stacks.ofSlice[slice], options);
    if (path.empty())
        return std::nullopt;
    if (options.isBottomUp)
        path.resize(1);
    const auto [frame, isWhole] = followPath(*this, path);
    return isWhole ? std::optional(frame) : std::nullopt;
}

FlameGraph buildFlameGraph(const Job& job, const Scope& scope, const FlameOptions& options, const Highlight* highlight,
                           const Execution& execution)
{
    FlameGraph graph{options};
    const std::vector<const JobRank*> ranks = ranksOfFlame(job, scope, graph.options);
    graph.countsSamples = !ranks.empty() && std::ranges::all_of(ranks, [](const JobRank* rank) {
        return rank->data->info.countsSamples;
    });
    std::vector<UsedStacks> used = mapRanks(ranks, scope, execution, [&](const ScopedRank& scoped) {
        return usedStacksOf(scoped, timeByStack(scoped, options.metric, highlightOf(highlight, scoped)));
    });
    if (options.baseline == FlameBaseline::Peers && (used.size() < 2 || used.front().rank != ranks.front()->number))
        used.clear();

    FrameTree tree;
    std::vector<std::vector<std::pair<FrameId, StackTime>>> peers;
    for (std::size_t i = 0; i < used.size(); ++i) {
        throwIfStopped(execution.stop);
        auto placed = placeRank(tree, graph, used[i]);
        if (options.baseline == FlameBaseline::Peers && i > 0) {
            peers.push_back(std::move(placed));
            continue;
        }
        const bool isControl = options.baseline == FlameBaseline::Control && used[i].rank < comparedRankBase;
        for (const auto& [frame, time] : placed)
            tree.add(frame, isControl ? StackTime{0, time.self, time.lit, time.self} : time);
    }
    if (!peers.empty())
        addMedians(tree, peers);
    if (options.focus) {
        const auto above = focusAbove(tree.frames, graph.names.find(*options.focus));
        tree = options.isBottomUp ? callersOf(tree.frames, above, execution.stop) : calleesOf(tree.frames, above);
    } else if (options.isBottomUp) {
        std::vector<FrameId> itself(tree.frames.size());
        std::iota(itself.begin(), itself.end(), 0);
        tree = callersOf(tree.frames, itself, execution.stop);
    }
    graph.frames = tree.finish(graph.names);
    graph.isPlain = std::ranges::all_of(graph.frames, [](const Frame& frame) {
        return frame.role == Role::OtherHost && frame.workClass == WorkClass::None;
    });
    // A differential frame is two times in one, so no part of its width stands for certain slices.
    for (Frame& frame : options.baseline != FlameBaseline::None ? std::span(graph.frames) : std::span<Frame>())
        frame.lit = frame.lit > 0 ? frame.total : 0;
    return graph;
}

HighlightQuery frameQuery(const FlameGraph& graph, FrameId frame)
{
    FrameId named = frame;
    while (graph.options.isBottomUp && graph.frames[named].parent != 0)
        named = graph.frames[named].parent;
    std::string label = displayName(graph.nameOf(named), graph.frames[named].role);
    if (named != frame)
        label += " under " + displayName(graph.nameOf(frame), graph.frames[frame].role);
    return frameQuery(graph.options, graph.pathOf(frame), std::move(label));
}

HighlightQuery frameQuery(const FlameOptions& options, FramePath path, std::string label)
{
    QueryRecipe recipe{"frame", label};
    for (const bool flag :
         {options.metric == FlameMetric::GpuTime, options.isBottomUp, options.hidesPython, options.focus.has_value()})
        recipe.emplace_back(flag ? "1" : "0");
    recipe.insert(recipe.end(), path.begin(), path.end());
    return {std::move(label), std::move(recipe), [options, path = std::move(path)](const ScopedRank& scoped) {
                return path.empty() ? std::vector<SliceId>() : slicesOfFrame(scoped, options, path);
            }};
}

} // namespace traceloom
