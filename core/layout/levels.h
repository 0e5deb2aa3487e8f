#pragma once

#include "core/model/rank.h"

namespace traceloom {

// A sum over time, such as the length of a queue, to which each item adds its amount for a while.
class Level {
public:
    void add(TimeRange range, double amount);
    bool isEmpty() const { return m_rises.empty(); }
    std::size_t itemCount() const { return m_rises.size(); }
    void add(const Level& other);

    // visit(range, sum) in time order, for each stretch of some length in which there are items.
    template <class Visit>
    void forEachStretch(Visit visit)
    {
        sortChanges();
        double sum = 0;
        Nanos now = 0;
        for (std::size_t rise = 0, fall = 0; fall < m_falls.size();) {
            const bool rises = rise < m_rises.size() && m_rises[rise].time < m_falls[fall].time;
            const Change& change = rises ? m_rises[rise] : m_falls[fall];
            if (rise > fall && change.time > now)
                visit(TimeRange{now, change.time}, sum);
            now = change.time;
            ++(rises ? rise : fall);
            sum = rise == fall ? 0 : sum + (rises ? change.amount : -change.amount); // no rounding is carried on
        }
    }

private:
    struct Change {
        Nanos time;
        double amount;
    };

    void sortChanges();

    std::vector<Change> m_rises;
    std::vector<Change> m_falls;
};

// From the start of the work's launch to its own. It has no length if there is no launch.
inline TimeRange queuedRange(const Rank& rank, SliceId work)
{
    return {rank.start[rank.launch[work] != noSlice ? rank.launch[work] : work], rank.start[work]};
}

// It has a length, so that the shortest copy counts too.
inline TimeRange copyRange(const Rank& rank, const Copy& copy)
{
    return {rank.start[copy.work], std::max(rank.end(copy.work), rank.start[copy.work] + 1)};
}

// For the timeline: the queues of the busiest streams and the sum of the others, and each type's bandwidth.
std::vector<Counter> levelCounters(const Rank& rank);

} // namespace traceloom
