#pragma once

#include "core/layout/lane.h"

#include <utility>

namespace traceloom {

// Deals slices, given in start order, to the first lane that is free.
class LaneDealer {
public:
    explicit LaneDealer(const Rank& rank) : m_rank(rank) {}

    std::size_t deal(SliceId slice, std::size_t firstLane = 0)
    {
        // Giving up the search keeps thousands of concurrent slices from costing their square.
        constexpr std::size_t maxProbes = 256;
        std::size_t lane = firstLane;
        const TimeRange range = m_rank.range(slice);
        while (lane < m_ends.size() && m_ends[lane] > range.start)
            lane = lane + 1 < firstLane + maxProbes ? lane + 1 : m_ends.size();
        if (lane == m_ends.size()) {
            m_ends.emplace_back();
            m_lanes.emplace_back();
        }
        m_ends[lane] = range.end;
        m_lanes[lane].push_back(slice);
        return lane;
    }

    void appendTo(std::vector<Lane>& lanes)
    {
        for (PlainColumn<SliceId>& slices : m_lanes)
            lanes.emplace_back(m_rank, std::exchange(slices, {}));
    }

private:
    const Rank& m_rank;
    std::vector<Nanos> m_ends;
    std::vector<PlainColumn<SliceId>> m_lanes;
};

} // namespace traceloom
