#include "core/analysis/time/overlap_breakdown.h"

namespace traceloom {

std::optional<double> overlapPercent(const ClassTimes& times)
{
    const Nanos communication = times.where({.with = communicationBit});
    if (communication == 0)
        return std::nullopt;
    return 100.0 * double(times.where(conditionOf(OverlapPart::HiddenCommunication))) / double(communication);
}

OverlapBreakdown overlapBreakdown(const Job& job, const Scope& scope, const Highlight* highlight,
                                  const Execution& execution)
{
    const auto ofRanks = mapRanks(job, scope, execution, [&](const ScopedRank& scoped) {
        const RankHighlight* own = highlightOf(highlight, scoped);
        OverlapBreakdown part{{{scoped.number(), classTimes(scoped, own)}}};
        const std::vector<ClassTimes> byStep = classTimesByStep(scoped, own);
        for (std::size_t step = 0; step < byStep.size(); ++step) {
            if (byStep[step].workCount > 0)
                part.steps.push_back({scoped.place().data->steps[step].number, byStep[step]});
        }
        return part;
    });
    OverlapBreakdown breakdown;
    std::map<std::int64_t, OverlapEntry> steps;
    for (const OverlapBreakdown& part : ofRanks) {
        if (part.ranks.front().times.workCount > 0)
            breakdown.ranks.push_back(part.ranks.front());
        for (const OverlapEntry& step : part.steps) {
            OverlapEntry& sum = steps.try_emplace(step.number, OverlapEntry{step.number, {}, 0}).first->second;
            sum.times += step.times;
            ++sum.rankCount;
        }
    }
    for (const auto& entry : steps)
        breakdown.steps.push_back(entry.second);
    return breakdown;
}

Bars breakdownBars(const OverlapBreakdown& breakdown, std::string title)
{
    Bars chart{std::move(title)};
    for (std::size_t part = 0; part < overlapParts.size(); ++part)
        chart.series.push_back({wordsOfCode(overlapPartNames[part]),
                                overlapSwatches[part],
                                {{"part", std::string(overlapPartNames[part])}}});
    for (const OverlapEntry& entry : breakdown.ranks) {
        Bar& bar = chart.bars.emplace_back(Bar{rankTitle(int(entry.number)), {}, {{"rank", entry.number}}});
        for (const OverlapPart part : overlapParts)
            bar.values.push_back(double(entry.times.where(conditionOf(part))));
    }
    return chart;
}

} // namespace traceloom
