#include "core/explorer/sql/table_plan.h"

#include <sqlite3.h>

#include <cmath>

namespace traceloom {
namespace {

using Test = Conditions::Test;
using Use = SqlColumn::Use;

// Reading a slice from its file takes as long as SQLite needs for this many rows.
constexpr double costOfReading = 20;

std::optional<Test> testOf(unsigned char operation)
{
    switch (operation) {
    case SQLITE_INDEX_CONSTRAINT_EQ: return Test::Equal;
    case SQLITE_INDEX_CONSTRAINT_GT:
    case SQLITE_INDEX_CONSTRAINT_GE: return Test::AtLeast;
    case SQLITE_INDEX_CONSTRAINT_LT:
    case SQLITE_INDEX_CONSTRAINT_LE: return Test::AtMost;
    case SQLITE_INDEX_CONSTRAINT_LIKE: return Test::Like;
    case SQLITE_INDEX_CONSTRAINT_GLOB: return Test::Glob;
    default: return std::nullopt;
    }
}

std::optional<Test> usableTest(const SqlTable& table, const JobRows& job, sqlite3_index_info& request, int index)
{
    const auto& constraint = request.aConstraint[index];
    const std::optional<Test> test = testOf(constraint.op);
    if (!test || constraint.usable == 0 || constraint.iColumn < 0 ||
        sqlite3_stricmp(sqlite3_vtab_collation(&request, index), "BINARY") != 0)
        return std::nullopt;
    const SqlColumn& column = table.columns[std::size_t(constraint.iColumn)];
    const bool tellsRank = column.use == Use::Rank || column.holdsIds();
    // SQLite asks for each value of a list in turn, and each time all ranks would be read again.
    if (!tellsRank && !job.isAllInMemory() && sqlite3_vtab_in(&request, index, -1) != 0)
        return std::nullopt;
    const bool isPattern = *test > Test::AtMost;
    return *test == Test::Equal || (isPattern ? column.use == Use::Kind : column.use != Use::Argument) ? test
                                                                                                       : std::nullopt;
}

// A guess at the share of the rows that meet a condition.
double shareThatMeets(const SqlColumn& column, Test test, double rowCount, double rankCount)
{
    if (test != Test::Equal)
        return column.use == Use::Plain ? 0.9 : column.use == Use::Time ? 0.1 : 0.3;
    switch (column.use) {
    case Use::Key: return 1 / rowCount;
    case Use::Link: return 4 / rowCount;
    case Use::Argument: return 20 / rowCount;
    case Use::Time: return 2 * rankCount / rowCount;
    case Use::Rank: return 1 / rankCount;
    case Use::Track: return 0.2 / rankCount;
    case Use::Kind: return column.name == "name" ? 0.01 : 0.2;
    case Use::Plain: break;
    }
    return 0.1;
}

std::vector<OrderTerm> orderThatIsCheap(const SqlTable& table, JobRows& job, const sqlite3_index_info& request,
                                        double rowCount)
{
    std::vector<OrderTerm> order;
    for (const auto& term : std::span(request.aOrderBy, std::size_t(request.nOrderBy))) {
        const Use use = term.iColumn >= 0 ? table.columns[std::size_t(term.iColumn)].use : Use::Plain;
        const bool needsAllRanks = order.empty() && (use != Use::Rank || term.desc != 0);
        if ((use != Use::Rank && use != Use::Kind) ||
            (needsAllRanks && (!job.isAllInMemory() || rowCount * 8 > double(job.allowance().left()))))
            return {};
        order.push_back({term.iColumn, term.desc != 0});
    }
    return order;
}

} // namespace

std::optional<TablePlan> planFor(const SqlTable& table, JobRows& job, sqlite3_index_info& request)
{
    const double rankCount = std::max(double(job.ranks().size()), 1.0);
    const double allRows = std::max(job.sliceCount() * table.rowsPerSlice, 4 * rankCount);
    TablePlan plan;
    double rowCount = allRows;
    bool isOfOneRank = bool(table.wholePart);
    bool isOfFewRows = false;
    bool lacksArgument = table.columns.back().use == Use::Argument;
    for (int index = 0; index < request.nConstraint; ++index) {
        const std::optional<Test> test = usableTest(table, job, request, index);
        if (!test)
            continue;
        const SqlColumn& column = table.columns[std::size_t(request.aConstraint[index].iColumn)];
        plan.conditions.emplace_back(request.aConstraint[index].iColumn, *test);
        request.aConstraintUsage[index] = {int(plan.conditions.size()), column.use == Use::Argument};
        rowCount *= std::min(shareThatMeets(column, *test, allRows, rankCount), 1.0);
        isOfOneRank |= *test == Test::Equal && (column.use == Use::Rank || column.holdsIds());
        isOfFewRows |= *test == Test::Equal && column.holdsIds() && column.use != Use::Track;
        lacksArgument &= column.use != Use::Argument;
    }
    if (lacksArgument)
        return std::nullopt;
    if (!isOfFewRows)
        plan.order = orderThatIsCheap(table, job, request, allRows);
    request.orderByConsumed = plan.order.empty() ? 0 : 1;
    request.estimatedRows = std::max(std::llround(rowCount), 1LL);
    request.estimatedCost = 1 + rowCount + (isOfOneRank ? 0 : rankCount) +
                            (isOfOneRank || job.isAllInMemory() ? 0 : costOfReading * job.sliceCount());
    return plan;
}

} // namespace traceloom
