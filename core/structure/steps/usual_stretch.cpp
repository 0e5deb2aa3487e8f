#include "core/structure/steps/usual_stretch.h"

#include "core/base/statistics.h"

#include <utility>

namespace traceloom {
namespace {

// A layer has few kernels that come twice, and a pass has most of them once in every layer.
constexpr double leastRepeatsOfAPass = 6;

struct Occurrences {
    std::size_t total = 0;
    std::size_t stretches = 0;
    std::size_t lastStretch = 0; // counted from 1
};

} // namespace

UsualStretch::UsualStretch(const Rank& rank, std::span<const Launches> stretches)
    : m_rank(rank), m_isUsual(rank.strings.size())
{
    std::vector<Occurrences> ofName(rank.strings.size());
    std::vector<std::size_t> sizes;
    for (const Launches stretch : stretches) {
        sizes.push_back(stretch.size());
        for (const LaunchTime& launch : stretch) {
            Occurrences& own = ofName[rank.typeOf(launch.slice).name];
            ++own.total;
            own.stretches += std::exchange(own.lastStretch, sizes.size()) != sizes.size() ? 1 : 0;
        }
    }
    for (const SliceType& type : rank.types) {
        const Occurrences& own = ofName[type.name];
        m_isUsual[type.name] = own.stretches * 2 > stretches.size();
        if (m_isUsual[type.name] && type.has(Trait::Attention))
            m_attentionCount = std::max(m_attentionCount, (own.total + own.stretches / 2) / own.stretches);
    }
    m_size = medianOf(std::move(sizes));
}

bool UsualStretch::isLike(Launches stretch) const
{
    const auto usual = std::size_t(std::ranges::count_if(
        stretch, [&](const LaunchTime& own) { return m_isUsual[m_rank.typeOf(own.slice).name]; }));
    return m_size >= fewestLaunches && usual * 5 >= m_size * 4 && stretch.size() * 4 <= m_size * 5;
}

bool UsualStretch::hasForeignComputation(Launches stretch) const
{
    return std::ranges::any_of(stretch, [&](const LaunchTime& own) {
        const SliceType& type = m_rank.typeOf(own.slice);
        return !m_isUsual[type.name] && (type.workClass == WorkClass::Computation || type.role == Role::Operator);
    });
}

bool UsualStretch::repeatsItself() const
{
    return m_size >= fewestLaunches &&
           double(m_size) >= leastRepeatsOfAPass * double(std::ranges::count(m_isUsual, true));
}

} // namespace traceloom
