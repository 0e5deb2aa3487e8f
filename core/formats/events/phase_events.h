#pragma once

#include "core/formats/events/arg_writer.h"
#include "core/formats/events/omissions.h"
#include "core/formats/events/track_table.h"

#include <unordered_map>

namespace traceloom {

// Ids are equal only within one space. 0 is the whole file's.
using IdSpace = std::uint32_t;

struct FlowLink {
    std::int64_t id = 0;
    FlowPhase phase = FlowPhase::Link;
    StringId kind = 0; // 0 or 1: formats have up to two spaces of ids
};

// An event with one of the phases of Chrome's format, which Perfetto's shares.
struct PhaseEvent {
    char phase = 0;
    bool bindsEnclosing = false;
    TrackId track = 0;
    StringId name = 0;
    StringId category = 0;
    Nanos time = 0;
    Nanos duration = 0;
    ArgsRef args;
    std::int64_t correlation = 0;    // makes it a launch, until a rule says that it is work
    std::int64_t flowId = 0;         // for the phases of a flow
    std::span<const FlowLink> links; // flows on its own slice
    IdSpace idSpace = 0;             // of `flowId`
};

// A begin or an end.
struct SliceEdge {
    Nanos time = 0;
    SliceId row = noSlice; // of a begin
    StringId name = 0;
    StringId category = 0;
    ArgsRef args;
    std::uint32_t linksBegin = 0;
    std::uint32_t linksEnd = 0;

    static constexpr auto packedMembers()
    {
        return std::tuple(&SliceEdge::time, &SliceEdge::row, &SliceEdge::name, &SliceEdge::category, &SliceEdge::args,
                          &SliceEdge::linksBegin, &SliceEdge::linksEnd);
    }
};

// Makes slices and flows of events that come in any order.
class PhaseEvents {
public:
    PhaseEvents(RankBuilder& out, TrackTable& tracks, Omissions& omissions)
        : m_out(out), m_tracks(tracks), m_omissions(omissions), m_args(out)
    {
    }

    // `process` is set for an id that is local to it.
    IdSpace idSpace(std::string_view scope, std::optional<std::string_view> process);
    // `id` tells a stack from all others of its space.
    TrackId asyncTrack(std::string_view process, IdSpace space, std::string_view id);
    // Takes X, B, E, i, s, t and f. Returns the row if the event makes one.
    SliceId add(const PhaseEvent& event);
    // The quick way for a complete event like one that was added before.
    void addLike(TrackId track, TypeId type, Nanos time, Nanos duration, ArgsRef args, std::int64_t correlation)
    {
        m_latest = std::max(m_latest, time + duration);
        m_out.addSlice(track, type, time, duration, args, correlation);
    }
    // Pairs the begins with the ends.
    void finish(std::vector<Diagnostic>& diagnostics);

private:
    TypeId typeOf(const PhaseEvent& event);
    StringId flowKindOf(const PhaseEvent& event);
    void addEdge(const PhaseEvent& event, SliceId row);
    void link(std::span<const FlowLink> links, TrackId track, SliceId row, Nanos time);
    bool close(std::vector<SliceId>& stack, const SliceEdge& end, std::vector<SliceId>& cut);
    void pairEdges(std::span<std::uint32_t> edges, std::vector<SliceId>& unfinished);

    RankBuilder& m_out;
    TrackTable& m_tracks;
    Omissions& m_omissions;
    ArgWriter m_args;
    std::array<std::unordered_map<std::uint64_t, TypeId>, 3> m_types; // of plain slices, launches and instants
    std::string m_key;
    StringPool m_idSpaces;
    std::map<std::pair<TypeId, IdSpace>, StringId> m_flowKinds;
    StringPool m_asyncIds;
    std::vector<TrackId> m_asyncTracks{0};
    PackedColumn<SliceEdge> m_edges;
    std::vector<PlainColumn<std::uint32_t>> m_edgesOfTracks;
    std::vector<FlowLink> m_linksOfEnds;
    Nanos m_latest = -maxTime;
};

// Ends the rows at `end`, marks them in their args, and says so.
void extendUnfinished(RankBuilder& out, std::span<const SliceId> rows, Nanos end, std::vector<Diagnostic>& diagnostics);

} // namespace traceloom
