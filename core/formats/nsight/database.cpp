#include "core/formats/nsight/database.h"

#include "core/base/parallel.h"

#include <sqlite3.h>

#include <fstream>

namespace traceloom {
namespace {

std::string sqlName(std::string_view name)
{
    std::string text = "\"";
    for (const char c : name)
        text.append(c == '"' ? 2 : 1, c);
    return text + '"';
}

// Empty unless the file itself is the database, and not its packed form.
std::string uriOf(const std::string& file)
{
    const std::filesystem::path path = pathFromText(file);
    std::error_code error;
    std::string magic(sqliteMagic.size(), ' ');
    if (!std::filesystem::is_regular_file(path, error) ||
        !std::ifstream(path, std::ios::binary).read(magic.data(), std::ssize(magic)) || magic != sqliteMagic)
        return {};
    const std::string whole = portableText(std::filesystem::absolute(path, error));
    std::string uri = whole.starts_with('/') ? "file://" : "file:///";
    for (const char c : whole)
        uri += c == '?' ? "%3f" : c == '#' ? "%23" : c == '%' ? "%25" : std::string(1, c);
    return uri + "?immutable=1";
}

} // namespace

bool SqlRow::has(int column) const
{
    return sqlite3_column_type(m_statement, column) != SQLITE_NULL;
}

std::int64_t SqlRow::operator[](int column) const
{
    return sqlite3_column_int64(m_statement, column);
}

std::string_view SqlRow::text(int column) const
{
    const auto* bytes = reinterpret_cast<const char*>(sqlite3_column_text(m_statement, column));
    return {bytes, std::size_t(sqlite3_column_bytes(m_statement, column))};
}

Database::Database(InputWindow& input, ImportOutput& out) : m_out(out), m_connection(nullptr, sqlite3_close)
{
    const std::string uri = uriOf(out.file());
    sqlite3* connection = nullptr;
    int status = sqlite3_open_v2(uri.empty() ? ":memory:" : uri.c_str(), &connection,
                                 SQLITE_OPEN_READONLY | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, nullptr);
    m_connection.reset(connection);
    if (status == SQLITE_OK && uri.empty()) {
        input.fillWhole();
        const auto size = std::ssize(input.view());
        status = sqlite3_deserialize(connection, "main", reinterpret_cast<unsigned char*>(input.data()), size, size,
                                     SQLITE_DESERIALIZE_READONLY);
    }
    if (status != SQLITE_OK)
        throw ReadError(std::string("SQLite cannot open it: ") + sqlite3_errstr(status));
    sqlite3_db_config(connection, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, nullptr);
    // Only so does SQLite read a file that is shorter than its header says. The connection still cannot write.
    sqlite3_db_config(connection, SQLITE_DBCONFIG_WRITABLE_SCHEMA, 1, nullptr);
    const std::string fault = run("SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage > 0",
                                  [&](const SqlRow& row) { m_tables.emplace(row.text(0)); });
    if (!fault.empty() && m_tables.empty())
        throw ReadError("its list of tables is damaged (" + fault + ")");
    if (!fault.empty())
        out.reportCut("its list of tables is damaged (" + fault + ")");
}

std::string Database::run(const std::string& sql, const Visit& visit)
{
    sqlite3_stmt* prepared = nullptr;
    int status = sqlite3_prepare_v2(m_connection.get(), sql.c_str(), -1, &prepared, nullptr);
    const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement(prepared, sqlite3_finalize);
    for (std::size_t count = 0; prepared != nullptr && (status = sqlite3_step(prepared)) == SQLITE_ROW; ++count) {
        if (count % 4096 == 0)
            throwIfStopped(m_out.stop());
        visit(SqlRow(prepared));
    }
    return status == SQLITE_DONE ? "" : sqlite3_errstr(status);
}

std::set<std::string> Database::columnsOf(const std::string& table)
{
    std::set<std::string> columns;
    run("PRAGMA table_info(" + sqlName(table) + ")", [&](const SqlRow& row) { columns.emplace(row.text(1)); });
    return columns;
}

void Database::forEachRow(const std::string& table, std::initializer_list<const char*> columns, const Visit& visit)
{
    if (!has(table))
        return;
    m_readTables.insert(table);
    const std::set<std::string> present = columnsOf(table);
    std::string list;
    for (const char* column : columns)
        list += (list.empty() ? "" : ", ") + (present.contains(column) ? sqlName(column) : "NULL");
    if (const std::string fault = run("SELECT " + list + " FROM " + sqlName(table), visit); !fault.empty())
        m_out.reportCut("the table " + table + " breaks off (" + fault + ")");
}

void Database::countUnreadEvents()
{
    for (const std::string& table : m_tables) {
        if (!m_readTables.contains(table) && columnsOf(table).contains("start"))
            run("SELECT count(*) FROM " + sqlName(table), [&](const SqlRow& row) {
                m_out.omissions.passOver("row", "of the table " + printable(table), row[0]);
            });
    }
}

} // namespace traceloom
