#include "core/explorer/sql/first_rows.h"

namespace traceloom {

bool FirstRows::precedes(const Key& a, const Key& b) const
{
    const auto order = compareValues(a.value, b.value);
    if (std::is_neq(order))
        return std::is_gt(order) == m_isDescending;
    return std::tie(a.slice.rank, a.slice.slice) < std::tie(b.slice.rank, b.slice.slice);
}

void FirstRows::offer(const LongTable& part)
{
    std::unique_lock lock(m_mutex);
    const std::optional<KeptRow> last = m_rows.size() == m_mostRows ? std::optional(m_rows.back()) : std::nullopt;
    lock.unlock();

    const Key limit = last ? keyOf(*last) : Key();
    std::vector<std::pair<Key, std::size_t>> better;
    for (std::size_t row = 0, count = part.rowCount(); row < count; ++row) {
        const Key key{m_sortColumn ? part.value(row, *m_sortColumn) : SqlValue(),
                      part.sliceOf(row).value_or(SliceRef())};
        if (!last || precedes(key, limit))
            better.emplace_back(key, row);
    }
    const auto end = better.begin() + std::ptrdiff_t(std::min(better.size(), m_mostRows));
    std::partial_sort(better.begin(), end, better.end(),
                      [&](const auto& a, const auto& b) { return precedes(a.first, b.first); });
    std::vector<KeptRow> copies;
    for (auto own = better.begin(); own != end; ++own)
        copies.push_back({part.cellsOf(own->second), own->first.slice});

    lock.lock();
    const auto added =
        m_rows.insert(m_rows.end(), std::move_iterator(copies.begin()), std::move_iterator(copies.end()));
    std::inplace_merge(m_rows.begin(), added, m_rows.end(),
                       [&](const KeptRow& a, const KeptRow& b) { return precedes(keyOf(a), keyOf(b)); });
    m_rows.resize(std::min(m_rows.size(), m_mostRows));
}

} // namespace traceloom
