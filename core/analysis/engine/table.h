#pragma once

#include "core/base/total.h"
#include "core/model/diagnostic.h"

#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>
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
    TimeInMillis,  // a Time that files get in milliseconds
    Flag,          // the cell holds 0 or 1
    PercentChange, // shown with its sign
    Plain,         // a query's number, of which nothing is known: it keeps its digits
    Samples,       // a Time of which each microsecond is a sample, and is shown as one
    SamplesChange,
};

constexpr bool isTime(Unit unit)
{
    return unit == Unit::Time || unit == Unit::TimeChange || unit >= Unit::Samples;
}

// An empty cell is a value that is not known.
using Cell = std::variant<std::monostate, std::int64_t, double, std::string>;
using Row = std::vector<Cell>;

// A member of the struct that is an analysis's row. MemberOf makes it.
struct Member {
    std::size_t offset = 0;
    Cell (*read)(const void* value) = nullptr;
    bool (*write)(void* value, const Cell&) = nullptr; // false if the cell is of another kind

    Cell cellIn(const void* row) const { return read(static_cast<const char*>(row) + offset); }
    bool setIn(void* row, const Cell& cell) const { return write(static_cast<char*>(row) + offset, cell); }
};

struct Column {
    std::string name; // as scripts know it
    std::string title;
    Unit unit = Unit::Text;
    std::string (*shown)(std::string_view) = nullptr; // its text as the window and the pictures give it
    bool isForScripts = false;                        // those leave it out
    Member member;
    std::string_view whenEmpty;                          // stands for an empty cell, as shown and in a RowFilter
    std::unordered_map<std::string, std::string> labels; // in place of `shown`, for the texts of one table
};

// What writers and table widgets take. Analyses work on rows of their own type.
struct Table {
    std::string name;
    std::vector<Column> columns;
    std::vector<Row> rows;
    std::vector<Diagnostic> notes; // on what the rows lack

    // The column must exist.
    std::size_t columnIndex(std::string_view columnName) const;
    bool hasColumn(std::string_view columnName) const;
    void removeColumn(std::string_view columnName);
};

// A share of nothing is not known.
inline std::optional<double> percentOf(Total part, Total whole)
{
    return whole > 0 ? std::optional(100.0 * double(part) / double(whole)) : std::nullopt;
}

inline std::optional<double> ratioOf(Total part, Total whole)
{
    return whole > 0 ? std::optional(double(part) / double(whole)) : std::nullopt;
}

template <class Value>
Cell cellOf(const Value& value)
{
    if constexpr (std::is_same_v<Value, Total>)
        return value.fits() ? Cell(value.low) : Cell(double(value));
    else if constexpr (std::is_integral_v<Value>)
        return std::int64_t(value);
    else if constexpr (requires { value.has_value(); })
        return value ? cellOf(*value) : Cell();
    else
        return value;
}

// An id that the trace gives as text, as a number if it is one.
Cell idCell(const std::string& text);

// 0 for a text or an empty cell.
double numberIn(const Cell& cell);
// As people read it: with its unit, and three or four digits.
std::string numberText(double value, Unit unit);
// Safe to print.
std::string shownText(const Cell& cell, const Column& column);
// Gives the names in each column labels of which no two are alike.
void labelNames(Table& table);
// For Column::shown.
std::string kernelLabel(std::string_view name);
std::string anyNameLabel(std::string_view name); // shortens only what looks like a kernel's
std::string fileLabel(std::string_view path);
std::string wordsOfCode(std::string_view code); // "gpu_compute_bound" as "GPU compute bound"

} // namespace traceloom
