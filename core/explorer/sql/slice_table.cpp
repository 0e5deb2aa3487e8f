#include "core/explorer/sql/job_rows.h"

namespace traceloom {
namespace {

using Type = SqlColumn::Type;
using Use = SqlColumn::Use;

struct Slice {
    enum : std::uint8_t {
        Id,
        Rank,
        Track,
        Start,
        Length,
        Name,
        Category,
        Depth,
        Parent,
        Args,
        Self,
        Step,
        Launch,
        Root
    };
};

std::vector<SqlColumn> sliceColumns()
{
    return {{"id", Type::Slice, Use::Key},
            {"rank", Type::Integer, Use::Rank},
            {"track_id", Type::Integer, Use::Track},
            {"ts", Type::Integer, Use::Time},
            {"dur"},
            {"name", Type::Text, Use::Kind},
            {"category", Type::Text, Use::Kind},
            {"depth"},
            {"parent_id", Type::Slice, Use::Link},
            {"arg_set_id", Type::Slice, Use::Key},
            {"self_dur"},
            {"step"},
            {"launch_id", Type::Slice, Use::Link}};
}

class SlicePart : public TablePart {
public:
    explicit SlicePart(RankRows& rows) : m_rows(rows), m_rank(rows.rank()) {}

    SqlValue value(RowId row, int column) override
    {
        const auto slice = SliceId(row);
        switch (column) {
        case Slice::Id: return m_rows.idOf(slice);
        case Slice::Rank: return std::int64_t(m_rows.number());
        case Slice::Track: return sqlIdOf(m_rows.number(), m_rank.trackOf(slice));
        case Slice::Start: return m_rows.startOf(slice);
        case Slice::Length: return m_rows.scoped().clipped(slice).length();
        case Slice::Name: return m_rank.name(slice);
        case Slice::Category: return textOrNull(m_rank.strings[m_rank.typeOf(slice).recordedCategory()]);
        case Slice::Depth: return std::int64_t(m_rows.depthOf(slice));
        case Slice::Parent: return m_rows.idOf(m_rank.parent[slice]);
        case Slice::Args: return m_rows.idOf(m_rank.argStore.set(m_rank.args[slice].set).empty() ? noSlice : slice);
        case Slice::Self: return m_rows.selfTimeOf(slice);
        case Slice::Step: return m_rows.stepOf(slice);
        case Slice::Launch: return m_rows.idOf(m_rank.launch[slice]);
        default: return {};
        }
    }

    bool lookUp(const Conditions& conditions, std::vector<RowId>& rows) override
    {
        std::optional<std::int64_t> id = conditions.equalTo(Slice::Id);
        id = id ? id : conditions.equalTo(Slice::Args);
        if (const SliceId slice = id ? m_rows.sliceWithId(*id) : noSlice; slice != noSlice)
            rows.push_back(slice);
        return id.has_value();
    }

    RowBatches scan(const Conditions& conditions) override
    {
        std::vector<char> types;
        if (conditions.restricts(Slice::Name) || conditions.restricts(Slice::Category))
            types = m_rank.typesWhere([&](const SliceType& type, std::string_view name) {
                return conditions.allows(Slice::Name, name) &&
                       conditions.allows(Slice::Category, m_rank.strings[type.recordedCategory()]);
            });
        return [this, types, runs = runsOf(conditions), lengths = conditions.boundsOf(Slice::Length),
                at = std::size_t(0)](std::vector<RowId>& rows) mutable {
            const ScopedRank& scoped = m_rows.scoped();
            for (; at < runs.size(); ++at) {
                for (auto& [slice, end] = runs[at]; slice < end; ++slice) {
                    if (rows.size() >= batchSize)
                        return true;
                    if ((types.empty() || types[m_rank.type[slice]] != 0) && scoped.contains(slice) &&
                        lengths.contains(scoped.clipped(slice).length()))
                        rows.push_back(slice);
                }
            }
            return false;
        };
    }

    std::uint64_t effortOf(const Conditions& conditions) override
    {
        if (conditions.entries.empty())
            return m_rank.size();
        std::uint64_t effort = 0;
        for (const auto& [begin, end] : runsOf(conditions))
            effort += end - begin;
        return effort;
    }

    std::uint32_t kindOf(RowId row) override { return m_rank.type[row]; }

protected:
    RankRows& m_rows;
    const Rank& m_rank;

private:
    // Of the rows in which those lie that have the wanted ids, tracks and times.
    std::vector<std::pair<SliceId, SliceId>> runsOf(const Conditions& conditions) const
    {
        const auto placesOf = [&](int column, std::size_t count) {
            const Conditions::Bounds bounds = conditions.boundsOf(column);
            const std::int64_t first = sqlIdOf(m_rows.number(), 0);
            const std::int64_t last = first + std::int64_t(count) - 1;
            return std::pair(std::uint32_t(std::clamp(bounds.least, first, last + 1) - first),
                             std::uint32_t(std::clamp(bounds.most, first - 1, last) + 1 - first));
        };
        const std::pair slices = placesOf(Slice::Id, m_rank.size());
        const TimeRange starts = m_rows.startsWithin(conditions.boundsOf(Slice::Start));
        std::vector<std::pair<SliceId, SliceId>> runs;
        for (auto [place, endOfTracks] = placesOf(Slice::Track, m_rank.tracks.size()); place < endOfTracks; ++place) {
            const Track& track = m_rank.tracks[place];
            const SliceId begin = std::max(m_rank.firstFrom(track, starts.start), slices.first);
            const SliceId end = std::min(m_rank.firstFrom(track, starts.end), slices.second);
            if (begin < end && !track.isDerived)
                runs.emplace_back(begin, end);
        }
        return runs;
    }
};

// The slices above or below the one that the argument names.
class RelativesPart final : public SlicePart {
public:
    RelativesPart(RankRows& rows, bool goesUp) : SlicePart(rows), m_goesUp(goesUp) {}

    bool lookUp(const Conditions& conditions, std::vector<RowId>& rows) override
    {
        // A launch or a parent may lie outside the scope, and still have relatives in it.
        const std::int64_t id = conditions.equalTo(Slice::Root).value_or(-1);
        const auto root = SliceId(id);
        if (rankOfSqlId(id) != m_rows.number() || root >= m_rank.size())
            return true;
        if (m_goesUp) {
            for (SliceId slice = m_rank.parent[root]; slice != noSlice; slice = m_rank.parent[slice])
                rows.push_back(slice);
            std::ranges::reverse(rows);
        } else {
            const PackedColumn<SliceId>& parents = m_rank.parent;
            for (SliceId slice = root + 1;
                 slice < parents.size() && parents[slice] != noSlice && parents[slice] >= root; ++slice)
                rows.push_back(slice);
        }
        std::erase_if(rows, [&](RowId row) { return !m_rows.isListed(SliceId(row)); });
        return true;
    }

private:
    bool m_goesUp;
};

SqlTable relativesTable(std::string name, std::string explanation, bool goesUp)
{
    SqlTable table{std::move(name), std::move(explanation), sliceColumns(),
                   [goesUp](RankRows& rows) { return std::make_unique<RelativesPart>(rows, goesUp); }};
    table.columns.push_back({"start_id", Type::Slice, Use::Argument});
    return table;
}

} // namespace

SqlTable sliceTable()
{
    return {"slice", "Every event (slice or instant), on the CPU and on the GPU.", sliceColumns(),
            [](RankRows& rows) { return std::make_unique<SlicePart>(rows); }};
}

SqlTable ancestorTable()
{
    return relativesTable("ancestor_slice",
                          "ancestor_slice(id) gives the slices that enclose the given one, on its track.", true);
}

SqlTable descendantTable()
{
    return relativesTable("descendant_slice",
                          "descendant_slice(id) gives the slices nested in the given one, on its track.", false);
}

} // namespace traceloom
