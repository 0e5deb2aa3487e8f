#include "core/formats/nsight/database.h"

#include "core/base/parallel.h"

#include <sqlite3.h>

#include <fstream>

namespace traceloom {
namespace {

constexpr std::string_view logEnding = "-wal";
constexpr const char* adviceOnLogs = "Unpack the database, and keep the file that ends in “-wal” next to it";

std::string sqlName(std::string_view name)
{
    std::string text = "\"";
    for (const char c : name)
        text.append(c == '"' ? 2 : 1, c);
    return text + '"';
}

// And not its packed form.
bool isDatabaseFile(const std::filesystem::path& path)
{
    std::error_code error;
    std::string magic(sqliteMagic.size(), ' ');
    return std::filesystem::is_regular_file(path, error) &&
           std::ifstream(path, std::ios::binary).read(magic.data(), std::ssize(magic)) && magic == sqliteMagic;
}

bool hasLogWithPages(std::filesystem::path database)
{
    constexpr std::uintmax_t headerBytes = 32;
    std::error_code error;
    const std::uintmax_t size = std::filesystem::file_size(database += logEnding, error);
    return !error && size > headerBytes;
}

std::string uriOf(const std::filesystem::path& path)
{
    const std::string whole = portableText(path);
    std::string uri = whole.starts_with('/') ? "file://" : "file:///";
    for (const char c : whole)
        uri += c == '?' ? "%3f" : c == '#' ? "%23" : c == '%' ? "%25" : std::string(1, c);
    return uri;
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
    const std::filesystem::path path = pathFromText(out.file());
    if (const int status = isDatabaseFile(path) ? openFile(path) : openBytes(input); status != SQLITE_OK)
        throw ReadError(std::string("SQLite cannot open it: ") + sqlite3_errstr(status));
    sqlite3* const connection = m_connection.get();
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

int Database::connect(const std::string& uri)
{
    sqlite3* connection = nullptr;
    const int status = sqlite3_open_v2(uri.c_str(), &connection,
                                       SQLITE_OPEN_READONLY | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, nullptr);
    m_connection.reset(connection);
    return status;
}

int Database::openFile(const std::filesystem::path& path)
{
    std::error_code error;
    const std::filesystem::path target = std::filesystem::canonical(path, error); // the log lies beside that
    if (error || !hasLogWithPages(target))
        return connect(uriOf(std::filesystem::absolute(path, error)) + "?immutable=1");
    // An immutable database ignores its log. In the exclusive mode SQLite indexes the log in memory and not in a file,
    // and without locks that mode needs no right to write.
    const char* const withoutLocks = sqlite3_vfs_find("unix-none") != nullptr ? "unix-none" : "win32-none";
    if (const int status = connect(uriOf(target) + "?vfs=" + withoutLocks); status != SQLITE_OK)
        return status;
    sqlite3_db_config(m_connection.get(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
    return sqlite3_exec(m_connection.get(), "PRAGMA locking_mode = EXCLUSIVE", nullptr, nullptr, nullptr);
}

int Database::openBytes(InputWindow& input)
{
    constexpr std::size_t writeVersion = 18, readVersion = 19; // in the header: 2 with a log, 1 without
    input.fillWhole();
    if (input.view().size() > readVersion && input.view()[readVersion] == 2) {
        // SQLite opens no database in memory that asks for a log.
        input.data()[writeVersion] = input.data()[readVersion] = 1;
        if (hasLogWithPages(pathFromText(m_out.file()).replace_extension()))
            m_out.diagnostics.push_back({Severity::Warning, "unread-log",
                                         "The newest rows may be in a write-ahead log, which cannot be read while the "
                                         "database is compressed or archived. Totals do not include them. " +
                                             std::string(adviceOnLogs) + "."});
    }
    if (const int status = connect(":memory:"); status != SQLITE_OK)
        return status;
    const auto size = std::ssize(input.view());
    return sqlite3_deserialize(m_connection.get(), "main", reinterpret_cast<unsigned char*>(input.data()), size, size,
                               SQLITE_DESERIALIZE_READONLY);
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

void Database::forEachRow(const std::string& table, const std::vector<const char*>& columns, const Visit& visit)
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

void refuseWriteAheadLog(const std::string& file, std::string_view firstBytes)
{
    if (!firstBytes.starts_with("\x37\x7f\x06\x82") && !firstBytes.starts_with("\x37\x7f\x06\x83"))
        return;
    if (file.ends_with(logEnding) && isDatabaseFile(pathFromText(file.substr(0, file.size() - logEnding.size()))))
        throw NotATrace(
            "it is the write-ahead log of the database next to it, and is read together with that database");
    throw ReadError("it is the write-ahead log of an SQLite database, which lacks the rows in it. " +
                    std::string(adviceOnLogs));
}

} // namespace traceloom
