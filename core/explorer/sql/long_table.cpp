#include "core/explorer/sql/long_table.h"

#include <bit>
#include <numeric>
#include <unordered_map>

namespace traceloom {
namespace {

constexpr std::size_t rowsBetweenChecks = 1 << 16;

struct SortKey {
    std::int64_t value = 0;
    std::uint32_t kind = 0; // NULL, a number or a text
    std::uint32_t row = 0;
};

class SortedTable final : public LongTable {
public:
    SortedTable(LongTablePtr table, std::vector<std::uint32_t> order)
        : m_table(std::move(table)), m_order(std::move(order))
    {
        name = m_table->name;
        columns = m_table->columns;
    }

    std::size_t rowCount() const override { return m_order.size(); }
    SqlValue value(std::size_t row, std::size_t column) const override { return m_table->value(m_order[row], column); }
    std::optional<SliceRef> sliceOf(std::size_t row) const override { return m_table->sliceOf(m_order[row]); }

private:
    LongTablePtr m_table;
    std::vector<std::uint32_t> m_order;
};

// An integer that sorts as the real does.
std::int64_t orderOfReal(double value)
{
    const auto bits = std::bit_cast<std::int64_t>(value + 0.0);
    return bits < 0 ? bits ^ std::numeric_limits<std::int64_t>::max() : bits;
}

// Each text's place among the different ones.
std::vector<std::int64_t> placesOfTexts(const std::vector<std::string_view>& texts)
{
    std::vector<std::size_t> order(texts.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](std::size_t index) { return texts[index]; });
    std::vector<std::int64_t> places(texts.size());
    for (std::size_t i = 1; i < order.size(); ++i)
        places[order[i]] = places[order[i - 1]] + (texts[order[i]] != texts[order[i - 1]] ? 1 : 0);
    return places;
}

std::vector<SortKey> sortKeysOf(const LongTable& table, std::size_t column, const std::stop_token& stop)
{
    // The last becomes a number's kind once all keys are known.
    enum Kind : std::uint8_t { Null, Number, Text, Real };
    std::vector<SortKey> keys(table.rowCount());
    std::vector<std::string_view> texts;
    std::unordered_map<const char*, std::int64_t> textsByAddress; // a table holds each text once, or a few times
    bool hasReals = false;
    for (std::uint32_t row = 0; row < keys.size(); ++row) {
        if (row % rowsBetweenChecks == 0)
            throwIfStopped(stop);
        const SqlValue value = table.value(row, column);
        keys[row] = {0, Null, row};
        if (const auto* whole = std::get_if<std::int64_t>(&value)) {
            keys[row] = {*whole, Number, row};
        } else if (const auto* real = std::get_if<double>(&value)) {
            keys[row] = {orderOfReal(*real), Real, row};
            hasReals = true;
        } else if (const auto* text = std::get_if<std::string_view>(&value)) {
            const auto [entry, isNew] =
                textsByAddress.try_emplace(text->empty() ? nullptr : text->data(), texts.size());
            if (isNew)
                texts.push_back(*text);
            keys[row] = {entry->second, Text, row};
        }
    }
    const std::vector<std::int64_t> places = placesOfTexts(texts);
    for (SortKey& key : keys) {
        if (key.kind == Text)
            key.value = places[std::size_t(key.value)];
        else if (key.kind == Number && hasReals)
            key.value = orderOfReal(double(key.value));
        else if (key.kind == Real)
            key.kind = Number;
    }
    return keys;
}

} // namespace

Row LongTable::cellsOf(std::size_t row) const
{
    Row cells;
    cells.reserve(columns.size());
    const auto add = [&]<class Value>(const Value& own) {
        cells.emplace_back(std::conditional_t<std::is_same_v<Value, std::string_view>, std::string, Value>(own));
    };
    for (std::size_t column = 0; column < columns.size(); ++column)
        std::visit(add, value(row, column));
    return cells;
}

Table LongTable::page(std::size_t first, std::size_t count) const
{
    Table table{name, columns};
    for (std::size_t row = first; row < rowCount() && row - first < count; ++row)
        table.rows.push_back(cellsOf(row));
    return table;
}

LongTablePtr sortedBy(LongTablePtr table, std::size_t column, bool isDescending, const Execution& execution)
{
    std::vector<SortKey> keys = sortKeysOf(*table, column, execution.stop);
    for (SortKey& key : isDescending ? std::span(keys) : std::span<SortKey>())
        key = {~key.value, ~key.kind, key.row};
    const auto precedes = [](const SortKey& a, const SortKey& b) {
        return std::tie(a.kind, a.value, a.row) < std::tie(b.kind, b.value, b.row);
    };
    // Halving the pieces at their medians leaves them to be sorted side by side, and called off between them.
    constexpr std::size_t mostKeysOfAPiece = 1 << 18;
    const auto pieceOf = [&](std::size_t index, std::size_t count) {
        return std::span(keys.data() + keys.size() * index / count, keys.data() + keys.size() * (index + 1) / count);
    };
    std::size_t count = 1;
    for (; keys.size() / count > mostKeysOfAPiece; count *= 2)
        parallelFor(count, execution, [&](std::size_t i) {
            const std::span<SortKey> piece = pieceOf(i, count);
            std::ranges::nth_element(piece, piece.begin() + std::ssize(pieceOf(2 * i, 2 * count)), precedes);
        });
    parallelFor(count, execution, [&](std::size_t i) { std::ranges::sort(pieceOf(i, count), precedes); });
    std::vector<std::uint32_t> order(keys.size());
    std::ranges::transform(keys, order.begin(), &SortKey::row);
    return std::make_shared<const SortedTable>(std::move(table), std::move(order));
}

Table asFilesHaveIt(Table page)
{
    for (Column& column : page.columns)
        column.unit = isTime(column.unit) ? Unit::Plain : column.unit;
    return page;
}

void writeTable(const LongTable& table, TableFormat format, const ByteSink& sink, const std::stop_token& stop,
                std::optional<std::size_t> width)
{
    constexpr std::size_t rowsOfAPage = 10'000;
    for (std::size_t first = 0; first == 0 || first < table.rowCount(); first += rowsOfAPage) {
        throwIfStopped(stop);
        sink(pageAs(format, asFilesHaveIt(table.page(first, rowsOfAPage)), first == 0,
                    first + rowsOfAPage >= table.rowCount(), width));
    }
}

} // namespace traceloom
