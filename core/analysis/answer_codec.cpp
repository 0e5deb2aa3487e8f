#include "core/analysis/answer_codec.h"

#include "core/analysis/registry.h"
#include "core/base/text.h"

namespace traceloom {

auto fieldsOf(MaybeConst<Series> auto& it)
{
    return std::tie(it.name, it.swatch, it.filter, it.note);
}

auto fieldsOf(MaybeConst<Bar> auto& it)
{
    return std::tie(it.label, it.values, it.filter, it.note, it.fullName, it.lit);
}

auto fieldsOf(MaybeConst<Bars> auto& it)
{
    return std::tie(it.title, it.unit, it.series, it.bars, it.style, it.noteTitle, it.whenEmpty, it.hasHighlight,
                    it.barsLeftOut);
}

auto fieldsOf(MaybeConst<AreaMark> auto& it)
{
    return std::tie(it.time, it.label, it.isAlarming);
}

auto fieldsOf(MaybeConst<Areas> auto& it)
{
    return std::tie(it.title, it.unit, it.series, it.times, it.values, it.peak, it.peakFilter, it.lineName, it.line,
                    it.marks, it.cursor, it.momentFilter, it.countsEvents);
}

auto fieldsOf(MaybeConst<Axis> auto& it)
{
    return std::tie(it.title, it.unit, it.isLinear);
}

auto fieldsOf(MaybeConst<Dot> auto& it)
{
    return std::tie(it.x, it.y, it.series, it.label, it.filter, it.facts, it.area, it.isDimmed);
}

auto fieldsOf(MaybeConst<ChartLine> auto& it)
{
    return std::tie(it.name, it.points);
}

auto fieldsOf(MaybeConst<Dots> auto& it)
{
    return std::tie(it.title, it.x, it.y, it.series, it.dots, it.lines);
}

auto fieldsOf(MaybeConst<Branch> auto& it)
{
    return std::tie(it.depth, it.bar, it.isDimmed);
}

auto fieldsOf(MaybeConst<Tree> auto& it)
{
    return std::tie(it.title, it.series, it.branches);
}

auto fieldsOf(MaybeConst<HeatMap> auto& it)
{
    return std::tie(it.title, it.unit, it.ranks, it.steps, it.values, it.neutral, it.leastReach, it.swatch,
                    it.pairWords);
}

auto fieldsOf(MaybeConst<LaneBlock> auto& it)
{
    return std::tie(it.start, it.end, it.swatch, it.level, it.label, it.title, it.filter);
}

auto fieldsOf(MaybeConst<ChartLane> auto& it)
{
    return std::tie(it.title, it.note, it.filter, it.blocks, it.group);
}

auto fieldsOf(MaybeConst<Lanes> auto& it)
{
    return std::tie(it.title, it.series, it.lanes);
}

auto fieldsOf(MaybeConst<Facts> auto& it)
{
    return std::tie(it.title, it.lines);
}

auto fieldsOf(MaybeConst<Statement> auto& it)
{
    return std::tie(it.figure, it.text, it.isAlarming, it.filter);
}

auto fieldsOf(MaybeConst<Statements> auto& it)
{
    return std::tie(it.title, it.lines);
}

namespace {

// Goes through all values of a chart, and holds each to what chart.h promises of it.
struct ChartVetter {
    static void vet(std::string& text) { text = printable(text); }
    static void vet(RowFilter&) {} // which is never shown
    static void vet(double& number) { requireSense(std::isfinite(number)); }
    static void vet(Swatch& swatch) { requireSense(swatch <= Swatch::Sampling); }
    static void vet(Unit& unit) { requireSense(unit <= Unit::SamplesChange); }
    static void vet(BarStyle& style) { requireSense(style <= BarStyle::Ranking); }
    static void vet(LaneBlock::Level& level) { requireSense(level <= LaneBlock::Lower); }

    template <class Value>
    static void vet(Value& value)
    {
        const auto vetEach = [](auto&... parts) { (vet(parts), ...); };
        if constexpr (requires { fieldsOf(value); }) {
            std::apply(vetEach, fieldsOf(value));
        } else if constexpr (requires { value.first; }) {
            vetEach(value.first, value.second);
        } else if constexpr (requires { value.has_value(); }) {
            if (value)
                vet(*value);
        } else if constexpr (!std::is_integral_v<Value>) {
            for (auto& part : value)
                vet(part);
        }
    }
};

bool suitsSeries(const Bar& bar, const std::vector<Series>& series)
{
    return bar.values.size() == series.size() && (bar.lit.empty() || bar.lit.size() == series.size());
}

bool holdsTogether(const Bars& chart)
{
    return std::ranges::all_of(chart.bars, [&](const Bar& bar) {
        return suitsSeries(bar, chart.series) && (!chart.hasHighlight || bar.lit.size() == bar.values.size());
    });
}

bool holdsTogether(const Areas& chart)
{
    const std::size_t count = chart.times.size();
    const auto isTime = [](Nanos time) { return time >= -maxTime && time <= maxTime; };
    return chart.peak < count && chart.values.size() == count && (chart.line.empty() || chart.line.size() == count) &&
           std::ranges::is_sorted(chart.times) && std::ranges::all_of(chart.times, isTime) &&
           std::ranges::all_of(chart.values, [&](const auto& values) { return values.size() == chart.series.size(); });
}

bool holdsTogether(const Dots& chart)
{
    const auto isOnAxes = [&](double x, double y) {
        return (chart.x.isLinear || x > 0) && (chart.y.isLinear || y > 0);
    };
    const auto isLine = [&](const ChartLine& line) {
        return !line.points.empty() &&
               std::ranges::all_of(line.points, [&](const auto& point) { return isOnAxes(point.first, point.second); });
    };
    return std::ranges::all_of(chart.lines, isLine) && std::ranges::all_of(chart.dots, [&](const Dot& dot) {
               return dot.series < chart.series.size() && isOnAxes(dot.x, dot.y);
           });
}

bool holdsTogether(const Tree& chart)
{
    int deepest = 0;
    return std::ranges::all_of(chart.branches, [&](const Branch& branch) {
        if (branch.depth < 0 || branch.depth > deepest)
            return false;
        deepest = branch.depth + 1;
        return suitsSeries(branch.bar, chart.series);
    });
}

bool holdsTogether(const HeatMap& chart)
{
    return chart.values.size() == chart.ranks.size() * chart.steps.size();
}

// The other kinds have no parts that depend on each other.
bool holdsTogether(const auto&)
{
    return true;
}

std::vector<std::string> columnNamesOf(const Table& table)
{
    std::vector<std::string> names(table.columns.size());
    std::ranges::transform(table.columns, names.begin(), &Column::name);
    return names;
}

} // namespace

void putAnswer(Encoder& out, const Answer& answer)
{
    out.put(columnNamesOf(answer.table));
    out.put(answer.table.rows);
    putDiagnostics(out, answer.table.notes);
    out.put(answer.charts.size());
    for (const LinkedChart& linked : answer.charts) {
        out.put(linked.chart);
        out.put(linked.analysis != nullptr ? linked.analysis->name : std::string());
    }
    if (answer.rows.isSet() && answer.analysis->rowCodec.put != nullptr)
        answer.analysis->rowCodec.put(out, answer.rows);
}

Answer takeAnswer(Decoder& in, const Analysis& analysis, const Parameters& parameters, bool withCharts)
{
    Answer answer{.analysis = &analysis, .table = {analysis.name, analysis.columns}};
    Table& table = answer.table;
    if (analysis.fitColumns != nullptr)
        analysis.fitColumns(table, parameters);
    requireSense(in.take<std::vector<std::string>>() == columnNamesOf(table));
    in.get(table.rows);
    requireSense(std::ranges::all_of(table.rows, [&](const Row& row) { return row.size() == table.columns.size(); }));
    table.notes = takeDiagnostics(in);
    for (std::size_t left = in.takeCount(); left > 0; --left) {
        LinkedChart& linked = answer.charts.emplace_back();
        in.get(linked.chart);
        std::visit(
            [](auto& chart) {
                ChartVetter::vet(chart);
                requireSense(holdsTogether(chart));
            },
            linked.chart);
        const auto name = in.take<std::string>();
        linked.analysis = name == analysis.name ? &analysis : findView(name);
    }
    if (withCharts && analysis.rowCodec.take != nullptr) {
        answer.rows = analysis.rowCodec.take(in);
        requireSense(answer.rows.size() == table.rows.size());
    }
    if (withCharts)
        labelNames(table);
    return answer;
}

} // namespace traceloom
