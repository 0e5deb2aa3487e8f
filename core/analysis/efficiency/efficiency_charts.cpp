#include "core/analysis/efficiency/efficiency_charts.h"

#include "core/analysis/engine/rows.h"
#include "core/base/format.h"
#include "core/base/text.h"

#include <set>

namespace traceloom {
namespace {

constexpr std::size_t mostRooflineDots = 200;
constexpr std::size_t mostLossBars = 10;
// Dots below these would only stretch the axes.
constexpr double leastShareOfADot = 1e-3; // of the largest one's time
constexpr std::int64_t leastBytesOfADot = 16384;

struct ChartedCalls {
    OperatorCalls calls;
    const DevicePeaks* peaks = nullptr;
    Efficiency efficiency;
    std::string label;

    RowFilter filter() const
    {
        return {{"operator", calls.name},
                {"input_dims", cellOf(calls.cost.shapes)},
                {"dtype", cellOf(calls.cost.type)},
                {"flops", cellOf(calls.cost.flops)},
                {"bytes", cellOf(calls.cost.bytes)}};
    }
    std::string fullName() const
    {
        return printable(calls.name + " " + calls.cost.shapes.value_or("") + " " + calls.cost.type.value_or(""));
    }
};

// Calls of one operator and shape may differ in their type, their mask or their strides.
std::vector<ChartedCalls> labelled(std::vector<ChartedCalls> all)
{
    using Detail = std::string (*)(const ChartedCalls&);
    constexpr std::array<Detail, 4> details{
        [](const ChartedCalls& own) { return numberTypeLabel(own.calls.cost.type.value_or("")); },
        [](const ChartedCalls& own) {
            return own.calls.cost.flops ? formatQuantity(double(*own.calls.cost.flops)) + " FLOP" : "unknown";
        },
        [](const ChartedCalls& own) {
            return own.calls.cost.bytes ? formatBytes(double(*own.calls.cost.bytes)) : "unknown";
        },
        [](const ChartedCalls& own) { return printable(own.peaks->device); }};
    for (ChartedCalls& own : all)
        own.label = operatorLabel(own.calls.name) + " " + shapesLabel(own.calls.cost.shapes.value_or(""));
    for (const Detail detail : details) {
        std::map<std::string, std::set<std::string>> detailsOfLabel;
        for (const ChartedCalls& own : all)
            detailsOfLabel[own.label].insert(detail(own));
        for (ChartedCalls& own : all)
            own.label += detailsOfLabel[own.label].size() > 1 ? " · " + detail(own) : "";
    }
    return all;
}

std::vector<ChartedCalls> summedOverRanks(std::span<const RatedCalls> all)
{
    std::map<std::pair<std::string_view, std::map<std::string, std::string, std::less<>>>, ChartedCalls> sums;
    for (const auto& [calls, peaks] : all) {
        ChartedCalls own{{calls.name, calls.cost, calls.family}, &peaks};
        OperatorCalls& sum = sums.try_emplace({peaks.device, own.filter().values()}, own).first->second.calls;
        sum.count += calls.count;
        sum.wholeCalls += calls.wholeCalls;
        sum.time += calls.time;
        sum.usesTensorCores |= calls.usesTensorCores;
        sum.leavesDevice |= calls.leavesDevice;
    }
    for (auto& entry : sums)
        entry.second.efficiency = efficiencyOf(entry.second.calls, *entry.second.peaks);
    return largestFirst(labelled(rowsIn(std::move(sums))), [](const ChartedCalls& own) { return own.calls.time; });
}

std::size_t seriesOfFamily(std::vector<Series>& series, Family family)
{
    const auto place = std::size_t(std::ranges::find(series, swatchOf(family), &Series::swatch) - series.begin());
    if (place == series.size())
        series.push_back({std::string(titleOf(family)), swatchOf(family)});
    return place;
}

std::vector<std::pair<std::string, std::string>> factsOfDot(const ChartedCalls& own)
{
    std::vector<std::pair<std::string, std::string>> facts{
        {"Time", formatDuration(double(own.calls.time)) + " in " + counted(own.calls.count, "call")}};
    if (const Efficiency& rated = own.efficiency; rated.percentOfPeak && rated.bound)
        facts.emplace_back("Of the " + *rated.bound + " peak", formatPercent(*rated.percentOfPeak));
    if (own.calls.cost.isEstimate)
        facts.emplace_back("FLOPs", "an estimate");
    return facts;
}

// One for each peak that a product has, or else for that of the largest dot.
void addRoofs(Dots& chart, const std::vector<const ChartedCalls*>& shown)
{
    const bool hasProducts = std::ranges::any_of(shown, [](const auto* own) { return own->calls.cost.isProduct; });
    const auto [least, most] = std::ranges::minmax(chart.dots, {}, &Dot::x);
    std::set<std::pair<double, double>> drawn;
    for (const ChartedCalls* own : shown) {
        const std::optional<double> rate = own->efficiency.peakTeraflops;
        const std::optional<double> bandwidth = own->peaks->gigabytesPerSecond;
        if (!rate || !bandwidth || (hasProducts ? !own->calls.cost.isProduct : !drawn.empty()) ||
            !drawn.emplace(*rate, *bandwidth).second)
            continue;
        const double ridge = 1000 * *rate / *bandwidth;
        const double left = std::min(least.x, ridge) / 1.5;
        std::string name(precisionWords[std::size_t(own->efficiency.precision.value_or(Precision::Fp32))]);
        std::ranges::transform(name, name.begin(), [](char c) { return isDigit(c) ? c : char(c - 'a' + 'A'); });
        chart.lines.push_back(
            {name + " " + formatQuantity(*rate) + " T",
             {{left, 1e9 * *bandwidth * left}, {ridge, 1e12 * *rate}, {std::max(most.x, ridge) * 2, 1e12 * *rate}}});
    }
}

Dots operatorRoofline(const std::vector<ChartedCalls>& all)
{
    Dots chart{"Roofline", {"FLOP per byte", Unit::Quantity}, {"FLOP/s", Unit::Quantity}};
    std::vector<const ChartedCalls*> shown;
    std::int64_t count = 0;
    for (const ChartedCalls& own : all) {
        const double rate = own.efficiency.teraflops.value_or(0);
        const double bandwidth = own.efficiency.gigabytes.value_or(0);
        const double share = shown.empty() ? 1 : double(own.calls.time) / double(shown.front()->calls.time);
        if (rate <= 0 || bandwidth <= 0)
            continue;
        ++count;
        if (share < leastShareOfADot || (!shown.empty() && own.calls.cost.bytes < leastBytesOfADot) ||
            shown.size() == mostRooflineDots)
            continue;
        shown.push_back(&own);
        chart.dots.push_back({1000 * rate / bandwidth, 1e12 * rate, seriesOfFamily(chart.series, own.calls.family),
                              own.label, own.filter(), factsOfDot(own), share});
    }
    if (std::ssize(shown) < count)
        chart.title +=
            ": " + std::to_string(shown.size()) + " of " + formatCount(count) + " shapes, without the smallest";
    if (!shown.empty())
        addRoofs(chart, shown);
    return chart;
}

Bars lossBars(const std::vector<ChartedCalls>& all)
{
    Bars chart{"Most time lost"};
    for (std::size_t family = 0; family < familyWords.size(); ++family)
        chart.series.push_back({"", swatchOf(Family(family))});
    for (const ChartedCalls& own : all) {
        const double lost = own.efficiency.lostTime.value_or(0);
        if (lost <= 0)
            continue;
        chart.bars.push_back({own.label, std::vector<double>(familyWords.size()), own.filter(),
                              formatDuration(lost) + " · at " + formatPercent(own.efficiency.percentOfPeak.value_or(0)),
                              own.fullName()});
        chart.bars.back().values[std::size_t(own.calls.family)] = lost;
    }
    keepLongest(chart, mostLossBars);
    return chart;
}

} // namespace

std::vector<Chart> efficiencyCharts(std::span<const RatedCalls> all)
{
    const std::vector<ChartedCalls> summed = summedOverRanks(all);
    std::vector<Chart> charts;
    if (Dots roofline = operatorRoofline(summed); !roofline.dots.empty())
        charts.emplace_back(std::move(roofline));
    if (Bars losses = lossBars(summed); !losses.bars.empty())
        charts.emplace_back(std::move(losses));
    return charts;
}

std::string operatorLabel(std::string_view name)
{
    for (const std::string_view shared : {"aten::", "_scaled_dot_product_"})
        name.remove_prefix(name.starts_with(shared) ? shared.size() : 0);
    return printable(name);
}

std::string shapesLabel(std::string_view shapes)
{
    std::vector<std::pair<std::string_view, int>> runs;
    for (const std::string_view part : split(shapes, ']')) {
        const std::string_view sides = part.substr(std::min(part.find_first_not_of("[,"), part.size()));
        if (!sides.empty() && (runs.empty() || runs.back().first != sides))
            runs.emplace_back(sides, 0);
        if (!sides.empty())
            ++runs.back().second;
    }
    std::string label;
    for (const auto& [sides, count] : runs) {
        label += label.empty() ? "" : ", ";
        for (const char c : sides)
            label += c == ',' ? "×" : std::string(1, c);
        label += count > 2 ? " (" + std::to_string(count) + " times)" : count > 1 ? " (twice)" : "";
    }
    return printable(label);
}

std::string numberTypeLabel(std::string_view type)
{
    return printable(type.substr(type.starts_with("c10::") ? 5 : 0));
}

} // namespace traceloom
