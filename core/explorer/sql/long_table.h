#pragma once

#include "core/analysis/engine/table_writer.h"
#include "core/base/parallel.h"
#include "core/base/system.h"
#include "core/explorer/sql/sql_value.h"

namespace traceloom {

inline SqlValue valueOfCell(const Cell& cell)
{
    return std::visit([](const auto& own) { return SqlValue(own); }, cell);
}

// A table that may have millions of rows, and so gives them a cell at a time. Any thread may read it.
class LongTable {
public:
    virtual ~LongTable() = default;

    virtual std::size_t rowCount() const = 0;
    virtual SqlValue value(std::size_t row, std::size_t column) const = 0;
    // The slice that the row stands for, if it does. Nothing says that the job has it.
    virtual std::optional<SliceRef> sliceOf(std::size_t row) const = 0;

    Row cellsOf(std::size_t row) const;
    // A copy of some rows, as far as there are any.
    Table page(std::size_t first, std::size_t count) const;

    std::string name;
    std::vector<Column> columns;
};

using LongTablePtr = std::shared_ptr<const LongTable>;

// Rows with equal values keep their order. Throws Cancelled.
LongTablePtr sortedBy(LongTablePtr table, std::size_t column, bool isDescending, const Execution& execution);

// Its times keep their nanoseconds, as in SQL.
Table asFilesHaveIt(Table page);
// `width` is that of a terminal, for text.
void writeTable(const LongTable& table, TableFormat format, const ByteSink& sink, const std::stop_token& stop = {},
                std::optional<std::size_t> width = std::nullopt);

} // namespace traceloom
