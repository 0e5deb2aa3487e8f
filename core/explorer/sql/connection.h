#pragma once

#include "core/explorer/sql/job_rows.h"

struct sqlite3;
struct sqlite3_stmt;

namespace traceloom {

using SqlStatement = std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>;

// An SQLite database in which some of the job's tables can be read. It serves one thread.
class SqlConnection {
public:
    // `file` and `fileSystem` are as SQLite names them. The tables' names get `prefix` in front.
    SqlConnection(const std::string& file, const char* fileSystem, std::vector<SqlTable> tables, JobRows& rows,
                  const std::string& prefix = {});
    SqlConnection(const SqlConnection&) = delete;
    SqlConnection& operator=(const SqlConnection&) = delete;

    sqlite3* handle() const { return m_handle.get(); }
    JobRows& rows() const { return m_rows; }
    const std::vector<SqlTable>& tables() const { return m_tables; }

    // No exception may pass through SQLite. One in `work` is kept, and ends the statement.
    template <class Work>
    bool tries(Work work) noexcept
    {
        try {
            work();
            return true;
        } catch (...) {
            m_failure = std::current_exception();
            return false;
        }
    }
    // After a statement has failed: throws what was kept, or Cancelled.
    void rethrow() const;

private:
    std::vector<SqlTable> m_tables;
    JobRows& m_rows;
    std::exception_ptr m_failure;
    std::unique_ptr<sqlite3, int (*)(sqlite3*)> m_handle;
};

// As SQLite declares it, and tells it of a result's column.
std::string_view declaredType(SqlColumn::Type type);

} // namespace traceloom
