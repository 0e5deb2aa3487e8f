#include "core/explorer/sql/table_cursor.h"

#include <unordered_map>

namespace traceloom {

void TableCursor::start(const Conditions& conditions, std::span<const OrderTerm> order)
{
    keep(conditions);
    const bool isOfScan = order.size() == 1 && !order.front().isDescending &&
                          m_table.columns[std::size_t(order.front().column)].use == SqlColumn::Use::Rank;
    m_order.assign(order.begin(), isOfScan ? order.begin() : order.end());
    m_batches = nullptr;
    m_groups.clear();
    findPositions();
    refill();
}

void TableCursor::keep(const Conditions& conditions)
{
    m_conditions = conditions;
    m_texts.resize(conditions.entries.size());
    for (std::size_t i = 0; i < m_texts.size(); ++i) {
        if (auto* text = std::get_if<std::string_view>(&m_conditions.entries[i].value))
            *text = m_texts[i].assign(*text);
    }
}

void TableCursor::findPositions()
{
    Conditions::Bounds ranks{0, comparedRankBase};
    bool isImpossible = false;
    for (const Conditions::Entry& entry : m_conditions.entries) {
        isImpossible |= std::holds_alternative<std::monostate>(entry.value);
        const SqlColumn& column = m_table.columns[std::size_t(entry.column)];
        if (column.use != SqlColumn::Use::Rank && !column.holdsIds())
            continue;
        const Conditions::Bounds own = m_conditions.boundsOf(entry.column);
        ranks = {std::max(ranks.least, column.holdsIds() ? rankOfSqlId(own.least) : own.least),
                 std::min(ranks.most, column.holdsIds() ? rankOfSqlId(own.most) : own.most)};
    }
    m_nextPosition = m_table.wholePart ? 0 : m_job.positionFrom(ranks.least);
    m_endPosition = isImpossible ? 0 : m_table.wholePart ? 1 : m_job.positionFrom(ranks.most + 1);
}

bool TableCursor::enter(std::size_t position)
{
    if (m_indexed != nullptr && position == m_position)
        return true;
    // Lets go of the rank before the next is read.
    m_indexed = nullptr;
    m_rank.reset();
    m_position = position;
    m_rank = m_table.wholePart ? nullptr : m_job.rowsAt(position);
    if (!m_table.wholePart && !m_rank)
        return false;
    m_indexed = m_rank ? &m_rank->partOf(m_table) : &m_job.partOf(m_table);
    m_part = &m_indexed->part();
    return true;
}

bool TableCursor::openNextPart()
{
    if (m_nextPosition >= m_endPosition)
        return false;
    if (enter(m_nextPosition++))
        m_batches = m_indexed->select(m_conditions, m_job.allowance(), m_job.execution().stop, m_rows);
    return true;
}

void TableCursor::groupPart()
{
    std::unordered_map<std::uint32_t, std::size_t> places;
    for (bool hasMore = true; hasMore; m_rows.clear()) {
        throwIfStopped(m_job.execution().stop);
        hasMore = m_batches && m_batches(m_rows);
        for (const RowId row : m_rows) {
            const auto [place, isNew] = places.try_emplace(m_part->kindOf(row), m_groups.size());
            if (isNew) {
                Group& group = m_groups.emplace_back(Group{m_position});
                for (const OrderTerm& term : m_order)
                    group.key.push_back(m_part->value(row, term.column));
            }
            m_groups[place->second].rows.push_back(std::uint32_t(row));
        }
    }
    m_batches = nullptr;
}

void TableCursor::groupParts()
{
    const bool goesByRank = !m_order.front().isDescending &&
                            m_table.columns[std::size_t(m_order.front().column)].use == SqlColumn::Use::Rank;
    groupPart();
    while (!goesByRank && openNextPart())
        groupPart();
    std::ranges::stable_sort(m_groups, [&](const Group& a, const Group& b) {
        for (std::size_t i = 0; i < m_order.size(); ++i) {
            if (const std::weak_ordering order = compareValues(a.key[i], b.key[i]); std::is_neq(order))
                return std::is_lt(order) != m_order[i].isDescending;
        }
        return false;
    });
    std::ranges::reverse(m_groups);
}

void TableCursor::refill()
{
    m_at = 0;
    for (m_rows.clear(); m_rows.empty();) {
        throwIfStopped(m_job.execution().stop);
        if (!m_groups.empty()) {
            enter(m_groups.back().position);
            m_rows.assign(m_groups.back().rows.begin(), m_groups.back().rows.end());
            m_groups.pop_back();
        } else if (m_batches) {
            if (!m_batches(m_rows))
                m_batches = nullptr;
        } else if (!openNextPart()) {
            return;
        } else if (!m_order.empty()) {
            groupParts();
        }
    }
}

} // namespace traceloom
