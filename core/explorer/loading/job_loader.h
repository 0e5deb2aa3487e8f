#pragma once

#include "core/explorer/loading/discovery.h"
#include "core/explorer/loading/job_assembly.h"
#include "core/explorer/loading/load_options.h"
#include "core/explorer/loading/remote_inputs.h"

#include <atomic>
#include <chrono>
#include <mutex>

namespace traceloom {

class InputLoader;
struct LoadPlan;
struct PlannedInput;

struct LoadProgress {
    std::uint64_t bytesRead = 0; // on disk, so compressed where the files are
    std::uint64_t bytesInAll = 0;
    LoadStage stage = LoadStage::Finding; // until there are bytes
};

// How the inputs were come by.
struct LoadCounts {
    std::int64_t owned = 0; // by this shard
    std::int64_t read = 0;  // of those, from their traces
    bool isWhole = true;    // else other shards are not done, and the job has no ranks
};

// Loads the files of a job in parallel. One thread calls run(); any other may watch and cancel meanwhile,
// and none of those calls waits for the loading.
class JobLoader {
public:
    JobLoader(std::vector<std::filesystem::path> paths, LoadOptions options);

    // Returns when all is read or after cancel(), with the files that were finished by then. Throws IndexNotWritten if
    // the options have an `indexFolder`.
    JobPtr run();
    void cancel() { m_stop.request_stop(); }

    LoadProgress progress() const;
    // The ranks that have loaded so far; null before the first.
    JobPtr snapshot() const;
    // After run().
    const LoadCounts& counts() const { return m_counts; }

private:
    void loadRemote(InputLoader& loader, bool isAlone);
    void loadShare(const LoadPlan& plan, InputLoader& loader);
    bool loadOtherShares(const LoadPlan& plan, InputLoader& loader);
    void loadTrace(const PlannedInput& input, InputLoader& loader);
    Job assemble(const LoadPlan& plan, InputLoader& loader, bool wasCancelled);
    AssemblyOptions finalAssembly(InputLoader& loader, std::atomic<bool>& joinWasCancelled) const;
    JobPtr withAllDetail(JobPtr job);
    void keep(LoadedFile file);
    void show(Job job);

    const std::vector<std::filesystem::path> m_paths;
    const LoadOptions m_options;
    RemoteInputs m_remote;
    std::stop_source m_stop;
    std::atomic<LoadStage> m_stage = LoadStage::Finding;
    std::atomic<std::uint64_t> m_bytesRead = 0;
    std::atomic<std::uint64_t> m_bytesInAll = 0;
    std::atomic<std::size_t> m_finishedCount = 0;
    const std::shared_ptr<Coverage> m_detailReading = std::make_shared<Coverage>();
    LoadCounts m_counts;
    std::string m_title;
    std::shared_ptr<MemoryBudget> m_budget;

    std::mutex m_filesMutex;
    std::vector<LoadedFile> m_files; // in natural order of their paths
    std::size_t m_traceCount = 0;
    std::size_t m_traceCountInSnapshot = 0;
    std::chrono::steady_clock::time_point m_nextSnapshot;
    mutable std::mutex m_snapshotMutex; // held only to copy the pointer
    JobPtr m_snapshot;
};

} // namespace traceloom
