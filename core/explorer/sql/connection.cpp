#include "core/explorer/sql/connection.h"

#include "core/explorer/sql/query_errors.h"
#include "core/explorer/sql/table_plan.h"

#include <sqlite3.h>

namespace traceloom {
namespace {

struct TableModule {
    SqlConnection& connection;
    const SqlTable& table;
};

struct VirtualTable : sqlite3_vtab, TableModule {
    std::vector<TablePlan> plans;
};

struct VirtualCursor : sqlite3_vtab_cursor {
    TableCursor cursor;

    VirtualTable& table() const { return *static_cast<VirtualTable*>(pVtab); }
    template <class Work>
    int statusOf(Work work) const
    {
        return table().connection.tries(work) ? SQLITE_OK : SQLITE_ABORT;
    }
};

VirtualCursor& cursorOf(sqlite3_vtab_cursor* cursor)
{
    return *static_cast<VirtualCursor*>(cursor);
}

SqlValue valueIn(sqlite3_value* value)
{
    switch (sqlite3_value_type(value)) {
    case SQLITE_NULL: return {};
    case SQLITE_INTEGER: return std::int64_t(sqlite3_value_int64(value));
    case SQLITE_FLOAT: return sqlite3_value_double(value);
    default: break;
    }
    const auto* bytes = static_cast<const char*>(sqlite3_value_blob(value));
    return std::string_view(bytes, std::size_t(sqlite3_value_bytes(value)));
}

void setResult(sqlite3_context* context, const SqlValue& value, bool isLasting)
{
    if (const auto* whole = std::get_if<std::int64_t>(&value))
        sqlite3_result_int64(context, *whole);
    else if (const auto* text = std::get_if<std::string_view>(&value))
        sqlite3_result_text(context, text->empty() ? "" : text->data(), int(text->size()),
                            isLasting ? SQLITE_STATIC : SQLITE_TRANSIENT); // NOLINT(performance-no-int-to-ptr)
    else if (const auto* real = std::get_if<double>(&value))
        sqlite3_result_double(context, *real);
}

int connectTable(sqlite3* handle, void* data, int, const char* const*, sqlite3_vtab** made, char**)
{
    const TableModule& module = *static_cast<TableModule*>(data);
    int status = SQLITE_ABORT;
    module.connection.tries([&] {
        std::string columns;
        for (const SqlColumn& column : module.table.columns)
            columns += (columns.empty() ? "\"" : ", \"") + column.name + "\" " +
                       std::string(declaredType(column.type)) +
                       (column.use == SqlColumn::Use::Argument ? " HIDDEN" : "");
        const std::string& key = module.table.primaryKey;
        columns += key.empty() ? ")" : ", PRIMARY KEY (" + key + ")) WITHOUT ROWID";
        status = sqlite3_declare_vtab(handle, ("CREATE TABLE t (" + columns).c_str());
        if (status == SQLITE_OK)
            *made = new VirtualTable{{}, module};
    });
    return status;
}

int choosePlan(sqlite3_vtab* base, sqlite3_index_info* request)
{
    VirtualTable& own = *static_cast<VirtualTable*>(base);
    int status = SQLITE_ABORT;
    own.connection.tries([&] {
        const std::optional<TablePlan> plan = planFor(own.table, own.connection.rows(), *request);
        status = plan ? SQLITE_OK : SQLITE_CONSTRAINT;
        request->idxNum = int(std::ranges::find(own.plans, plan) - own.plans.begin());
        if (plan && request->idxNum == std::ssize(own.plans))
            own.plans.push_back(*plan);
    });
    return status;
}

int startCursor(sqlite3_vtab_cursor* base, int planNumber, const char*, int, sqlite3_value** values)
{
    VirtualCursor& own = cursorOf(base);
    return own.statusOf([&] {
        const TablePlan& plan = own.table().plans[std::size_t(planNumber)];
        Conditions conditions;
        for (const auto& [column, test] : plan.conditions) {
            // SQLite converts a value of another type than the column's, by rules that are best left to it.
            const SqlColumn& wanted = own.table().table.columns[std::size_t(column)];
            const int type = sqlite3_value_type(*values);
            if (type == SQLITE_NULL ||
                (wanted.type == SqlColumn::Type::Text ? type == SQLITE_TEXT : type <= SQLITE_FLOAT))
                conditions.entries.push_back({column, test, valueIn(*values)});
            else if (wanted.use == SqlColumn::Use::Argument)
                conditions.entries.push_back({column, test, std::int64_t(sqlite3_value_int64(*values))});
            ++values;
        }
        own.cursor.start(conditions, plan.order);
    });
}

constexpr sqlite3_module tableModule{
    .xConnect = connectTable,
    .xBestIndex = choosePlan,
    .xDisconnect =
        [](sqlite3_vtab* table) {
            delete static_cast<VirtualTable*>(table);
            return SQLITE_OK;
        },
    .xOpen =
        [](sqlite3_vtab* base, sqlite3_vtab_cursor** made) {
            const VirtualTable& own = *static_cast<VirtualTable*>(base);
            *made = new (std::nothrow) VirtualCursor{{}, {own.table, own.connection.rows()}};
            return *made != nullptr ? SQLITE_OK : SQLITE_NOMEM;
        },
    .xClose =
        [](sqlite3_vtab_cursor* cursor) {
            delete &cursorOf(cursor);
            return SQLITE_OK;
        },
    .xFilter = startCursor,
    .xNext = [](sqlite3_vtab_cursor* base) { return cursorOf(base).statusOf([&] { cursorOf(base).cursor.next(); }); },
    .xEof = [](sqlite3_vtab_cursor* base) { return cursorOf(base).cursor.isAtEnd() ? 1 : 0; },
    .xColumn =
        [](sqlite3_vtab_cursor* base, sqlite3_context* context, int column) {
            const TableCursor& cursor = cursorOf(base).cursor;
            return cursorOf(base).statusOf([&] { setResult(context, cursor.value(column), cursor.isLasting()); });
        },
    .xRowid =
        [](sqlite3_vtab_cursor* base, sqlite3_int64* id) {
            *id = cursorOf(base).cursor.rowId();
            return SQLITE_OK;
        }};

void extractArg(sqlite3_context* context, JobRows& job, sqlite3_value** values)
{
    const SqlValue key = valueIn(values[1]);
    const std::int64_t id = sqlite3_value_type(values[0]) == SQLITE_INTEGER ? sqlite3_value_int64(values[0]) : -1;
    if (const std::shared_ptr<RankRows> rows = job.rowsWithId(id);
        rows && SliceId(id) < rows->rank().size() && std::holds_alternative<std::string_view>(key))
        setResult(context, rows->args().find(SliceId(id), std::get<std::string_view>(key)), rows->isLasting());
}

void isHighlighted(sqlite3_context* context, JobRows& job, sqlite3_value** values)
{
    const std::optional<HighlightPtr>& highlight = job.inputs().highlight;
    if (!highlight)
        throw WrongQuery("HIGHLIGHTED() works only in the window's Query panel");
    job.usesHighlight = true;
    const std::int64_t id = sqlite3_value_type(values[0]) == SQLITE_INTEGER ? sqlite3_value_int64(values[0]) : -1;
    const std::shared_ptr<RankRows> rows = *highlight ? job.rowsWithId(id) : nullptr;
    sqlite3_result_int(context, rows && rows->isLit(SliceId(id)) ? 1 : 0);
}

template <auto Function>
void callFunction(sqlite3_context* context, int, sqlite3_value** values)
{
    SqlConnection& connection = *static_cast<SqlConnection*>(sqlite3_user_data(context));
    if (!connection.tries([&] { Function(context, connection.rows(), values); }))
        sqlite3_result_error_code(context, SQLITE_ABORT);
}

} // namespace

SqlConnection::SqlConnection(const std::string& file, const char* fileSystem, std::vector<SqlTable> tables,
                             JobRows& rows, const std::string& prefix)
    : m_tables(std::move(tables)), m_rows(rows), m_handle(nullptr, sqlite3_close)
{
    sqlite3* opened = nullptr;
    const int status = sqlite3_open_v2(file.c_str(), &opened,
                                       SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, fileSystem);
    m_handle.reset(opened);
    if (status != SQLITE_OK)
        throw std::runtime_error(std::string("SQLite could not start: ") + sqlite3_errstr(status) + ".");
    for (const SqlTable& table : m_tables)
        sqlite3_create_module_v2(opened, (prefix + table.name).c_str(), &tableModule, new TableModule{*this, table},
                                 [](void* module) { delete static_cast<TableModule*>(module); });
    constexpr int flags = SQLITE_UTF8 | SQLITE_DETERMINISTIC;
    sqlite3_create_function(opened, "extract_arg", 2, flags, this, callFunction<extractArg>, nullptr, nullptr);
    sqlite3_create_function(opened, "highlighted", 1, flags, this, callFunction<isHighlighted>, nullptr, nullptr);
    constexpr int stepsBetweenChecks = 1000;
    sqlite3_progress_handler(
        opened, stepsBetweenChecks,
        [](void* own) { return static_cast<JobRows*>(own)->execution().stop.stop_requested() ? 1 : 0; }, &rows);
}

void SqlConnection::rethrow() const
{
    throwIfStopped(m_rows.execution().stop);
    if (m_failure)
        std::rethrow_exception(m_failure);
}

std::string_view declaredType(SqlColumn::Type type)
{
    // The last is an integer too, by a name that shows a result's column to hold slices.
    constexpr std::array names{"INTEGER", "REAL", "TEXT", "BIGINT"};
    return names[std::size_t(type)];
}

} // namespace traceloom
