#include "core/analysis/engine/chart.h"

#include "core/base/format.h"
#include "core/base/text.h"
#include "core/model/names/labels.h"

#include <numeric>
#include <set>

namespace traceloom {
namespace {

std::vector<Series> seriesOf(const Table& table, const BarRecipe& recipe, std::vector<std::string>& stacked)
{
    std::vector<Series> series;
    const auto swatchAt = [&](std::size_t i) { return i < recipe.swatches.size() ? recipe.swatches[i] : nthSwatch(i); };
    if (recipe.stack.empty())
        return {{table.columns[table.columnIndex(recipe.value)].title, swatchAt(0)}};
    const std::size_t column = table.columnIndex(recipe.stack);
    std::vector<std::string> all = recipe.stackOrder;
    std::set<std::string> present;
    for (const Row& row : table.rows) {
        const auto& text = std::get<std::string>(row[column]);
        if (present.insert(text).second && std::ranges::count(all, text) == 0)
            all.push_back(text);
    }
    for (std::size_t i = 0; i < all.size(); ++i) {
        if (!present.contains(all[i]))
            continue;
        stacked.push_back(all[i]);
        series.push_back({shownText(all[i], table.columns[column]), swatchAt(i), {{recipe.stack, all[i]}}});
    }
    return series;
}

Bar emptyBarOf(const Table& table, const Row& row, const std::vector<std::string>& by, std::size_t seriesCount)
{
    Bar bar{.values = std::vector<double>(seriesCount), .filter = filterOfRow(table, row, by)};
    for (const std::string& name : by) {
        const std::size_t index = table.columnIndex(name);
        const Column& column = table.columns[index];
        const std::string title =
            column.unit != Unit::Id ? "" : (bar.label.empty() ? column.title : toLower(column.title)) + " ";
        bar.label += (bar.label.empty() ? "" : " · ") + title + shownText(row[index], column);
        if (const auto* text = column.unit == Unit::Name ? std::get_if<std::string>(&row[index]) : nullptr)
            bar.fullName = printable(std::string_view(*text).substr(0, 1000));
    }
    return bar;
}

} // namespace

double Bar::sum() const
{
    return std::accumulate(values.begin(), values.end(), 0.0);
}

Bars barsOf(const Table& table, const BarRecipe& recipe)
{
    std::vector<std::string> stacked;
    const std::size_t measured = table.columnIndex(recipe.value);
    Bars chart{recipe.title, table.columns[measured].unit, seriesOf(table, recipe, stacked)};
    std::vector<std::size_t> keys(recipe.by.size());
    std::ranges::transform(recipe.by, keys.begin(), [&](const std::string& name) { return table.columnIndex(name); });
    const std::size_t stack = stacked.empty() ? 0 : table.columnIndex(recipe.stack);

    std::map<Row, Bar> bars;
    Row key(keys.size());
    for (const Row& row : table.rows) {
        std::ranges::transform(keys, key.begin(), [&](std::size_t column) { return row[column]; });
        const auto [entry, isNew] = bars.try_emplace(key);
        if (isNew)
            entry->second = emptyBarOf(table, row, recipe.by, chart.series.size());
        const auto series =
            stacked.empty() ? 0 : std::ranges::find(stacked, std::get<std::string>(row[stack])) - stacked.begin();
        double& sum = entry->second.values[std::size_t(series)];
        const double value = std::max(numberIn(row[measured]), 0.0);
        sum = recipe.takesHighest ? std::max(sum, value) : sum + value;
    }
    for (auto& entry : bars)
        chart.bars.push_back(std::move(entry.second));
    if (recipe.by != std::vector<std::string>{"rank"} && recipe.by != std::vector<std::string>{"step"})
        keepLongest(chart);
    return chart;
}

void keepLongest(Bars& chart, std::size_t count)
{
    std::ranges::stable_sort(chart.bars, std::greater(), &Bar::sum);
    if (chart.bars.size() <= count)
        return;
    chart.title += ": the first " + std::to_string(count) + " of " + formatCount(std::ssize(chart.bars));
    chart.bars.resize(count);
}

void tellApart(Bars& chart)
{
    std::vector<std::string_view> names;
    std::vector<std::string> labels;
    for (const Bar& bar : chart.bars) {
        names.emplace_back(bar.fullName);
        labels.push_back(bar.label);
    }
    tellApart(names, labels);
    for (std::size_t i = 0; i < labels.size(); ++i)
        chart.bars[i].label = std::move(labels[i]);
}

HeatMap heatMapOf(std::string title, Unit unit,
                  const std::vector<std::tuple<std::int64_t, std::int64_t, double>>& cells)
{
    std::set<std::int64_t> ranks;
    std::set<std::int64_t> steps;
    for (const auto& [rank, step, value] : cells) {
        ranks.insert(rank);
        steps.insert(step);
    }
    HeatMap map{std::move(title), unit, {ranks.begin(), ranks.end()}, {steps.begin(), steps.end()}};
    map.values.resize(ranks.size() * steps.size());
    for (const auto& [rank, step, value] : cells) {
        const auto row = std::size_t(std::ranges::lower_bound(map.ranks, rank) - map.ranks.begin());
        map.values[row * steps.size() + std::size_t(std::ranges::lower_bound(map.steps, step) - map.steps.begin())] =
            value;
    }
    return map;
}

Swatch nthSwatch(std::size_t n)
{
    using enum Swatch;
    constexpr std::array swatches{Instant, Counter,  Annotation, ApiCall, Operator, CommunicationAndMemory,
                                  Python,  OtherHost};
    return swatches[n % swatches.size()];
}

} // namespace traceloom
