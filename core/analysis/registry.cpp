#include "core/analysis/registry.h"

#include <stdexcept>

namespace traceloom {

const std::vector<Analysis>& analyses()
{
    static const std::vector<Analysis> all{
        keepingRows(overviewAnalysis()),
        temporalBreakdownAnalysis(),
        kernelTypeBreakdownAnalysis(),
        kernelStatsAnalysis(),
        commCompOverlapAnalysis(),
        stepTimesAnalysis(),
        keepingRows(gpuAnnotationBreakdownAnalysis()),
        keepingRows(cpuAnnotationBreakdownAnalysis()),
        kernelsByAnnotationAnalysis(),
        keepingRows(sliceStatsAnalysis()),
        executionTraceSummaryAnalysis(),
        executionTraceLinksAnalysis(),
        keepingRows(idleTimeBreakdownAnalysis()),
        keepingRows(launchSummaryAnalysis()),
        launchStatsAnalysis(),
        atenOpDelayAnalysis(),
        queueLengthLevelsAnalysis(),
        blockedOnFullQueueAnalysis(),
        kernelSequencesAnalysis(),
        criticalPathBoundByAnalysis(),
        criticalPathSlicesAnalysis(),
        criticalPathAnalysis(),
        memoryTimelineAnalysis(),
        memoryCategoriesAnalysis(),
        memoryBandwidthLevelsAnalysis(),
        cuptiKernelsAnalysis(),
        cuptiTotalsAnalysis(),
        keepingRows(counterStatsAnalysis()),
        hloStatsAnalysis(),
        dcnCollectiveStatsAnalysis(),
        collectiveSummaryAnalysis(),
        collectivesAnalysis(),
        rankBlameAnalysis(),
        culpritsAnalysis(),
        findingsAnalysis(),
        clockOffsetsAnalysis(),
        stragglersAnalysis(),
        traceDiffAnalysis(),
        traceDiffSummaryAnalysis(),
        breakdownDiffAnalysis(),
        peerDiffAnalysis(),
        diagnosticsAnalysis(),
    };
    return all;
}

const Analysis* findAnalysis(std::string_view name)
{
    const auto found = std::ranges::find(analyses(), name, &Analysis::name);
    return found != analyses().end() ? &*found : nullptr;
}

const std::vector<const Parameter*>& allParameters()
{
    static const std::vector<const Parameter*> all = [] {
        std::vector<const Parameter*> found{&ranksBy, &stackOrder};
        for (const Analysis& analysis : analyses())
            std::ranges::copy_if(analysis.parameters, std::back_inserter(found),
                                 [&](const Parameter* parameter) { return std::ranges::count(found, parameter) == 0; });
        return found;
    }();
    return all;
}

const Parameter* findParameter(std::string_view key)
{
    const auto found = std::ranges::find(allParameters(), key, &Parameter::key);
    return found != allParameters().end() ? *found : nullptr;
}

Table runAnalysis(std::string_view name, const Job& job, const Scope& scope, const Execution& execution,
                  const Parameters& parameters)
{
    const Analysis* analysis = findAnalysis(name);
    if (analysis == nullptr)
        throw std::invalid_argument("no analysis is named " + std::string(name));
    return std::move(runAnalyses({&analysis, 1}, job, scope, execution, parameters).front());
}

HighlightQuery rowQuery(const Analysis& analysis, const Parameters& parameters, const RowFilter& filter,
                        std::string label)
{
    QueryRecipe recipe{"rows", analysis.name, label};
    for (const auto& [column, value] : filter.values())
        recipe.insert(recipe.end(), {"where", column, value});
    for (const Parameter* parameter : analysis.parameters)
        recipe.insert(recipe.end(), {"set", std::string(parameter->key), std::string(parameters.text(*parameter))});
    const auto prepare = [&analysis, parameters, filter](const Job& job, const Scope& scope,
                                                         const Execution& execution) {
        std::optional<std::set<std::string>> names;
        if (analysis.view.namesOf)
            names = analysis.view.namesOf(filter, {job, scope, parameters, execution});
        return [&analysis, &job, parameters, filter, names = std::move(names)](const ScopedRank& scoped) {
            const bool isAsked = (filter.wants("rank", scoped.number()) || filter.number("peer") == scoped.number()) &&
                                 (scoped.number() < comparedRankBase || analysis.comparesRuns);
            return isAsked ? analysis.view.slicesOf(scoped, {job, parameters, filter, names ? &*names : nullptr})
                           : Matches();
        };
    };
    return {.label = std::move(label), .recipe = std::move(recipe), .prepare = prepare};
}

std::optional<HighlightQuery> rowQueryFromRecipe(const QueryRecipe& recipe)
{
    const Analysis* analysis = recipe.size() >= 3 && recipe.size() % 3 == 0 ? findAnalysis(recipe[1]) : nullptr;
    if (analysis == nullptr || !analysis->view.slicesOf)
        return std::nullopt;
    Parameters parameters;
    RowFilter filter;
    for (std::size_t i = 3; i < recipe.size(); i += 3) {
        const Parameter* parameter = findParameter(recipe[i + 1]);
        if (recipe[i] == "where")
            filter.set(recipe[i + 1], recipe[i + 2]);
        else if (parameter == nullptr || !parameters.set(*parameter, recipe[i + 2]))
            return std::nullopt;
    }
    return rowQuery(*analysis, parameters, filter, recipe[2]);
}

} // namespace traceloom
