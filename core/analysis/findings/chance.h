#pragma once

#include <cstddef>
#include <vector>

namespace traceloom {

// Healthy ranks have a slow step now and then, and among a thousand some have several in a row. This tells how
// many such ranks to expect. All values are a step's excess as a share of its length.
class SlowByChance {
public:
    // `ordinarySteps` are all those of the ranks that are not under suspicion.
    SlowByChance(std::vector<double> ordinarySteps, std::size_t rankCount);

    // How many ranks would do as badly as one with these among its `stepCount` steps, in over half of them.
    double ranksAsSlowAs(std::vector<double> slowSteps, std::size_t stepCount) const;

private:
    std::vector<double> m_ordinarySteps; // sorted
    std::size_t m_rankCount;
};

} // namespace traceloom
