#pragma once

#include "core/base/time.h"

#include <map>
#include <vector>

namespace traceloom::perfetto {

using ClockId = std::uint32_t;
constexpr ClockId traceTime = 0;
constexpr std::uint64_t monotonicClock = 3;

// The clocks of a trace, and the snapshots that relate them.
class Clocks {
public:
    ClockId clockFor(std::uint64_t machine, std::uint64_t sequence, std::uint64_t id);
    void addSnapshot(std::string_view message, std::uint64_t machine, std::uint64_t sequence);
    // A packet's timestamp in nanoseconds, if it is a possible one. Advances an incremental clock.
    std::optional<Nanos> read(ClockId clock, std::uint64_t timestamp);
    // Call once all snapshots are known. Empty if nothing relates the two clocks.
    std::optional<Nanos> toTraceTime(ClockId clock, Nanos time);

private:
    using Readings = std::vector<std::pair<Nanos, Nanos>>;
    struct Clock {
        std::uint64_t machine = 0;
        std::uint64_t multiplier = 1;
        bool isIncremental = false;
        Nanos latest = 0;
        std::map<ClockId, Readings> beside;
        std::optional<ClockId> next; // on the shortest way to trace time, or itself at the end
        const Readings* towardsNext = nullptr;
    };

    void findWays();

    std::vector<Clock> m_clocks{1};
    std::map<std::array<std::uint64_t, 3>, ClockId> m_indexes;
    std::uint64_t m_primary = 6; // boot time
};

} // namespace traceloom::perfetto
