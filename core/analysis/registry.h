#pragma once

#include "core/analysis/engine/analysis.h"

namespace traceloom {

// Every analysis, in the order in which users are shown them.
const std::vector<Analysis>& analyses();
const Analysis* findAnalysis(std::string_view name);

// Those of all analyses, and of the job itself.
const std::vector<const Parameter*>& allParameters();
const Parameter* findParameter(std::string_view key);

// One of the registry's tables. The name must exist.
Table runAnalysis(std::string_view name, const Job& job, const Scope& scope = {}, const Execution& execution = {},
                  const Parameters& parameters = {});

// The slices behind some rows of an analysis.
HighlightQuery rowQuery(const Analysis& analysis, const Parameters& parameters, const RowFilter& filter,
                        std::string label);
std::optional<HighlightQuery> rowQueryFromRecipe(const QueryRecipe& recipe);

// Each is defined in the file of its name, or of the table that it sums up.
Analysis overviewAnalysis();
Analysis temporalBreakdownAnalysis();
Analysis kernelTypeBreakdownAnalysis();
Analysis kernelStatsAnalysis();
Analysis commCompOverlapAnalysis();
Analysis sliceStatsAnalysis();
Analysis diagnosticsAnalysis();

Analysis stepTimesAnalysis();
Analysis gpuAnnotationBreakdownAnalysis();
Analysis cpuAnnotationBreakdownAnalysis();
Analysis kernelsByAnnotationAnalysis();
Analysis executionTraceSummaryAnalysis();
Analysis executionTraceLinksAnalysis();

Analysis idleTimeBreakdownAnalysis();
Analysis launchSummaryAnalysis();
Analysis launchStatsAnalysis();
Analysis atenOpDelayAnalysis();
Analysis queueLengthLevelsAnalysis();
Analysis blockedOnFullQueueAnalysis();
Analysis kernelSequencesAnalysis();
Analysis criticalPathBoundByAnalysis();
Analysis criticalPathSlicesAnalysis();
Analysis criticalPathAnalysis();

Analysis memoryTimelineAnalysis();
Analysis memoryCategoriesAnalysis();
Analysis memoryBandwidthLevelsAnalysis();
Analysis cuptiKernelsAnalysis();
Analysis cuptiTotalsAnalysis();

Analysis counterStatsAnalysis();
Analysis hloStatsAnalysis();
Analysis dcnCollectiveStatsAnalysis();
Analysis findingsAnalysis();
Analysis culpritsAnalysis();
Analysis rankBlameAnalysis();
Analysis collectivesAnalysis();
Analysis collectiveSummaryAnalysis();
Analysis clockOffsetsAnalysis();
Analysis stragglersAnalysis();

Analysis traceDiffAnalysis();
Analysis traceDiffSummaryAnalysis();
Analysis breakdownDiffAnalysis();
Analysis peerDiffAnalysis();

} // namespace traceloom
