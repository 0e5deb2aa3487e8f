#include "core/explorer/sql/job_rows.h"

namespace traceloom {
namespace {

struct Args {
    enum : std::uint8_t { Set, Key, Whole, Real, Text };
};

// A row is a slice, above the place of one of its leaves.
class ArgsPart final : public TablePart {
public:
    explicit ArgsPart(RankRows& rows) : m_rows(rows), m_args(rows.args()) {}

    SqlValue value(RowId row, int column) override
    {
        const auto slice = SliceId(row >> 32);
        if (column == Args::Set)
            return m_rows.idOf(slice);
        const FlatArgs::Leaf& leaf = m_args.leavesOf(slice)[std::uint32_t(row)];
        if (column == Args::Key)
            return m_args.keyOf(leaf);
        // The last three columns are in the order of a value's kinds.
        const SqlValue value = m_args.valueOf(slice, leaf);
        return int(value.index()) == column - Args::Key ? value : SqlValue();
    }

    bool lookUp(const Conditions& conditions, std::vector<RowId>& rows) override
    {
        const std::optional<std::int64_t> id = conditions.equalTo(Args::Set);
        if (const SliceId slice = id ? m_rows.sliceWithId(*id) : noSlice; slice != noSlice)
            addRows(
                slice, [&](std::string_view key) { return conditions.allows(Args::Key, key); }, rows);
        return id.has_value();
    }

    RowBatches scan(const Conditions& conditions) override
    {
        std::optional<std::string> wanted;
        for (const Conditions::Entry& entry : conditions.entries) {
            if (entry.column == Args::Key && entry.test == Conditions::Test::Equal)
                wanted = std::get<std::string_view>(entry.value);
        }
        return [this, wanted, slice = SliceId(0)](std::vector<RowId>& rows) mutable {
            const SliceId end = SliceId(std::min<std::size_t>(slice + batchSize, m_rows.rank().size()));
            for (; slice < end; ++slice) {
                if (m_rows.isListed(slice))
                    addRows(
                        slice, [&](std::string_view key) { return !wanted || key == *wanted; }, rows);
            }
            return slice < m_rows.rank().size();
        };
    }

    std::uint64_t effortOf(const Conditions&) override { return m_rows.rank().size() * usualArgCount; }

    static constexpr std::uint64_t usualArgCount = 10;

private:
    template <class IsWanted>
    void addRows(SliceId slice, IsWanted isWanted, std::vector<RowId>& rows)
    {
        RowId row = RowId(slice) << 32;
        for (const FlatArgs::Leaf& leaf : m_args.leavesOf(slice)) {
            if (isWanted(m_args.keyOf(leaf)))
                rows.push_back(row);
            ++row;
        }
    }

    RankRows& m_rows;
    FlatArgs& m_args;
};

} // namespace

SqlTable argsTable()
{
    using Type = SqlColumn::Type;
    return {.name = "args",
            .explanation = "The slices' args. EXTRACT_ARG(arg_set_id, 'args.stream') gives one value.",
            .columns = {{"arg_set_id", Type::Slice, SqlColumn::Use::Link},
                        {"key", Type::Text},
                        {"int_value"},
                        {"real_value", Type::Real},
                        {"string_value", Type::Text}},
            .partOfRank = [](RankRows& rows) { return std::make_unique<ArgsPart>(rows); },
            .rowsPerSlice = ArgsPart::usualArgCount,
            .primaryKey = "arg_set_id, key"};
}

} // namespace traceloom
