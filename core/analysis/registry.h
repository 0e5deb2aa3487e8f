#pragma once

#include "core/analysis/engine/analysis.h"

namespace traceloom {

// The registry's entries that are tables, in the order in which users are shown them.
std::span<const Analysis> analyses();
const Analysis* findAnalysis(std::string_view name);
// Its entries that can be drawn, whether they are tables or not.
const std::vector<const Analysis*>& views();
const Analysis* findView(std::string_view name);

// Puts into a rank's summary the partials of all entries.
void storePartials(const ScopedRank& whole, RankSummary& summary);

// Those of all tables, and of the job itself.
const std::vector<const Parameter*>& allParameters();
const Parameter* findParameter(std::string_view key);

// One of the registry's tables. The name must exist.
Table runAnalysis(std::string_view name, const Job& job, const Scope& scope = {}, const Execution& execution = {},
                  const Parameters& parameters = {});

// The slices behind some rows of an analysis.
HighlightQuery rowQuery(const Analysis& analysis, const Parameters& parameters, const RowFilter& filter,
                        std::string label);

// What a rowQuery was made from.
struct RowChoice {
    const Analysis* analysis = nullptr; // null if the recipe is of another kind, or malformed
    Parameters parameters;
    RowFilter filter;
};
RowChoice rowChoiceOf(const QueryRecipe& recipe);

} // namespace traceloom
