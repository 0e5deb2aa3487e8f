#pragma once

#include "core/formats/importer.h"
#include "core/formats/wire/wire.h"

#include <unordered_map>

namespace traceloom::xplane {

// A named value. Its views are into the file.
struct Stat {
    enum class Kind : std::uint8_t { Real, Unsigned, Signed, Text, Bytes };

    std::string_view name;
    std::uint32_t index = 0; // of its name, among the plane's
    Kind kind = Kind::Signed;
    std::uint64_t bits = 0;
    std::string_view text;

    std::int64_t integer() const { return std::int64_t(bits); }
    double number() const;
};
using Stats = std::vector<Stat>;

inline const Stat* findStat(const Stats& stats, std::string_view name)
{
    const auto found = std::ranges::find(stats, name, &Stat::name);
    return found != stats.end() ? &*found : nullptr;
}
// Zero and empty if it is absent.
inline Stat statNamed(const Stats& stats, std::string_view name)
{
    const Stat* found = findStat(stats, name);
    return found != nullptr ? *found : Stat();
}

struct EventKind {
    std::int64_t id = 0;
    std::uint32_t index = 0; // among the plane's
    std::string_view name;
    std::string_view label;
    Stats stats;
};

struct Line {
    std::int64_t id = 0;
    std::string_view name;
    std::string_view label;
    Nanos timestamp = 0;      // from the space's origin
    std::string_view message; // whose fields 4 are the events
    bool hasEvents = false;

    bool isDerived() const { return std::uint32_t(std::uint64_t(id) - 0xDEADBEEF) <= 1000; }
};

struct Event {
    const EventKind* kind = nullptr;
    Picos start = 0;
    Picos duration = 0;
    std::optional<std::int64_t> occurrences; // then it is a sum, and has no position
    Stats stats;

    // Both ends are rounded down, so that what nests in picoseconds still does.
    TimeRange range() const;
};

struct Plane {
    std::string_view name;
    std::vector<Line> lines;
    Stats stats;
    std::unordered_map<std::int64_t, EventKind> kinds;
    std::unordered_map<std::int64_t, std::pair<std::string_view, std::uint32_t>> statNames;

    bool hasEvents() const { return std::ranges::any_of(lines, &Line::hasEvents); }
    // The N of a name that is the prefix and N.
    std::optional<std::int64_t> numberAfter(std::string_view prefix) const
    {
        return name.starts_with(prefix) ? parseInteger(name.substr(prefix.size())) : std::nullopt;
    }
    // Null for a name that the plane lacks.
    std::optional<Stat> statIn(std::string_view message) const;
    // False, with a count among the omissions, if it cannot be used.
    bool readEvent(const Line& line, std::string_view message, Event& event, Omissions& omissions) const;
};

// The planes of a file, with their events still encoded.
struct Space {
    std::vector<Plane> planes;
    std::optional<Nanos> origin; // Unix time
};

// Passes on the profile's own warnings and errors, and keeps what comes before any damage.
Space readSpace(std::string_view file, ImportOutput& out);

} // namespace traceloom::xplane
