#include "core/analysis/time/overlap_breakdown.h"

#include "core/analysis/engine/declare.h"
#include "core/analysis/highlight/highlight_queries.h"
#include "core/base/format.h"

namespace traceloom {
namespace {

// The rank's own row comes first.
std::vector<OverlapRow> overlapOfRank(const ScopedRank& scoped, const AnalysisContext& context)
{
    const auto highlight = highlightOf(context.highlight, scoped);
    std::vector<OverlapRow> rows{{scoped.number(), {}, classTimes(scoped, highlight.get()), 1}};
    const std::vector<ClassTimes> byStep = classTimesByStep(scoped, highlight.get());
    for (std::size_t step = 0; step < byStep.size(); ++step) {
        if (byStep[step].workCount > 0)
            rows.push_back({{}, scoped.place().stepNumber(step), byStep[step], 1});
    }
    return rows;
}

std::vector<OverlapRow> overlapRows(const Parts<std::vector<OverlapRow>>& parts, AnalysisContext&)
{
    std::vector<OverlapRow> rows;
    std::map<std::int64_t, OverlapRow> steps;
    for (const auto& [rank, own] : parts) {
        if (own.front().times.workCount > 0)
            rows.push_back(own.front());
        for (const OverlapRow& step : std::span(own).subspan(1)) {
            OverlapRow& sum = steps.try_emplace(*step.step, OverlapRow{.step = step.step}).first->second;
            sum.times += step.times;
            ++sum.rankCount;
        }
    }
    for (const auto& entry : steps)
        rows.push_back(entry.second);
    return rows;
}

// Of the mean rank, with the share of the communication that is hidden as its note.
Bar overlapBar(const OverlapRow& row)
{
    const std::optional<double> hidden =
        percentOf(row.times.where(whileHidden), row.times.where({.with = communicationBit}));
    Bar bar{.label = row.rank   ? rankTitle(*row.rank)
                     : row.step ? "Step " + std::to_string(*row.step)
                                : "",
            .filter = {{"rank", cellOf(row.rank)}, {"step", cellOf(row.step)}},
            .note = hidden ? formatPercent(*hidden) : "–"};
    for (const OverlapPart& part : overlapParts) {
        bar.values.push_back(double(row.times.where(part.condition)) / row.rankCount);
        bar.lit.push_back(double(row.times.litWhere(part.condition)) / row.rankCount);
    }
    return bar;
}

// The mean rank, the ranks and the steps.
std::vector<Chart> overlapCharts(const Rows<OverlapRow>& rows, const AnalysisContext& context)
{
    Bars blank{.series = overlapSeries(),
               .style = BarStyle::Scaled,
               .noteTitle = "Overlap",
               .hasHighlight = context.highlight != nullptr};
    for (std::size_t part = 0; part < overlapParts.size(); ++part)
        blank.series[part].name = overlapParts[part].title;
    Bars ranks = blank;
    Bars steps = blank;
    OverlapRow sum;
    for (const OverlapRow& row : rows) {
        (row.rank ? ranks : steps).bars.push_back(overlapBar(row));
        if (row.rank)
            sum.times += row.times;
    }
    sum.rankCount = std::max(int(ranks.bars.size()), 1);
    ranks.title = "By rank";
    steps.title = sum.rankCount > 1 ? "By step, mean over ranks" : "By step";
    steps.whenEmpty = withAdvice({"No GPU work here belongs to a step.", Recording::Steps}, context.job);

    Bars mean{.title = sum.rankCount > 1 ? "Mean over ranks" : "GPU time",
              .series = blank.series,
              .bars = {overlapBar(sum)},
              .style = BarStyle::Strip,
              .hasHighlight = blank.hasHighlight};
    Bar& bar = mean.bars.front();
    bar.note =
        sum.times.where({.with = communicationBit}) > 0 ? bar.note + " of communication is hidden" : "No communication";
    const double span = std::max(double(sum.times.span()) / sum.rankCount, 1.0);
    for (std::size_t part = 0; part < overlapParts.size(); ++part)
        mean.series[part].note = formatPercent(100 * bar.values[part] / span);
    return {std::move(mean), std::move(ranks), std::move(steps)};
}

} // namespace

std::vector<Series> overlapSeries()
{
    std::vector<Series> series;
    series.reserve(overlapParts.size());
    for (const OverlapPart& part : overlapParts)
        series.push_back({wordsOfCode(part.name), part.swatch, {{"part", std::string(part.name)}}});
    return series;
}

Matches workOfOverlapPart(const ScopedRank& scoped, const RowRequest& request)
{
    for (const OverlapPart& part : overlapParts) {
        if (request.filter.text("part") == part.name && part.shownBy != 0)
            return classQuery({}, part.condition, part.shownBy).find(scoped);
    }
    return classQuery({}, {}, allClasses).find(scoped);
}

Bars breakdownBars(std::span<const OverlapRow> rows, std::string title)
{
    Bars chart{std::move(title), Unit::Time, overlapSeries()};
    for (const OverlapRow& row : rows) {
        if (row.rank)
            chart.bars.emplace_back(overlapBar(row)).note.clear();
    }
    return chart;
}

auto fieldsOf(MaybeConst<OverlapRow> auto& it)
{
    return std::tie(it.rank, it.step, it.times, it.rankCount);
}

static void vetOverlapRow(OverlapRow& row)
{
    requireSense(row.rankCount >= 0);
}

Analysis overlapAnalysis()
{
    Analysis analysis = AnalysisOf<OverlapRow>{
        .about = {"overlap", "Overlap of communication and computation",
                  "Computation, hidden and exposed communication, memcpys and idle time, by rank and step.",
                  noDeviceWork},
        .rows = merged(overlapOfRank, overlapRows),
        .stored = {classTimesPartial},
        .page = {Topic::Headline, "Overlap"},
        .charts = overlapCharts,
        .slicesOf = workOfOverlapPart};
    analysis.suitsReport = [](const Job& job) { return !job.worksOnHosts(); };
    analysis.rowCodec = rowCodecOf<OverlapRow, vetOverlapRow>();
    return analysis;
}

} // namespace traceloom
