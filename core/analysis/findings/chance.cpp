#include "core/analysis/findings/chance.h"

#include <algorithm>
#include <cmath>
#include <functional>

namespace traceloom {
namespace {

// The upper tail of the binomial distribution, in logarithms so that many trials do not overflow.
double chanceOfAtLeast(std::size_t hits, std::size_t trials, double chanceOfOne)
{
    if (chanceOfOne <= 0 || chanceOfOne >= 1)
        return chanceOfOne;
    const double logOdds = std::log(chanceOfOne / (1 - chanceOfOne));
    double logTerm = double(trials) * std::log(chanceOfOne);
    double sum = 0;
    for (std::size_t count = trials; count >= hits; --count) {
        sum += std::exp(logTerm);
        logTerm += std::log(double(count) / double(trials - count + 1)) - logOdds;
    }
    return sum;
}

} // namespace

SlowByChance::SlowByChance(std::vector<double> ordinarySteps, std::size_t rankCount)
    : m_ordinarySteps(std::move(ordinarySteps)), m_rankCount(rankCount)
{
    std::ranges::sort(m_ordinarySteps);
}

double SlowByChance::ranksAsSlowAs(std::vector<double> slowSteps, std::size_t stepCount) const
{
    if (m_ordinarySteps.empty())
        return 0;
    std::ranges::sort(slowSteps, std::greater());
    const auto chanceOfWorst = [&](std::size_t count) {
        const auto asSlow = m_ordinarySteps.end() - std::ranges::lower_bound(m_ordinarySteps, slowSteps[count - 1]);
        return chanceOfAtLeast(count, stepCount, double(asSlow) / double(m_ordinarySteps.size()));
    };
    // A rank stands out by how slow its worst steps are, or by how many are slow.
    return double(m_rankCount) * std::min(chanceOfWorst(stepCount / 2 + 1), chanceOfWorst(slowSteps.size()));
}

} // namespace traceloom
