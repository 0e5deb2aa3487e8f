#pragma once

#include "core/explorer/sql/job_rows.h"
#include "core/explorer/sql/long_table.h"
#include "core/explorer/sql/query_errors.h"

namespace traceloom {

// Takes 9 bytes a cell, and each different text once.
class QueryResult final : public LongTable {
public:
    QueryResult() { name = "query"; }

    std::size_t rowCount() const override { return m_kinds.size() / columns.size(); }
    SqlValue value(std::size_t row, std::size_t column) const override;
    std::optional<SliceRef> sliceOf(std::size_t row) const override;

    void addColumn(const std::string& columnName);
    // The cells, row by row.
    void add(const SqlValue& value);
    std::uint64_t bytes() const { return m_kinds.size() * 10 + m_textBytes; }

    std::optional<std::size_t> idColumn; // of slices
    std::vector<Diagnostic> notes;
    bool usesComparison = false;
    bool usesHighlight = false;

private:
    std::deque<std::uint8_t> m_kinds;
    std::deque<std::int64_t> m_bits;
    StringPool m_texts;
    std::uint64_t m_textBytes = 0;
};

// Runs one statement that only reads, for a remote job on its host. Throws WrongQuery, QueryTooLarge and Cancelled.
std::shared_ptr<const QueryResult> runQuery(const std::string& sql, const QueryInputs& inputs,
                                            const Execution& execution = {});
// Throws WrongQuery for the faults that show without a job.
void checkQuery(const std::string& sql, const Parameters& parameters);

} // namespace traceloom
