#include "core/formats/perfetto/perfetto_clocks.h"

#include "core/formats/wire/wire.h"

#include <deque>

namespace traceloom::perfetto {

ClockId Clocks::clockFor(std::uint64_t machine, std::uint64_t sequence, std::uint64_t id)
{
    const auto [entry, isNew] =
        m_indexes.try_emplace({machine, id >= 64 && id < 128 ? sequence : 0, id}, ClockId(m_clocks.size()));
    if (isNew)
        m_clocks.push_back({machine});
    return entry->second;
}

void Clocks::addSnapshot(std::string_view message, std::uint64_t machine, std::uint64_t sequence)
{
    constexpr std::size_t mostClocks = 64;
    std::vector<std::pair<ClockId, Nanos>> readings;
    wire::forEach(message, 1, [&](std::string_view entry) {
        const ClockId index = clockFor(machine, sequence, wire::get(entry, 1).value);
        Clock& clock = m_clocks[index];
        clock.multiplier = std::max<std::uint64_t>(wire::get(entry, 4).value, 1);
        clock.isIncremental = wire::get(entry, 3).value != 0;
        clock.latest = 0;
        if (const auto time = read(index, wire::get(entry, 2).value); time && readings.size() < mostClocks)
            readings.emplace_back(index, *time);
    });
    if (const std::uint64_t primary = wire::get(message, 2).value; primary != 0)
        m_primary = primary;
    for (const auto& [from, own] : readings) {
        for (const auto& [to, other] : readings) {
            if (from != to)
                m_clocks[from].beside[to].emplace_back(own, other);
        }
    }
}

std::optional<Nanos> Clocks::read(ClockId clock, std::uint64_t timestamp)
{
    Clock& own = m_clocks[clock];
    const Nanos base = own.isIncremental ? own.latest : 0;
    if (timestamp > std::uint64_t(maxTime - base) / own.multiplier)
        return std::nullopt;
    return own.latest = base + Nanos(timestamp * own.multiplier);
}

void Clocks::findWays()
{
    m_clocks[traceTime].next = traceTime;
    std::deque<ClockId> waiting;
    for (const auto& [key, index] : m_indexes) {
        if (key[2] == m_primary)
            waiting.push_back(*(m_clocks[index].next = index));
    }
    for (; !waiting.empty(); waiting.pop_front()) {
        for (const auto& [other, readings] : m_clocks[waiting.front()].beside) {
            if (m_clocks[other].next)
                continue;
            m_clocks[other].next = waiting.front();
            Readings& back = m_clocks[other].beside[waiting.front()];
            std::ranges::stable_sort(back, {}, &Readings::value_type::first);
            m_clocks[other].towardsNext = &back;
            waiting.push_back(other);
        }
    }
}

std::optional<Nanos> Clocks::toTraceTime(ClockId clock, Nanos time)
{
    if (!m_clocks[traceTime].next)
        findWays();
    for (; m_clocks[clock].next != clock; clock = *m_clocks[clock].next) {
        if (!m_clocks[clock].next)
            return std::nullopt;
        const Readings& readings = *m_clocks[clock].towardsNext;
        const auto after = std::ranges::upper_bound(readings, time, {}, &Readings::value_type::first);
        const auto& [own, other] = after == readings.begin() ? *after : after[-1];
        time = time - own + other;
        if (std::abs(time) > maxTime)
            return std::nullopt;
    }
    return time;
}

} // namespace traceloom::perfetto
