#include "core/formats/xplane/xplane_space.h"

#include <set>

namespace traceloom::xplane {
namespace {

constexpr Nanos earliestUnixTime = 1'000'000'000'000'000;
constexpr Picos mostPicos = 1'000'000'000'000'000'000;

Nanos floorToNanos(Picos time)
{
    return time / 1000 - (time % 1000 < 0 ? 1 : 0);
}

Line lineIn(std::string_view message)
{
    Line line{.message = message};
    wire::forEachField(message, [&](const wire::Field& field) {
        switch (field.number) {
        case 1: line.id = field.integer(); break;
        case 2: line.name = field.bytes; break;
        case 3: line.timestamp = field.integer(); break;
        case 4: line.hasEvents = true; break;
        case 11: line.label = field.bytes; break;
        default: break;
        }
    });
    line.label = line.label.empty() ? line.name : line.label;
    return line;
}

void appendStats(const Plane& plane, std::string_view message, std::uint32_t number, Stats& stats)
{
    wire::forEach(message, number, [&](std::string_view entry) {
        if (const std::optional<Stat> stat = plane.statIn(entry))
            stats.push_back(*stat);
    });
}

// Returns whether all of it was sound.
bool readPlane(std::string_view message, Plane& plane)
{
    std::vector<wire::Field> later; // these need the stats' names, which come last
    bool isSound = true;
    const auto attempt = [&](const auto& read) {
        try {
            read();
        } catch (const wire::Malformed&) {
            isSound = false;
        }
    };
    attempt([&] {
        wire::forEachField(message, [&](const wire::Field& field) {
            if (field.number == 2)
                plane.name = field.bytes;
            else if (field.number == 5)
                attempt([&] {
                    plane.statNames.try_emplace(wire::get(field.bytes, 1).integer(),
                                                wire::get(wire::get(field.bytes, 2).bytes, 2).bytes,
                                                std::uint32_t(plane.statNames.size()));
                });
            else
                later.push_back(field);
        });
    });
    for (const wire::Field& field : later) {
        attempt([&] {
            if (field.number == 3) {
                plane.lines.push_back(lineIn(field.bytes));
            } else if (field.number == 4) {
                const std::string_view entry = wire::get(field.bytes, 2).bytes;
                EventKind kind{wire::get(field.bytes, 1).integer(), std::uint32_t(plane.kinds.size()),
                               wire::get(entry, 2).bytes, wire::get(entry, 4).bytes};
                kind.label = kind.label.empty() ? kind.name : kind.label;
                appendStats(plane, entry, 5, kind.stats);
                plane.kinds.try_emplace(kind.id, std::move(kind));
            } else if (const std::optional<Stat> stat = field.number == 6 ? plane.statIn(field.bytes) : std::nullopt) {
                plane.stats.push_back(*stat);
            }
        });
    }
    return isSound;
}

// Unix times would overflow as picoseconds.
void moveToOrigin(Space& space)
{
    for (const Plane& plane : space.planes) {
        if (const Nanos start = statNamed(plane.stats, "profile_start_time").integer();
            start > 0 && start < maxTime / 2)
            space.origin = start;
    }
    for (Plane& plane : space.planes) {
        for (Line& line : plane.lines) {
            if (line.timestamp <= earliestUnixTime || line.timestamp >= maxTime / 2)
                continue;
            space.origin = space.origin.value_or(line.timestamp);
            line.timestamp -= *space.origin;
        }
    }
}

} // namespace

double Stat::number() const
{
    return kind == Kind::Real ? std::bit_cast<double>(bits) : kind == Kind::Unsigned ? double(bits) : double(integer());
}

TimeRange Event::range() const
{
    return {floorToNanos(start), floorToNanos(start + duration)};
}

std::optional<Stat> Plane::statIn(std::string_view message) const
{
    Stat stat;
    std::int64_t id = 0;
    wire::forEachField(message, [&](const wire::Field& field) {
        if (field.number == 1) {
            id = field.integer();
        } else if (field.number == 7) {
            const auto text = statNames.find(field.integer());
            stat = {.kind = Stat::Kind::Text, .text = text != statNames.end() ? text->second.first : ""};
        } else if (field.number <= 8) {
            stat = {.kind = Stat::Kind(std::min(field.number, 6U) - 2), .bits = field.value, .text = field.bytes};
        }
    });
    const auto found = statNames.find(id);
    if (found == statNames.end())
        return std::nullopt;
    std::tie(stat.name, stat.index) = found->second;
    return stat;
}

bool Plane::readEvent(const Line& line, std::string_view message, Event& event, Omissions& omissions) const
{
    std::int64_t id = 0;
    event.start = event.duration = 0;
    event.occurrences.reset();
    event.stats.clear();
    try {
        wire::forEachField(message, [&](const wire::Field& field) {
            switch (field.number) {
            case 1: id = field.integer(); break;
            case 2: event.start = field.integer(); break;
            case 3: event.duration = field.integer(); break;
            case 4:
                if (const std::optional<Stat> stat = statIn(field.bytes))
                    event.stats.push_back(*stat);
                else
                    omissions.add(Severity::Info, "unknown-metadata", "arg", "whose name the file lacks");
                break;
            case 5: event.occurrences = field.integer(); break;
            default: break;
            }
        });
    } catch (const wire::Malformed&) {
        omissions.drop("dropped-packets", "with a wrong length or tag inside");
        return false;
    }
    const auto kind = kinds.find(id);
    if (kind == kinds.end()) {
        omissions.drop("unknown-metadata", "whose name the file lacks");
        return false;
    }
    const auto isPossible = [](std::int64_t value, std::int64_t most) { return value >= -most && value <= most; };
    if (!isPossible(line.timestamp, earliestUnixTime) || !isPossible(event.start, mostPicos) || event.duration < 0 ||
        event.duration > mostPicos) {
        omissions.drop("invalid-time", "with an impossible time");
        return false;
    }
    event.kind = &kind->second;
    event.start += line.timestamp * 1000;
    return true;
}

Space readSpace(std::string_view file, ImportOutput& out)
{
    Space space;
    std::set<std::pair<Severity, std::string_view>> remarks;
    for (std::size_t at = 0; at < file.size();) {
        const std::optional<wire::Frame> frame = wire::frameAt(file.substr(at));
        const std::string_view content = frame ? file.substr(at + frame->headerSize, frame->size) : "";
        const bool isSound = frame && (frame->number != 1 || readPlane(content, space.planes.emplace_back()));
        if (!frame || content.size() < frame->size) {
            out.reportCut("the file ends early, or has a wrong length or tag", at);
            break;
        }
        if (!isSound)
            out.omissions.add(Severity::Warning, "dropped-packets", "plane",
                              "in part, because of a wrong length or tag inside");
        if (frame->number == 2 || frame->number == 3)
            remarks.emplace(frame->number == 2 ? Severity::Error : Severity::Warning, content);
        at += frame->headerSize + content.size();
    }
    for (const auto& [severity, text] : remarks)
        out.diagnostics.push_back({severity, "profiler-message", "The profiler says: " + printable(text)});
    moveToOrigin(space);
    return space;
}

} // namespace traceloom::xplane
