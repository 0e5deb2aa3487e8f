#pragma once

#include "core/explorer/sql/job_rows.h"

namespace traceloom {

struct OrderTerm {
    int column = 0;
    bool isDescending = false;

    bool operator==(const OrderTerm&) const = default;
};

// Goes through the rows of a table that may meet some conditions, rank by rank.
class TableCursor {
public:
    TableCursor(const SqlTable& table, JobRows& job) : m_table(table), m_job(job) {}

    // The terms of `order` are ranks or kinds. Unless it begins with rising ranks, all must be in memory.
    void start(const Conditions& conditions, std::span<const OrderTerm> order);
    void next()
    {
        if (++m_at >= m_rows.size())
            refill();
    }
    bool isAtEnd() const { return m_rows.empty(); }
    SqlValue value(int column) const { return m_part->value(m_rows[m_at], column); }
    // Whether the texts of this row outlive the query.
    bool isLasting() const { return !m_rank || m_rank->isLasting(); }
    std::int64_t rowId() const { return std::int64_t(RowId(m_position) << 40 ^ m_rows[m_at]); }

private:
    // The rows of one kind on one rank. Sorting these is far quicker than sorting the rows.
    struct Group {
        std::size_t position = 0;
        std::vector<SqlValue> key;
        std::vector<std::uint32_t> rows;
    };

    void keep(const Conditions& conditions);
    void findPositions();
    bool enter(std::size_t position);
    bool openNextPart();
    void groupPart();
    void groupParts();
    void refill();

    const SqlTable& m_table;
    JobRows& m_job;
    Conditions m_conditions;
    std::vector<std::string> m_texts; // of those
    std::vector<OrderTerm> m_order;   // empty if that of the scan will do
    std::size_t m_nextPosition = 0;
    std::size_t m_endPosition = 0;

    std::size_t m_position = 0;
    std::shared_ptr<RankRows> m_rank;
    IndexedPart* m_indexed = nullptr;
    TablePart* m_part = nullptr;
    RowBatches m_batches;
    std::vector<Group> m_groups; // the next one last
    std::vector<RowId> m_rows;
    std::size_t m_at = 0;
};

} // namespace traceloom
