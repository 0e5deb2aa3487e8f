#include "core/analysis/engine/partial.h"

#include <algorithm>

namespace traceloom {
namespace {

using CellsByColumn = std::map<std::string, std::vector<Cell>>;

std::string keyOfRows(std::string_view name)
{
    return "rows of " + std::string(name);
}

} // namespace

std::string storageKey(std::string_view key, StepId step)
{
    return std::string(key) + (step == noStep ? "" : " " + std::to_string(step));
}

std::optional<Decoder> storedPartial(const ScopedRank& scoped, std::string_view key, StepId step)
{
    const RankSummary* summary = scoped.summary();
    if (summary == nullptr || !scoped.hasAllTime())
        return std::nullopt;
    const auto found = summary->answers.find(storageKey(key, step));
    return found != summary->answers.end() ? std::optional(Decoder(found->second, &summary->names)) : std::nullopt;
}

void storeRows(RankSummary& summary, const Table& table)
{
    CellsByColumn stored;
    for (const Row& row : table.rows) {
        for (std::size_t i = 0; i < table.columns.size(); ++i)
            stored[table.columns[i].name].push_back(i < row.size() ? row[i] : Cell());
    }
    stored.erase("rank");
    summary.answers[keyOfRows(table.name)] = encoded(stored, &summary.names);
}

ErasedList takeRows(const ScopedRank& scoped, std::string_view name, const std::vector<Column>& columns,
                    ErasedList (*blankRows)(std::size_t))
{
    auto stored = takeStored<CellsByColumn>(scoped.isWhole() ? storedPartial(scoped, keyOfRows(name)) : std::nullopt);
    if (!stored)
        return {};
    const std::size_t count = stored->empty() ? 0 : stored->begin()->second.size();
    (*stored)["rank"].assign(count, scoped.number());
    ErasedList rows = blankRows(count);
    for (const Column& column : columns) {
        const std::vector<Cell>& cells = stored->try_emplace(column.name, count).first->second;
        if (cells.size() != count)
            return {};
        for (std::size_t row = 0; row < count; ++row) {
            if (!column.member.setIn(rows[row], cells[row]))
                return {};
        }
    }
    return rows;
}

} // namespace traceloom
