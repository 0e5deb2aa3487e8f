#include "core/structure/calls/matching.h"

#include "core/base/parallel.h"
#include "core/structure/calls/operations.h"

namespace traceloom {
namespace {

// Clocks that differ by less than 50 µs are left as they are.
constexpr Nanos toleranceOfEnds = 60'000;

struct Meeting {
    Nanos overlap = 0; // negative if one call ended before another began
    Nanos spreadOfEnds = 0;
    Nanos shortest = 0;
    Nanos latestStart = 0;
};

TimeRange alignedRange(const Job& job, CallRef ref)
{
    return job.ranks[ref.rank].toJob(callOf(job, ref).range);
}

Meeting meetingOf(const Job& job, std::span<const CallRef> members)
{
    TimeRange shared = TimeRange::everything();
    Nanos latestEnd = TimeRange::nothing().end;
    Nanos shortest = maxDuration;
    for (const CallRef member : members) {
        const TimeRange range = alignedRange(job, member);
        shared = shared.clipped(range);
        latestEnd = std::max(latestEnd, range.end);
        shortest = std::min(shortest, range.length());
    }
    return {shared.end - shared.start, latestEnd - shared.end, shortest, shared.start};
}

class ChannelMatcher {
public:
    ChannelMatcher(const Job& job, const Channel& channel, const StringPool& operations, std::vector<CallRef>& members,
                   std::vector<std::vector<char>>& isMatched)
        : m_job(job), m_channel(channel), m_members(members), m_isMatched(isMatched),
          m_isOnHost(job.ranks[channel.series.front().rank].digest->calls.areOnHost),
          m_isCertain(job.ranks[channel.series.front().rank].digest->calls.areCertain),
          m_mayLeaveEarly(channel.isNamed && (channel.isMessage || !endsTogether(operations[channel.operation])))
    {
    }

    void matchByOrder()
    {
        std::vector<CallRef> accepted;
        std::size_t proposed = 0;
        forEachCounterpart(m_job, m_channel, [&](std::span<const CallRef> members) {
            // Kernels follow each other closely, so a sliver of overlap may be one with a neighbour.
            const Meeting meeting = meetingOf(m_job, members);
            proposed += members.size();
            if (m_isCertain || (m_mayLeaveEarly && isPossible(members)) || meeting.spreadOfEnds <= toleranceOfEnds ||
                meeting.overlap >= (m_isOnHost ? 0 : std::min(toleranceOfEnds, meeting.shortest / 2)))
                accepted.insert(accepted.end(), members.begin(), members.end());
        });
        // Ranks of different groups overlap often by chance, but not nearly always.
        if (m_channel.isGuess && accepted.size() * 10 < proposed * 9)
            return;
        for (std::size_t first = 0; first < accepted.size(); first += m_channel.series.size())
            accept(std::span(accepted).subspan(first, m_channel.series.size()));
    }

    void matchByEnd()
    {
        if (m_isCertain)
            return;
        std::vector<std::vector<CallRef>> waiting; // the earliest end last
        for (const CallSeries& series : m_channel.series) {
            std::vector<CallRef>& own = waiting.emplace_back();
            for (const std::uint32_t call : series.calls) {
                if (m_isMatched[series.rank][call] == 0)
                    own.push_back({series.rank, call});
            }
            std::ranges::sort(own, std::greater(), [&](CallRef ref) { return callOf(m_job, ref).range.end; });
        }
        std::vector<CallRef> heads(waiting.size());
        while (std::ranges::none_of(waiting, [](const auto& own) { return own.empty(); })) {
            std::ranges::transform(waiting, heads.begin(), [](const auto& own) { return own.back(); });
            const Meeting meeting = meetingOf(m_job, heads);
            const bool fits = isConvincing(meeting) && haveSameSequence(heads);
            if (fits)
                accept(heads);
            const Nanos passedBy =
                std::max(meeting.latestStart + meeting.overlap, meeting.latestStart - toleranceOfEnds);
            for (std::vector<CallRef>& own : waiting) {
                if (fits || alignedRange(m_job, own.back()).end <= passedBy)
                    own.pop_back();
            }
        }
    }

    // Between two matches, or where there is none, calls that are equally many on all members keep their order.
    void matchTheRest()
    {
        if (!m_mayLeaveEarly || m_isCertain)
            return;
        std::vector<std::vector<std::vector<CallRef>>>
            gaps; // of each member, before each of its matches and after the last
        for (const CallSeries& series : m_channel.series) {
            std::vector<std::vector<CallRef>>& own = gaps.emplace_back(1);
            for (const std::uint32_t call : series.calls) {
                if (m_isMatched[series.rank][call] != 0)
                    own.emplace_back();
                else
                    own.back().push_back({series.rank, call});
            }
        }
        const std::size_t count = gaps.front().size();
        std::vector<CallRef> members(gaps.size());
        for (std::size_t gap = count > 1 ? 1 : 0; gap < std::max<std::size_t>(count - 1, 1); ++gap) {
            const std::size_t size = gaps.front()[gap].size();
            if (!std::ranges::all_of(gaps, [&](const auto& own) { return own[gap].size() == size; }))
                continue;
            for (std::size_t nth = 0; nth < size; ++nth) {
                std::ranges::transform(gaps, members.begin(), [&](const auto& own) { return own[gap][nth]; });
                if (isPossible(members) && haveSameSequence(members))
                    accept(members);
            }
        }
    }

private:
    // Nothing arrives before it is sent. But gloo opens a send's range after it has handed the data over, and the
    // thread may lose its core in between.
    bool isPossible(std::span<const CallRef> members) const
    {
        constexpr Nanos toleranceOnHost = 20'000'000;
        return !m_channel.isMessage ||
               alignedRange(m_job, members[1]).end + (m_isOnHost ? toleranceOnHost : toleranceOfEnds) >=
                   alignedRange(m_job, members[0]).start;
    }

    bool isConvincing(const Meeting& meeting) const
    {
        if (m_isOnHost)
            return meeting.overlap >= 0;
        return meeting.overlap >= 0 && meeting.spreadOfEnds <= std::max(toleranceOfEnds, meeting.shortest / 4);
    }

    bool haveSameSequence(std::span<const CallRef> members) const
    {
        return m_channel.isMessage || std::ranges::all_of(members, [&](CallRef member) {
                   return callOf(m_job, member).sequence == callOf(m_job, members.front()).sequence;
               });
    }

    void accept(std::span<const CallRef> members)
    {
        m_members.insert(m_members.end(), members.begin(), members.end());
        for (const CallRef member : members)
            m_isMatched[member.rank][member.call] = 1;
    }

    const Job& m_job;
    const Channel& m_channel;
    std::vector<CallRef>& m_members; // of one collective after another
    std::vector<std::vector<char>>& m_isMatched;
    bool m_isOnHost;
    bool m_isCertain;
    bool m_mayLeaveEarly; // a sender or a root, whose data waits in a buffer
};

} // namespace

void matchCalls(const Job& job, const std::vector<Channel>& channels, Collectives& out)
{
    std::vector<std::vector<char>> isMatched;
    for (const JobRank& rank : job.ranks)
        isMatched.emplace_back(rank.digest->calls.calls.size());
    // No call is in two channels.
    std::vector<std::vector<CallRef>> members(channels.size());
    parallelFor(channels.size(), {}, [&](std::size_t i) {
        ChannelMatcher matcher(job, channels[i], out.operations, members[i], isMatched);
        matcher.matchByOrder();
        if (!channels[i].isGuess)
            matcher.matchByEnd();
        matcher.matchTheRest();
    });
    for (std::size_t i = 0; i < channels.size(); ++i) {
        const Channel& channel = channels[i];
        for (std::size_t first = 0; first < members[i].size(); first += channel.series.size())
            out.list.push_back({channel.group, channel.operation, std::uint32_t(out.members.size() + first),
                                std::uint32_t(channel.series.size()), channel.isMessage});
        out.members.insert(out.members.end(), members[i].begin(), members[i].end());
    }
}

} // namespace traceloom
