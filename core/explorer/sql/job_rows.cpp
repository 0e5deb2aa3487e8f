#include "core/explorer/sql/job_rows.h"

#include "core/explorer/residency.h"
#include "core/model/rank_summary.h"

namespace traceloom {
namespace {

std::uint64_t budgetOf(const Job& job)
{
    return job.budget ? job.budget->total() : MemoryBudget(0).total();
}

// Of the budget's third for reading, half is for the ranks that are kept and half for the one that is being read.
std::uint64_t roomForRecentRanks(const Job& job)
{
    return budgetOf(job) / 6;
}

std::uint64_t roomForQuery(const Job& job, bool readsRanks)
{
    constexpr std::uint64_t leastRoom = 24 << 20;
    const std::uint64_t total = budgetOf(job);
    const std::uint64_t taken = bytesHeldBy(job) + (readsRanks ? total / 3 : 0) + total / 10;
    return std::max({total - std::min(taken, total), total / 8, leastRoom});
}

} // namespace

RankRows::RankRows(JobRank entry, const QueryInputs& inputs, const std::stop_token& stop, bool isLasting)
    : m_entry(std::move(entry)), m_scoped(m_entry, inputs.scope, stop), m_parameters(inputs.parameters),
      m_origin(inputs.job->extent.start), m_isLasting(isLasting),
      m_hasDerivedTracks(std::ranges::any_of(rank().tracks, &Track::isDerived)),
      m_highlight(inputs.highlight.value_or(nullptr)), m_args(rank())
{
}

bool RankRows::isListed(SliceId slice) const
{
    return m_scoped.contains(slice) && !(m_hasDerivedTracks && rank().tracks[rank().trackOf(slice)].isDerived);
}

SliceId RankRows::sliceWithId(std::int64_t id) const
{
    const auto slice = SliceId(id);
    return rankOfSqlId(id) == number() && slice < rank().size() && isListed(slice) ? slice : noSlice;
}

SqlValue RankRows::stepOf(SliceId slice) const
{
    return rank().step[slice] != noStep ? SqlValue(m_entry.stepNumber(rank().step[slice])) : SqlValue();
}

TimeRange RankRows::startsWithin(Conditions::Bounds bounds) const
{
    constexpr Nanos rounding = 2; // under a drift
    const auto ownTime = [&](std::int64_t time) {
        return m_entry.toOwn(std::clamp(std::clamp(time, -maxTime, maxTime) + m_origin, -maxTime, maxTime));
    };
    const TimeRange all = TimeRange::everything();
    const Nanos first = bounds.least > -maxTime ? ownTime(bounds.least) - rounding : all.start;
    const Nanos end = bounds.most < maxTime ? ownTime(bounds.most) + rounding + 1 : all.end;
    // All that reaches into the scope's range from before begins with it.
    return {first > m_scoped.range().start ? first : all.start, std::min(end, m_scoped.range().end)};
}

std::uint32_t RankRows::depthOf(SliceId slice)
{
    if (m_depths.empty()) {
        const PackedColumn<SliceId>& parents = rank().parent;
        m_depths = filledColumn<std::uint32_t>(parents.size());
        for (SliceId row = 0; row < parents.size(); ++row)
            m_depths[row] = parents[row] != noSlice ? m_depths[parents[row]] + 1 : 0;
    }
    return m_depths[slice];
}

Nanos RankRows::selfTimeOf(SliceId slice)
{
    if (m_selfTimes.empty()) {
        PlainColumn<Nanos> times = filledColumn<Nanos>(rank().size());
        for (const Track& track : rank().tracks)
            m_scoped.sumSelfTimes(
                track, [&](SliceId row, Nanos length) { times[row] = length; },
                [&](SliceId row, Nanos covered) { times[row] = wrappedDifference(times[row], covered); });
        m_selfTimes = std::move(times);
    }
    return m_selfTimes[slice];
}

bool RankRows::isLit(SliceId slice)
{
    if (!m_lit)
        m_lit = highlightOf(m_highlight.get(), m_scoped);
    return *m_lit && slice < rank().size() && (*m_lit)->isLit(slice);
}

IndexedPart& RankRows::partOf(const SqlTable& table)
{
    const auto known = m_parts.find(&table);
    return (known != m_parts.end() ? known : m_parts.emplace(&table, table.partOfRank(*this)).first)->second;
}

JobRows::JobRows(QueryInputs inputs, Execution execution)
    : m_inputs(std::move(inputs)), m_execution(std::move(execution)), m_ranks(ranksIn(m_inputs.scope, *m_inputs.job)),
      m_isAllInMemory(std::ranges::all_of(m_ranks, &JobRank::hasDetail)),
      m_room(roomForQuery(*m_inputs.job, !m_isAllInMemory)), m_allowance(m_room / 2), m_known(m_ranks.size()),
      m_isLeftOut(m_ranks.size())
{
    for (const JobRank* rank : m_ranks)
        m_sliceCount += double(rank->data->sliceCount());
    announceReading(m_ranks, m_execution);
}

std::size_t JobRows::positionFrom(std::int64_t number) const
{
    return std::size_t(std::ranges::lower_bound(m_ranks, number, {}, &JobRank::number) - m_ranks.begin());
}

std::shared_ptr<RankRows> JobRows::rowsAt(std::size_t position)
{
    std::shared_ptr<RankRows> rows = m_known[position].lock();
    if (rows || m_isLeftOut[position] != 0)
        return rows;
    const JobRank& rank = *m_ranks[position];
    try {
        rows = rank.hasDetail()
                   ? m_lasting.emplace_back(std::make_shared<RankRows>(rank, m_inputs, m_execution.stop, true))
                   : read(rank);
    } catch (const DetailMissing& missing) {
        if (!m_execution.coverage)
            throw;
        m_execution.coverage->leaveOut(rank, missing.what());
        m_isLeftOut[position] = 1;
    }
    m_known[position] = rows;
    return rows;
}

std::shared_ptr<RankRows> JobRows::rowsWithId(std::int64_t id)
{
    const std::size_t position = positionFrom(rankOfSqlId(id));
    return position < m_ranks.size() && m_ranks[position]->number == rankOfSqlId(id) ? rowsAt(position) : nullptr;
}

std::shared_ptr<RankRows> JobRows::read(const JobRank& rank)
{
    Coverage* const coverage = m_execution.coverage.get();
    if (coverage != nullptr && coverage->reach() == Coverage::Reach::Memory)
        throw DetailMissing("");
    const std::uint64_t bytes = rank.summary->detailBytes;
    for (; !m_recent.empty() && m_recentBytes + bytes > roomForRecentRanks(*m_inputs.job); m_recent.pop_front())
        m_recentBytes -= m_recent.front().second;
    // The reservation ends with the reading. A join needs two ranks at once, and would wait for itself.
    JobRank entry = rank;
    entry.data = readDetail(rank, m_execution.stop).first;
    if (coverage != nullptr)
        coverage->ranksRead = coverage->ranksRead % std::max<std::int64_t>(coverage->ranksToRead, 1) + 1;
    m_recent.emplace_back(std::make_shared<RankRows>(std::move(entry), m_inputs, m_execution.stop, false), bytes);
    m_recentBytes += bytes;
    if (constexpr std::size_t manyTimes = 8; ++m_readings == manyTimes * m_ranks.size())
        notes.push_back({Severity::Info, "ranks-read-again",
                         "The ranks do not fit in memory, and this query read them many times over. It is faster if "
                         "its joins match rank, and its subqueries are ordered by rank first."});
    return m_recent.back().first;
}

IndexedPart& JobRows::partOf(const SqlTable& table)
{
    const auto known = m_parts.find(&table);
    return (known != m_parts.end() ? known : m_parts.emplace(&table, table.wholePart(*this)).first)->second;
}

} // namespace traceloom
