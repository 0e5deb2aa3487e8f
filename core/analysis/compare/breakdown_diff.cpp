#include "core/analysis/compare/trace_diff.h"
#include "core/analysis/highlight/highlight_queries.h"
#include "core/analysis/registry.h"
#include "core/analysis/time/overlap_breakdown.h"
#include "core/base/text.h"

namespace traceloom {
namespace {

const std::vector<std::string> partNames(overlapPartNames.begin(), overlapPartNames.end());

std::vector<Row> breakdownChangeRows(std::vector<std::any>& parts, AnalysisContext& context)
{
    if (!context.job.comparison)
        return {};

    std::array<ClassTimes, 2> sums;
    std::array<double, 2> counts{};
    for (const std::any& part : parts) {
        const auto& [isTest, times] = std::any_cast<const std::pair<bool, ClassTimes>&>(part);
        sums[isTest ? 1 : 0] += times;
        counts[isTest ? 1 : 0] += times.workCount > 0 ? 1 : 0;
    }
    std::vector<Row> rows;
    for (std::size_t part = 0; part < overlapParts.size() && counts[0] + counts[1] > 0; ++part) {
        const auto meanOf = [&](std::size_t run) {
            return double(sums[run].where(conditionOf(overlapParts[part]))) / std::max(counts[run], 1.0);
        };
        rows.push_back({partNames[part], meanOf(0), meanOf(1), meanOf(1) - meanOf(0)});
    }
    return rows;
}

std::vector<Chart> breakdownsSideBySide(const Table& table, const AnalysisContext& context)
{
    Bars chart{
        "Mean rank",
        Unit::Time,
        {},
        {{"Control: " + printable(context.job.title)}, {"Test: " + printable(context.job.comparison->run->title)}}};
    for (std::size_t part = 0; part < table.rows.size(); ++part) {
        chart.series.push_back({wordsOfCode(partNames[part]), overlapSwatches[part], {{"part", partNames[part]}}});
        for (std::size_t run = 0; run < chart.bars.size(); ++run)
            chart.bars[run].values.push_back(numberIn(table.rows[part][1 + run]));
    }
    return {std::move(chart)};
}

Matches workOfOverlapPart(const ScopedRank& scoped, const RowRequest& request)
{
    const auto part =
        std::size_t(std::ranges::find(partNames, request.filter.text("part").value_or("")) - partNames.begin());
    if (part == partNames.size() || overlapParts[part] == OverlapPart::Idle)
        return classQuery({}, {}, allClasses).find(scoped);
    return classQuery({}, conditionOf(overlapParts[part]), classesShownBy(overlapParts[part])).find(scoped);
}

} // namespace

Analysis breakdownDiffAnalysis()
{
    return {
        .name = "breakdown_diff",
        .title = "Two breakdowns",
        .explanation = "Computation, communication, copies and idle time of two runs, as means over their ranks.",
        .whenEmpty =
            "This takes GPU work in scope, and a second run. Choose one with File > Compare With, or with --against.",
        .columns = {{"part", "Part", Unit::Text, wordsOfCode},
                    {"control_us", "Control", Unit::Time},
                    {"test_us", "Test", Unit::Time},
                    {"diff_us", "Change", Unit::TimeChange}},
        .ofRank = [](const ScopedRank& scoped,
                     const Parameters&) { return std::pair(scoped.number() >= comparedRankBase, classTimes(scoped)); },
        .merge = breakdownChangeRows,
        .comparesRuns = true,
        .view = {.topic = Topic::Comparison,
                 .tab = "Breakdowns",
                 .howToRead = "Each bar is a run's GPU time from its first work in scope to its last.",
                 .keys = {"part"},
                 .charts = breakdownsSideBySide,
                 .slicesOf = workOfOverlapPart}};
}

} // namespace traceloom
