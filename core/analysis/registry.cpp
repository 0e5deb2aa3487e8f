#include "core/analysis/registry.h"

#include "core/analysis/memory/memory_scope.h"

#include <stdexcept>

namespace traceloom {

// Each function is defined in the folder of its question, and declared only here.
#define TRACELOOM_ENTRY(make)                                                                                          \
    extern Analysis make();                                                                                            \
    entries.push_back(make())

static std::vector<Analysis> listEntries()
{
    std::vector<Analysis> entries;
    TRACELOOM_ENTRY(summaryAnalysis);
    TRACELOOM_ENTRY(kernelsAnalysis);
    TRACELOOM_ENTRY(overlapAnalysis);
    TRACELOOM_ENTRY(flameAnalysis);
    TRACELOOM_ENTRY(flameDiffAnalysis);
    TRACELOOM_ENTRY(flamePeersAnalysis);
    TRACELOOM_ENTRY(memoryAnalysis);
    TRACELOOM_ENTRY(memoryFlameAnalysis);
    TRACELOOM_ENTRY(overviewAnalysis);
    TRACELOOM_ENTRY(temporalBreakdownAnalysis);
    TRACELOOM_ENTRY(kernelTypeBreakdownAnalysis);
    TRACELOOM_ENTRY(kernelStatsAnalysis);
    TRACELOOM_ENTRY(commCompOverlapAnalysis);
    TRACELOOM_ENTRY(passBreakdownAnalysis);
    TRACELOOM_ENTRY(moduleBreakdownAnalysis);
    TRACELOOM_ENTRY(kernelFamiliesAnalysis);
    TRACELOOM_ENTRY(kernelGroupsAnalysis);
    TRACELOOM_ENTRY(operatorEfficiencyAnalysis);
    TRACELOOM_ENTRY(efficiencySummaryAnalysis);
    TRACELOOM_ENTRY(iterationsAnalysis);
    TRACELOOM_ENTRY(stepTimesAnalysis);
    TRACELOOM_ENTRY(gpuAnnotationBreakdownAnalysis);
    TRACELOOM_ENTRY(cpuAnnotationBreakdownAnalysis);
    TRACELOOM_ENTRY(kernelsByAnnotationAnalysis);
    TRACELOOM_ENTRY(sliceStatsAnalysis);
    TRACELOOM_ENTRY(executionTraceSummaryAnalysis);
    TRACELOOM_ENTRY(executionTraceLinksAnalysis);
    TRACELOOM_ENTRY(idleTimeBreakdownAnalysis);
    TRACELOOM_ENTRY(launchSummaryAnalysis);
    TRACELOOM_ENTRY(launchStatsAnalysis);
    TRACELOOM_ENTRY(atenOpDelayAnalysis);
    TRACELOOM_ENTRY(queueLengthLevelsAnalysis);
    TRACELOOM_ENTRY(blockedOnFullQueueAnalysis);
    TRACELOOM_ENTRY(exposedStretchesAnalysis);
    TRACELOOM_ENTRY(kernelSequencesAnalysis);
    TRACELOOM_ENTRY(jobCriticalPathAnalysis);
    TRACELOOM_ENTRY(criticalPathBoundByAnalysis);
    TRACELOOM_ENTRY(criticalPathSlicesAnalysis);
    TRACELOOM_ENTRY(criticalPathAnalysis);
    TRACELOOM_ENTRY(whatIfAnalysis);
    TRACELOOM_ENTRY(memoryByCodeAnalysis);
    TRACELOOM_ENTRY(memoryAllocationsAnalysis);
    TRACELOOM_ENTRY(memoryPeakAnalysis);
    TRACELOOM_ENTRY(memoryFindingsAnalysis);
    TRACELOOM_ENTRY(memoryTimelineAnalysis);
    TRACELOOM_ENTRY(memoryCategoriesAnalysis);
    TRACELOOM_ENTRY(memoryBandwidthLevelsAnalysis);
    TRACELOOM_ENTRY(cuptiKernelsAnalysis);
    TRACELOOM_ENTRY(cuptiTotalsAnalysis);
    TRACELOOM_ENTRY(counterStatsAnalysis);
    TRACELOOM_ENTRY(hloStatsAnalysis);
    TRACELOOM_ENTRY(dcnCollectiveStatsAnalysis);
    TRACELOOM_ENTRY(collectiveSummaryAnalysis);
    TRACELOOM_ENTRY(collectivesAnalysis);
    TRACELOOM_ENTRY(rankBlameAnalysis);
    TRACELOOM_ENTRY(culpritsAnalysis);
    TRACELOOM_ENTRY(findingsAnalysis);
    TRACELOOM_ENTRY(pipelineAnalysis);
    TRACELOOM_ENTRY(rankMatrixAnalysis);
    TRACELOOM_ENTRY(clockOffsetsAnalysis);
    TRACELOOM_ENTRY(rankLayoutAnalysis);
    TRACELOOM_ENTRY(stragglersAnalysis);
    TRACELOOM_ENTRY(operatorDiffAnalysis);
    TRACELOOM_ENTRY(traceDiffAnalysis);
    TRACELOOM_ENTRY(traceDiffSummaryAnalysis);
    TRACELOOM_ENTRY(breakdownDiffAnalysis);
    TRACELOOM_ENTRY(memoryDiffAnalysis);
    TRACELOOM_ENTRY(peerDiffAnalysis);
    TRACELOOM_ENTRY(diagnosticsAnalysis);
    std::stable_partition(entries.begin(), entries.end(), std::not_fn(&Analysis::isTable));
    return entries;
}

#undef TRACELOOM_ENTRY

static const std::vector<Analysis>& registry()
{
    static const std::vector<Analysis> entries = listEntries();
    return entries;
}

std::span<const Analysis> analyses()
{
    return {std::ranges::find_if(registry(), &Analysis::isTable), registry().end()};
}

const Analysis* findAnalysis(std::string_view name)
{
    const auto found = std::ranges::find(registry(), name, &Analysis::name);
    return found != registry().end() && found->isTable() ? &*found : nullptr;
}

const std::vector<const Analysis*>& views()
{
    static const std::vector<const Analysis*> all = [] {
        std::vector<const Analysis*> found;
        for (const Analysis& entry : registry()) {
            if (entry.topic != Topic::None)
                found.push_back(&entry);
        }
        return found;
    }();
    return all;
}

const Analysis* findView(std::string_view name)
{
    const auto found = std::ranges::find(views(), name, &Analysis::name);
    return found != views().end() ? *found : nullptr;
}

void storePartials(const ScopedRank& whole, RankSummary& summary)
{
    for (const Analysis& entry : registry())
        storePartials(entry, whole, summary);
}

const std::vector<const Parameter*>& allParameters()
{
    static const std::vector<const Parameter*> all = [] {
        std::vector<const Parameter*> found{&ranksBy, &stepMarker, &oneRun, &stackOrder, &memoryBy};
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
        if (analysis.namesOf != nullptr)
            names = analysis.namesOf(filter, {job, scope, parameters, execution});
        return [&analysis, &job, parameters, filter, names = std::move(names)](const ScopedRank& scoped) {
            const bool isAsked = (filter.wants("rank", scoped.number()) || filter.number("peer") == scoped.number()) &&
                                 (scoped.number() < comparedRankBase || analysis.comparesRuns);
            return isAsked && analysis.slicesOf != nullptr
                       ? analysis.slicesOf(scoped, {job, parameters, filter, names ? &*names : nullptr})
                       : Matches();
        };
    };
    return {.label = std::move(label), .recipe = std::move(recipe), .prepare = prepare};
}

RowChoice rowChoiceOf(const QueryRecipe& recipe)
{
    const Analysis* analysis = recipe.size() >= 3 && recipe.size() % 3 == 0 ? findView(recipe[1]) : nullptr;
    if (analysis == nullptr || recipe.front() != "rows" || analysis->slicesOf == nullptr)
        return {};
    RowChoice choice{analysis};
    for (std::size_t i = 3; i < recipe.size(); i += 3) {
        const auto own = std::ranges::find(analysis->parameters, recipe[i + 1], &Parameter::key);
        const Parameter* parameter = own != analysis->parameters.end() ? *own : findParameter(recipe[i + 1]);
        if (recipe[i] == "where")
            choice.filter.set(recipe[i + 1], recipe[i + 2]);
        else if (parameter == nullptr || !choice.parameters.set(*parameter, recipe[i + 2]))
            return {};
    }
    return choice;
}

} // namespace traceloom
