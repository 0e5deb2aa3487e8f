#pragma once

#include "core/formats/importer.h"

#include <functional>
#include <set>

struct sqlite3;
struct sqlite3_stmt;

namespace traceloom {

constexpr std::string_view sqliteMagic = "SQLite format 3";

class SqlRow {
public:
    explicit SqlRow(sqlite3_stmt* statement) : m_statement(statement) {}

    bool has(int column) const;
    // Null is 0, or empty.
    std::int64_t operator[](int column) const;
    std::string_view text(int column) const;

private:
    sqlite3_stmt* m_statement;
};

// An SQLite file, opened so that nothing is written to it or beside it. One that is packed is read from memory.
// The rows of a write-ahead log beside it are read too.
class Database {
public:
    using Visit = std::function<void(const SqlRow&)>;

    Database(InputWindow& input, ImportOutput& out);

    bool has(const std::string& table) const { return m_tables.contains(table); }
    // A table that is absent has no rows, and a column that is absent is null. Damage becomes a diagnostic.
    void forEachRow(const std::string& table, const std::vector<const char*>& columns, const Visit& visit);
    void countUnreadEvents();

private:
    int openFile(const std::filesystem::path& path);
    int openBytes(InputWindow& input);
    int connect(const std::string& uri);
    // Returns what went wrong, or nothing.
    std::string run(const std::string& sql, const Visit& visit);
    std::set<std::string> columnsOf(const std::string& table);

    ImportOutput& m_out;
    std::unique_ptr<sqlite3, int (*)(sqlite3*)> m_connection;
    std::set<std::string> m_tables;
    std::set<std::string> m_readTables;
};

// Throws for a database's write-ahead log: NotATrace if it is read with its database, else ReadError.
void refuseWriteAheadLog(const std::string& file, std::string_view firstBytes);

} // namespace traceloom
