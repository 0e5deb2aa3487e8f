#pragma once

#include "core/analysis/highlight/highlight.h"

#include <QStringList>

namespace traceloom {

// How saved views and the command line spell KernelGrouping and FlameMetric, in their order.
inline const QStringList kernelGroupingNames{"name", "operator", "shape", "annotation", "module"};
inline const QStringList flameMetricNames{"cpu", "gpu"};

// The query that has this recipe; nothing if it is empty or malformed.
std::optional<HighlightQuery> queryFromRecipe(const QueryRecipe& recipe);

} // namespace traceloom
