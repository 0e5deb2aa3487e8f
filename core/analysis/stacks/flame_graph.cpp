#include "core/analysis/stacks/flame_graph.h"

#include "core/analysis/compare/trace_diff.h"
#include "core/analysis/engine/declare.h"
#include "core/analysis/ranks/blame.h"
#include "core/analysis/registry.h"
#include "core/base/statistics.h"
#include "core/layout/rank_layout.h"

#include "core/analysis/engine/job_words.h"
#include "core/analysis/stacks/flame_codec.h"
#include <algorithm>
#include <numeric>
#include <unordered_map>

namespace traceloom {
namespace {

constexpr FrameId noFrame = ~FrameId(0);

constexpr int mostCallersShown = 512; // each frame lists all its callers, which grows with the square of the depth

constexpr Parameter flameMetric{"flame_metric",
                                "Time to sum",
                                Parameter::Kind::Choice,
                                "auto",
                                "Whether a frame's width is CPU time or GPU time",
                                "auto, cpu or gpu"};
constexpr Parameter flameIsBottomUp{"bottom_up", "Bottom-up", Parameter::Kind::Flag, "false",
                                    "A frame's children are its callers"};
constexpr Parameter flameHidesPython{"hide_python", "Hide Python", Parameter::Kind::Flag, "false",
                                     "Leave out Python frames"};
constexpr Parameter flameJoinsPasses{"join_passes", "Backward under forward", Parameter::Kind::Flag, "true",
                                     "Show backward work under the Python frames of its forward operator"};
constexpr Parameter flameKeepsLines{"keep_lines", "Keep lines", Parameter::Kind::Flag, "false",
                                    "Keep frames with different line numbers separate"};
constexpr Parameter flameFocus{"focus", "Focus", Parameter::Kind::Text, "",
                               "The frame to use as the root, written as =NAME; the name may be empty"};

FlameMetric flameMetricIn(const AnalysisContext& context)
{
    const std::string_view word = context.parameters.text(flameMetric);
    return word == "auto"  ? defaultFlameMetric(context.job)
           : word == "gpu" ? FlameMetric::GpuTime
                           : FlameMetric::CpuTime;
}

FlameOptions flameOptionsIn(const AnalysisContext& context, FlameBaseline baseline)
{
    const Parameters& parameters = context.parameters;
    const std::string_view focus = parameters.text(flameFocus);
    return {flameMetricIn(context),
            parameters.flag(flameIsBottomUp),
            parameters.flag(flameHidesPython),
            focus.empty() ? std::nullopt : std::optional(std::string(focus.substr(1))),
            baseline,
            comparedRankIn(parameters),
            parameters.flag(flameJoinsPasses),
            parameters.flag(flameKeepsLines)};
}

struct StackTime {
    std::int64_t calls = 0;
    Total self;
    Total lit;
    Total baseline;
};

std::vector<StackTime> timeByStack(const ScopedRank& scoped, const AnalysisContext& context)
{
    const FlameOptions options = flameOptionsIn(context, FlameBaseline::None);
    const FlameMetric metric = options.metric;
    const auto highlight = highlightOf(context.highlight, scoped);
    const CallStacks& stacks = scoped.layout().stacks;
    std::vector<StackTime> times(stacks.stacks.size());
    const auto add = [&](SliceId slice, Nanos self, int calls) {
        StackTime& time = times[stacks.of(slice, options.joinsPasses)];
        time.calls += calls;
        time.self += self;
        if (highlight != nullptr && highlight->isLitOrRelated(slice))
            time.lit += self;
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
        const auto [entry, isNew] = m_known.try_emplace(std::uint64_t(parent) << 32 | like.key, FrameId(frames.size()));
        if (isNew)
            frames.push_back({like.name, parent, like.role, like.workClass, like.key});
        else if (frames[entry->second].name != like.name)
            frames[entry->second].name = like.key;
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
    UsedStacks used;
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
    std::vector<std::optional<std::pair<StringId, StringId>>> names(used.names.size()); // with their keys
    const auto namesOf = [&](std::string_view name) {
        return std::pair(graph.names.intern(name),
                         graph.names.intern(graph.options.keepsLines ? std::string(name) : stableName(name)));
    };
    std::vector<FrameId> frameOfEntry(used.entries.size());
    for (std::size_t i = 1; i < used.entries.size(); ++i) {
        const UsedStacks::Entry& entry = used.entries[i];
        FrameId parent = frameOfEntry[entry.parent];
        if (graph.options.hides(entry.role)) {
            // Its own time falls to the frame above it, so that this keeps its length.
            frameOfEntry[i] = parent;
            placed.emplace_back(parent, parent != 0 ? StackTime{0, entry.time.self, entry.time.lit} : StackTime());
            continue;
        }
        if (entry.lacksLaunch)
            parent = tree.child(0, {.name = namesOf(noLaunchName).first, .key = namesOf(noLaunchName).second});
        auto& name = names[entry.name];
        if (!name)
            name = namesOf(used.names[entry.name]);
        frameOfEntry[i] = tree.child(parent, {name->first, 0, entry.role, entry.workClass, name->second});
        placed.emplace_back(frameOfEntry[i], entry.time);
    }
    return placed;
}

void addMedians(FrameTree& tree, const std::vector<std::vector<std::pair<FrameId, StackTime>>>& peers)
{
    std::vector<std::vector<Total>> times(tree.frames.size());
    for (std::size_t peer = 0; peer < peers.size(); ++peer) {
        for (const auto& [frame, time] : peers[peer]) {
            times[frame].resize(peers.size());
            times[frame][peer] += time.self;
        }
    }
    for (FrameId frame = 1; frame < times.size(); ++frame) {
        const Total median = medianOf(std::move(times[frame]));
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
        above[i] = inherited != noFrame ? inherited : frames[i].key == focus ? i : noFrame;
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

void labelFrames(FlameGraph& graph)
{
    std::vector<std::string_view> names(graph.names.size());
    graph.labels.resize(names.size());
    for (const Frame& frame : graph.frames) {
        if (graph.labels[frame.name].empty())
            graph.labels[frame.name] = displayName(names[frame.name] = graph.names[frame.name], frame.role);
    }
    tellApart(names, graph.labels);
}

template <FlameBaseline Baseline>
std::vector<const JobRank*> ranksOfView(const AnalysisContext& context)
{
    FlameOptions options = flameOptionsIn(context, Baseline);
    return ranksOfFlame(context.job, context.scope, options);
}

UsedStacks stacksOfRank(const ScopedRank& scoped, const AnalysisContext& context)
{
    return usedStacksOf(scoped, timeByStack(scoped, context));
}

std::vector<FlameGraph> mergeStacks(const Parts<UsedStacks>& parts, const AnalysisContext& context,
                                    FlameBaseline baseline)
{
    std::vector<FlameGraph> rows(1);
    FlameGraph& graph = rows.front();
    FlameOptions& options = graph.options = flameOptionsIn(context, baseline);
    const std::stop_token& stop = context.execution.stop;
    const std::vector<const JobRank*> ranks = ranksOfFlame(context.job, context.scope, options);
    graph.countsSamples = countsSamples(context.job);
    graph.rootTitle = options.metric == FlameMetric::CpuTime ? wordedFor(context.job, "All CPU time")
                      : context.job.worksOnHosts()           ? "All compute and communication"
                                                             : wordedFor(context.job, "All GPU time");
    const bool lacksASide =
        baseline == FlameBaseline::Peers && (parts.size() < 2 || &parts.front().rank != ranks.front());
    const std::size_t count = lacksASide ? 0 : parts.size();

    FrameTree tree;
    std::vector<std::vector<std::pair<FrameId, StackTime>>> peers;
    for (std::size_t i = 0; i < count; ++i) {
        throwIfStopped(stop);
        auto placed = placeRank(tree, graph, parts[i].part);
        if (options.baseline == FlameBaseline::Peers && i > 0) {
            peers.push_back(std::move(placed));
            continue;
        }
        const bool isControl = options.baseline == FlameBaseline::Control && parts[i].rank.number < comparedRankBase;
        for (const auto& [frame, time] : placed)
            tree.add(frame, isControl ? StackTime{0, time.self, time.lit, time.self} : time);
    }
    if (!peers.empty())
        addMedians(tree, peers);
    if (options.focus) {
        const auto above = focusAbove(tree.frames, graph.names.find(stableName(*options.focus)));
        tree = options.isBottomUp ? callersOf(tree.frames, above, stop) : calleesOf(tree.frames, above);
    } else if (options.isBottomUp) {
        std::vector<FrameId> itself(tree.frames.size());
        std::iota(itself.begin(), itself.end(), 0);
        tree = callersOf(tree.frames, itself, stop);
    }
    graph.frames = tree.finish(graph.names);
    labelFrames(graph);
    graph.isPlain = std::ranges::all_of(graph.frames, [](const Frame& frame) {
        return frame.role == Role::OtherHost && frame.workClass == WorkClass::None;
    });
    // A differential frame is two times in one, so no part of its width stands for certain slices.
    for (Frame& frame : options.baseline != FlameBaseline::None ? std::span(graph.frames) : std::span<Frame>())
        frame.lit = frame.lit > 0 ? frame.total : Total();
    return rows;
}

template <FlameBaseline Baseline>
Analysis flameView(const Naming& about, Topic topic)
{
    const auto merge =
        +[](const Parts<UsedStacks>& parts, AnalysisContext& context) { return mergeStacks(parts, context, Baseline); };
    Analysis analysis = AnalysisOf<FlameGraph>{.about = about,
                                               .parameters = {&flameMetric, &flameIsBottomUp, &flameHidesPython,
                                                              &flameFocus, &flameJoinsPasses, &flameKeepsLines},
                                               .rows = merged(stacksOfRank, merge),
                                               .comparesRuns = Baseline == FlameBaseline::Control,
                                               .ranksOf = ranksOfView<Baseline>,
                                               .page = {topic, Baseline == FlameBaseline::Peers ? "" : "Flame graph"}};
    analysis.flame = Baseline;
    analysis.rowCodec = flameCodec();
    return analysis;
}

} // namespace

Parameters withFlameSettings(Parameters others, const FlameOptions& options)
{
    others.set(flameMetric, options.metric == FlameMetric::GpuTime ? "gpu" : "cpu");
    others.set(flameIsBottomUp, options.isBottomUp ? "true" : "false");
    others.set(flameHidesPython, options.hidesPython ? "true" : "false");
    others.set(flameJoinsPasses, options.joinsPasses ? "true" : "false");
    others.set(flameKeepsLines, options.keepsLines ? "true" : "false");
    others.set(flameFocus, options.focus ? "=" + *options.focus : "");
    if (options.rank)
        others.set(comparedRank, std::to_string(*options.rank));
    return others;
}

FlameGraph buildFlameGraph(const Job& job, const Scope& scope, const FlameOptions& options, const Highlight* highlight,
                           const Execution& execution)
{
    const Analysis& view = **std::ranges::find(views(), std::optional(options.baseline), &Analysis::flame);
    const Answer answer = answerOf(view, {job, scope, withFlameSettings({}, options), execution, highlight});
    if (!execution.coverage && lacksRanks(answer.table))
        throw DetailMissing(answer.table.notes.back().message);
    return std::move(answer.rows.as<FlameGraph>().front());
}

FlameMetric defaultFlameMetric(const Job& job)
{
    const bool hasWork = std::ranges::any_of(job.ranks, [](const JobRank& rank) { return rank.data->hasWork(); });
    return (hasWork && !job.worksOnHosts()) || job.ranks.empty() ? FlameMetric::GpuTime : FlameMetric::CpuTime;
}

Absence absenceOfFlame(const FlameOptions& options)
{
    if (options.baseline != FlameBaseline::None)
        return {"There is nothing to compare. This needs time of the chosen kind (CPU or GPU) in scope, and a second "
                "run or a rank with peers."};
    if (options.focus)
        return {"The focused frame has no time of the chosen kind (CPU or GPU) in this scope."};
    return options.metric == FlameMetric::GpuTime
               ? noDeviceWork
               : Absence{"There are no CPU slices in this scope.", Recording::HostSlices};
}

Analysis flameAnalysis()
{
    return flameView<FlameBaseline::None>({"flame", "Flame graph", "GPU or CPU time by call stack."}, Topic::Headline);
}

Analysis flameDiffAnalysis()
{
    Analysis analysis =
        flameView<FlameBaseline::Control>({"flame_diff", "Flame graph of two runs",
                                           "Time by call stack, coloured by how it changed in the --against run."},
                                          Topic::Comparison);
    analysis.besideTableOf = "trace_diff";
    return analysis;
}

// Having no tab, it stands on the page of its table.
Analysis flamePeersAnalysis()
{
    Analysis analysis =
        flameView<FlameBaseline::Peers>({"flame_peers", "Flame graph against peers",
                                         "Time by call stack, for one rank against the median of its peers."},
                                        Topic::Ranks);
    analysis.suitsReport = [](const Job&) { return false; };
    analysis.besideTableOf = "peer_diff";
    return analysis;
}

} // namespace traceloom
