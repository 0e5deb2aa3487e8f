#pragma once

#include "core/analysis/highlight/highlight.h"

#include <mutex>

namespace traceloom {

// One query under one scope. It remembers what it found in each rank, so a search that was called off goes on where it
// was, and ranks may come and go without another. Any threads may call it at once.
class HighlightSearch {
public:
    HighlightSearch(HighlightQuery query, Scope scope) : m_query(std::move(query)), m_scope(std::move(scope)) {}

    // Reads as far as the execution's coverage reaches. The jobs must have layouts, and differ in nothing but which
    // ranks are in memory. Throws Cancelled.
    HighlightPtr resolve(const Job& job, const Execution& execution);

private:
    std::map<int, std::shared_ptr<const RankMatches>> search(const Job& job, const Execution& execution);

    const HighlightQuery m_query;
    const Scope m_scope;
    std::mutex m_mutex;
    std::map<int, std::shared_ptr<const RankMatches>> m_found;
};

inline HighlightPtr resolveHighlight(const HighlightQuery& query, const Job& job, const Scope& scope,
                                     const Execution& execution = {})
{
    return HighlightSearch(query, scope).resolve(job, execution);
}

} // namespace traceloom
