#pragma once

#include "core/analysis/engine/analysis.h"
#include "widgets/figures/figure.h"

namespace traceloom {

// The bars of a headline view, one chart below the other. A strip keeps its height, and the others share the rest.
Figure stackedFigure(const Analysis& analysis, const Inputs& inputs, std::span<const LinkedChart> charts);

} // namespace traceloom
