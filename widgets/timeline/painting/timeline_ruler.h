#pragma once

#include "widgets/theme/picture_text.h"
#include "widgets/timeline/timeline_geometry.h"

namespace traceloom {

struct RulerTick {
    int x = 0;
    QString label;
};

// Times count from the job's start. Deep in a zoom the ticks would differ only in their last digits,
// so what they share is written once, as `base`.
struct Ruler {
    QString base;
    std::vector<RulerTick> ticks;
};

Ruler layOutRuler(const TimelineGeometry& geometry);
// The ticks, and below them the band of steps.
void paintRuler(QPainter& painter, const TimelineGeometry& geometry, const Ruler& ruler, const Theme& theme,
                LabelPainter& labels);
// Where the rank begins its steps, as far as that is on screen.
std::vector<int> stepLinesOf(const TimelineGeometry& geometry, const JobRank& rank);

const Step* stepAt(const TimelineRows& rows, Nanos time);

} // namespace traceloom
