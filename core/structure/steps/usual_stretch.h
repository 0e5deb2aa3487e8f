#pragma once

#include "core/structure/steps/step_clues.h"

namespace traceloom {

using Launches = std::span<const LaunchTime>;

// What the stretches between two possible borders of a step usually hold.
class UsualStretch {
public:
    UsualStretch(const Rank& rank, std::span<const Launches> stretches);

    bool isLike(Launches stretch) const;
    // Such as a model's embedding or head, beside its layers.
    bool hasForeignComputation(Launches stretch) const;
    // Whether most of its kernels come many times, as those of a pass do, or those of a layer's experts.
    bool repeatsItself() const;
    // As one layer of a transformer has.
    bool hasOneAttention() const { return m_attentionCount == 1; }
    bool holdsLayers() const { return repeatsItself() && !hasOneAttention(); }
    std::size_t size() const { return m_size; }

private:
    const Rank& m_rank;
    std::vector<bool> m_isUsual; // by name
    std::size_t m_size = 0;
    std::size_t m_attentionCount = 0; // of the most frequent kernel that computes it
};

// Fewer are no stretch.
constexpr std::size_t fewestLaunches = 2;

} // namespace traceloom
