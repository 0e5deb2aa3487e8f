#include "core/explorer/sql/slice_list.h"

#include "core/base/format.h"
#include "core/base/text.h"
#include "core/explorer/sql/first_rows.h"
#include "core/explorer/sql/remote_queries.h"

#include <numeric>
#include <set>
#include <unordered_map>
#include <utility>

namespace traceloom {
namespace {

using Test = SliceFilter::Test;

std::string expressionOf(const std::string& column)
{
    if (column.starts_with(argKeyPrefix))
        return "EXTRACT_ARG(arg_set_id, " + sqlLiteral(std::string_view(column)) + ")";
    return column == "track" ? "(SELECT name FROM track WHERE id = track_id)" : column;
}

std::string quotedName(std::string_view name)
{
    std::string quoted = "\"";
    for (const char c : name)
        quoted.append(c == '"' ? 2 : 1, c);
    return quoted + '"';
}

std::string conditionOf(const SliceFilter& filter)
{
    const std::string expression = expressionOf(filter.column);
    if (filter.test != Test::Contains) {
        const std::array signs{filter.value.index() == 0 ? " IS " : " = ", " IS NOT ", " >= ", " <= "};
        return expression + signs[std::size_t(filter.test)] + sqlLiteral(valueOfCell(filter.value));
    }
    const auto& text = std::get<std::string>(filter.value);
    std::string pattern = "%";
    for (const char c : text)
        pattern.append(c == '%' || c == '_' || c == '\\' ? 1 : 0, '\\') += c;
    const bool hasEscapes = pattern.size() > text.size() + 1;
    return expression + " LIKE " + sqlLiteral(std::string_view(pattern + '%')) + (hasEscapes ? " ESCAPE '\\'" : "");
}

// Tests each different text once.
class FilterTest {
public:
    explicit FilterTest(const SliceFilter& filter) : m_test(filter.test), m_wanted(valueOfCell(filter.value))
    {
        if (m_test == Test::Contains)
            m_part = toLower(std::get<std::string>(filter.value));
    }

    bool passes(const SqlValue& value)
    {
        const auto* text = std::get_if<std::string_view>(&value);
        if (text == nullptr || text->empty())
            return holdsFor(value);
        const auto [known, isNew] = m_known.try_emplace(text->data());
        return known->second = isNew ? holdsFor(value) : known->second;
    }

private:
    bool holdsFor(const SqlValue& value) const
    {
        if (m_test <= Test::IsNot)
            return std::is_eq(compareValues(value, m_wanted)) == (m_test == Test::Is);
        if (std::holds_alternative<std::monostate>(value))
            return false;
        if (const auto* text = std::get_if<std::string_view>(&value); m_test == Test::Contains)
            return mentions(text != nullptr ? toLower(*text) : sqlLiteral(value), m_part);
        return m_test == Test::AtLeast ? std::is_gteq(compareValues(value, m_wanted))
                                       : std::is_lteq(compareValues(value, m_wanted));
    }

    Test m_test;
    SqlValue m_wanted;
    std::string m_part;
    std::unordered_map<const char*, bool> m_known;
};

// One rank's rows. Once it is filled, reading it changes nothing.
struct ListedRank {
    std::shared_ptr<RankRows> rows;
    std::unique_ptr<TablePart> part;
    std::vector<SliceId> slices;
    std::size_t firstRow = 0;
};

class ListedSlices final : public LongTable {
public:
    ListedSlices(const SliceListing& listing, QueryInputs inputs, std::span<const JobRank* const> ranks,
                 const Execution& execution)
        : m_inputs(std::move(inputs))
    {
        name = "slices";
        columns = listing.columns();
        const SqlTable table = sliceTable();
        for (const Column& column : columns) {
            const auto found = std::ranges::find(table.columns, column.name, &SqlColumn::name);
            m_sources.push_back(found != table.columns.end() ? int(found - table.columns.begin()) : -1);
        }
        for (const JobRank* rank : ranks) {
            // The table outlives this work, and so must not hear of its end.
            auto rows = std::make_shared<RankRows>(*rank, m_inputs, std::stop_token(), true);
            m_ranks.push_back({rows, table.partOfRank(*rows)});
        }
        parallelFor(m_ranks.size(), execution, [&](std::size_t i) { fill(m_ranks[i], listing, execution.stop); });
        for (ListedRank& rank : m_ranks)
            rank.firstRow = std::exchange(m_rowCount, m_rowCount + rank.slices.size());
    }

    std::size_t rowCount() const override { return m_rowCount; }

    SqlValue value(std::size_t row, std::size_t column) const override
    {
        const ListedRank& rank = rankOf(row);
        return valueOn(rank, rank.slices[row - rank.firstRow], column);
    }

    std::optional<SliceRef> sliceOf(std::size_t row) const override
    {
        const ListedRank& rank = rankOf(row);
        return SliceRef{rank.rows->number(), rank.slices[row - rank.firstRow]};
    }

    std::vector<std::string> argKeys() const
    {
        std::set<std::string_view> keys;
        for (const ListedRank& listed : m_ranks) {
            const Rank& rank = listed.rows->rank();
            std::vector<char> isSeen(rank.strings.size());
            for (ArgSetId set = 0; set < rank.argStore.setCount(); ++set) {
                for (const Arg& arg : rank.argStore.set(set)) {
                    if (std::exchange(isSeen[arg.key], 1) == 0)
                        keys.insert(rank.strings[arg.key]);
                }
            }
        }
        return {keys.begin(), keys.end()};
    }

private:
    const ListedRank& rankOf(std::size_t row) const
    {
        return *(std::ranges::upper_bound(m_ranks, row, {}, &ListedRank::firstRow) - 1);
    }

    SqlValue valueOn(const ListedRank& rank, SliceId slice, std::size_t column) const
    {
        if (m_sources[column] >= 0)
            return rank.part->value(slice, m_sources[column]);
        if (columns[column].name.starts_with(argKeyPrefix))
            return rank.rows->args().find(slice, columns[column].name);
        return nameOfTrack(rank.rows->rank().tracks[rank.rows->rank().trackOf(slice)]);
    }

    void fill(ListedRank& rank, const SliceListing& listing, const std::stop_token& stop) const
    {
        std::vector<std::pair<std::size_t, FilterTest>> tests;
        for (const SliceFilter& filter : listing.filters)
            tests.emplace_back(std::ranges::find(columns, filter.column, &Column::name) - columns.begin(), filter);
        const RowBatches batches = rank.part->scan({});
        std::vector<RowId> rows;
        for (bool hasMore = true; hasMore; rows.clear()) {
            throwIfStopped(stop);
            hasMore = batches(rows);
            for (const RowId row : rows) {
                const auto passes = [&](auto& test) {
                    return test.second.passes(valueOn(rank, SliceId(row), test.first));
                };
                if ((!listing.isOfHighlight || rank.rows->isLit(SliceId(row))) && std::ranges::all_of(tests, passes))
                    rank.slices.push_back(SliceId(row));
            }
        }
        // What is found on first use is found now, for a slice of each set of args.
        std::vector<char> isSeen(rank.rows->rank().argStore.setCount());
        for (const SliceId slice : rank.slices) {
            const bool isNew = std::exchange(isSeen[rank.rows->rank().args[slice].set], 1) == 0;
            for (std::size_t column = 0; isNew && column < columns.size(); ++column)
                valueOn(rank, slice, column);
        }
    }

    QueryInputs m_inputs;
    std::vector<int> m_sources; // the columns of `slice`, or -1
    std::vector<ListedRank> m_ranks;
    std::size_t m_rowCount = 0;
};

} // namespace

std::vector<Column> SliceListing::columns() const
{
    std::vector<Column> all{{"rank", "Rank", Unit::Id},           {"name", "Name", Unit::Name, anyNameLabel},
                            {"ts", "Start", Unit::Time},          {"dur", "Duration", Unit::Time},
                            {"self_dur", "Self", Unit::Time},     {"step", "Step", Unit::Id},
                            {"category", "Category", Unit::Text}, {"track", "Track", Unit::Text}};
    for (const std::string& key : argKeys)
        all.push_back({std::string(argKeyPrefix) + key, printable(key), Unit::Plain});
    return all;
}

std::string SliceListing::query(bool withIds) const
{
    std::string text = withIds ? "SELECT id" : "SELECT";
    for (const Column& column : columns()) {
        const std::string expression = expressionOf(column.name);
        text += text == "SELECT" ? " " : expression == column.name ? ", " : ",\n       ";
        text += expression == column.name ? expression : expression + " AS " + quotedName(column.name);
    }
    text += "\nFROM slice";
    const char* word = "\nWHERE ";
    if (isOfHighlight)
        text.append(std::exchange(word, "\n  AND ")).append("HIGHLIGHTED(id)");
    for (const SliceFilter& filter : filters)
        text.append(std::exchange(word, "\n  AND ")).append(conditionOf(filter));
    if (!sortColumn.empty())
        text += "\nORDER BY " + (expressionOf(sortColumn) == sortColumn ? sortColumn : quotedName(sortColumn)) +
                (isDescending ? " DESC, id" : ", id");
    return text;
}

SliceList listSlices(const SliceListing& listing, const QueryInputs& inputs, const Execution& execution)
{
    const std::vector<const JobRank*> ranks = ranksIn(inputs.scope, *inputs.job);
    const std::vector<Column> columns = listing.columns();
    const auto sorted = std::ranges::find(columns, listing.sortColumn, &Column::name);
    const auto column = sorted != columns.end() ? std::optional(std::size_t(sorted - columns.begin())) : std::nullopt;
    if (std::ranges::all_of(ranks, &JobRank::hasDetail)) {
        const auto listed = std::make_shared<const ListedSlices>(listing, inputs, ranks, execution);
        return {column ? sortedBy(listed, *column, listing.isDescending, execution) : listed, listed->argKeys(),
                std::int64_t(listed->rowCount())};
    }
    if (std::optional<SliceList> ofHost = slicesOnHost(listing, inputs, execution))
        return std::move(*ofHost);
    constexpr std::size_t mostRows = 10'000;
    const auto first = std::make_shared<FirstRows>(mostRows, column, listing.isDescending);
    first->name = "slices";
    first->columns = columns;
    std::mutex mutex;
    std::set<std::string> keys;
    const std::vector<std::size_t> counts = mapRanks(ranks, inputs.scope, execution, [&](const ScopedRank& scoped) {
        const ListedSlices own(listing, inputs, std::array{&scoped.entry()}, execution);
        first->offer(own);
        const std::lock_guard lock(mutex);
        std::ranges::move(own.argKeys(), std::inserter(keys, keys.end()));
        return own.rowCount();
    });
    return {first,
            {keys.begin(), keys.end()},
            std::int64_t(std::accumulate(counts.begin(), counts.end(), std::size_t(0))),
            false};
}

std::optional<Cell> filterValueOf(std::string_view typed, const Column& column, SliceFilter::Test test)
{
    const std::string_view text = trimmed(typed);
    if (text.empty())
        return test <= Test::IsNot ? std::optional(Cell()) : std::nullopt;
    if (test == Test::Contains || column.unit <= Unit::Name)
        return Cell(std::string(text));
    // A bare number could be in any unit.
    if (const std::optional<std::int64_t> whole = isTime(column.unit) ? parseDuration(text) : parseInteger(text))
        return Cell(*whole);
    if (column.unit != Unit::Plain)
        return std::nullopt;
    const std::optional<double> real = parseReal(text);
    return real ? Cell(*real) : Cell(std::string(text));
}

} // namespace traceloom
