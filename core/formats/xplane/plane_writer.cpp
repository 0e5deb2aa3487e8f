#include "core/formats/xplane/plane_writer.h"

namespace traceloom::xplane {

TrackId PlaneWriter::trackFor(const Line& line, const std::string& process)
{
    const auto [entry, isNew] = m_tracks.try_emplace(line.id, TrackId(m_out.tracks().size()));
    if (isNew) {
        m_out.tracks().push_back(
            {.process = process,
             .thread = std::to_string(line.id),
             .name = std::string(line.label),
             .processName = std::string(m_plane.name.substr(m_plane.name.starts_with("/device:") ? 8
                                                            : m_plane.name.starts_with("/host:") ? 6
                                                                                                 : 0)),
             .isDerived = line.isDerived() && m_plane.name.starts_with("/device:GPU")});
    }
    return entry->second;
}

void PlaneWriter::addArg(const Stat& stat, bool isShared)
{
    if (stat.name.starts_with('_') || stat.kind == Stat::Kind::Bytes)
        return;
    std::optional<StringId>& key = m_keys[stat.index];
    key = key ? *key : m_args.intern(stat.name);
    if (stat.kind == Stat::Kind::Text)
        m_args.addString(*key, m_args.intern(stat.text));
    else if (stat.kind == Stat::Kind::Real)
        m_args.addReal(*key, stat.number());
    else if (isShared)
        m_args.addText(*key, m_args.intern(stat.kind == Stat::Kind::Signed ? std::to_string(stat.integer())
                                                                           : std::to_string(stat.bits)));
    else if (stat.kind == Stat::Kind::Signed)
        m_args.addInteger(*key, stat.integer());
    else
        m_args.addUnsigned(*key, stat.bits);
}

ArgsRef PlaneWriter::argsOf(const Event& event)
{
    std::optional<ArgSetId>& shared = m_kinds[event.kind->index].args;
    if (!shared) {
        if (event.kind->name != event.kind->label)
            m_args.addText("long_name", event.kind->name);
        for (const Stat& stat : event.kind->stats)
            addArg(stat, true);
        shared = m_args.take().set;
    }
    for (const Stat& stat : event.stats)
        addArg(stat, false);
    return m_args.take(*shared);
}

} // namespace traceloom::xplane
