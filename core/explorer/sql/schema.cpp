#include "core/explorer/sql/schema.h"

#include "core/analysis/registry.h"
#include "core/explorer/sql/job_rows.h"
#include "core/explorer/sql/query_errors.h"

#include <cmath>

namespace traceloom {
namespace {

class ReportPart final : public TablePart {
public:
    explicit ReportPart(Table table) : m_table(std::move(table)) {}

    // In the units that files have.
    SqlValue value(RowId row, int column) override
    {
        const Cell& cell = m_table.rows[row][std::size_t(column)];
        const Unit unit = m_table.columns[std::size_t(column)].unit;
        if (const auto* text = std::get_if<std::string>(&cell))
            return std::string_view(*text);
        if (std::holds_alternative<std::monostate>(cell) || !std::isfinite(numberIn(cell)))
            return {};
        if (const auto* whole = std::get_if<std::int64_t>(&cell); whole != nullptr && !isScaled(unit))
            return *whole;
        return numberIn(cell) / (unit == Unit::TimeInMillis ? 1e6 : isTime(unit) ? 1e3 : 1);
    }

    RowBatches scan(const Conditions&) override { return allRows(m_table.rows.size()); }
    std::uint64_t effortOf(const Conditions&) override { return m_table.rows.size(); }

private:
    static bool isScaled(Unit unit) { return isTime(unit) || unit == Unit::TimeInMillis; }

    Table m_table;
};

SqlColumn::Type typeOfUnit(Unit unit)
{
    using enum SqlColumn::Type;
    const bool isWhole = unit == Unit::Id || unit == Unit::Count || unit == Unit::Bytes || unit == Unit::Flag;
    return unit <= Unit::Name ? Text : isWhole ? Integer : Real;
}

SqlTable reportTable(const Analysis& analysis, const Parameters& parameters)
{
    Table blank{analysis.name, analysis.columns};
    if (analysis.fitColumns != nullptr)
        analysis.fitColumns(blank, parameters);
    SqlTable table{.name = analysis.name, .explanation = analysis.explanation, .rowsPerSlice = 1e-3};
    for (const Column& column : blank.columns)
        table.columns.push_back({column.name, typeOfUnit(column.unit)});
    table.wholePart = [&analysis](JobRows& rows) {
        const QueryInputs& inputs = rows.inputs();
        if (analysis.comparesRuns && !inputs.job->comparison)
            throw WrongQuery(analysis.name + " compares two runs, and there is no second one.");
        rows.usesComparison |= analysis.comparesRuns;
        Table computed = runAnalysis(analysis.name, *inputs.job, inputs.scope, rows.execution(), inputs.parameters);
        // The query's coverage tells of the ranks that it lacks.
        std::ranges::copy_if(computed.notes, std::back_inserter(rows.notes),
                             [](const Diagnostic& note) { return note.code != "ranks-left-out"; });
        return std::make_unique<ReportPart>(std::move(computed));
    };
    return table;
}

} // namespace

std::vector<SqlTable> tablesOfSlices()
{
    return {sliceTable(), workTable(), trackTable(), counterTable(), argsTable()};
}

std::vector<SqlTable> sqlTables(const Parameters& parameters)
{
    std::vector<SqlTable> tables = tablesOfSlices();
    tables.push_back(ancestorTable());
    tables.push_back(descendantTable());
    for (const Analysis& analysis : analyses())
        tables.push_back(reportTable(analysis, parameters));
    return tables;
}

} // namespace traceloom
