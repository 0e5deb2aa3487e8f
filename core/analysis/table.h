#pragma once

#include <cstdint>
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
};

struct Column {
    std::string name; // as scripts know it
    std::string title;
    Unit unit = Unit::Text;
};

// An empty cell is a value that is not known.
using Cell = std::variant<std::monostate, std::int64_t, double, std::string>;
using Row = std::vector<Cell>;

struct Table {
    std::string name;
    std::vector<Column> columns;
    std::vector<Row> rows;
};

// A share of nothing is not known.
inline Cell percentOf(std::int64_t part, std::int64_t whole)
{
    return whole > 0 ? Cell(100.0 * double(part) / double(whole)) : Cell();
}

} // namespace traceloom
