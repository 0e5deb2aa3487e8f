#include "core/explorer/sql/result_chart.h"

#include "core/base/format.h"
#include "core/base/text.h"

#include <cmath>

namespace traceloom {
namespace {

constexpr std::size_t mostBars = 32;
constexpr std::size_t mostDots = 5000;

std::optional<double> finiteNumberIn(const Cell& cell)
{
    const bool isNumber = std::holds_alternative<std::int64_t>(cell) || std::holds_alternative<double>(cell);
    return isNumber && std::abs(numberIn(cell)) < 1e300 ? std::optional(numberIn(cell)) : std::nullopt;
}

// The columns of slices that keep their names are known to be times.
Unit unitOf(const Column& column)
{
    return column.name == "ts" || column.name == "dur" || column.name == "self_dur" ? Unit::Time : Unit::Quantity;
}

std::string chartTitle(const LongTable& result, ChartColumns columns, std::size_t shown)
{
    const std::string title = result.columns[columns.value].title + " by " + result.columns[columns.by].title;
    return shown < result.rowCount() ? title + ": the first " + formatCount(std::int64_t(shown)) + " of " +
                                           counted(std::int64_t(result.rowCount()), "row")
                                     : title;
}

Bars barsOfRows(const LongTable& result, ChartColumns columns)
{
    const Table rows = result.page(0, mostBars);
    const Column& measured = rows.columns[columns.value];
    Bars chart{chartTitle(result, columns, rows.rows.size()), unitOf(measured), {{measured.title, Swatch::Instant}}};
    for (const Row& row : rows.rows) {
        const std::optional<double> value = finiteNumberIn(row[columns.value]);
        const auto* name = std::get_if<std::string>(&row[columns.by]);
        chart.bars.push_back(
            {.label = name != nullptr ? anyNameLabel(*name) : shownText(row[columns.by], rows.columns[columns.by]),
             .values = {std::abs(value.value_or(0))},
             .note = value ? (*value < 0 ? "−" : "") + numberText(std::abs(*value), chart.unit) : "–",
             .fullName = name != nullptr ? printable(std::string_view(*name).substr(0, 1000)) : ""});
    }
    tellApart(chart);
    return chart;
}

Dots dotsOfRows(const LongTable& result, ChartColumns columns)
{
    const Table rows = result.page(0, mostDots);
    const Column& x = rows.columns[columns.by];
    const Column& y = rows.columns[columns.value];
    Dots chart{chartTitle(result, columns, rows.rows.size()),
               {x.title, unitOf(x), true},
               {y.title, unitOf(y), true},
               {{y.title, Swatch::Instant}}};
    for (std::size_t index = 0; index < rows.rows.size(); ++index) {
        const Row& row = rows.rows[index];
        if (finiteNumberIn(row[columns.by]) && finiteNumberIn(row[columns.value]))
            chart.dots.push_back(
                {.x = numberIn(row[columns.by]),
                 .y = numberIn(row[columns.value]),
                 .label = "Row " + formatCount(std::int64_t(index + 1)),
                 .facts = {{x.title, shownText(row[columns.by], x)}, {y.title, shownText(row[columns.value], y)}}});
    }
    return chart;
}

} // namespace

std::optional<ChartColumns> columnsToChart(const LongTable& result)
{
    std::vector<std::size_t> numbers;
    std::optional<std::size_t> text;
    for (std::size_t index = 0; index < result.columns.size(); ++index) {
        const Column& column = result.columns[index];
        if (column.unit != Unit::Plain)
            text = text.value_or(index);
        else if (column.name != "id" && !column.name.ends_with("_id"))
            numbers.push_back(index);
    }
    if (numbers.empty() || (!text && numbers.size() < 2))
        return std::nullopt;
    const auto named = [&](std::string_view name) {
        const auto found = std::ranges::find(numbers, name, [&](std::size_t own) { return result.columns[own].name; });
        return found != numbers.end() ? std::optional(*found) : std::nullopt;
    };
    const std::size_t value = named("dur").value_or(numbers.back());
    if (const std::optional<std::size_t> time = named("ts"); time && *time != value && result.rowCount() > mostBars)
        return ChartColumns{*time, value};
    return ChartColumns{text.value_or(numbers.front() != value ? numbers.front() : numbers.back()), value};
}

Chart chartOfResult(const LongTable& result, ChartColumns columns)
{
    if (result.rowCount() > mostBars && result.columns[columns.by].unit == Unit::Plain) {
        if (Dots dots = dotsOfRows(result, columns); !dots.dots.empty())
            return dots;
    }
    return barsOfRows(result, columns);
}

} // namespace traceloom
