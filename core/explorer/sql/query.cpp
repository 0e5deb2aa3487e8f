#include "core/explorer/sql/query.h"

#include "core/base/format.h"
#include "core/base/text.h"
#include "core/explorer/sql/connection.h"
#include "core/explorer/sql/remote_queries.h"
#include "core/explorer/sql/schema.h"
#include "core/explorer/sql/scratch_files.h"

#include <bit>

namespace traceloom {
namespace {

constexpr std::string_view onlyReads = ": a query can only read";
constexpr std::string_view adviceOnSize = " Narrow it with WHERE, LIMIT or the scope, or give Traceloom more memory.";

// SQLite itself tells whether a statement writes. These do harm without that, or already as they are prepared.
int authorise(void*, int action, const char* first, const char* second, const char*, const char*)
{
    const auto is = [](const char* name, std::initializer_list<const char*> names) {
        return std::ranges::any_of(names, [&](const char* own) { return sqlite3_stricmp(name, own) == 0; });
    };
    switch (action) {
    case SQLITE_ATTACH:
    case SQLITE_DETACH:
    case SQLITE_TRANSACTION:
    case SQLITE_SAVEPOINT: return SQLITE_DENY;
    case SQLITE_PRAGMA: return is(first, {"table_info", "function_list", "module_list"}) ? SQLITE_OK : SQLITE_DENY;
    case SQLITE_FUNCTION: return is(second, {"load_extension", "fts3_tokenizer"}) ? SQLITE_DENY : SQLITE_OK;
    default: return SQLITE_OK;
    }
}

// Enough to sort all slices with their names, whether or not they fit into memory.
std::uint64_t roomOnDisk(const JobRows& rows)
{
    constexpr double bytesOfASlice = 500;
    return rows.room() + std::uint64_t(rows.sliceCount() * bytesOfASlice);
}

class PreparedQuery {
public:
    PreparedQuery(const std::string& sql, const QueryInputs& inputs, const Execution& execution)
        : m_sql(sql), m_rows(inputs, execution), m_files(roomOnDisk(m_rows), execution.stop),
          m_connection(":memory:", m_files.name(), sqlTables(inputs.parameters), m_rows)
    {
        sqlite3* const handle = m_connection.handle();
        // This limit is the process's, and so holds for all queries that run at once.
        sqlite3_hard_heap_limit64(sqlite3_int64(m_rows.room() / 2));
        const std::uint64_t sortedInMemory = std::min<std::uint64_t>(m_rows.room() / 16, 64 << 20);
        const std::string settings = "PRAGMA query_only = 1; PRAGMA temp_store = FILE; PRAGMA cache_size = -" +
                                     std::to_string(sortedInMemory / 1024);
        sqlite3_exec(handle, settings.c_str(), nullptr, nullptr, nullptr);
        sqlite3_limit(handle, SQLITE_LIMIT_ATTACHED, 0);
        sqlite3_set_authorizer(handle, authorise, nullptr);

        std::size_t end = sql.size() - withoutByteOrderMark(sql).size();
        m_statement = prepareFrom(end);
        if (!m_statement)
            throw WrongQuery("the query is empty");
        if (sqlite3_stmt_readonly(m_statement.get()) == 0 || sqlite3_column_count(m_statement.get()) == 0)
            throw WrongQuery("not authorized" + std::string(onlyReads));
        if (const std::size_t second = sql.find_first_not_of(" \t\r\n;", end); prepareFrom(end))
            throw WrongQuery("only one statement can be run at a time; use WITH for intermediate results", second);
    }

    std::shared_ptr<const QueryResult> run()
    {
        auto result = std::make_shared<QueryResult>();
        nameColumns(*result);
        std::vector<char> hasNumbers(result->columns.size());
        int status = SQLITE_OK;
        while ((status = sqlite3_step(m_statement.get())) == SQLITE_ROW) {
            for (std::size_t column = 0; column < hasNumbers.size(); ++column)
                hasNumbers[column] |= addCell(*result, int(column)) ? 1 : 0;
            if (result->bytes() > m_rows.allowance().left())
                throw QueryTooLarge("The result outgrew the " + formatBytes(double(m_rows.room()) / 2) +
                                    " that the memory budget leaves for it, after " +
                                    counted(std::int64_t(result->rowCount()), "row") + "." + std::string(adviceOnSize));
        }
        if (status != SQLITE_DONE)
            fail(status, std::nullopt);
        for (std::size_t column = 0; column < hasNumbers.size(); ++column)
            result->columns[column].unit = hasNumbers[column] != 0 ? Unit::Plain : result->columns[column].unit;
        result->notes = std::move(m_rows.notes);
        result->usesComparison = m_rows.usesComparison;
        result->usesHighlight = m_rows.usesHighlight;
        return result;
    }

private:
    // Null if only comments follow. Moves `at` past it.
    SqlStatement prepareFrom(std::size_t& at)
    {
        if (const std::size_t zero = m_sql.find('\0'); zero != std::string::npos)
            throw WrongQuery("the query has a zero byte, as text in UTF-16 does; it must be UTF-8", zero);
        sqlite3_stmt* prepared = nullptr;
        while (prepared == nullptr && at < m_sql.size()) {
            const char* rest = nullptr;
            if (const int status = sqlite3_prepare_v2(m_connection.handle(), &m_sql[at], -1, &prepared, &rest);
                status != SQLITE_OK)
                fail(status, at);
            at = std::size_t(rest - m_sql.data());
        }
        return {prepared, sqlite3_finalize};
    }

    void nameColumns(QueryResult& result) const
    {
        for (int index = 0; index < sqlite3_column_count(m_statement.get()); ++index) {
            const char* const name = sqlite3_column_name(m_statement.get(), index);
            const char* const type = sqlite3_column_decltype(m_statement.get(), index);
            if (name == nullptr)
                throw std::bad_alloc();
            if (!result.idColumn && toLower(name) == "id" &&
                (type == nullptr || type == declaredType(SqlColumn::Type::Slice)))
                result.idColumn = result.columns.size();
            result.addColumn(name);
        }
    }

    // True for a number.
    bool addCell(QueryResult& result, int column) const
    {
        sqlite3_stmt* const statement = m_statement.get();
        const int type = sqlite3_column_type(statement, column);
        if (type == SQLITE_NULL) {
            result.add({});
        } else if (type == SQLITE_INTEGER) {
            result.add(std::int64_t(sqlite3_column_int64(statement, column)));
        } else if (type == SQLITE_FLOAT) {
            result.add(sqlite3_column_double(statement, column));
        } else {
            const auto* const data = static_cast<const char*>(sqlite3_column_blob(statement, column));
            const std::string_view bytes(data, std::size_t(sqlite3_column_bytes(statement, column)));
            result.add(type == SQLITE_TEXT ? SqlValue(bytes) : SqlValue(std::string_view(hexOf(bytes))));
        }
        return type <= SQLITE_FLOAT;
    }

    // What SQLite's message lacks.
    std::string hintOn(std::string_view message) const
    {
        if (message == "no query solution")
            return ". ancestor_slice and descendant_slice take the id of a slice, as in descendant_slice(s.id).";
        if (toLower(message).starts_with("near \"include\""))
            return ". Perfetto's modules do not exist here.";
        const bool isTable = message.starts_with("no such table: ");
        std::vector<std::string> known;
        for (const SqlTable& table : m_connection.tables()) {
            if (isTable)
                known.push_back(table.name);
            else if (message.starts_with("no such column: ") && mentions(toLower(m_sql), table.name))
                std::ranges::transform(table.columns, std::back_inserter(known), &SqlColumn::name);
        }
        const std::string hint = didYouMean(message.substr(message.find_last_of(" .") + 1), known);
        if (hint.empty())
            return isTable ? ". The tables are slice, work, track, counter, args and those of the reports." : "";
        return "." + hint;
    }

    // `start` is that of a statement that could not be prepared.
    [[noreturn]] void fail(int status, std::optional<std::size_t> start) const
    {
        m_connection.rethrow();
        const std::string message = sqlite3_errmsg(m_connection.handle());
        if (m_files.isOverLimit())
            throw QueryTooLarge("The query outgrew the memory budget, and then its limit of " +
                                formatBytes(double(m_files.mostBytes())) + " for a temporary file." +
                                std::string(adviceOnSize));
        if (status == SQLITE_NOMEM || status == SQLITE_TOOBIG)
            throw QueryTooLarge("The query outgrew the " + formatBytes(double(m_rows.room()) / 2) +
                                " that the memory budget leaves for SQLite (" + message + ")." +
                                std::string(adviceOnSize));
        if (status == SQLITE_FULL || status == SQLITE_IOERR || status == SQLITE_CANTOPEN)
            throw QueryTooLarge("The query outgrew the memory budget, and a temporary file could not be written (" +
                                message + "). Set TMPDIR to a writable folder with enough space.");
        if (message.starts_with("not authorized") || mentions(message, " may not be "))
            throw WrongQuery(message + std::string(onlyReads));
        const int offset = sqlite3_error_offset(m_connection.handle());
        std::size_t place = start && offset >= 0 ? *start + std::size_t(offset) : std::string::npos;
        if (start && message == "incomplete input")
            place = m_sql.find_last_not_of(" \t\r\n") + 1;
        else if (start && offset < 0 && message.starts_with("no such "))
            place = m_sql.find(message.substr(message.find(": ") + 2), *start);
        throw WrongQuery(message + hintOn(message), place != std::string::npos ? std::optional(place) : std::nullopt);
    }

    const std::string& m_sql;
    JobRows m_rows;
    ScratchFiles m_files;
    SqlConnection m_connection;
    SqlStatement m_statement{nullptr, sqlite3_finalize};
};

} // namespace

SqlValue QueryResult::value(std::size_t row, std::size_t column) const
{
    const std::size_t cell = row * columns.size() + column;
    const std::int64_t bits = m_bits[cell];
    switch (m_kinds[cell]) {
    case 1: return bits;
    case 2: return std::bit_cast<double>(bits);
    case 3: return m_texts[StringId(bits)];
    default: return {};
    }
}

std::optional<SliceRef> QueryResult::sliceOf(std::size_t row) const
{
    const SqlValue cell = idColumn ? value(row, *idColumn) : SqlValue();
    const auto* id = std::get_if<std::int64_t>(&cell);
    return id != nullptr && *id >= 0 && rankOfSqlId(*id) < comparedRankBase
               ? std::optional(SliceRef{int(rankOfSqlId(*id)), SliceId(*id)})
               : std::nullopt;
}

void QueryResult::addColumn(const std::string& columnName)
{
    const bool isName = toLower(columnName) == "name";
    columns.push_back(
        {columnName, printable(columnName), isName ? Unit::Name : Unit::Text, isName ? anyNameLabel : nullptr});
}

void QueryResult::add(const SqlValue& value)
{
    constexpr std::uint64_t bytesOfAnEntry = 64;
    std::int64_t bits = 0;
    if (const auto* whole = std::get_if<std::int64_t>(&value)) {
        bits = *whole;
    } else if (const auto* real = std::get_if<double>(&value)) {
        bits = std::bit_cast<std::int64_t>(*real);
    } else if (const auto* text = std::get_if<std::string_view>(&value)) {
        const std::size_t known = m_texts.size();
        bits = m_texts.intern(*text);
        m_textBytes += m_texts.size() > known ? text->size() + bytesOfAnEntry : 0;
    }
    m_kinds.push_back(std::uint8_t(value.index()));
    m_bits.push_back(bits);
}

std::shared_ptr<const QueryResult> runQuery(const std::string& sql, const QueryInputs& inputs,
                                            const Execution& execution)
{
    std::shared_ptr<const QueryResult> ofHost = queryOnHost(sql, inputs, execution);
    return ofHost ? ofHost : PreparedQuery(sql, inputs, execution).run();
}

void checkQuery(const std::string& sql, const Parameters& parameters)
{
    const PreparedQuery prepared(sql, {std::make_shared<const Job>(), {}, parameters}, {});
}

} // namespace traceloom
