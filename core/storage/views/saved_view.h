#pragma once

#include "core/analysis/engine/parameters.h"
#include "core/analysis/kernels/kernel_breakdown.h"
#include "core/analysis/stacks/flame_graph.h"
#include "core/base/paths.h"
#include "core/layout/timeline_state.h"
#include "core/model/rules/work_rules.h"
#include "core/storage/views/slice_address.h"

#include "core/base/remote_path.h"
#include <array>

namespace traceloom {

// How saved views and the command line spell Coloring and FlameMetric, in their order.
constexpr std::array<std::string_view, 3> coloringNames{"class", "family", "name"};
constexpr std::array<std::string_view, 2> flameMetricNames{"cpu", "gpu"};

// What the Query panel holds.
struct SavedQuery {
    std::string text;    // in the editor
    std::string lastRun; // empty if it shows no result
    bool showsChart = false;
};

// All that it takes to show the same picture again. docs/stored-files.md describes the file.
struct SavedView {
    Paths inputs; // absolute here, relative to the file in the file
    Scope scope;
    TimelineState timeline;
    std::optional<SliceAddress> current;
    QueryRecipe highlight;
    KernelBreakdownOptions kernels;
    FlameOptions flame;
    FramePath flameZoom;
    std::string frontPanel;
    WorkRules rules;
    std::set<RowKey> rangeTracks; // that the drag went over; none means all
    std::string kernelFilter;
    Parameters parameters;
    Paths comparedInputs;
    std::optional<StepPair> comparedSteps;
    std::vector<std::string> frontPages; // of the panels that have several
    std::vector<Diagnostic> warnings;    // of what was ignored in the file
    SavedQuery query;
};

// By its content, or by its ending if it is too damaged to tell.
bool isSavedView(const std::filesystem::path& path);
// Throws std::runtime_error with a message that names the file and the cause.
SavedView readSavedView(const std::filesystem::path& path);
// The same for one that lies in `folder` on a host, as its traces then do.
SavedView parseRemoteView(const RemotePath& place, const std::string& folder, const std::string& text);
// The content for a file at `path`.
std::string encodeSavedView(const SavedView& view, const std::filesystem::path& path);

} // namespace traceloom
