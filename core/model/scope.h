#pragma once

#include "core/base/intervals.h"
#include "core/base/number_set.h"
#include "core/base/parallel.h"
#include "core/model/job.h"
#include "core/model/rank_source.h"

namespace traceloom {

// The part of a job that analyses look at. What is unset does not restrict.
struct Scope {
    std::optional<NumberSet> ranks;
    std::optional<NumberSet> steps;
    std::optional<TimeRange> range; // in job time
    // Only beside steps. Ranks and runs differ in their phases, so of those steps each keeps its own that have this
    // one.
    std::optional<Phase> phase;

    bool isEverything() const { return !ranks && !steps && !range; }
    bool hasRank(int number) const { return !ranks || ranks->contains(number % comparedRankBase); }
    bool operator==(const Scope&) const = default;
};

// What the job is meant to be seen under: everything, or the scope of an extract.
Scope ownScopeOf(const Job& job);
// Empty unless that scope does not fit one of its extracts, or one of the run that it is compared with.
std::string lostScopeNotice(const Job& job);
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
// Slices that are not in memory are read when they are first asked for, which may throw DetailMissing, and are
// dropped with this object. So no result may point into them.
class ScopedRank {
public:
    ScopedRank(const JobRank& rank, const Scope& scope, std::stop_token stop = {}, Coverage* coverage = nullptr);
    ScopedRank(const ScopedRank&) = delete;
    ScopedRank& operator=(const ScopedRank&) = delete;

    // These read nothing.
    int number() const { return m_place.number; }
    const JobRank& place() const { return m_place; }
    const RankSummary* summary() const { return m_place.hasDetail() ? nullptr : m_place.summary.get(); }
    bool hasAllTime() const { return m_range == TimeRange::everything(); }
    bool hasAllSteps() const { return m_hasAllSteps; }
    bool isWhole() const { return m_hasAllSteps && hasAllTime(); }

    const JobRank& entry() const { return m_entry != nullptr ? *m_entry : read(); }
    const Rank& rank() const { return *entry().data; }
    const JobRank& laidOutEntry() const;
    const RankLayout& layout() const { return *laidOutEntry().layout; }

    TimeRange range() const { return m_range; }
    const std::stop_token& stop() const { return m_stop; }

    bool hasStep(StepId step) const { return m_hasAllSteps || (step != noStep && m_steps[step] != 0); }
    bool contains(SliceId slice) const
    {
        return m_range.isReachedBy(rank().range(slice)) && hasStep(rank().step[slice]);
    }
    // A counter's sample belongs to the steps in whose time it lies.
    bool containsSample(Nanos time) const
    {
        return m_range.contains(time) && (m_hasAllSteps || m_stepTimes.lengthWithin({time, time + 1}) > 0);
    }
    TimeRange clipped(SliceId slice) const { return rank().range(slice).clipped(m_range); }

    // visit(slice, clipped range), in row order.
    template <class Visit>
    void forEachSlice(const Track& track, Visit visit) const
    {
        forEachInRange(track, [&, &steps = rank().step](SliceId slice, TimeRange range) {
            if (m_hasAllSteps || hasStep(steps[slice]))
                visit(slice, range);
        });
    }

    template <class Visit>
    void forEachSlice(Visit visit) const
    {
        for (const Track& track : rank().tracks)
            forEachSlice(track, visit);
    }

    // visit(slice, clipped range) for the device work of all tracks, by start.
    template <class Visit>
    void forEachWork(Visit visit) const
    {
        throwIfStopped(m_stop);
        const Rank& own = rank();
        const auto visitIfInScope = [&](std::size_t, SliceId slice) {
            if (const TimeRange range = own.range(slice);
                m_range.isReachedBy(range) && (m_hasAllSteps || hasStep(own.step[slice])))
                visit(slice, range.clipped(m_range));
        };
        scanColumns(std::size_t(0), workBeforeEnd(), visitIfInScope, own.work);
    }

    // add(slice, clipped length) once for each slice, and after that subtract(slice, time) for what its
    // direct children cover. What remains is its self time.
    template <class Add, class Subtract>
    void sumSelfTimes(const Track& track, Add add, Subtract subtract) const
    {
        const Rank& own = rank();
        const PackedColumn<SliceId>& parents = own.parent;
        const auto sum = [&](auto isInSteps) {
            const auto visit = [&](SliceId slice, TimeRange range, SliceId parent) {
                if (isInSteps(slice))
                    add(slice, range.end - range.start);
                if (parent != noSlice && isInSteps(parent))
                    subtract(parent, range.end - range.start);
            };
            forEachInRange(track, visit, parents);
            // Time that two children share was taken twice.
            auto overlap = std::ranges::lower_bound(own.overlaps, track.begin, {}, &SiblingOverlap::slice);
            for (; overlap != own.overlaps.end() && overlap->slice < track.end; ++overlap) {
                const Nanos shared =
                    TimeRange{own.start[overlap->slice], overlap->coveredUntil}.clipped(m_range).length();
                if (shared > 0 && isInSteps(parents[overlap->slice]))
                    subtract(parents[overlap->slice], -shared);
            }
        };
        if (m_hasAllSteps)
            sum([](SliceId) { return true; });
        else
            sum([&](SliceId slice) { return hasStep(own.step[slice]); });
    }

private:
    // visit(slice, its clipped range, its value in each of `more`)
    template <class Visit, class... Values>
    void forEachInRange(const Track& track, Visit visit, const PackedColumn<Values>&... more) const
    {
        const Rank& own = rank();
        const SliceId end = own.firstFrom(track, m_range.end);
        const auto visitIfInRange = [&, scope = m_range](SliceId slice, Nanos start, Nanos duration, Values... values) {
            if (const TimeRange range{start, start + duration}; scope.isReachedBy(range))
                visit(slice, range.clipped(scope), values...);
        };
        const auto visitWhole = [&](SliceId slice, Nanos start, Nanos duration, Values... values) {
            visit(slice, TimeRange{start, start + duration}, values...);
        };
        for (SliceId slice = track.begin, next = 0; slice < end; slice = next) {
            const SliceId block = slice / Rank::blockSize;
            next = std::min(end, (block + 1) * Rank::blockSize);
            if (block % 256 == 0)
                throwIfStopped(m_stop);
            if (own.blockEnd[block] < m_range.start)
                continue;
            if (own.start[slice] >= m_range.start && own.blockEnd[block] < m_range.end)
                scanColumns(slice, next, visitWhole, own.start, own.duration, more...);
            else
                scanColumns(slice, next, visitIfInRange, own.start, own.duration, more...);
        }
    }

    // How much of the work starts before the range ends.
    std::size_t workBeforeEnd() const;

    const JobRank& read() const;

    const JobRank& m_place;
    Coverage* m_coverage;
    mutable MemoryBudget::Reservation m_reservation;
    mutable JobRank m_read;
    mutable const JobRank* m_entry;
    TimeRange m_range;
    bool m_hasAllSteps;
    std::vector<char> m_steps;
    Intervals m_stepTimes;
    std::stop_token m_stop;
};

// Calls work(ScopedRank), and returns false if the rank had to be left out.
bool tryOnRank(const JobRank& rank, const Scope& scope, const Execution& execution,
               const std::function<void(const ScopedRank&)>& work);
// For the progress of work that may read these ranks.
void announceReading(std::span<const JobRank* const> ranks, const Execution& execution);

// The results of compute(ScopedRank) for some ranks, in their order, computed in parallel. A rank that had to be left
// out has none.
template <class Compute>
auto mapRanks(std::span<const JobRank* const> ranks, const Scope& scope, const Execution& execution, Compute compute)
{
    using Result = std::invoke_result_t<Compute, const ScopedRank&>;
    std::vector<std::optional<Result>> attempts(ranks.size());
    announceReading(ranks, execution);
    parallelFor(ranks.size(), execution, [&](std::size_t i) {
        tryOnRank(*ranks[i], scope, execution, [&](const ScopedRank& scoped) { attempts[i].emplace(compute(scoped)); });
    });
    std::vector<Result> results;
    results.reserve(ranks.size());
    for (std::optional<Result>& attempt : attempts) {
        if (attempt)
            results.push_back(std::move(*attempt));
    }
    return results;
}

template <class Compute>
auto mapRanks(const Job& job, const Scope& scope, const Execution& execution, Compute compute)
{
    return mapRanks(ranksIn(scope, job), scope, execution, std::move(compute));
}

// work(task, ScopedRank) for each rank and each task, in parallel. Ranks in memory are shared out task
// by task. One that has to be read is read once for all.
void forEachRankAndTask(std::span<const JobRank* const> ranks, std::size_t taskCount, const Scope& scope,
                        const Execution& execution, const std::function<void(std::size_t, const ScopedRank&)>& work);

// For work that passes over the ranks which would have to be read.
Execution withoutReading(const Execution& execution);

// The traces that its slices take and that are not on this machine.
std::vector<std::string> absentFilesOf(const JobRank& rank);

} // namespace traceloom
