#pragma once

#include "core/analysis/stacks/flame_graph.h"
#include "widgets/figures/figure.h"
#include "widgets/selection/answers.h"

namespace traceloom {

// The picture of any view of the registry. `zoom` is for flame graphs.
Figure figureOf(Answer answer, const Inputs& inputs, const FramePath& zoom = {});
Figure figureOf(const Analysis& view, const Inputs& inputs, const Execution& execution, const FramePath& zoom = {});

} // namespace traceloom
