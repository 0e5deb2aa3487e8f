#include "core/explorer/sql/indexed_part.h"

#include "core/base/parallel.h"

#include <bit>
#include <cmath>

namespace traceloom {
namespace {

// Making an index costs about as much as this many scans.
constexpr std::uint64_t scansOfAnIndex = 4;
// A scan passes over this many rows while SQLite tests one.
constexpr std::uint64_t rowsOfATest = 4;

std::uint64_t hashedWith(std::uint64_t hash, SqlValue value)
{
    // In SQL, 2.0 equals 2.
    if (const auto* real = std::get_if<double>(&value);
        real != nullptr && std::abs(*real) < 9e18 && *real == std::floor(*real))
        value = std::int64_t(*real);
    return (std::rotl(hash, 23) ^ std::hash<SqlValue>()(value)) * 0x9E3779B97F4A7C15;
}

} // namespace

RowBatches IndexedPart::select(const Conditions& conditions, Allowance& allowance, const std::stop_token& stop,
                               std::vector<RowId>& rows)
{
    if (m_part->lookUp(conditions, rows))
        return nullptr;
    Columns columns;
    std::uint64_t hash = 0;
    for (const Conditions::Entry& entry : conditions.entries) {
        if (entry.test == Conditions::Test::Equal) {
            columns.push_back(entry.column);
            hash = hashedWith(hash, entry.value);
        }
    }
    if (columns.empty())
        return m_part->scan(conditions);

    Index& index = m_indexes[columns];
    const std::uint64_t effort = m_part->effortOf(conditions);
    if (const std::uint64_t all = index.share ? 0 : m_part->effortOf({});
        !index.share && (index.effortWithout += effort) > scansOfAnIndex * all) {
        index.share = allowance.tryToSpare(all * sizeof(index.rowsByHash.front()));
        if (index.share)
            makeIndex(index, columns, stop);
    }
    const auto first = std::ranges::lower_bound(index.rowsByHash, std::pair(hash, RowId(0)));
    const auto last = std::ranges::upper_bound(index.rowsByHash, std::pair(hash, ~RowId(0)));
    if (!index.share || std::uint64_t(last - first) * rowsOfATest > effort)
        return m_part->scan(conditions);
    std::transform(first, last, std::back_inserter(rows), [](const auto& entry) { return entry.second; });
    return nullptr;
}

void IndexedPart::makeIndex(Index& index, const Columns& columns, const std::stop_token& stop)
{
    const RowBatches batches = m_part->scan({});
    std::vector<RowId> rows;
    for (bool hasMore = true; hasMore; rows.clear()) {
        throwIfStopped(stop);
        hasMore = batches(rows);
        for (const RowId row : rows) {
            std::uint64_t hash = 0;
            bool hasNull = false;
            for (const int column : columns) {
                const SqlValue value = m_part->value(row, column);
                hasNull |= std::holds_alternative<std::monostate>(value);
                hash = hashedWith(hash, value);
            }
            if (!hasNull)
                index.rowsByHash.emplace_back(hash, row);
        }
    }
    std::ranges::sort(index.rowsByHash);
}

} // namespace traceloom
