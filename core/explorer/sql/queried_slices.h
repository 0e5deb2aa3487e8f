#pragma once

#include "core/explorer/sql/query.h"

namespace traceloom {

// The slices that a result names, by rank, each once and in the order of their rows.
using QueriedSlices = std::map<int, std::vector<SliceId>>;

QueriedSlices slicesOfResult(const LongTable& result);

// Lights these slices, which a query has given. Its recipe is "sql", the query, and a hash of the slices.
HighlightQuery sqlHighlight(const std::string& sql, const std::shared_ptr<const QueriedSlices>& slices,
                            const Parameters& parameters = {});
// Runs the query for each job and scope.
HighlightQuery sqlHighlight(const std::string& sql, const Parameters& parameters);
bool isSqlRecipe(const QueryRecipe& recipe);

// From a comment at its start, or else from its first words.
std::string titleOfQuery(std::string_view sql);

} // namespace traceloom
