#include "core/formats/nsight/gpu_waits.h"

namespace traceloom::nsight {
namespace {

// The calls that recorded CUDA events. An event can be recorded many times.
class EventRecords {
public:
    struct Record {
        GpuPlace place;
        std::int64_t correlation = 0;
    };

    explicit EventRecords(Database& database)
    {
        database.forEachRow(
            "CUPTI_ACTIVITY_KIND_CUDA_EVENT",
            {"globalPid", "deviceId", "contextId", "streamId", "correlationId", "eventId", "eventSyncId"},
            [&](const SqlRow& row) {
                const Record record{{processIn(row[0]), row[1], row[2], row[3]}, row[4]};
                m_byEvent[{record.place.process, row[5], record.correlation}] = record;
                if (row[6] != 0)
                    m_bySyncId[{record.place.process, row[5], row[6]}] = record;
            });
    }

    // Newer exports link a wait to its record by an id. Else it is the event's last one before the call that waits.
    const Record* awaitedBy(std::int64_t process, std::int64_t correlation, std::int64_t event,
                            std::int64_t syncId) const
    {
        if (syncId != 0 && !m_bySyncId.empty()) {
            const auto linked = m_bySyncId.find({process, event, syncId});
            return linked != m_bySyncId.end() ? &linked->second : nullptr;
        }
        const auto later = m_byEvent.lower_bound({process, event, correlation});
        if (later == m_byEvent.begin())
            return nullptr;
        const auto& [key, record] = *std::prev(later);
        return key[0] == process && key[1] == event ? &record : nullptr;
    }

private:
    std::map<std::array<std::int64_t, 3>, Record> m_byEvent;  // by process, event and correlation
    std::map<std::array<std::int64_t, 3>, Record> m_bySyncId; // by process, event and that id
};

void addAwaitedRecord(const EventRecords::Record& record, const GpuTracks& tracks, ArgWriter& args)
{
    if (const std::optional<std::int64_t> device = tracks.busyDeviceOf(record.place))
        args.addText("wait_on_device", std::to_string(*device));
    args.addText("wait_on_stream", std::to_string(record.place.stream));
    args.addInteger("wait_on_cuda_event_record_corr_id", record.correlation);
}

} // namespace

void readGpuWaits(ExportRows& rows, GpuTracks& tracks)
{
    constexpr std::array names{"Sync", "Event Sync", "Stream Wait Event", "Stream Sync", "Context Sync"};
    const EventRecords records(rows.database);
    const auto addWait = [&](const SqlRow& row) {
        // These rows have the device 0, whichever it was.
        const GpuPlace place{processIn(row[2]), row[3], row[4], row[5]};
        const std::optional<std::int64_t> device = tracks.busyDeviceOf(place);
        if (!device) {
            rows.file.omissions.passOver("wait", "for a GPU that is not known, or has no work of that process");
            return;
        }
        const std::int64_t correlation = row[6];
        const std::string_view name = names[std::size_t(row[7]) < names.size() ? std::size_t(row[7]) : 0];
        rows.args.addText("stream", std::to_string(place.stream));
        rows.args.addInteger(rows.correlationKey, correlation);
        if (const auto* record =
                mentions(name, "Event") ? records.awaitedBy(place.process, correlation, row[8], row[9]) : nullptr)
            addAwaitedRecord(*record, tracks, rows.args);
        const SliceId added = rows.addSlice(row, tracks.forWaits(place.process, *device),
                                            rows.typeOf(rows.args.intern(name), "cuda_sync", Role::DeviceMarker));
        if (added != noSlice && correlation != 0)
            rows.out.addCorrelation(added, correlationOf(row[2], correlation));
    };
    rows.database.forEachRow("CUPTI_ACTIVITY_KIND_SYNCHRONIZATION",
                             {"start", "end", "globalPid", "deviceId", "contextId", "streamId", "correlationId",
                              "syncType", "eventId", "eventSyncId"},
                             addWait);
}

} // namespace traceloom::nsight
