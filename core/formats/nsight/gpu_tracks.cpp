#include "core/formats/nsight/gpu_tracks.h"

namespace traceloom::nsight {

GpuTracks::GpuTracks(ExportRows& rows) : m_out(rows.out)
{
    for (const char* table : {"TARGET_INFO_CUDA_NULL_STREAM", "TARGET_INFO_CUDA_CONTEXT_INFO"}) {
        rows.database.forEachRow(table, {"processId", "contextId", "deviceId"}, [&](const SqlRow& row) {
            if (row[1] != 0 && row.has(2))
                m_deviceOfContext[{row[0], row[1]}] = row[2];
        });
    }
}

TrackId GpuTracks::trackFor(std::int64_t process, std::int64_t device, std::optional<std::int64_t> stream)
{
    const auto [entry, isNew] = m_tracks.try_emplace({process, device, stream.value_or(-1)});
    if (!isNew)
        return entry->second;
    entry->second = m_out.addTrack(std::to_string(device), std::to_string(stream.value_or(-1)));
    Track& track = m_out.tracks().back();
    track.name = "GPU " + track.process + (stream ? " · stream " + track.thread : " · waits");
    track.isTitled = true;
    m_processOfTrack[entry->second] = process;
    if (stream) {
        m_devices[process].insert(device);
        m_devicesOfStream[{process, *stream}].insert(device);
    }
    return entry->second;
}

TrackId GpuTracks::forWork(const GpuPlace& place)
{
    if (place.context != 0)
        m_deviceOfContext[{place.process, place.context}] = place.device;
    return trackFor(place.process, place.device, place.stream);
}

TrackId GpuTracks::forWaits(std::int64_t process, std::int64_t device)
{
    return trackFor(process, device, std::nullopt);
}

std::optional<std::int64_t> GpuTracks::busyDeviceOf(const GpuPlace& place) const
{
    const auto busy = m_devices.find(place.process);
    if (busy == m_devices.end())
        return std::nullopt;
    std::int64_t device = place.device;
    if (const auto context = m_deviceOfContext.find({place.process, place.context}); context != m_deviceOfContext.end())
        device = context->second;
    else if (const auto stream = m_devicesOfStream.find({place.process, place.stream});
             stream != m_devicesOfStream.end() && stream->second.size() == 1)
        device = *stream->second.begin();
    else if (busy->second.size() == 1)
        device = *busy->second.begin();
    return busy->second.contains(device) ? std::optional(device) : std::nullopt;
}

std::optional<std::int64_t> GpuTracks::processOf(TrackId track) const
{
    const auto found = m_processOfTrack.find(track);
    return found != m_processOfTrack.end() ? std::optional(found->second) : std::nullopt;
}

} // namespace traceloom::nsight
