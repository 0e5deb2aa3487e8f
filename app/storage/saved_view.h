#pragma once

#include "core/analysis/engine/parameters.h"
#include "core/analysis/kernels/kernel_breakdown.h"
#include "core/analysis/stacks/flame_graph.h"
#include "core/model/work_rules.h"
#include "widgets/selection/selection.h"
#include "widgets/timeline/timeline_state.h"

#include <QStringList>

namespace traceloom {

// Finds a slice again after a reload, when its index may have changed.
struct SliceAddress {
    int rank = 0;
    std::string process;
    std::string thread;
    std::string name;
    TimeRange range; // in job time

    bool operator==(const SliceAddress&) const = default;
};

SliceAddress addressOf(const Job& job, SliceRef slice);
std::optional<SliceRef> findSlice(const Job& job, const SliceAddress& address);

// All that it takes to show the same picture again. docs/stored-files.md describes the file.
struct SavedView {
    QStringList inputs; // absolute here, relative to the file in the file
    Scope scope;
    TimelineState timeline;
    std::optional<SliceAddress> current;
    QueryRecipe highlight;
    KernelBreakdownOptions kernels;
    FlameOptions flame;
    FramePath flameZoom;
    QString frontPanel;
    WorkRules rules;
    std::set<RowKey> rangeTracks; // that the drag went over; none means all
    QString kernelFilter;
    Parameters parameters;
    QStringList comparedInputs;
    std::optional<StepPair> comparedSteps;
    QStringList frontPages; // of the panels that have several
};

constexpr int savedViewVersion = 2;

// By its content, or by its ending if it is too damaged to tell.
bool isSavedView(const QString& path);
// Throws std::runtime_error with a message that names the file and the cause.
SavedView readSavedView(const QString& path);
// The content for a file at `path`.
QByteArray encodeSavedView(const SavedView& view, const QString& path);

} // namespace traceloom
