#include "core/analysis/engine/declare.h"
#include "core/analysis/time/overlap_breakdown.h"
#include "core/base/text.h"

namespace traceloom {
namespace {

struct PartChangeRow {
    std::string part;
    double control = 0, test = 0, change = 0;
};

std::vector<PartChangeRow> breakdownChangeRows(const Parts<ClassTimes>& parts, AnalysisContext& context)
{
    if (!context.job.comparison)
        return {};
    std::array<ClassTimes, 2> sums;
    std::array<double, 2> counts{};
    for (const auto& [rank, times] : parts) {
        const std::size_t run = rank.number >= comparedRankBase ? 1 : 0;
        sums[run] += times;
        counts[run] += times.workCount > 0 ? 1 : 0;
    }
    if (counts[0] + counts[1] == 0)
        return {};
    std::vector<PartChangeRow> rows;
    for (const OverlapPart& part : overlapParts) {
        const double control = double(sums[0].where(part.condition)) / std::max(counts[0], 1.0);
        const double test = double(sums[1].where(part.condition)) / std::max(counts[1], 1.0);
        rows.push_back({std::string(part.name), control, test, test - control});
    }
    return rows;
}

std::vector<Chart> breakdownsSideBySide(const Rows<PartChangeRow>& rows, const AnalysisContext& context)
{
    Bar control{"Control: " + printable(context.job.title)};
    Bar test{"Test: " + printable(context.job.comparison->run->title)};
    for (const PartChangeRow& row : rows) {
        control.values.push_back(row.control);
        test.values.push_back(row.test);
    }
    return {Bars{"Mean over ranks", Unit::Time, overlapSeries(), {control, test}}};
}

} // namespace

Analysis breakdownDiffAnalysis()
{
    using R = PartChangeRow;
    return AnalysisOf<R>{
        .about = {"breakdown_diff",
                  "Time breakdown of two runs",
                  "Computation, communication, memcpy and idle time of two runs, averaged over their ranks.",
                  {"This needs GPU work in scope, and a second run. Choose one with File > Compare With, or with "
                   "--against."}},
        .columns = {{&R::part, "part", "Part", Unit::Text, wordsOfCode},
                    {&R::control, "control_us", "Control", Unit::Time},
                    {&R::test, "test_us", "Test", Unit::Time},
                    {&R::change, "diff_us", "Change", Unit::TimeChange}},
        .rows = merged(classTimesPartial, breakdownChangeRows),
        .stored = {classTimesPartial},
        .comparesRuns = true,
        .page = {Topic::Comparison, "Breakdowns",
                 "Each bar is a run's GPU time from its first GPU event in scope to its last."},
        .keys = {&R::part},
        .charts = breakdownsSideBySide,
        .slicesOf = workOfOverlapPart};
}

} // namespace traceloom
