#pragma once

#include "core/analysis/engine/analysis.h"

// Which GPUs and moments the tables on memory are about.
namespace traceloom {

inline constexpr Parameter memoryGpu{"memory_gpu", "GPU", Parameter::Kind::Gpu, "",
                                     "The one GPU to show; by default, charts show the GPU with the highest peak"};
inline constexpr Parameter memoryAt{
    "memory_at", "Moment", Parameter::Kind::When, "",
    "The moment at which to list live allocations; by default the peak, or the end of the time range"};
inline constexpr Parameter memoryBy{
    "memory_by",           "Stack by", Parameter::Kind::Choice, "code", "What the memory chart is stacked by",
    "code, name or module"};
inline constexpr Parameter memoryFrom{"memory_from",
                                      "Source",
                                      Parameter::Kind::Choice,
                                      "snapshot",
                                      "Which to use when a rank has both a snapshot and a trace",
                                      "snapshot or trace"};

// In the order in which they are listed.
constexpr std::array<std::string_view, 5> memoryFindingKinds{"out_of_memory", "out_of_memory_fragmented",
                                                             "memory_growth", "high_rank", "fragmentation"};

inline constexpr Absence noAllocations{"No GPU memory allocations are recorded in this scope.", Recording::Allocations};
inline constexpr Absence noAllocationSites{"Nothing in this scope records which code allocated GPU memory.",
                                           Recording::AllocationSites};

// For each rank in scope its snapshot, or else itself. The compared run's follow the job's.
std::vector<const JobRank*> memoryRanksIn(const AnalysisContext& context, bool withComparedRun);
// Those of the job, or the one of `memoryGpu`.
std::vector<const JobRank*> chosenMemoryRanks(const AnalysisContext& context);
// The rank with that number, or its snapshot.
const JobRank* memoryRankOf(int number, const Job& job, const Parameters& parameters);
bool isChosenGpu(const Parameters& parameters, int device);

// The time of a rank's memory that is in scope.
struct MemoryWindow {
    // On its clock, ascending, and with their ends. Unset for all of it.
    std::optional<std::vector<TimeRange>> times;
    bool isRange = false;

    // The first and the last of each stretch.
    std::vector<std::pair<Moment, Moment>> momentsOf(const DeviceHistory& device) const;
    // The time of a moment, or the start of the window if that is later.
    Nanos timeOf(const DeviceHistory& device, Moment moment) const;
};

// `stepped` is the rank of the job that has the same number, whose steps a snapshot beside it follows.
MemoryWindow memoryWindowOf(const JobRank& source, const ScopedRank& stepped);
MemoryWindow memoryWindowOf(const JobRank& source, const Job& job, const Scope& scope);

// The first of the highest. There must be some moments.
Moment peakAmong(const DeviceHistory& device, std::span<const std::pair<Moment, Moment>> moments);

// One GPU with a history, at the moment that the scope and `memoryAt` choose.
struct ViewedMemory {
    const JobRank* source = nullptr;
    std::shared_ptr<const MemoryHistory> history;
    const DeviceHistory* device = nullptr;
    MemoryWindow window;
    std::vector<std::pair<Moment, Moment>> moments; // never empty
    Moment peak = 0;
    Moment moment = 0;
    Nanos time = 0;     // of that, on the rank's clock
    Nanos jobStart = 0; // in job time

    GpuChoice gpu() const { return {source->number, device->device}; }
    bool hasTimes() const { return source->data->info.snapshot != SnapshotKind::Untimed; }
    Nanos sinceJobStart(Nanos own) const { return source->toJob(own) - jobStart; }
    // "the peak", or a time.
    std::string momentText() const;
};

// Whether the moment is the peak, whatever the history.
bool looksAtPeak(const MemoryWindow& window, const Parameters& parameters);
// The rank's GPUs that are chosen and have some time in scope.
std::vector<ViewedMemory> viewedMemoryOf(const ScopedRank& source, const MemoryWindow& window, const Job& job,
                                         const Parameters& parameters);
std::vector<ViewedMemory> viewedMemoryOf(const ScopedRank& source, const AnalysisContext& context);

// "Rank 3 · GPU 0"
std::string gpuTitle(const GpuChoice& gpu);
// For Column::shown: a Python frame without its folders.
std::string codeLabel(std::string_view where);

} // namespace traceloom
