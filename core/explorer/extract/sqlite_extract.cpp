#include "core/explorer/extract/sqlite_extract.h"

#include "core/base/paths.h"
#include "core/base/system.h"
#include "core/base/text.h"
#include "core/explorer/sql/connection.h"
#include "core/explorer/sql/schema.h"

#include <sqlite3.h>

namespace traceloom {
namespace {

constexpr std::string_view sourcePrefix = "job_";

// `args` is in the order of its ids already, and so is cheap to index.
constexpr const char* indexes = "CREATE INDEX slice_by_time ON slice (rank, ts);"
                                "CREATE INDEX work_by_id ON work (id);"
                                "CREATE INDEX args_by_set ON args (arg_set_id);";

std::string definitionOf(const SqlTable& table)
{
    std::string columns;
    for (const SqlColumn& column : table.columns) {
        const bool isKey = &column == &table.columns.front() && column.use == SqlColumn::Use::Key;
        columns += (columns.empty() ? "\"" : ", \"") + column.name + "\" " +
                   std::string(isKey ? "INTEGER PRIMARY KEY" : declaredType(column.type));
    }
    return "CREATE TABLE " + table.name + " (" + columns + ")";
}

std::string copyOfRank(const SqlTable& table, int rank)
{
    const bool hasRank = std::ranges::count(table.columns, SqlColumn::Use::Rank, &SqlColumn::use) > 0;
    return "INSERT INTO " + table.name + " SELECT * FROM " + std::string(sourcePrefix) + table.name + " WHERE " +
           (hasRank ? "rank = " + std::to_string(rank)
                    : table.columns.front().name + " BETWEEN " + std::to_string(sqlIdOf(rank, 0)) + " AND " +
                          std::to_string(sqlIdOf(rank, noSlice)));
}

void execute(const SqlConnection& connection, const std::string& sql)
{
    const int status = sqlite3_exec(connection.handle(), sql.c_str(), nullptr, nullptr, nullptr);
    if (status == SQLITE_OK)
        return;
    connection.rethrow();
    const int cause = sqlite3_system_errno(connection.handle());
    throw std::system_error(status == SQLITE_FULL    ? ENOSPC
                            : status == SQLITE_NOMEM ? ENOMEM
                            : cause != 0             ? cause
                                                     : EIO,
                            std::generic_category());
}

std::int64_t fillDatabase(const std::filesystem::path& file, const QueryInputs& inputs, const Execution& execution)
{
    JobRows rows(inputs, execution);
    const SqlConnection connection(pathText(absolutePath(file)), nullptr, tablesOfSlices(), rows,
                                   std::string(sourcePrefix));
    // A file that is not finished is thrown away, so it needs no journal.
    execute(connection, "PRAGMA page_size = 16384; PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN");
    for (const SqlTable& table : connection.tables())
        execute(connection, definitionOf(table));
    std::int64_t sliceCount = 0;
    for (const JobRank* rank : rows.ranks()) {
        for (const SqlTable& table : connection.tables()) {
            execute(connection, copyOfRank(table, rank->number));
            sliceCount += table.name == "slice" ? sqlite3_changes64(connection.handle()) : 0;
        }
    }
    execute(connection, indexes);
    execute(connection, "COMMIT");
    return sliceCount;
}

} // namespace

std::int64_t writeSqliteExtract(const std::filesystem::path& file, const QueryInputs& inputs,
                                const Execution& execution)
{
    const auto sync = [&] {
        writeDurably(
            file, [](const ByteSink&) {}, true);
    };
    sync(); // SQLite would not say why a file cannot be made
    const std::int64_t sliceCount = fillDatabase(file, inputs, execution);
    sync();
    return sliceCount;
}

} // namespace traceloom
