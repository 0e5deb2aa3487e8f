#pragma once

#include "core/formats/nsight/export_rows.h"

namespace traceloom::nsight {

// Where a row of CUPTI's lies. Each process has its own ids.
struct GpuPlace {
    std::int64_t process = 0;
    std::int64_t device = 0;
    std::int64_t context = 0; // 0 if the export lacks it
    std::int64_t stream = 0;
};

// The tracks of the GPUs, and which GPU each context and stream is on.
class GpuTracks {
public:
    explicit GpuTracks(ExportRows& rows);

    TrackId forWork(const GpuPlace& place);
    TrackId forWaits(std::int64_t process, std::int64_t device);
    // For rows whose own device cannot be trusted. Empty unless it is one on which the process has work.
    std::optional<std::int64_t> busyDeviceOf(const GpuPlace& place) const;

    // Those with work, by process.
    const std::map<std::int64_t, std::set<std::int64_t>>& devices() const { return m_devices; }
    // Empty for a track of the host.
    std::optional<std::int64_t> processOf(TrackId track) const;

private:
    using IdInProcess = std::pair<std::int64_t, std::int64_t>;

    TrackId trackFor(std::int64_t process, std::int64_t device, std::optional<std::int64_t> stream);

    RankBuilder& m_out;
    std::map<std::array<std::int64_t, 3>, TrackId> m_tracks;
    std::map<TrackId, std::int64_t> m_processOfTrack;
    std::map<std::int64_t, std::set<std::int64_t>> m_devices;
    std::map<IdInProcess, std::int64_t> m_deviceOfContext;
    std::map<IdInProcess, std::set<std::int64_t>> m_devicesOfStream;
};

} // namespace traceloom::nsight
