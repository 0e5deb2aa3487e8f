#pragma once

#include "core/explorer/sql/job_rows.h"
#include "core/explorer/sql/long_table.h"

namespace traceloom {

struct SliceFilter {
    enum class Test : std::uint8_t { Is, IsNot, AtLeast, AtMost, Contains };

    std::string column; // its name
    Test test = Test::Is;
    Cell value; // empty only for the first two

    bool operator==(const SliceFilter&) const = default;
};

// What the table of slices shows. Its columns are named as in the table `slice`, and an arg's as in `args`.
struct SliceListing {
    std::vector<std::string> argKeys; // without "args."
    std::vector<SliceFilter> filters;
    bool isOfHighlight = false;
    std::string sortColumn; // empty leaves them by rank and track
    bool isDescending = false;

    std::vector<Column> columns() const;
    // It gives the same rows.
    std::string query(bool withIds = true) const;
    bool operator==(const SliceListing&) const = default;
};

struct SliceList {
    LongTablePtr table;
    std::vector<std::string> argKeys; // that the ranks have
    std::int64_t rowCount = 0;        // of which the table may have only the first
    bool holdsRanks = true;           // else its rows are copies
};

// Takes 4 bytes a row, beside the ranks' depths and self times. Where not all ranks in scope are in memory, it goes
// through them and keeps the first rows.
SliceList listSlices(const SliceListing& listing, const QueryInputs& inputs, const Execution& execution);

// What the user has typed for that column: a time may have its unit. Unset if it makes no sense there.
std::optional<Cell> filterValueOf(std::string_view typed, const Column& column, SliceFilter::Test test);

} // namespace traceloom
