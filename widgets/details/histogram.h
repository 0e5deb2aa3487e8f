#pragma once

#include "core/analysis/overview/slice_facts.h"
#include "widgets/theme/theme.h"

#include <QImage>

namespace traceloom {

// The durations of all calls of one name, with a pointer at `own`.
QImage drawHistogram(const CallDistribution& calls, Nanos own, int width, qreal scale, const Theme& theme);

} // namespace traceloom
