#include "core/formats/events/phase_events.h"

#include "core/base/format.h"

#include <utility>

namespace traceloom {
namespace {

constexpr std::size_t deepestMatch = 512;
constexpr StringId firstNamedFlowKind = 2;

} // namespace

IdSpace PhaseEvents::idSpace(std::string_view scope, std::optional<std::string_view> process)
{
    m_key = scope;
    return m_idSpaces.intern(process ? m_key.append(1, '\0').append(*process) : m_key);
}

TrackId PhaseEvents::asyncTrack(std::string_view process, IdSpace space, std::string_view id)
{
    const StringId key = m_asyncIds.intern(m_key.assign(std::to_string(space)).append(1, ' ').append(id));
    if (key == m_asyncTracks.size())
        m_asyncTracks.push_back(m_tracks.addLooseTrack(std::string(process)));
    return m_asyncTracks[key];
}

TypeId PhaseEvents::typeOf(const PhaseEvent& event)
{
    constexpr std::array roles{Role::OtherHost, Role::ApiCall, Role::Instant};
    const std::size_t kind = event.phase == 'i' ? 2 : event.correlation != 0 ? 1 : 0;
    const auto [entry, isNew] = m_types[kind].try_emplace(std::uint64_t(event.category) << 32 | event.name);
    if (isNew)
        entry->second =
            m_out.addType({.name = event.name, .frame = event.name, .category = event.category, .role = roles[kind]});
    return entry->second;
}

StringId PhaseEvents::flowKindOf(const PhaseEvent& event)
{
    const TypeId type = typeOf({.name = event.name, .category = event.category});
    return m_flowKinds.try_emplace({type, event.idSpace}, firstNamedFlowKind + StringId(m_flowKinds.size()))
        .first->second;
}

void PhaseEvents::link(std::span<const FlowLink> links, TrackId track, SliceId row, Nanos time)
{
    for (const FlowLink& own : links)
        m_out.addFlowEnd({own.kind, own.id, track, time, own.phase, row});
}

void PhaseEvents::addEdge(const PhaseEvent& event, SliceId row)
{
    const auto linksBegin = std::uint32_t(m_linksOfEnds.size());
    if (row == noSlice)
        m_linksOfEnds.insert(m_linksOfEnds.end(), event.links.begin(), event.links.end());
    if (event.track >= m_edgesOfTracks.size())
        m_edgesOfTracks.resize(event.track + 1);
    if (m_edges.size() > mostRowsOfARank)
        throw std::bad_alloc();
    m_edgesOfTracks[event.track].push_back(std::uint32_t(m_edges.size()));
    m_edges.push_back(row != noSlice ? SliceEdge{event.time, row}
                                     : SliceEdge{event.time, row, event.name, event.category, event.args, linksBegin,
                                                 std::uint32_t(m_linksOfEnds.size())});
}

SliceId PhaseEvents::add(const PhaseEvent& event)
{
    const Nanos duration = event.phase == 'X' ? event.duration : 0;
    m_latest = std::max(m_latest, event.time + duration);
    if (event.phase == 'E') {
        addEdge(event, noSlice);
        return noSlice;
    }
    if (event.phase == 's' || event.phase == 't' || event.phase == 'f') {
        const FlowPhase finish = event.bindsEnclosing ? FlowPhase::Finish : FlowPhase::FinishAtNext;
        m_out.addFlowEnd({flowKindOf(event), event.flowId, event.track, event.time,
                          event.phase == 's'   ? FlowPhase::Start
                          : event.phase == 't' ? FlowPhase::Step
                                               : finish,
                          noSlice, event.category});
        return noSlice;
    }
    const SliceId row = m_out.addSlice(event.track, typeOf(event), event.time, duration, event.args, event.correlation);
    link(event.links, event.track, row, event.time);
    if (event.phase == 'B')
        addEdge(event, row);
    return row;
}

// Closes the innermost slice that fits, and moves those within it to `cut`.
bool PhaseEvents::close(std::vector<SliceId>& stack, const SliceEdge& end, std::vector<SliceId>& cut)
{
    Rank& rank = m_out.draft();
    const auto last = stack.rbegin() + std::ptrdiff_t(std::min(stack.size(), deepestMatch));
    const auto found = std::find_if(stack.rbegin(), last, [&](SliceId row) {
        const SliceType& type = rank.typeOf(row);
        return (end.category == 0 || end.category == type.category) &&
               (end.name == 0 || type.name == 0 || end.name == type.name);
    });
    if (found == last)
        return false;
    const SliceId row = *found;
    for (auto open = found.base() - 1; open != stack.end(); ++open)
        rank.duration.set(*open, std::min(end.time - rank.start[*open], maxDuration));
    if (&stack == &cut) {
        stack.erase(found.base() - 1);
    } else {
        cut.insert(cut.end(), found.base(), stack.end());
        stack.erase(found.base() - 1, stack.end());
    }
    if (!rank.argStore.set(end.args.set).empty()) {
        m_args.addAll(rank.args[row]);
        m_args.addAll(end.args);
        rank.args.set(row, m_args.take());
    }
    link(std::span(m_linksOfEnds).subspan(end.linksBegin, end.linksEnd - end.linksBegin), m_out.trackOfRow()[row], row,
         end.time);
    return true;
}

// At one instant, an end prefers a begin that came before it in the file, and never cuts those that it passes.
void PhaseEvents::pairEdges(std::span<std::uint32_t> edges, std::vector<SliceId>& unfinished)
{
    const auto timeOf = [&](std::uint32_t edge) { return m_edges[edge].time; };
    if (!std::ranges::is_sorted(edges, {}, timeOf))
        std::ranges::stable_sort(edges, {}, timeOf);
    std::vector<SliceId> open;
    std::vector<SliceId> fresh;
    std::vector<SliceId> cut;
    for (std::size_t i = 0; i < edges.size(); ++i) {
        const SliceEdge edge = m_edges[edges[i]];
        if (edge.row != noSlice)
            fresh.push_back(edge.row);
        else if (!close(fresh, edge, cut) && !(edge.name != 0 && close(cut, edge, cut)) && !close(open, edge, cut))
            m_omissions.add(Severity::Warning, "unmatched-end", "end event", "with no matching begin event");
        if (i + 1 == edges.size() || timeOf(edges[i + 1]) != edge.time) {
            open.insert(open.end(), fresh.begin(), fresh.end());
            fresh.clear();
            cut.clear();
        }
    }
    unfinished.insert(unfinished.end(), open.begin(), open.end());
}

void PhaseEvents::finish(std::vector<Diagnostic>& diagnostics)
{
    std::vector<SliceId> unfinished;
    for (PlainColumn<std::uint32_t>& edges : std::exchange(m_edgesOfTracks, {}))
        pairEdges(edges, unfinished);
    m_edges = {};
    extendUnfinished(m_out, unfinished, m_latest, diagnostics);
}

void extendUnfinished(RankBuilder& out, std::span<const SliceId> rows, Nanos end, std::vector<Diagnostic>& diagnostics)
{
    if (rows.empty())
        return;
    Rank& rank = out.draft();
    ArgWriter args(out);
    for (const SliceId row : rows) {
        rank.duration.set(row, std::clamp<Nanos>(end - rank.start[row], 0, maxDuration));
        args.addAll(rank.args[row]);
        args.addText("unfinished", "true");
        rank.args.set(row, args.take());
    }
    diagnostics.push_back({Severity::Info,
                           "unfinished-slices",
                           "Found no end event for " + counted(std::ssize(rows), "slice") +
                               ". Such a slice lasts to the end of the trace, and has the arg “unfinished”.",
                           std::ssize(rows),
                           {std::nullopt, rank.range(rows.front()), printable(rank.name(rows.front()))}});
}

} // namespace traceloom
