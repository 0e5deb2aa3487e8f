#pragma once

#include "core/storage/views/saved_view.h"

namespace traceloom {

// The query that has this recipe; nothing if it is empty or malformed.
std::optional<HighlightQuery> queryFromRecipe(const QueryRecipe& recipe, const Parameters& parameters = {});

// The view, if the paths are one saved view. Throws as readSavedView does, and also for a malformed highlight.
std::optional<SavedView> savedViewAmong(const Paths& paths);

} // namespace traceloom
