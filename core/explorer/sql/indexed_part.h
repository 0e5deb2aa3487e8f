#pragma once

#include "core/explorer/sql/allowance.h"
#include "core/explorer/sql/sql_table.h"

#include <map>

namespace traceloom {

// SQLite makes no index of a virtual table, so a join would scan it once for each row of the other. This makes one for
// the columns that are asked for again and again.
class IndexedPart {
public:
    explicit IndexedPart(std::unique_ptr<TablePart> part) : m_part(std::move(part)) {}

    TablePart& part() const { return *m_part; }
    // Adds the rows that may meet the conditions, or else gives the scan that will.
    RowBatches select(const Conditions& conditions, Allowance& allowance, const std::stop_token& stop,
                      std::vector<RowId>& rows);

private:
    using Columns = boost::container::small_vector<int, 4>;
    struct Index {
        std::uint64_t effortWithout = 0; // of the scans so far
        Allowance::Share share;          // null until it is made
        std::vector<std::pair<std::uint64_t, RowId>> rowsByHash;
    };

    void makeIndex(Index& index, const Columns& columns, const std::stop_token& stop);

    std::unique_ptr<TablePart> m_part;
    std::map<Columns, Index> m_indexes;
};

} // namespace traceloom
