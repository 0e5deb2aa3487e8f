#pragma once

#include "core/formats/events/arg_writer.h"
#include "core/formats/events/track_table.h"
#include "core/formats/xplane/xplane_space.h"

namespace traceloom::xplane {

// Makes slices of the events of one plane, in one rank.
class PlaneWriter {
public:
    PlaneWriter(const Plane& plane, RankBuilder& out, Omissions& omissions)
        : m_plane(plane), m_out(out), m_omissions(omissions), m_args(out), m_kinds(plane.kinds.size()),
          m_keys(plane.statNames.size())
    {
    }

    TrackId trackFor(const Line& line, const std::string& process);

    // `typeFor` gives the role, the class and the reason of an event, the first time that its kind comes with that
    // `variant`. Returns noSlice for an event that has no position.
    template <class TypeFor>
    SliceId add(const Event& event, TrackId track, std::int64_t variant, TypeFor typeFor)
    {
        if (event.occurrences) {
            m_omissions.passOver("event", "with only a total and no timestamp from the timeline");
            return noSlice;
        }
        const auto [entry, isNew] = m_kinds[event.kind->index].types.try_emplace(variant);
        if (isNew) {
            SliceType type = typeFor();
            type.name = type.frame = m_args.intern(event.kind->label);
            entry->second = m_out.addType(type);
        }
        const TimeRange range = event.range();
        const Stat* correlation = findStat(event.stats, "correlation_id");
        return m_out.addSlice(track, entry->second, range.start, range.length(), argsOf(event),
                              correlation != nullptr ? std::int64_t(~correlation->bits) : 0);
    }

private:
    struct KnownKind {
        std::map<std::int64_t, TypeId> types;
        std::optional<ArgSetId> args;
    };

    ArgsRef argsOf(const Event& event);
    void addArg(const Stat& stat, bool isShared);

    const Plane& m_plane;
    RankBuilder& m_out;
    Omissions& m_omissions;
    ArgWriter m_args;
    std::vector<KnownKind> m_kinds;
    std::vector<std::optional<StringId>> m_keys;
    std::map<std::int64_t, TrackId> m_tracks;
};

} // namespace traceloom::xplane
