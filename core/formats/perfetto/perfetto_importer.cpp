#include "core/formats/importer.h"
#include "core/formats/perfetto/perfetto_events.h"
#include "core/formats/sources/decoders.h"

namespace traceloom {
namespace {

enum PacketField : std::uint8_t {
    ProcessTree = 2,
    ClockSnapshot = 6,
    Time = 8,
    SequenceId = 10,
    TrackEvent = 11,
    InternedData = 12,
    SequenceFlags = 13,
    StateCleared = 41,
    DataLost = 42,
    ProcessDescriptor = 43,
    ThreadDescriptor = 44,
    ZlibPackets = 50,
    GpuEvent = 53,
    ClockId = 58,
    Defaults = 59,
    TrackDescriptor = 60,
    MachineId = 98,
    ZstdPackets = 133,
};

// What Perfetto writes about the recording itself.
bool isBookkeeping(std::uint32_t field)
{
    constexpr std::array fields{5U, 33U, 35U, 36U, 45U, 46U, 51U, 69U, 72U, 78U, 89U, 103U};
    return std::ranges::count(fields, field) > 0;
}

class PacketReader {
public:
    PacketReader(ImportOutput& out, const ImportLimits& limits)
        : m_out(out), m_limits(limits), m_rank(out.addRank()), m_events(m_rank, out.omissions)
    {
    }

    // Returns why it stopped before the end, or nothing.
    std::string readAll(InputWindow& input, bool isNested)
    {
        constexpr std::size_t longestHeader = 20;
        while (true) {
            if (input.view().size() < longestHeader) {
                input.fill(m_limits.chunkBytes);
                checkRowLimit(m_rank);
            }
            if (input.view().empty())
                return input.fault();
            const std::optional<wire::Frame> frame = wire::frameAt(input.view());
            if (!frame || frame->size > m_limits.valueBytes)
                return frame || input.view().size() >= longestHeader ? "a packet has a wrong length or tag"
                                                                     : "the file ends early";
            const std::size_t size = frame->headerSize + frame->size;
            if (input.view().size() < size)
                input.fill(std::max(size, m_limits.chunkBytes));
            if (input.view().size() < size)
                return input.fault().empty() ? "the file ends early, or a packet has a wrong length," : input.fault();
            try {
                if (frame->number == 1)
                    readPacket(input.view().substr(frame->headerSize, frame->size), isNested);
            } catch (const wire::Malformed&) {
                m_out.omissions.add(Severity::Warning, "dropped-packets", "packet",
                                    "with a wrong length or tag inside");
            }
            input.consume(size);
        }
    }

    void finish() { m_events.finish(m_out.diagnostics); }

private:
    struct Packet {
        std::optional<std::uint64_t> time, clock;
        std::uint64_t sequence = 0, machine = 0, flags = 0;
        bool followsLoss = false;
        std::optional<std::string_view> defaults, interned;
        wire::Field payload;
    };

    static Packet packetIn(std::string_view message)
    {
        Packet packet;
        wire::forEachField(message, [&](const wire::Field& field) {
            switch (field.number) {
            case Time: packet.time = field.value; break;
            case ClockId: packet.clock = field.value; break;
            case SequenceId: packet.sequence = field.value; break;
            case MachineId: packet.machine = field.value; break;
            case SequenceFlags: packet.flags |= field.value; break;
            case StateCleared: packet.flags |= field.value != 0 ? 1 : 0; break;
            case DataLost: packet.followsLoss = field.value != 0; break;
            case Defaults: packet.defaults = field.bytes; break;
            case InternedData: packet.interned = field.bytes; break;
            default:
                packet.payload = field.isBytes() && (packet.payload.number == 0 || !isBookkeeping(field.number))
                                     ? field
                                     : packet.payload;
            }
        });
        return packet;
    }

    perfetto::Sequence& sequenceOf(const Packet& packet)
    {
        if (m_latest == nullptr || m_latest->id != packet.sequence || m_latest->machine != packet.machine)
            m_latest = &m_sequences
                            .try_emplace({packet.machine, packet.sequence},
                                         perfetto::Sequence{packet.machine, packet.sequence})
                            .first->second;
        perfetto::Sequence& sequence = *m_latest;
        if ((packet.flags & 1) != 0) {
            sequence.state = {};
            sequence.isValid = true;
        } else if (packet.followsLoss) {
            sequence.state.referenceMicros.reset();
            sequence.isValid = false;
        }
        if (packet.defaults)
            setDefaults(*packet.defaults, sequence);
        if (packet.interned && sequence.isValid)
            sequence.state.intern(*packet.interned, m_rank.strings());
        return sequence;
    }

    void setDefaults(std::string_view message, perfetto::Sequence& sequence)
    {
        perfetto::IncrementalState& state = sequence.state;
        const std::uint64_t clock = wire::get(message, ClockId).value;
        state.defaultClock =
            clock != 0 ? m_events.clocks().clockFor(sequence.machine, sequence.id, clock) : perfetto::traceTime;
        state.defaultTrack.reset();
        state.extraCounters.clear();
        state.extraRealCounters.clear();
        wire::forEachField(wire::get(message, TrackEvent).bytes, [&](const wire::Field& field) {
            if (field.number == 11)
                state.defaultTrack = field.value;
            else if (field.number == 31 || field.number == 45)
                wire::appendRepeated(field.number == 31 ? state.extraCounters : state.extraRealCounters, field);
        });
    }

    void readCompressed(const wire::Field& payload)
    {
        ByteSourcePtr packed = openBytes(payload.bytes);
        const ByteSourcePtr source = payload.number == ZstdPackets          ? inflateZstd(std::move(packed))
                                     : payload.bytes.starts_with(gzipMagic) ? inflateGzip(std::move(packed))
                                                                            : inflateZlib(std::move(packed));
        InputWindow input(*source, m_out.stop());
        if (!readAll(input, true).empty())
            m_out.omissions.add(Severity::Warning, "dropped-packets", "compressed packet",
                                "from the point of damage onwards");
    }

    void readPacket(std::string_view message, bool isNested)
    {
        const Packet packet = packetIn(message);
        const auto& [number, type, value, payload] = packet.payload;
        if ((number == ZlibPackets || number == ZstdPackets) && !isNested) {
            readCompressed(packet.payload);
            return;
        }
        perfetto::Sequence& sequence = sequenceOf(packet);
        perfetto::Clocks& clocks = m_events.clocks();
        if (number == ClockSnapshot)
            clocks.addSnapshot(payload, packet.machine, packet.sequence);
        if (((packet.flags & 2) != 0 && !sequence.isValid) || (number == TrackEvent && packet.sequence == 0)) {
            m_out.omissions.add(Severity::Warning, "dropped-packets", "packet",
                                "with no sequence, or whose sequence had lost its state");
            return;
        }
        const perfetto::ClockId clock = packet.clock.value_or(0) != 0
                                            ? clocks.clockFor(packet.machine, packet.sequence, *packet.clock)
                                            : sequence.state.defaultClock;
        const std::optional<Nanos> reading = packet.time ? clocks.read(clock, *packet.time) : std::nullopt;
        const auto time = reading ? std::optional(perfetto::Timestamp{*reading, clock}) : std::nullopt;
        switch (number) {
        case ClockSnapshot: break;
        case TrackEvent: m_events.addTrackEvent(payload, sequence, time); break;
        case GpuEvent: m_events.addGpuEvent(payload, sequence, time); break;
        case TrackDescriptor: m_events.tracks().describe(payload, sequence); break;
        case ProcessDescriptor: m_events.tracks().describeProcess(payload, packet.machine); break;
        case ThreadDescriptor: m_events.tracks().describeThread(payload, sequence); break;
        case ProcessTree: m_events.tracks().nameFromProcessTree(payload, packet.machine); break;
        default:
            if (number != 0 && !isBookkeeping(number))
                m_out.omissions.passOver("packet", number == 1 ? "of ftrace events"
                                                               : "of a kind that is not read (field " +
                                                                     std::to_string(number) + ")");
        }
    }

    ImportOutput& m_out;
    const ImportLimits& m_limits;
    RankBuilder& m_rank;
    perfetto::Events m_events;
    std::map<std::pair<std::uint64_t, std::uint64_t>, perfetto::Sequence> m_sequences;
    perfetto::Sequence* m_latest = nullptr;
};

// There is no magic number: the first packets must be sound, and hold what packets do.
Confidence sniffPerfetto(std::string_view firstBytes)
{
    bool isPlausible = false;
    const auto note = [&](std::uint64_t number, bool isBytes) {
        isPlausible |= isBytes ? number == TrackEvent || number == TrackDescriptor || number == ZlibPackets ||
                                     number == ZstdPackets || number == ClockSnapshot
                               : number == SequenceId;
    };
    if (std::ranges::all_of(firstBytes, [](char c) { return c >= '\t'; }))
        return Confidence::No;
    for (int packet = 0; packet < 3 && !firstBytes.empty(); ++packet) {
        const std::optional<wire::Frame> frame = wire::frameAt(firstBytes);
        if (!frame || frame->number != 1)
            return isPlausible && firstBytes.front() == '\n' ? Confidence::Possible : Confidence::No;
        const std::string_view message = firstBytes.substr(frame->headerSize, frame->size);
        firstBytes.remove_prefix(frame->headerSize + message.size());
        try {
            if (const auto first = wire::frameAt(message); first && message.size() < frame->size)
                note(first->number, true);
            wire::forEachField(message, [&](const wire::Field& field) { note(field.number, field.isBytes()); });
        } catch (const wire::Malformed&) {
            break;
        }
    }
    return isPlausible ? Confidence::Possible : Confidence::No;
}

void readPerfetto(InputWindow& input, const ImportLimits& limits, ImportOutput& out)
{
    PacketReader reader(out, limits);
    if (const std::string fault = reader.readAll(input, false); !fault.empty())
        out.reportCut(fault, input.offset());
    reader.finish();
}

} // namespace

// Perfetto's protobuf format, streamed packet by packet.
Importer perfettoImporter()
{
    return {.sniff = sniffPerfetto,
            .read = readPerfetto,
            .noun = "a Perfetto trace",
            .endings = {".pftrace", ".perfetto-trace"}};
}

} // namespace traceloom
