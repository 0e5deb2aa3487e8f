#pragma once

#include "core/analysis/memory/memory_scope.h"

namespace traceloom {

inline constexpr std::string_view beforeRecordingName = "(before the recording)";
// In filters, for a place that is not known, and for all places that a chart does not name.
inline constexpr std::string_view unknownCode = "(not recorded)";
inline constexpr std::string_view otherCode = "(other)";

// What one line of code holds at some moment. Texts that are not known are empty.
struct Holder {
    std::string name;
    std::string where;
    std::optional<std::int64_t> allocations; // unset for what was allocated before the recording
    std::int64_t bytes = 0;
};

auto fieldsOf(MaybeConst<Holder> auto& it)
{
    return std::tuple(Field{1, it.name}, Field{2, it.where}, Field{3, it.allocations}, Field{4, it.bytes});
}

// The largest first. They add up to the total, unless the history tells no allocations.
std::vector<Holder> holdersAt(const MemoryHistory& history, const DeviceHistory& device, Moment moment);

// Something about the memory that may be worth a finding. Its time is on the rank's clock.
struct Evidence {
    std::int64_t bytes = 0;
    std::string where;
    std::int64_t bytesThere = 0;
    std::int64_t count = 0;
    Nanos time = 0;
};

auto fieldsOf(MaybeConst<Evidence> auto& it)
{
    return std::tuple(Field{1, it.bytes}, Field{2, it.where}, Field{3, it.bytesThere}, Field{4, it.count},
                      Field{5, it.time});
}

struct RefusedRequest {
    Evidence request; // the last, and the count of all
    std::int64_t allocated = 0;
    std::optional<std::int64_t> reserved;
    std::optional<std::int64_t> freeOnDevice;
    Evidence largest;                  // the place that holds most
    std::int64_t unexplainedBytes = 0; // that are allocated at no known place
    bool wasLast = false;              // nothing was allocated after it
};

auto fieldsOf(MaybeConst<RefusedRequest> auto& it)
{
    return std::tuple(Field{1, it.request}, Field{2, it.allocated}, Field{3, it.reserved}, Field{4, it.freeOnDevice},
                      Field{5, it.largest}, Field{6, it.wasLast}, Field{7, it.unexplainedBytes});
}

// All that is known of one GPU's memory without its history. Summaries store it.
struct GpuMemory {
    int device = 0;
    std::int64_t start = 0;
    std::int64_t peak = 0;
    std::int64_t end = 0;
    std::optional<std::int64_t> reservedAtEnd;
    std::optional<std::int64_t> mostReserved;
    std::optional<Nanos> peakTime; // on the rank's clock
    std::vector<Holder> holders;   // at the peak
    bool hasExpandableSegments = false;
    std::optional<RefusedRequest> refused;
    std::optional<Evidence> growth;         // for each step, over so many
    std::optional<Evidence> needlessGrowth; // of the reserved memory while enough of it was unused, so many times
    std::optional<Evidence> trapped;        // in segments that are partly in use at the end
};

auto fieldsOf(MaybeConst<GpuMemory> auto& it)
{
    return std::tuple(Field{1, it.device}, Field{2, it.start}, Field{3, it.peak}, Field{4, it.end},
                      Field{5, it.reservedAtEnd}, Field{6, it.mostReserved}, Field{7, it.peakTime},
                      Field{8, it.holders}, Field{9, it.hasExpandableSegments}, Field{10, it.refused},
                      Field{11, it.growth}, Field{12, it.needlessGrowth}, Field{13, it.trapped});
}

extern const Partial<std::vector<GpuMemory>> gpuMemoryPartial;

// Of the GPUs that have some time in scope. Reads the rank only where its summary cannot answer.
std::vector<GpuMemory> gpuMemoryOf(const ScopedRank& source, const AnalysisContext& context);
// False if the rank's summary shows that nothing is recorded.
bool mayHaveAllocations(const JobRank& source);

struct RankedGpu {
    GpuChoice gpu;
    std::int64_t peak = 0;
};
// All in scope, also those of the compared run.
std::vector<RankedGpu> gpusIn(const AnalysisContext& context);
// The one of `memoryGpu`, or else the job's with the highest peak.
std::optional<GpuChoice> shownGpuAmong(std::span<const RankedGpu> gpus, const Parameters& parameters);
// Unset also if its rank had to be left out.
std::optional<ViewedMemory> shownMemoryIn(const AnalysisContext& context);

} // namespace traceloom
