#pragma once

#include "core/analysis/engine/parameters.h"
#include "core/analysis/highlight/highlight.h"
#include "core/base/total.h"
#include "core/model/recording.h"

#include <boost/container/small_vector.hpp>

namespace traceloom {

enum class FlameMetric : std::uint8_t { CpuTime, GpuTime };

// What a differential graph compares with: the job's ranks for the other run's, or its peers for one rank.
enum class FlameBaseline : std::uint8_t { None, Control, Peers };

struct FlameOptions {
    FlameMetric metric = FlameMetric::GpuTime;
    // Top-down, a frame's children are what it calls; bottom-up, they are its callers.
    bool isBottomUp = false;
    bool hidesPython = false;
    // If set, all calls of this frame become one root: with its callees, or bottom-up its callers.
    std::optional<std::string> focus;
    FlameBaseline baseline = FlameBaseline::None;
    std::optional<int> rank; // to compare with its peers; by default the one with the most excess
    bool joinsPasses = true; // backward work on a GPU stands below the Python frames of its forward operator
    bool keepsLines = false; // frames that differ in a line number or a counter stay apart

    bool hides(Role role) const
    {
        return (role == Role::PythonFrame && hidesPython) || (role == Role::Work && metric == FlameMetric::CpuTime);
    }
    bool movesBackwardWork() const { return joinsPasses && metric == FlameMetric::GpuTime; }
    bool operator==(const FlameOptions&) const = default;
};

inline constexpr std::string_view noLaunchName = "(launch not recorded)";

using FrameId = std::uint32_t;
using FramePath = std::vector<std::string>; // names, from below the root

struct Frame {
    StringId name = 0; // as recorded, or the key where it joins several
    FrameId parent = 0;
    Role role = Role::OtherHost;
    WorkClass workClass = WorkClass::None;
    StringId key = 0; // its stableName
    std::int64_t calls = 0;
    Total self;
    Total total;
    Total lit;                                           // the highlighted part of the total
    Total baseline;                                      // the baseline's part of the total, which holds both sides
    boost::container::small_vector<FrameId, 2> children; // the largest first

    // Against the baseline; without one, the total.
    Total change() const { return total - baseline - baseline; }
};

// The one row of a flame view: time by call path over all ranks in scope. Frame 0 is the root, and a parent precedes
// its children.
struct FlameGraph {
    FlameOptions options;
    bool isPlain = false;                  // no frame has a kind to be coloured by
    bool countsSamples = false;            // each as a microsecond
    std::optional<std::string> bytesTitle; // set if it counts bytes that are alive, and allocations for calls
    std::string rootTitle;                 // otherwise, such as "All GPU time"
    StringPool names;
    std::vector<std::string> labels; // by name
    std::vector<Frame> frames = std::vector<Frame>(1);

    std::string_view nameOf(FrameId frame) const { return names[frames[frame].name]; }
    const std::string& labelOf(FrameId frame) const { return labels[frames[frame].name]; }
    FramePath pathOf(FrameId frame) const;
    // The frame at the end of the path, or the last one along it that exists.
    FrameId deepestOn(const FramePath& path) const;
    // The frame that stands for a slice, if it is shown.
    std::optional<FrameId> frameOf(const JobRank& rank, SliceId slice) const;
};

// GPU time where there is any.
FlameMetric defaultFlameMetric(const Job& job);
// Why a graph with these options may be empty.
Absence absenceOfFlame(const FlameOptions& options);

// `others` with the settings of the flame views. The baseline is not one: each has its view.
Parameters withFlameSettings(Parameters others, const FlameOptions& options);
// Runs the view of that baseline. Needs a job with layouts. Throws Cancelled.
FlameGraph buildFlameGraph(const Job& job, const Scope& scope, const FlameOptions& options,
                           const Highlight* highlight = nullptr, const Execution& execution = {});

// The slices that make up one frame.
HighlightQuery frameQuery(const FlameGraph& graph, FrameId frame);
HighlightQuery frameQuery(const FlameOptions& options, FramePath path, std::string label);

} // namespace traceloom
