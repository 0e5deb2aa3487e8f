#include "core/formats/otf2/otf2_events.h"

#include "core/base/format.h"
#include "core/base/parallel.h"
#include "core/formats/events/phase_events.h"
#include "core/formats/otf2/otf2_exchanges.h"

#include <cmath>
#include <cstdarg>
#include <mutex>
#include <utility>

namespace traceloom::otf2 {
namespace {

// libotf2 would print its errors. The first one is the cause, and the others its echoes.
thread_local OTF2_ErrorCode firstError = OTF2_SUCCESS;

std::string takeError()
{
    return toLower(firstError == OTF2_SUCCESS ? "unknown cause"
                                              : OTF2_Error_GetDescription(std::exchange(firstError, OTF2_SUCCESS)));
}

class EventReader : public Callee {
public:
    EventReader(Definitions& all, ImportOutput& out) : m_all(all), m_out(out), m_numbers(all.rankNumbers())
    {
        for (const auto& [id, number] : m_numbers) {
            RankBuilder& rank = out.addRank();
            rank.info().declaredRank = number;
            rank.info().worldSize = int(m_numbers.size());
            if (const auto node = all.nodeNames.find(all.processes[id].node); node != all.nodeNames.end())
                rank.info().host = validUtf8(all.strings[node->second]);
            m_processes.try_emplace(id, rank, id, number);
        }
    }

    void beginLocation(std::uint64_t id)
    {
        const Definitions::Location& location = m_all.locations[id];
        auto owner = m_processes.find(location.process);
        owner = owner != m_processes.end() ? owner : m_processes.find(m_all.processes[location.process].creator);
        m_process = &(owner != m_processes.end() ? owner : m_processes.begin())->second;
        m_track = m_process->out.addTrack(std::to_string(m_process->number), std::to_string(id));
        m_process->out.tracks().back().name = m_all.strings[location.name];
        m_counters.clear();
        m_usedCount = 0;
    }

    void endLocation(std::uint64_t eventCount)
    {
        for (const auto& [row, region] : std::exchange(m_open, {}))
            m_process->unfinished.push_back(row);
        m_out.omissions.passOver("event", "of other kinds than regions, MPI and metrics",
                                 std::max<std::int64_t>(std::int64_t(eventCount) - m_usedCount, 0));
    }

    void finish()
    {
        m_exchanges.finish(m_processes);
        const bool hasDate = m_all.date < std::uint64_t(maxTime - std::max<Nanos>(m_latest, 0));
        for (const auto& [id, process] : m_processes) {
            process.out.info().baseTime = hasDate ? Nanos(m_all.date) : 0;
            extendUnfinished(process.out, process.unfinished, m_latest, m_out.diagnostics);
        }
        if (m_misnamedCount > 0)
            m_out.diagnostics.push_back(
                {Severity::Warning, "misnested-regions",
                 "Found " + counted(m_misnamedCount, "end event") +
                     " for a region other than the innermost open one. Each closes the innermost region.",
                 m_misnamedCount});
    }

    // The time of an event of a kind that is read, if it is a possible one.
    std::optional<Nanos> use(std::uint64_t ticks)
    {
        if (++m_usedCount % 4096 == 0) {
            throwIfStopped(m_out.stop());
            checkRowLimit(m_process->out);
        }
        const std::optional<Nanos> time = m_all.timeOf(ticks);
        if (!time)
            m_out.omissions.drop("invalid-time", "with an impossible time");
        m_latest = std::max(m_latest, time.value_or(m_latest));
        return time;
    }

    void enter(Nanos time, std::uint32_t region)
    {
        const auto [type, isNew] = m_process->types.try_emplace(region);
        if (isNew) {
            const auto name = m_all.regionNames.find(region);
            const StringId text = m_process->args.intern(
                name != m_all.regionNames.end() ? m_all.strings[name->second] : "region " + std::to_string(region));
            type->second = m_process->out.addType({text, text});
        }
        m_open.emplace_back(m_process->out.addSlice(m_track, type->second, time, 0), region);
    }

    // Regions nest, so a leave ends the innermost. EZTrace names the last two of a rank the wrong way round.
    void leave(Nanos time, std::uint32_t region)
    {
        if (m_open.empty()) {
            m_out.omissions.add(Severity::Warning, "unmatched-end", "end event", "with no matching begin event");
            return;
        }
        const auto [row, entered] = m_open.back();
        m_open.pop_back();
        Rank& rank = m_process->out.draft();
        rank.duration.set(row, std::clamp<Nanos>(time - rank.start[row], 0, maxDuration));
        m_misnamedCount += entered != region ? 1 : 0;
    }

    void message(CallKind kind, std::uint32_t peer, std::uint32_t communicator, std::uint32_t tag, std::uint64_t bytes)
    {
        m_exchanges.addMessage(*m_process, innermost(), {kind, peer, communicator, tag, bytes});
    }
    void beginCollective() { ++m_process->unendedCollectives; }
    void endCollective(Nanos time, const CollectiveRecord& record)
    {
        --m_process->unendedCollectives;
        m_exchanges.addCollective(*m_process, innermost(), time, record);
    }
    void requestCollective(Nanos time, std::uint64_t request)
    {
        m_exchanges.addRequest(*m_process, innermost(), time, request);
    }
    void completeCollective(Nanos time, const CollectiveRecord& record, std::uint64_t request)
    {
        m_exchanges.addCompletion(*m_process, innermost(), time, record, request);
    }

    void sample(Nanos time, std::uint32_t metric, std::size_t position, double value)
    {
        const std::vector<std::uint32_t>& members = m_all.metrics[metric];
        if (position >= members.size() || !std::isfinite(value)) {
            m_out.omissions.add(Severity::Warning, "invalid-sample", "counter sample",
                                "with no numeric value or no definition");
            return;
        }
        std::vector<Counter>& counters = m_process->out.counters();
        const auto [entry, isNew] = m_counters.try_emplace(members[position], counters.size());
        if (isNew) {
            const auto& [name, isAccumulated] = m_all.metricMembers[members[position]];
            counters.push_back({.name = m_all.strings[name],
                                .owner = m_process->out.tracks()[m_track].name + " › ",
                                .isAccumulated = isAccumulated});
        }
        counters[entry->second].times.push_back(time);
        counters[entry->second].values.push_back(value);
    }

private:
    SliceId innermost() const { return m_open.empty() ? noSlice : m_open.back().first; }

    Definitions& m_all;
    ImportOutput& m_out;
    std::map<std::uint32_t, int> m_numbers;
    Exchanges m_exchanges{m_all, m_numbers, m_out};
    std::map<std::uint32_t, Process> m_processes;
    Process* m_process = nullptr;
    TrackId m_track = 0;
    std::vector<std::pair<SliceId, std::uint32_t>> m_open; // with their regions
    std::map<std::uint32_t, std::size_t> m_counters;
    std::int64_t m_usedCount = 0;
    std::int64_t m_misnamedCount = 0;
    Nanos m_latest = -maxTime;
};

// A callback that hands Handler the reader, the time and the event's own parameters.
template <class Handler>
auto callbackFor(Handler)
{
    return
        [](OTF2_LocationRef, OTF2_TimeStamp ticks, std::uint64_t, void* data, OTF2_AttributeList*, auto... parameters) {
            return guarded<EventReader>(data, [&](EventReader& reader) {
                if (const std::optional<Nanos> time = reader.use(ticks))
                    Handler()(reader, *time, parameters...);
            });
        };
}

void listenToCollectives(OTF2_EvtReaderCallbacks* callbacks)
{
    OTF2_EvtReaderCallbacks_SetMpiCollectiveBeginCallback(
        callbacks, callbackFor([](EventReader& reader, Nanos) { reader.beginCollective(); }));
    OTF2_EvtReaderCallbacks_SetMpiCollectiveEndCallback(
        callbacks,
        callbackFor([](EventReader& reader, Nanos time, auto... record) { reader.endCollective(time, {record...}); }));
#if OTF2_VERSION_MAJOR >= 3
    OTF2_EvtReaderCallbacks_SetNonBlockingCollectiveRequestCallback(
        callbacks,
        callbackFor([](EventReader& reader, Nanos time, auto request) { reader.requestCollective(time, request); }));
    OTF2_EvtReaderCallbacks_SetNonBlockingCollectiveCompleteCallback(
        callbacks, callbackFor([](EventReader& reader, Nanos time, auto operation, auto communicator, auto root,
                                  auto sent, auto received, auto request) {
            reader.completeCollective(time, {operation, communicator, root, sent, received}, request);
        }));
#endif
}

void listenToEvents(OTF2_EvtReaderCallbacks* callbacks)
{
    const auto send = callbackFor([](EventReader& reader, Nanos, auto peer, auto communicator, auto tag, auto bytes,
                                     auto...) { reader.message(CallKind::Send, peer, communicator, tag, bytes); });
    const auto receive =
        callbackFor([](EventReader& reader, Nanos, auto peer, auto communicator, auto tag, auto bytes, auto...) {
            reader.message(CallKind::Receive, peer, communicator, tag, bytes);
        });
    const auto saysNothingNew = callbackFor([](auto&&...) {});
    OTF2_EvtReaderCallbacks_SetEnterCallback(
        callbacks, callbackFor([](EventReader& reader, Nanos time, auto region) { reader.enter(time, region); }));
    OTF2_EvtReaderCallbacks_SetLeaveCallback(
        callbacks, callbackFor([](EventReader& reader, Nanos time, auto region) { reader.leave(time, region); }));
    OTF2_EvtReaderCallbacks_SetMpiSendCallback(callbacks, send);
    OTF2_EvtReaderCallbacks_SetMpiIsendCallback(callbacks, send);
    OTF2_EvtReaderCallbacks_SetMpiRecvCallback(callbacks, receive);
    OTF2_EvtReaderCallbacks_SetMpiIrecvCallback(callbacks, receive);
    OTF2_EvtReaderCallbacks_SetMpiIsendCompleteCallback(callbacks, saysNothingNew);
    OTF2_EvtReaderCallbacks_SetMpiIrecvRequestCallback(callbacks, saysNothingNew);
    listenToCollectives(callbacks);
    OTF2_EvtReaderCallbacks_SetMetricCallback(
        callbacks, callbackFor([](EventReader& reader, Nanos time, auto metric, std::uint8_t count,
                                  const OTF2_Type* types, const OTF2_MetricValue* values) {
            for (std::size_t i = 0; i < count; ++i)
                reader.sample(time, metric, i,
                              types[i] == OTF2_TYPE_DOUBLE  ? values[i].floating_point
                              : types[i] == OTF2_TYPE_INT64 ? double(values[i].signed_int)
                                                            : double(values[i].unsigned_int));
        }));
}

// The local definitions hold the mappings of ids and the corrections of the clock.
bool readLocation(OTF2_Reader* reader, std::uint64_t id, bool hasDefinitions, OTF2_EvtReaderCallbacks* callbacks,
                  EventReader& events)
{
    std::uint64_t count = 0;
    bool isSound = true;
    if (OTF2_DefReader* definitions = hasDefinitions ? OTF2_Reader_GetDefReader(reader, id) : nullptr) {
        isSound = OTF2_Reader_ReadAllLocalDefinitions(reader, definitions, &count) == OTF2_SUCCESS;
        OTF2_Reader_CloseDefReader(reader, definitions);
    }
    OTF2_EvtReader* own = OTF2_Reader_GetEvtReader(reader, id);
    if (own == nullptr)
        return false;
    events.beginLocation(id);
    count = 0;
    isSound &= OTF2_Reader_RegisterEvtCallbacks(reader, own, callbacks, &events) == OTF2_SUCCESS &&
               OTF2_Reader_ReadAllLocalEvents(reader, own, &count) == OTF2_SUCCESS;
    OTF2_Reader_CloseEvtReader(reader, own);
    events.rethrow();
    events.endLocation(count);
    return isSound;
}

} // namespace

void readArchive(ImportOutput& out)
{
    static std::once_flag once;
    std::call_once(once, [] {
        OTF2_Error_RegisterCallback(
            [](void*, const char*, std::uint64_t, const char*, OTF2_ErrorCode code, const char*, va_list) {
                firstError = firstError == OTF2_SUCCESS && code > OTF2_SUCCESS ? code : firstError;
                return code;
            },
            nullptr);
    });
    firstError = OTF2_SUCCESS;
    const std::unique_ptr<OTF2_Reader, OTF2_ErrorCode (*)(OTF2_Reader*)> reader(OTF2_Reader_Open(out.file().c_str()),
                                                                                OTF2_Reader_Close);
    if (!reader || OTF2_Reader_SetSerialCollectiveCallbacks(reader.get()) != OTF2_SUCCESS)
        throw ReadError("libotf2 cannot open it (" + takeError() + ")");
    Definitions all;
    const std::string definitions = pathText(pathFromText(out.file()).filename().replace_extension(".def"));
    if (!readDefinitions(reader.get(), all))
        throw ReadError("its definitions in " + definitions + " are missing or damaged (" + takeError() + ")");
    if (all.ticksPerSecond == 0 || all.ticksPerSecond > 1'000'000'000'000'000 || all.rankNumbers().empty())
        throw ReadError(definitions + " defines no clock or no process");

    for (const auto& [id, location] : all.locations)
        OTF2_Reader_SelectLocation(reader.get(), id);
    const bool hasDefinitions = OTF2_Reader_OpenDefFiles(reader.get()) == OTF2_SUCCESS;
    OTF2_Reader_OpenEvtFiles(reader.get());
    const std::unique_ptr<OTF2_EvtReaderCallbacks, void (*)(OTF2_EvtReaderCallbacks*)> callbacks(
        OTF2_EvtReaderCallbacks_New(), OTF2_EvtReaderCallbacks_Delete);
    listenToEvents(callbacks.get());
    EventReader events(all, out);
    for (const auto& [id, location] : all.locations) {
        firstError = OTF2_SUCCESS;
        if (!readLocation(reader.get(), id, hasDefinitions, callbacks.get(), events))
            out.reportCut("the files of location " + std::to_string(id) + " are missing or damaged (" + takeError() +
                          ")");
    }
    events.finish();
}

} // namespace traceloom::otf2
