#pragma once

#include "core/explorer/sql/long_table.h"

#include <mutex>

namespace traceloom {

// Copies of the rows that would come first if several tables of slices were one. Rows with equal values go by rank and
// slice. It is read once all have been offered.
class FirstRows final : public LongTable {
public:
    FirstRows(std::size_t mostRows, std::optional<std::size_t> sortColumn, bool isDescending)
        : m_mostRows(mostRows), m_sortColumn(sortColumn), m_isDescending(isDescending)
    {
    }

    // Any threads may call it at once.
    void offer(const LongTable& part);

    std::size_t rowCount() const override { return m_rows.size(); }
    SqlValue value(std::size_t row, std::size_t column) const override
    {
        return valueOfCell(m_rows[row].cells[column]);
    }
    std::optional<SliceRef> sliceOf(std::size_t row) const override { return m_rows[row].slice; }

private:
    struct KeptRow {
        Row cells;
        SliceRef slice;
    };
    struct Key {
        SqlValue value;
        SliceRef slice;
    };

    Key keyOf(const KeptRow& row) const
    {
        return {m_sortColumn ? valueOfCell(row.cells[*m_sortColumn]) : SqlValue(), row.slice};
    }
    bool precedes(const Key& a, const Key& b) const;

    const std::size_t m_mostRows;
    const std::optional<std::size_t> m_sortColumn;
    const bool m_isDescending;
    std::mutex m_mutex;
    std::vector<KeptRow> m_rows;
};

} // namespace traceloom
