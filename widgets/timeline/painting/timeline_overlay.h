#pragma once

#include "widgets/selection/selection.h"
#include "widgets/theme/theme.h"
#include "widgets/timeline/timeline_geometry.h"

class QPainter;

namespace traceloom {

// What is drawn over the lanes. It changes with every move of the pointer, and they do not.
struct TimelineOverlay {
    std::optional<TimeRange> scope; // the rest is veiled
    TrackChoice scopeTracks;
    std::optional<SliceRef> current;
    std::optional<SliceRef> hovered;
    std::optional<TimeRange> gap;
    std::optional<GapPlace> gapPlace;
    std::vector<Mark> marks;
    bool areNotesElsewhere = false; // so a figure need not list those that their flags cannot hold
};

TimelineOverlay overlayFor(const Selection& selection, std::vector<Mark> marks);
std::optional<TimeRange> veiledOutside(const Scope& scope, const Job& job);
void paintTimelineOverlay(QPainter& painter, const TimelineGeometry& geometry, const TimelineOverlay& overlay,
                          const Theme& theme);

// The marks' flags on the ruler, which make way for one another. That of a mark off screen is empty.
std::vector<QRectF> flagsOf(std::span<const Mark> marks, const TimelineGeometry& geometry);
// Whether the flag stands at its mark, with all of the note.
bool showsWhole(const QRectF& flag, const Mark& mark, const TimelineGeometry& geometry);

} // namespace traceloom
