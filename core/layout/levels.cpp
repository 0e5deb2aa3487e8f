#include "core/layout/levels.h"

#include <map>
#include <numeric>

namespace traceloom {
namespace {

constexpr std::size_t queuesShownApart = 3;

Counter counterOf(std::string name, Level& level)
{
    Counter counter{std::move(name)};
    std::optional<Nanos> end; // of the stretch before
    const auto add = [&](Nanos time, double value) {
        counter.times.push_back(time);
        counter.values.push_back(value);
    };
    level.forEachStretch([&](TimeRange range, double sum) {
        if (end && *end != range.start)
            add(*end, 0);
        add(range.start, sum);
        end = range.end;
    });
    if (end)
        add(*end, 0);
    counter.times.seal();
    counter.values.seal();
    return counter;
}

} // namespace

void Level::add(TimeRange range, double amount)
{
    if (range.length() == 0)
        return;
    m_rises.push_back({range.start, amount});
    m_falls.push_back({range.end, amount});
}

void Level::add(const Level& other)
{
    m_rises.insert(m_rises.end(), other.m_rises.begin(), other.m_rises.end());
    m_falls.insert(m_falls.end(), other.m_falls.begin(), other.m_falls.end());
}

void Level::sortChanges()
{
    for (std::vector<Change>* changes : {&m_rises, &m_falls}) {
        if (!std::ranges::is_sorted(*changes, {}, &Change::time))
            std::ranges::stable_sort(*changes, {}, &Change::time);
    }
}

std::vector<Counter> levelCounters(const Rank& rank)
{
    const Streams& streams = rank.meaning.streams;
    std::vector<Level> queues(streams.size());
    std::map<std::string_view, Level> bandwidths;
    for (const SliceId work : rank.work)
        queues[streams.of(work)].add(queuedRange(rank, work), 1);
    for (const Copy& copy : rank.meaning.copies)
        bandwidths[rank.strings[copy.kind]].add(copyRange(rank, copy), copy.gigabytesPerSecond);

    std::vector<StreamId> busiest(streams.size());
    std::iota(busiest.begin(), busiest.end(), 0);
    std::erase_if(busiest, [&](StreamId stream) { return queues[stream].isEmpty(); });
    std::ranges::stable_sort(busiest, std::greater(), [&](StreamId stream) { return queues[stream].itemCount(); });
    std::vector<Counter> counters;
    Level others;
    for (const StreamId stream : busiest) {
        if (counters.size() < queuesShownApart || busiest.size() == queuesShownApart + 1)
            counters.push_back(counterOf("Queue · stream " + streams[stream].name, queues[stream]));
        else
            others.add(queues[stream]);
    }
    if (!others.isEmpty())
        counters.push_back(counterOf("Queue · other streams", others));
    for (auto& [type, level] : bandwidths)
        counters.push_back(counterOf(std::string(type) + " · GB/s", level));
    return counters;
}

} // namespace traceloom
