#include "core/structure/clocks/clock_fit.h"

#include "core/base/statistics.h"

#include <cmath>

namespace traceloom {
namespace {

constexpr std::size_t fewestSamplesForDrift = 8;
constexpr double smallestDriftInAll = 10'000; // over the whole capture, in nanoseconds
constexpr double greatestDrift = 2e-3;        // no working clock is further off

ClockFit fitWithDrift(const std::vector<ClockSample>& samples, double drift, Nanos pivot)
{
    // Differences from the first sample are small enough for a double.
    const ClockSample first = samples.front();
    std::vector<double> rests;
    rests.reserve(samples.size());
    for (const ClockSample& sample : samples)
        rests.push_back(double(sample.ahead) - double(first.ahead) - drift * double(sample.time - first.time));
    const double middle = medianOf(rests);
    for (double& rest : rests)
        rest = std::abs(rest - middle);
    std::ranges::sort(rests);
    return {first.ahead + std::llround(middle + drift * double(pivot - first.time)), drift, medianOf(rests),
            rests[rests.size() * 4 / 5]};
}

} // namespace

ClockFit fitClock(std::vector<ClockSample> samples, Nanos pivot)
{
    std::ranges::sort(samples, {}, &ClockSample::time);
    const ClockFit level = fitWithDrift(samples, 0, pivot);
    if (samples.size() < fewestSamplesForDrift)
        return level;

    std::vector<double> slopes;
    for (std::size_t i = 0, half = samples.size() / 2; i < half; ++i) {
        if (const Nanos between = samples[i + half].time - samples[i].time; between > 0)
            slopes.push_back((double(samples[i + half].ahead) - double(samples[i].ahead)) / double(between));
    }
    const double drift = medianOf(std::move(slopes));
    if (std::abs(drift) > greatestDrift)
        return level;
    const ClockFit sloped = fitWithDrift(samples, drift, pivot);
    const double inAll = std::abs(drift) * double(samples.back().time - samples.front().time);
    return inAll > std::max(smallestDriftInAll, 10 * sloped.deviation) ? sloped : level;
}

} // namespace traceloom
