#pragma once

#include "core/explorer/loading/remote_view.h"

namespace traceloom {

// The query that has this recipe; nothing if it is empty or malformed.
std::optional<HighlightQuery> queryFromRecipe(const QueryRecipe& recipe, const Parameters& parameters = {});

struct FoundView : FetchedView {
    std::vector<std::string> otherHosts; // that it names, besides the one that it lies on
};

// The view, if the paths are one saved view. Throws as readSavedView and fetchView do, and also for a malformed
// highlight.
std::optional<FoundView> savedViewAmong(const Paths& paths, const LoadOptions& options,
                                        const std::stop_token& stop = {});

} // namespace traceloom
