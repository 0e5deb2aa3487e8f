#include "core/analysis/analysis.h"

namespace traceloom {
namespace {

std::vector<Row> joinRows(std::vector<std::any>& parts)
{
    std::vector<Row> rows;
    for (std::any& part : parts) {
        auto& own = std::any_cast<std::vector<Row>&>(part);
        std::move(own.begin(), own.end(), std::back_inserter(rows));
    }
    return rows;
}

} // namespace

std::vector<Table> runAnalyses(std::span<const Analysis* const> analyses, const Job& job, const Scope& scope,
                               const Execution& execution)
{
    const std::vector<const JobRank*> ranks = ranksIn(scope, job);
    std::vector<std::vector<std::any>> parts(analyses.size(), std::vector<std::any>(ranks.size()));
    parallelFor(ranks.size() * analyses.size(), execution, [&](std::size_t task) {
        const std::size_t rank = task / analyses.size();
        const std::size_t which = task % analyses.size();
        if (analyses[which]->ofRank)
            parts[which][rank] = analyses[which]->ofRank(ScopedRank(*ranks[rank], scope, execution.stop));
    });
    std::vector<Table> tables;
    for (std::size_t i = 0; i < analyses.size(); ++i) {
        const Analysis& analysis = *analyses[i];
        tables.push_back(
            {analysis.name, analysis.columns, analysis.merge ? analysis.merge(parts[i], job) : joinRows(parts[i])});
    }
    return tables;
}

} // namespace traceloom
