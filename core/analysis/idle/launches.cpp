#include "core/analysis/idle/launches.h"

namespace traceloom {

Launches::Launches(const ScopedRank& scoped)
{
    const Rank& rank = scoped.rank();
    std::vector<std::pair<SliceId, SliceId>> launched;
    scoped.forEachWork([&](SliceId work, TimeRange) {
        if (rank.launch[work] != noSlice)
            launched.emplace_back(rank.launch[work], work);
    });
    std::ranges::stable_sort(launched, {}, &std::pair<SliceId, SliceId>::first);
    m_work.reserve(launched.size());
    for (const auto& [call, work] : launched) {
        m_work.push_back(work);
        if (m_launches.empty() || m_launches.back().call != call)
            m_launches.push_back({call, {&m_work.back(), 0}});
        m_launches.back().work = {m_launches.back().work.data(), m_launches.back().work.size() + 1};
    }
}

} // namespace traceloom
