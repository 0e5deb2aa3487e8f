#include "core/layout/counter_extremes.h"

namespace traceloom {
namespace {

constexpr std::size_t blockSize = PackedIntegers::blockSize;

// The last of `count` ascending times that is not after `time`, or the first. It has no branch to guess.
template <class Times>
std::size_t lastUpTo(const Times& times, std::size_t count, Nanos time)
{
    std::size_t found = 0;
    for (; count > 1; count -= count / 2)
        found += count / 2 * std::size_t(times[found + count / 2] <= time);
    return found;
}

} // namespace

CounterExtremes::CounterExtremes(const Counter& counter)
{
    for (std::size_t i = 0; i < counter.times.size(); i += blockSize)
        m_blockStarts.push_back(counter.times[i]);
    std::vector<double> level(counter.values.size() / fanOut + 1, ValueRange().high);
    const auto include = [&](std::size_t i, double value) {
        m_extremes.include({value, value});
        level[i / fanOut] = std::max(level[i / fanOut], value);
    };
    scanColumns(std::size_t(0), counter.values.size(), include, counter.values);
    while (level.size() > 2) {
        const std::vector<double>& below = m_levels.emplace_back(std::move(level));
        level = std::vector<double>(below.size() / fanOut + 1, ValueRange().high);
        for (std::size_t i = 0; i < below.size(); ++i)
            level[i / fanOut] = std::max(level[i / fanOut], below[i]);
    }
}

// In two passes, so that the misses of the cache are waited for together.
std::vector<std::size_t> CounterExtremes::countsUpTo(const Counter& counter, std::span<const Nanos> borders) const
{
    const PackedIntegers& times = counter.times.parts.front();
    const std::size_t firstBlock = lastUpTo(m_blockStarts, m_blockStarts.size(), borders.front());
    const auto blocks = std::span(m_blockStarts)
                            .first(lastUpTo(m_blockStarts, m_blockStarts.size(), borders.back()) + 1)
                            .subspan(firstBlock);
    std::vector<std::size_t> counts(borders.size());
    for (std::size_t i = 0; i < borders.size(); ++i) {
        counts[i] = (firstBlock + lastUpTo(blocks, blocks.size(), borders[i])) * blockSize;
        prefetch(times.valueAddress(std::min(counts[i] + blockSize / 2, times.size() - 1)));
    }
    for (std::size_t i = 0; i < borders.size(); ++i) {
        const PackedIntegers::BlockReader block = times.blockOf(counts[i]);
        const std::size_t last = lastUpTo(block, std::min(blockSize, times.size() - counts[i]), borders[i]);
        prefetch(counter.values.parts.front().valueAddress(counts[i] + last));
        counts[i] += last + std::size_t(block[last] <= borders[i]);
    }
    return counts;
}

double CounterExtremes::highest(const Counter& counter, std::size_t first, std::size_t last) const
{
    double found = counter.values[first];
    // The groups at both ends. Reading some twice costs less than a loop of unknown length.
    const auto includeEnds = [&](const auto& valueAt) {
        double other = found;
        for (std::size_t step = 0; step < fanOut; ++step) {
            found = std::max(found, valueAt(std::min(first + step, last)));
            other = std::max(other, valueAt(last - std::min(step, last - first)));
        }
        found = std::max(found, other);
    };
    if (first < last)
        includeEnds([&](std::size_t i) { return counter.values[i]; });
    for (auto level = m_levels.begin(); last - first >= 2 * fanOut; ++level) {
        first = first / fanOut + 1;
        last = last / fanOut - 1;
        includeEnds([&](std::size_t i) { return (*level)[i]; });
    }
    return found;
}

std::vector<double> CounterExtremes::highestBetween(const Counter& counter, std::span<const Nanos> borders) const
{
    std::vector<double> highs(borders.size() - 1, ValueRange().high);
    if (counter.times.empty())
        return highs;
    const std::vector<std::size_t> counts = countsUpTo(counter, borders);
    for (std::size_t i = 0; i < highs.size(); ++i) {
        if (counts[i + 1] > 0)
            highs[i] =
                highest(counter, std::min(std::max<std::size_t>(counts[i], 1), counts[i + 1]) - 1, counts[i + 1] - 1);
    }
    return highs;
}

} // namespace traceloom
