#include "core/analysis/efficiency/efficiency_charts.h"
#include "core/analysis/engine/declare.h"
#include "core/base/format.h"
#include "core/base/text.h"
#include "core/structure/steps/rank_digest.h"

namespace traceloom {
namespace {

constexpr std::string_view noShapes = "(shapes not recorded)";

struct RankEfficiency {
    std::vector<OperatorCalls> calls;
    DevicePeaks peaks;
    Total workTime;
    Total scopeTime;
    bool hasWork = false;

    Total coveredTime() const
    {
        Total time;
        for (const OperatorCalls& own : calls)
            time += own.cost.flops ? own.time : Total();
        return time;
    }
};

struct EfficiencyRow : Efficiency {
    int rank = 0;
    std::string name;
    std::optional<std::string> shapes, type;
    std::int64_t count = 0;
    std::optional<std::int64_t> flops, bytes;
    Total time;
    bool isEstimate = false;
};

struct UtilisationRow {
    int rank = 0;
    std::optional<std::string> device;
    std::optional<Total> flops;
    std::optional<double> teraflops, percentOfPeak, coverage;
};

// A range's length, the sum of some steps' times, or else from the first work to the last.
Total timeOfScope(const ScopedRank& scoped, TimeRange ofWork)
{
    if (!scoped.hasAllTime())
        return scoped.range().clipped(scoped.rank().extent).length();
    const std::shared_ptr<const RankDigest>& digest = scoped.place().digest;
    if (scoped.isWhole() || !digest)
        return ofWork.length();
    Total time;
    for (StepId step = 0; step < scoped.rank().steps.size(); ++step)
        time += scoped.hasStep(step) ? digest->steps[step].window.length() : 0;
    return time;
}

RankEfficiency efficiencyOfRank(const ScopedRank& scoped, const Parameters& parameters)
{
    RankEfficiency own{operatorCallsIn(scoped), peaksOf(scoped.rank(), parameters)};
    for (OperatorCalls& calls : own.calls)
        calls.work = std::vector<SliceId>();
    TimeRange ofWork = TimeRange::nothing();
    scoped.forEachWork([&](SliceId, TimeRange range) {
        own.workTime += range.length();
        ofWork = ofWork.united(range);
    });
    own.hasWork = ofWork.isValid() && scoped.rank().hasDeviceWork();
    own.scopeTime = own.hasWork ? timeOfScope(scoped, ofWork) : 0;
    return own;
}

std::string coverageText(const Parts<RankEfficiency>& parts)
{
    Total covered;
    Total all;
    for (const auto& [rank, own] : parts) {
        covered += own.coveredTime();
        all += own.workTime;
    }
    return "FLOPs are known for " + formatPercent(percentOf(covered, all).value_or(0)) + " of the GPU time";
}

void noteWhatIsUnknown(const Parts<RankEfficiency>& parts, AnalysisContext& context)
{
    bool hasShapes = false;
    bool hasWork = false;
    std::set<std::string> withoutPeaks;
    std::set<std::string> withoutFlops;
    for (const auto& [rank, own] : parts) {
        hasWork |= own.hasWork;
        for (const OperatorCalls& calls : own.calls) {
            hasShapes |= calls.cost.shapes.has_value();
            if (calls.cost.shapes && calls.cost.isProduct && !calls.cost.flops)
                withoutFlops.insert(printable(calls.name));
            const Efficiency rated = efficiencyOf(calls, own.peaks);
            if (rated.teraflops && (!own.peaks.gigabytesPerSecond || (calls.cost.isProduct && !rated.peakTeraflops)))
                withoutPeaks.insert(own.peaks.device.empty() ? "this GPU" : "“" + printable(own.peaks.device) + "”");
        }
    }
    const auto note = [&](const char* code, std::string message) {
        if (std::ranges::count(context.notes, code, &Diagnostic::code) == 0)
            context.notes.push_back({Severity::Info, code, std::move(message)});
    };
    if (hasWork && !hasShapes)
        note("shapes-not-recorded",
             withAdvice({"FLOPs are unknown, since the operators' input shapes were not recorded.", Recording::Shapes},
                        context.job));
    if (!withoutFlops.empty())
        note("flops-unknown", "Some calls of " + shortList({withoutFlops.begin(), withoutFlops.end()}) +
                                  " have no FLOP count, since it cannot be derived from their recorded arguments. "
                                  "Older versions of PyTorch do not record argument values.");
    if (!withoutPeaks.empty())
        note("peak-unknown", "The peak FLOP/s or bandwidth of " +
                                 shortList({withoutPeaks.begin(), withoutPeaks.end()}) +
                                 " is not known. Give it with the settings peak_tflops and peak_gbps.");
}

std::vector<EfficiencyRow> efficiencyRows(const Parts<RankEfficiency>& parts, AnalysisContext& context)
{
    std::vector<EfficiencyRow> rows;
    std::vector<RatedCalls> all;
    for (const auto& [rank, own] : parts) {
        const auto first = std::ssize(rows);
        for (const OperatorCalls& calls : own.calls) {
            const OperatorCost& cost = calls.cost;
            rows.push_back({efficiencyOf(calls, own.peaks), rank.number, calls.name, cost.shapes, cost.type,
                            calls.count, cost.flops, cost.bytes, calls.time, cost.isEstimate});
            all.push_back({calls, own.peaks});
        }
        std::stable_sort(rows.begin() + first, rows.end(), [](const EfficiencyRow& a, const EfficiencyRow& b) {
            return std::tie(b.lostTime, b.time) < std::tie(a.lostTime, a.time);
        });
    }
    if (rows.empty())
        return rows;
    noteWhatIsUnknown(parts, context);
    if (std::ranges::any_of(rows, [](const EfficiencyRow& row) { return row.flops.has_value(); }))
        context.notes.push_back({Severity::Info, "flops-coverage", coverageText(parts) + "."});
    context.charts = efficiencyCharts(all);
    return rows;
}

UtilisationRow utilisationOf(int rank, const RankEfficiency& own)
{
    UtilisationRow row{.rank = rank, .coverage = percentOf(own.coveredTime(), own.workTime)};
    if (!own.peaks.device.empty())
        row.device = own.peaks.device;
    std::optional<double> flops;
    std::optional<double> timeAtPeak;
    bool lacksPeak = false;
    for (const OperatorCalls& calls : own.calls) {
        if (calls.cost.flops.value_or(0) == 0)
            continue;
        const double done = double(*calls.cost.flops) * calls.wholeCalls;
        flops = flops.value_or(0) + done;
        if (const std::optional<double> peak = efficiencyOf(calls, own.peaks).peakTeraflops)
            timeAtPeak = timeAtPeak.value_or(0) + done / *peak / 1000;
        else
            lacksPeak |= calls.cost.isProduct && calls.time > 0;
    }
    if (flops)
        row.flops = Total::nearest(*flops);
    if (const auto time = double(own.scopeTime); flops && time > 0) {
        row.teraflops = *flops / time / 1000;
        row.percentOfPeak = timeAtPeak && !lacksPeak ? std::optional(100 * *timeAtPeak / time) : std::nullopt;
    }
    return row;
}

std::vector<UtilisationRow> utilisationRows(const Parts<RankEfficiency>& parts, AnalysisContext& context)
{
    std::vector<UtilisationRow> rows;
    for (const auto& [rank, own] : parts) {
        if (own.hasWork)
            rows.push_back(utilisationOf(rank.number, own));
    }
    noteWhatIsUnknown(parts, context);
    return rows;
}

std::vector<Chart> utilisationCharts(const Rows<UtilisationRow>& rows, const AnalysisContext&)
{
    Bars rates{"TFLOP/s", Unit::Quantity, {{"Achieved", Swatch::Computation}, {"Gap to peak", Swatch::Idle}}};
    Bars coverage{"GPU time",
                  Unit::Percent,
                  {{"With known FLOPs", Swatch::Computation, {{"covered", 1}}},
                   {"FLOPs unknown", Swatch::Idle, {{"covered", 0}}}}};
    for (const UtilisationRow& row : rows) {
        const RowFilter filter{{"rank", row.rank}};
        const double covered = row.coverage.value_or(0);
        coverage.bars.push_back({rankTitle(row.rank), {covered, 100 - covered}, filter, formatPercent(covered)});
        if (!row.teraflops)
            continue;
        const double share = row.percentOfPeak.value_or(100) / 100;
        rates.bars.push_back(
            {rankTitle(row.rank),
             {*row.teraflops, std::max(*row.teraflops * (1 / share - 1), 0.0)},
             filter,
             formatQuantity(*row.teraflops) + (row.percentOfPeak ? " · " + formatPercent(100 * share) : "")});
    }
    if (rates.bars.empty())
        return {std::move(coverage)};
    return {std::move(rates), std::move(coverage)};
}

Matches workOfOperatorRows(const ScopedRank& scoped, const RowRequest& request)
{
    Matches found;
    for (const OperatorCalls& calls : operatorCallsIn(scoped)) {
        const OperatorCost& cost = calls.cost;
        if (request.filter.wants("operator", calls.name) &&
            request.filter.wants("input_dims", cost.shapes.value_or(std::string(noShapes))) &&
            request.filter.wants("dtype", cost.type.value_or("")) &&
            request.filter.wants("flops", cost.flops.value_or(-1)) &&
            request.filter.wants("bytes", cost.bytes.value_or(-1)))
            found.slices.insert(found.slices.end(), calls.work.begin(), calls.work.end());
    }
    return found;
}

// A filter may ask whether it is "covered".
Matches workByCoverage(const ScopedRank& scoped, const RowRequest& request)
{
    std::vector<bool> isCovered(scoped.rank().size());
    for (const OperatorCalls& calls : operatorCallsIn(scoped)) {
        for (const SliceId work : calls.work)
            isCovered[work] = calls.cost.flops.has_value();
    }
    Matches found;
    scoped.forEachWork([&](SliceId work, TimeRange) {
        if (request.filter.wants("covered", isCovered[work] ? 1 : 0))
            found.slices.push_back(work);
    });
    return found;
}

bool isOperatorRowLit(const EfficiencyRow& row, const LitSlices& lit)
{
    const auto keyOf = [](const std::string& name, const auto& call) {
        return name + call.shapes.value_or("") + call.type.value_or("") + std::to_string(call.flops.value_or(-1));
    };
    return lit.hasKey(row.rank, keyOf(row.name, row), [&](const RankHighlight& own) {
        const JobRank entry{.data = own.place.data};
        std::set<std::string> keys;
        for (const OperatorCalls& calls : operatorCallsIn(ScopedRank(entry, {}))) {
            if (std::ranges::any_of(calls.work, [&](SliceId work) { return own.isLit(work); }))
                keys.insert(keyOf(calls.name, calls.cost));
        }
        return keys;
    });
}

} // namespace

Analysis operatorEfficiencyAnalysis()
{
    using R = EfficiencyRow;
    Analysis analysis = AnalysisOf<R>{
        .about = {"operator_efficiency",
                  "Operator efficiency",
                  "TFLOP/s and GB/s of each operator and shape, sorted by the time lost relative to the GPU's peak.",
                  {"No GPU work in this scope comes from an operator whose FLOPs can be derived from its input shapes.",
                   Recording::Shapes}},
        .columns = {{&R::rank, rankColumn},
                    {&R::name, "operator", "Operator", Unit::Name, operatorLabel},
                    {&R::shapes,
                     {.name = "input_dims", .title = "Input shapes", .shown = shapesLabel, .whenEmpty = noShapes}},
                    {&R::type, "dtype", "Type", Unit::Text, numberTypeLabel},
                    {&R::count, "count", "Calls", Unit::Count},
                    {&R::flops, "flops", "FLOPs", Unit::Quantity},
                    {&R::bytes, "bytes", "Bytes", Unit::Bytes},
                    {&R::time, "kernel_us", "Time", Unit::Time},
                    {&R::teraflops, "tflops", "TFLOP/s", Unit::Quantity},
                    {&R::gigabytes, "gbps", "Traffic", Unit::Bandwidth},
                    {&R::bound, "bound_by", "Bound by"},
                    {&R::percentOfPeak, "peak_pct", "Of peak", Unit::Percent},
                    {&R::lostTime, "lost_us", "Lost", Unit::Time},
                    {&R::isEstimate, "estimate", "Estimate", Unit::Flag}},
        .parameters = {&peakFlops, &peakBandwidth},
        .rows = merged(efficiencyOfRank, efficiencyRows),
        .page = {Topic::Model, "Roofline",
                 "Each dot is an operator with one input shape, sized by its GPU time. The farther below the roofline, "
                 "the less efficient it is."},
        .keys = {&R::rank, &R::name, &R::shapes, &R::type, &R::flops, &R::bytes},
        .slicesOf = workOfOperatorRows,
        .isLit = isOperatorRowLit};
    analysis.fitColumns = [](Table& table, const Parameters&) {
        table.columns.back().isForScripts =
            std::ranges::none_of(table.rows, [](const Row& row) { return numberIn(row.back()) != 0; });
    };
    return analysis;
}

Analysis efficiencySummaryAnalysis()
{
    using R = UtilisationRow;
    return AnalysisOf<R>{
        .about = {"efficiency_summary", "Utilisation",
                  "Each GPU's FLOPs, its achieved FLOP/s against its peak, and the share of GPU time with known FLOPs.",
                  noDeviceWork},
        .columns = {{&R::rank, rankColumn},
                    {&R::device, "device", "GPU"},
                    {&R::flops, "flops", "FLOPs", Unit::Quantity},
                    {&R::teraflops, "tflops", "TFLOP/s", Unit::Quantity},
                    {&R::percentOfPeak, "peak_pct", "Of peak", Unit::Percent},
                    {&R::coverage, "covered_pct", "Covered", Unit::Percent}},
        .parameters = {&peakFlops, &peakBandwidth},
        .rows = merged(efficiencyOfRank, utilisationRows),
        .page =
            {Topic::Model, "Utilisation",
             "The rate is the known FLOPs divided by all the time in scope; work with unknown FLOPs is not counted."},
        .keys = {&R::rank},
        .charts = utilisationCharts,
        .slicesOf = workByCoverage};
}

} // namespace traceloom
