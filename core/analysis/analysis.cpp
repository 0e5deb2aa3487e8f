#include "core/analysis/analysis.h"

#include <numeric>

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

std::string_view questionOf(Topic topic)
{
    constexpr std::array questions{"",
                                   "Where does the time go?",
                                   "Why is the GPU idle?",
                                   "What could be fused?",
                                   "What bounds the step?",
                                   "What fills the memory?",
                                   "What does the hardware do?",
                                   "Which XLA ops cost most?",
                                   "Which rank makes the others wait?",
                                   "What differs?"};
    return questions[std::size_t(topic)];
}

std::vector<Table> runAnalyses(std::span<const Analysis* const> analyses, const Job& job, const Scope& scope,
                               const Execution& execution, const Parameters& parameters)
{
    std::vector<const JobRank*> ranks = ranksIn(scope, job);
    const std::size_t ownCount = ranks.size();
    std::ranges::copy(comparedRanksIn(scope, job), std::back_inserter(ranks));
    std::vector<std::vector<std::any>> parts;
    for (const Analysis* analysis : analyses)
        parts.emplace_back(!analysis->ofRank ? 0 : analysis->comparesRuns ? ranks.size() : ownCount);
    parallelFor(ranks.size() * analyses.size(), execution, [&](std::size_t task) {
        const std::size_t rank = task / analyses.size();
        const std::size_t which = task % analyses.size();
        if (rank < parts[which].size())
            parts[which][rank] = analyses[which]->ofRank(ScopedRank(*ranks[rank], scope, execution.stop), parameters);
    });

    // The diagnostics come last, to take in the notes of the others.
    std::vector<std::size_t> order(analyses.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](std::size_t i) { return analyses[i]->name == "diagnostics"; });
    std::vector<Table> tables(analyses.size());
    AnalysisContext context{job, scope, parameters, execution};
    for (const std::size_t i : order) {
        const Analysis& analysis = *analyses[i];
        const auto earlierNotes = std::ssize(context.notes);
        tables[i] = {analysis.name, analysis.columns,
                     analysis.merge ? analysis.merge(parts[i], context) : joinRows(parts[i])};
        tables[i].notes.assign(context.notes.begin() + earlierNotes, context.notes.end());
    }
    return tables;
}

ChartMaker barCharts(std::vector<BarRecipe> recipes)
{
    return [recipes = std::move(recipes)](const Table& table, const AnalysisContext&) {
        std::vector<Chart> charts;
        for (const BarRecipe& recipe : recipes)
            charts.emplace_back(barsOf(table, recipe));
        return charts;
    };
}

} // namespace traceloom
