#pragma once

#include "core/model/job.h"
#include "core/support/number_set.h"
#include "core/support/parallel.h"

namespace traceloom {

// The part of a job that analyses look at. What is unset does not restrict.
struct Scope {
    std::optional<NumberSet> ranks;
    std::optional<NumberSet> steps;
    std::optional<TimeRange> range; // in job time

    bool isEverything() const { return !ranks && !steps && !range; }
    bool hasRank(int number) const { return !ranks || ranks->contains(number % comparedRankBase); }
    bool operator==(const Scope&) const = default;
};

// "ranks 0,4-7 · step 3"
std::string describe(const Scope& scope, const Job& job);
// The stretch of job time that the scope covers.
TimeRange extentOf(const Scope& scope, const Job& job);
std::vector<const JobRank*> ranksIn(const Scope& scope, const Job& job);
// Those of the run that the job is compared with.
std::vector<const JobRank*> comparedRanksIn(const Scope& scope, const Job& job);
// Both, with each compared rank after the job's of the same number.
std::vector<const JobRank*> drawnRanksIn(const Scope& scope, const Job& job);

// One rank as a scope sees it: steps keep their slices whole, and a range clips them.
// Times are on the rank's own clock. The walks throw Cancelled.
class ScopedRank {
public:
    ScopedRank(const JobRank& rank, const Scope& scope, std::stop_token stop = {});

    int number() const { return m_entry.number; }
    const JobRank& entry() const { return m_entry; }
    const Rank& rank() const { return m_rank; }
    const RankIndex& index() const { return *m_entry.index; }

    TimeRange range() const { return m_range; }
    const std::stop_token& stop() const { return m_stop; }

    bool hasStep(StepIndex step) const { return m_hasAllSteps || (step != noStep && m_steps[step] != 0); }
    bool contains(SliceIndex slice) const
    {
        return m_range.isReachedBy(m_rank.range(slice)) && hasStep(m_rank.step[slice]);
    }
    TimeRange clipped(SliceIndex slice) const { return m_rank.range(slice).clipped(m_range); }

    // visit(slice, clipped range), in row order.
    template <class Visit>
    void forEachSlice(const Track& track, Visit visit) const
    {
        forEachInRange(track, [&](SliceIndex slice, TimeRange range) {
            if (m_hasAllSteps || hasStep(m_rank.step[slice]))
                visit(slice, range);
        });
    }

    template <class Visit>
    void forEachSlice(Visit visit) const
    {
        for (const Track& track : m_rank.tracks)
            forEachSlice(track, visit);
    }

    // visit(slice, clipped range) for the device work of all tracks, by start.
    template <class Visit>
    void forEachWork(Visit visit) const
    {
        throwIfStopped(m_stop);
        for (const SliceIndex slice : workNearRange()) {
            if (contains(slice))
                visit(slice, clipped(slice));
        }
    }

    // add(slice, clipped length) once for each slice, and after that subtract(slice, time) for what its
    // direct children cover. What remains is its self time.
    template <class Add, class Subtract>
    void sumSelfTimes(const Track& track, Add add, Subtract subtract) const
    {
        const SliceIndex* const parents = m_rank.parent.data();
        const auto sum = [&](auto isInSteps) {
            forEachInRange(track, [&](SliceIndex slice, TimeRange range) {
                if (isInSteps(slice))
                    add(slice, range.end - range.start);
                if (parents[slice] != noSlice && isInSteps(parents[slice]))
                    subtract(parents[slice], range.end - range.start);
            });
            // Time that two children share was taken twice.
            auto overlap = std::ranges::lower_bound(m_rank.overlaps, track.begin, {}, &SiblingOverlap::slice);
            for (; overlap != m_rank.overlaps.end() && overlap->slice < track.end; ++overlap) {
                const Nanos shared =
                    TimeRange{m_rank.start[overlap->slice], overlap->coveredUntil}.clipped(m_range).length();
                if (shared > 0 && isInSteps(parents[overlap->slice]))
                    subtract(parents[overlap->slice], -shared);
            }
        };
        if (m_hasAllSteps)
            sum([](SliceIndex) { return true; });
        else
            sum([&](SliceIndex slice) { return hasStep(m_rank.step[slice]); });
    }

private:
    template <class Visit>
    void forEachInRange(const Track& track, Visit visit) const
    {
        const SliceIndex end = m_rank.firstFrom(track, m_range.end);
        for (SliceIndex slice = track.begin; slice < end;) {
            const SliceIndex block = slice / Rank::blockSize;
            const SliceIndex blockEnd = std::min(end, (block + 1) * Rank::blockSize);
            if (block % 256 == 0)
                throwIfStopped(m_stop);
            if (m_rank.blockEnd[block] < m_range.start)
                slice = blockEnd;
            if (slice < blockEnd && m_rank.start[slice] >= m_range.start && m_rank.blockEnd[block] < m_range.end) {
                for (; slice < blockEnd; ++slice)
                    visit(slice, m_rank.range(slice));
            }
            for (; slice < blockEnd; ++slice) {
                if (const TimeRange range = m_rank.range(slice); m_range.isReachedBy(range))
                    visit(slice, range.clipped(m_range));
            }
        }
    }

    std::span<const SliceIndex> workNearRange() const;

    const JobRank& m_entry;
    const Rank& m_rank;
    TimeRange m_range;
    bool m_hasAllSteps;
    std::vector<char> m_steps;
    std::stop_token m_stop;
};

// The results of compute(ScopedRank) for some ranks, in their order, computed in parallel.
template <class Compute>
auto mapRanks(std::span<const JobRank* const> ranks, const Scope& scope, const Execution& execution, Compute compute)
{
    std::vector<std::invoke_result_t<Compute, const ScopedRank&>> results(ranks.size());
    parallelFor(ranks.size(), execution,
                [&](std::size_t i) { results[i] = compute(ScopedRank(*ranks[i], scope, execution.stop)); });
    return results;
}

template <class Compute>
auto mapRanks(const Job& job, const Scope& scope, const Execution& execution, Compute compute)
{
    return mapRanks(ranksIn(scope, job), scope, execution, std::move(compute));
}

} // namespace traceloom
