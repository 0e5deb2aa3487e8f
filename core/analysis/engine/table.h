#pragma once

#include "core/model/diagnostic.h"

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace traceloom {

enum class Unit : std::uint8_t {
    Text,
    Name, // text from a trace, which may be very long
    Id,   // a rank or a step
    Count,
    Time, // the cell holds nanoseconds; files get microseconds
    Percent,
    Ratio,      // from 0 to 1
    TimeChange, // a Time that is shown with its sign
    Bytes,
    Bandwidth, // in 10^9 bytes a second
    Quantity,
    TimeInMillis, // a Time that files get in milliseconds
    Flag,         // the cell holds 0 or 1
};

constexpr bool isTime(Unit unit)
{
    return unit == Unit::Time || unit == Unit::TimeChange;
}

struct Column {
    std::string name; // as scripts know it
    std::string title;
    Unit unit = Unit::Text;
    std::string (*shown)(std::string_view) = nullptr; // its text as the window and the pictures give it
    bool isForScripts = false;                        // those leave it out
};

// An empty cell is a value that is not known.
using Cell = std::variant<std::monostate, std::int64_t, double, std::string>;
using Row = std::vector<Cell>;

struct Table {
    std::string name;
    std::vector<Column> columns;
    std::vector<Row> rows;
    std::vector<Diagnostic> notes; // on what the rows lack

    // The column must exist.
    std::size_t columnIndex(std::string_view columnName) const;
};

// A share of nothing is not known.
inline Cell percentOf(std::int64_t part, std::int64_t whole)
{
    return whole > 0 ? Cell(100.0 * double(part) / double(whole)) : Cell();
}

inline Cell ratioOf(std::int64_t part, std::int64_t whole)
{
    return whole > 0 ? Cell(double(part) / double(whole)) : Cell();
}

template <class Value>
Cell cellOf(const std::optional<Value>& value)
{
    return value ? Cell(*value) : Cell();
}

// An id that the trace gives as text, as a number if it is one.
Cell idCell(const std::string& text);

// The largest first.
void sortByColumn(std::vector<Row>& rows, std::size_t column);

// 0 for a text or an empty cell.
double numberIn(const Cell& cell);
// As people read it: with its unit, and three or four digits.
std::string numberText(double value, Unit unit);
// Safe to print.
std::string shownText(const Cell& cell, const Column& column);
// For Column::shown.
std::string kernelLabel(std::string_view name);
std::string anyNameLabel(std::string_view name); // shortens only what looks like a kernel's
std::string fileLabel(std::string_view path);
std::string wordsOfCode(std::string_view code); // "gpu_compute_bound" as "GPU compute bound"

} // namespace traceloom
