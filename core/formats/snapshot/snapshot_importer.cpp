#include "core/base/format.h"
#include "core/base/text.h"
#include "core/formats/snapshot/pickle_reader.h"
#include "core/formats/snapshot/snapshot_history.h"

namespace traceloom::snapshot {
namespace {

using pickle::Value;

bool seemsASnapshot(std::string_view firstBytes)
{
    return mentions(firstBytes, "device_traces") ||
           (mentions(firstBytes, "segments") && mentions(firstBytes, "total_size"));
}

Confidence sniff(std::string_view firstBytes)
{
    return !pickle::isPickle(firstBytes) ? Confidence::No
           : seemsASnapshot(firstBytes)  ? Confidence::Certain
                                         : Confidence::Possible;
}

Contents contentsOf(const pickle::Document& document)
{
    const std::span<const Value> items = document.itemsOf(document.root);
    // Before it had a history, a snapshot was its list of segments.
    if (document.root.kind == Value::Kind::List && !document.isCut && !items.empty() &&
        document.member(items.front(), "total_size").integer())
        return {items};
    const Value segments = document.member(document.root, "segments");
    const Value traces = document.member(document.root, "device_traces");
    const bool hasSegments = segments.kind == Value::Kind::List;
    if (!hasSegments && traces.kind != Value::Kind::List) {
        if (document.isCut)
            throw ReadError("it is cut off within the list of memory segments, before the allocation history");
        throw NotATrace("it is a pickle, but not a PyTorch memory snapshot");
    }
    const std::string_view cutKey = document.isCut ? document.texts[items[items.size() - 2].text()] : "";
    const bool hasWholeSegments = hasSegments && cutKey != "segments";
    if (!hasWholeSegments && document.itemsOf(traces).empty())
        throw ReadError("it is cut off within the list of memory segments, before the allocation history");
    return {hasWholeSegments ? document.itemsOf(segments) : std::span<const Value>(), document.itemsOf(traces),
            hasWholeSegments && cutKey != "device_traces"};
}

// What the timeline shows of a snapshot.
class TrackWriter {
public:
    TrackWriter(RankBuilder& rank, TimeRange extent)
        : m_rank(rank), m_extent(extent), m_track(rank.addTrack("Snapshot", "0"))
    {
        rank.tracks()[m_track].name = "Annotations";
        rank.tracks()[m_track].isTitled = true;
        rank.addSlice(m_track, typeOf("Memory history", Role::OtherHost), extent.start, extent.length());
    }

    // Their ring is apart from that of the history, and may reach further back.
    void addAnnotations(const pickle::Document& document, const Records& records)
    {
        std::map<StringId, std::vector<Nanos>> open;
        const auto add = [&](StringId name, TimeRange range) {
            const auto [type, isNew] = m_types.try_emplace(name);
            if (isNew)
                type->second = typeOf(validUtf8(document.texts[name]), Role::Annotation);
            if (range = range.clipped(m_extent); range.end > range.start)
                m_rank.addSlice(m_track, type->second, range.start, range.length());
        };
        for (const Value value : document.itemsOf(document.member(document.root, "external_annotations"))) {
            const Annotation* annotation = records.annotationOf(value);
            if (annotation == nullptr || annotation->time == 0)
                continue;
            if (std::vector<Nanos>& starts = open[annotation->name]; annotation->isStart) {
                starts.push_back(annotation->time);
            } else if (!starts.empty()) {
                add(annotation->name, {starts.back(), annotation->time});
                starts.pop_back();
            }
        }
        for (const auto& [name, starts] : open) {
            for (const Nanos start : starts)
                add(name, {start, m_extent.end});
        }
    }

    void addDevice(const DeviceHistory& device)
    {
        const std::string gpu = "GPU " + std::to_string(device.device);
        addCounter(gpu + " · allocated memory", device.times, device.allocated);
        addCounter(gpu + " · reserved memory", device.times, device.reserved);
        const TypeId type = device.refusals.empty() ? 0 : typeOf(gpu + " ran out of memory", Role::Instant);
        for (const Refusal& refusal : device.refusals)
            m_rank.addSlice(m_track, type, device.times[refusal.moment], 0);
    }

private:
    TypeId typeOf(std::string_view name, Role role)
    {
        const StringId id = m_rank.strings().intern(name);
        return m_rank.addType({.name = id, .frame = id, .role = role});
    }

    void addCounter(std::string name, const std::vector<Nanos>& times, const std::vector<std::int64_t>& levels)
    {
        Counter counter{.name = std::move(name), .isBytes = true, .process = "Snapshot"};
        for (std::size_t i = 0; i < levels.size(); ++i) {
            if (i == 0 || levels[i] != levels[i - 1]) {
                counter.times.push_back(times[i]);
                counter.values.push_back(double(levels[i]));
            }
        }
        if (!levels.empty())
            m_rank.counters().push_back(std::move(counter));
    }

    RankBuilder& m_rank;
    TimeRange m_extent;
    TrackId m_track;
    std::map<StringId, TypeId> m_types;
};

void reportLacks(const InputWindow& input, bool isCut, const Contents& contents, Timing timing, ImportOutput& out)
{
    const bool hasEvents = std::ranges::any_of(out.snapshot->devices, &DeviceHistory::lastMoment);
    if (isCut)
        out.reportCut(input.fault().empty() ? "the snapshot ends" : input.fault(), input.offset());
    if (hasEvents && !contents.endsWithSegments)
        out.diagnostics.push_back(
            {Severity::Warning, "partial-snapshot",
             "The snapshot's history does not lead up to a known memory state. Totals therefore leave out memory that "
             "was allocated before the history and not freed during it, and the reserved memory is unknown."});
    if (!hasEvents)
        out.diagnostics.push_back(
            {Severity::Info, "snapshot-without-history",
             "The snapshot has no history of allocations, so only the final memory state is known. To record the "
             "history, call torch.cuda.memory._record_memory_history() before the work."});
    else if (!timing.isRecorded)
        out.diagnostics.push_back(
            {Severity::Info, "snapshot-without-times",
             "The snapshot's events are ordered but have no timestamps, and are shown 1 µs apart."});
}

void readSnapshot(InputWindow& input, const ImportLimits& limits, ImportOutput& out)
{
    const auto history = std::make_shared<MemoryHistory>();
    std::optional<TrackWriter> tracks;
    // The records are gone before the counters take their room.
    {
        pickle::Document document;
        Records records(document, *history);
        pickle::read(input, limits, records, document);
        const Contents contents = contentsOf(document);
        const Timing timing = fillHistory(contents, document, records, input.offset(), *history, out);
        if (history->devices.empty())
            throw ReadError("the snapshot holds no memory of any GPU");
        out.snapshot = history;
        reportLacks(input, document.isCut, contents, timing, out);

        RankBuilder& rank = out.addRank();
        rank.info().producer = "PyTorch";
        rank.info().snapshot = timing.isRecorded ? SnapshotKind::Timed : SnapshotKind::Untimed;
        tracks.emplace(rank, timing.extent).addAnnotations(document, records);
    }
    for (const DeviceHistory& device : history->devices)
        tracks->addDevice(device);
}

// Checkpoints and data sets are pickles too, and lie beside traces.
void readIfSnapshot(InputWindow& input, const ImportLimits& limits, ImportOutput& out)
{
    const bool isExpected = seemsASnapshot(input.view()) || out.file().ends_with(".pickle");
    try {
        readSnapshot(input, limits, out);
    } catch (const ReadError& error) {
        if (isExpected)
            throw;
        throw NotATrace(error.what());
    }
}

} // namespace
} // namespace traceloom::snapshot

namespace traceloom {

// What torch.cuda.memory._dump_snapshot writes.
Importer snapshotImporter()
{
    return {.sniff = snapshot::sniff,
            .read = snapshot::readIfSnapshot,
            .noun = "a pickle of protocol 2 to 5, as a memory snapshot is",
            .endings = {".pickle"}};
}

} // namespace traceloom
