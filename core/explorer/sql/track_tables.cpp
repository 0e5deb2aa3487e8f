#include "core/explorer/sql/job_rows.h"

namespace traceloom {
namespace {

using Type = SqlColumn::Type;
using Use = SqlColumn::Use;

class TrackPart final : public TablePart {
public:
    explicit TrackPart(RankRows& rows) : m_number(rows.number()), m_tracks(rows.rank().tracks) {}

    SqlValue value(RowId row, int column) override
    {
        const Track& track = m_tracks[row];
        const std::array<SqlValue, 6> values{
            sqlIdOf(m_number, TrackId(row)), std::int64_t(m_number),     nameOfTrack(track),
            numberOrText(track.process),     numberOrText(track.thread), std::int64_t(track.isOnDevice ? 1 : 0)};
        return values[std::size_t(column)];
    }

    bool lookUp(const Conditions& conditions, std::vector<RowId>& rows) override
    {
        const std::optional<std::int64_t> id = conditions.equalTo(0);
        if (id && TrackId(*id) < m_tracks.size() && !m_tracks[TrackId(*id)].isDerived)
            rows.push_back(TrackId(*id));
        return id.has_value();
    }

    RowBatches scan(const Conditions&) override
    {
        return [this](std::vector<RowId>& rows) {
            for (RowId row = 0; row < m_tracks.size(); ++row) {
                if (!m_tracks[row].isDerived)
                    rows.push_back(row);
            }
            return false;
        };
    }

    std::uint64_t effortOf(const Conditions&) override { return m_tracks.size(); }

private:
    int m_number;
    const std::vector<Track>& m_tracks;
};

// Its rows count through the samples of one counter after another.
class CounterPart final : public TablePart {
public:
    explicit CounterPart(RankRows& rows) : m_rows(rows), m_counters(rows.rank().counters)
    {
        for (const Counter& counter : m_counters)
            m_firstRows.push_back(m_firstRows.back() + counter.times.size());
    }

    SqlValue value(RowId row, int column) override
    {
        const std::uint32_t place = kindOf(row);
        const Counter& counter = m_counters[place];
        const RowId sample = row - m_firstRows[place];
        const std::array<SqlValue, 4> values{std::int64_t(m_rows.number()), std::string_view(counter.name),
                                             m_rows.timeOf(counter.times[sample]), counter.values[sample]};
        return values[std::size_t(column)];
    }

    RowBatches scan(const Conditions& conditions) override
    {
        return [this, runs = runsOf(conditions), at = std::size_t(0)](std::vector<RowId>& rows) mutable {
            for (; at < runs.size() && rows.size() < batchSize; ++at) {
                const std::uint32_t place = kindOf(runs[at].first);
                for (RowId row = runs[at].first; row < runs[at].second; ++row) {
                    if (m_rows.scoped().containsSample(m_counters[place].times[row - m_firstRows[place]]))
                        rows.push_back(row);
                }
            }
            return at < runs.size();
        };
    }

    std::uint64_t effortOf(const Conditions&) override { return m_firstRows.back(); }

    std::uint32_t kindOf(RowId row) override
    {
        return std::uint32_t(std::ranges::upper_bound(m_firstRows, row) - m_firstRows.begin() - 1);
    }

private:
    std::vector<std::pair<RowId, RowId>> runsOf(const Conditions& conditions) const
    {
        constexpr int nameColumn = 1, timeColumn = 2;
        const TimeRange wanted = m_rows.startsWithin(conditions.boundsOf(timeColumn));
        std::vector<std::pair<RowId, RowId>> runs;
        for (std::size_t place = 0; place < m_counters.size(); ++place) {
            const auto rowFrom = [&, &times = m_counters[place].times](Nanos time) {
                return m_firstRows[place] + RowId(std::ranges::lower_bound(times, time) - times.begin());
            };
            if (conditions.allows(nameColumn, m_counters[place].name) && rowFrom(wanted.start) < rowFrom(wanted.end))
                runs.emplace_back(rowFrom(wanted.start), rowFrom(wanted.end));
        }
        return runs;
    }

    RankRows& m_rows;
    const std::vector<Counter>& m_counters;
    std::vector<RowId> m_firstRows{0};
};

} // namespace

SqlTable trackTable()
{
    return {.name = "track",
            .explanation = "CPU threads and GPU streams.",
            .columns = {{"id", Type::Integer, Use::Key},
                        {"rank", Type::Integer, Use::Rank},
                        {"name", Type::Text},
                        {"pid"},
                        {"tid"},
                        {"is_device"}},
            .partOfRank = [](RankRows& rows) { return std::make_unique<TrackPart>(rows); },
            .rowsPerSlice = 1e-4};
}

SqlTable counterTable()
{
    return {.name = "counter",
            .explanation = "The samples of the counters that the traces recorded.",
            .columns = {{"rank", Type::Integer, Use::Rank},
                        {"name", Type::Text, Use::Kind},
                        {"ts", Type::Integer, Use::Time},
                        {"value", Type::Real}},
            .partOfRank = [](RankRows& rows) { return std::make_unique<CounterPart>(rows); },
            .rowsPerSlice = 0.05};
}

} // namespace traceloom
