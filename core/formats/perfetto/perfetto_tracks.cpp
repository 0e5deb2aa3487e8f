#include "core/formats/perfetto/perfetto_tracks.h"

#include "core/formats/wire/wire.h"

namespace traceloom::perfetto {
namespace {

using Kind = TrackDescription::Kind;

constexpr std::size_t deepestNesting = 64; // which also ends a cycle

void describeCounter(std::string_view message, TrackDescription& track)
{
    const std::uint64_t type = wire::get(message, 1).value;
    if (track.name.empty())
        track.name = type == 1 ? "thread_time" : type == 2 ? "thread_instruction_count" : "";
    track.isBytes = wire::get(message, 3).value == 3;
    track.multiplier = double(std::max<std::int64_t>(wire::get(message, 4).integer(), 1));
    track.isIncremental = wire::get(message, 5).value != 0;
}

} // namespace

TrackRef Tracks::byUuid(std::uint64_t machine, std::uint64_t uuid)
{
    const auto [entry, isNew] = m_byUuid.try_emplace({machine, uuid}, TrackRef(m_tracks.size()));
    if (isNew)
        m_tracks.push_back({.machine = machine, .uuid = uuid});
    return entry->second;
}

TrackRef Tracks::byThread(std::uint64_t machine, const std::string& process, std::int64_t thread)
{
    const auto [entry, isNew] = m_byThread.try_emplace({process, thread}, TrackRef(m_tracks.size()));
    if (isNew)
        m_tracks.push_back(
            {.kind = Kind::Thread, .machine = machine, .process = process, .thread = std::to_string(thread)});
    return entry->second;
}

std::string Tracks::processId(std::uint64_t machine, std::int64_t pid)
{
    return (machine != 0 ? "machine " + std::to_string(machine) + ", " : "") + std::to_string(pid);
}

void Tracks::describe(std::string_view message, Sequence& sequence)
{
    const TrackRef ref = byUuid(sequence.machine, wire::get(message, 1).value);
    TrackDescription& track = m_tracks[ref];
    const auto process = wire::find(message, 3);
    const auto thread = wire::find(message, 4);
    const auto counter = wire::find(message, 8);
    const Kind kind = thread ? Kind::Thread : process ? Kind::Process : counter ? Kind::Counter : Kind::Plain;
    const std::string pid =
        thread || process ? processId(sequence.machine, wire::get((thread ? thread : process)->bytes, 1).integer())
                          : "";
    const std::uint64_t parent = wire::get(message, 5).value;
    if (track.kind != Kind::Unknown &&
        (track.kind != kind || track.process != pid || (pid.empty() && track.parent != parent))) {
        m_omissions.add(Severity::Info, "dropped-packets", "descriptor",
                        "contradicting an earlier one for the same track");
        return;
    }
    track.kind = kind;
    track.parent = parent;
    track.process = pid;
    const std::uint64_t merging = wire::get(message, 15).value;
    wire::forEachField(message, [&](const wire::Field& field) {
        if ((field.number == 2 || field.number == 10 || field.number == 13) && (track.name.empty() || merging == 2))
            track.name = field.bytes;
        track.order = field.number == 12 ? field.integer() : track.order;
        if (field.number == 11 && field.value <= std::uint64_t(TrackDescription::ChildOrdering::ByRank))
            track.childOrdering = TrackDescription::ChildOrdering(field.value);
        if (merging == 3 && (field.number == 16 || field.number == 17))
            track.mergeKey = "key " + std::string(field.bytes) + std::to_string(field.value);
        m_ordersProcesses |= track.uuid == 0 && field.number == 19 && field.value == 1;
        m_ordersThreads |= track.uuid == 0 && field.number == 20 && field.value == 1;
    });
    if (merging == 2)
        track.mergeKey = "uuid " + std::to_string(track.uuid);
    if (process)
        describeProcess(process->bytes, sequence.machine);
    if (process && m_ordersProcesses)
        m_table.orderProcess(pid, track.order);
    if (thread)
        describeThread(thread->bytes, sequence, ref);
    else if (counter)
        describeCounter(counter->bytes, track);
}

void Tracks::describeProcess(std::string_view message, std::uint64_t machine)
{
    const std::string process = processId(machine, wire::get(message, 1).integer());
    std::string_view name = wire::get(message, 6).bytes;
    wire::forEach(message, 2, [&](std::string_view word) { name = name.empty() ? word : name; });
    if (!name.empty())
        m_table.nameProcess(process, std::string(name));
    if (const auto order = wire::find(message, 3))
        m_table.orderProcess(process, order->integer());
}

void Tracks::describeThread(std::string_view message, Sequence& sequence, std::optional<TrackRef> own)
{
    const std::string process = processId(sequence.machine, wire::get(message, 1).integer());
    const std::int64_t tid = wire::get(message, 2).integer();
    const TrackRef ref = own ? *own : byThread(sequence.machine, process, tid);
    TrackDescription& track = m_tracks[ref];
    if (track.thread.empty()) {
        // A second uuid is a new thread with an old one's id.
        TrackRef& latest = m_byThread.try_emplace({process, tid}, ref).first->second;
        track.thread = std::to_string(tid) +
                       (latest != ref && m_tracks[latest].uuid != 0 ? " (" + std::to_string(track.uuid) + ")" : "");
        latest = ref;
    }
    if (const std::string_view name = wire::get(message, 5).bytes; !name.empty())
        track.name = name;
    if (sequence.isValid) {
        sequence.thread = ref;
        sequence.state.referenceMicros = wire::get(message, 6).integer();
    }
}

void Tracks::nameFromProcessTree(std::string_view message, std::uint64_t machine)
{
    wire::forEach(message, 1, [&](std::string_view process) {
        std::string_view name;
        wire::forEach(process, 3, [&](std::string_view word) { name = name.empty() ? word : name; });
        if (!name.empty())
            m_table.nameProcess(processId(machine, wire::get(process, 1).integer()), std::string(name));
    });
    wire::forEach(message, 2, [&](std::string_view thread) {
        if (const std::string_view name = wire::get(thread, 2).bytes; !name.empty())
            m_out
                .tracks()[m_table.trackFor(processId(machine, wire::get(thread, 3).integer()),
                                           std::to_string(wire::get(thread, 1).integer()))]
                .name = name;
    });
}

std::vector<TrackRef> Tracks::lineageOf(TrackRef ref)
{
    std::vector<TrackRef> lineage;
    while (m_tracks[ref].kind != Kind::Process && lineage.size() <= deepestNesting) {
        lineage.push_back(ref);
        const TrackDescription& track = m_tracks[ref];
        if (!track.process.empty() || track.parent == 0)
            break;
        ref = byUuid(track.machine, track.parent);
    }
    std::ranges::reverse(lineage);
    return lineage;
}

std::pair<std::string, std::string> Tracks::placeOf(TrackRef ref)
{
    std::string path;
    const TrackDescription* above = &m_tracks[ref];
    for (std::size_t depth = 0; above->process.empty() && above->parent != 0 && depth < deepestNesting; ++depth) {
        above = &m_tracks[byUuid(above->machine, above->parent)];
        if (above->kind != Kind::Process && !(above->name.empty() && above->thread.empty()))
            path.insert(0, (above->name.empty() ? "thread " + above->thread : above->name) + " › ");
    }
    return {above->process, path};
}

TrackId Tracks::trackOf(TrackRef ref)
{
    TrackDescription& own = m_tracks[ref];
    if (own.built)
        return *own.built;
    if (own.kind == Kind::Thread) {
        own.built = m_table.trackFor(own.process, own.thread);
        if (!own.name.empty())
            m_out.tracks()[*own.built].name = own.name;
    } else if (own.kind == Kind::Process || own.uuid == 0) {
        own.built = m_table.trackFor(own.process, "");
    } else {
        const auto [process, path] = placeOf(ref);
        // Threads may share a name, and their tracks must not share rows.
        const std::string& thread = m_tracks[lineageOf(ref).front()].thread;
        const std::string key =
            (thread.empty() ? "" : thread + " ") + path + (own.mergeKey.empty() ? own.name : own.mergeKey);
        own.built = m_table.addLooseTrack(process, key, own.name.empty() ? "" : path + own.name);
    }
    return *own.built;
}

} // namespace traceloom::perfetto
