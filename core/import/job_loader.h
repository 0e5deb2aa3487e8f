#pragma once

#include "core/import/discovery.h"
#include "core/import/importer.h"
#include "core/import/job_assembly.h"

#include <atomic>
#include <mutex>

namespace traceloom {

struct LoadOptions {
    unsigned threads = 0;
    bool withIndexes = false; // for drawing; reports do without
    ImportOptions import;
    bool alignsClocks = true;
};

struct LoadProgress {
    std::uint64_t bytesRead = 0; // on disk, so compressed where the files are
    std::uint64_t bytesInAll = 0;
};

// Loads the files of a job in parallel. One thread calls run(); any other may watch and cancel meanwhile,
// and none of those calls waits for the loading.
class JobLoader {
public:
    JobLoader(std::vector<std::filesystem::path> paths, LoadOptions options);

    // Returns when all is read or after cancel(), with the files that were finished by then.
    JobPtr run();
    void cancel() { m_stop.request_stop(); }

    LoadProgress progress() const { return {m_bytesRead, m_bytesInAll}; }
    // The ranks that have loaded so far; null before the first.
    JobPtr snapshot() const;

private:
    void loadInput(const InputFile& input);
    void loadArchive(const InputFile& input, const std::function<void(std::size_t)>& onRead);
    void publish(const std::filesystem::path& path, ImportedFile trace);
    void keep(LoadedFile file);
    std::string title() const;

    const std::vector<std::filesystem::path> m_paths;
    const LoadOptions m_options;
    std::stop_source m_stop;
    std::atomic<std::uint64_t> m_bytesRead = 0;
    std::atomic<std::uint64_t> m_bytesInAll = 0;
    std::atomic<std::size_t> m_finishedCount = 0;

    std::mutex m_filesMutex;
    std::vector<LoadedFile> m_files; // in natural order of their paths
    std::size_t m_traceCount = 0;
    std::size_t m_traceCountInSnapshot = 0;
    mutable std::mutex m_snapshotMutex; // held only to copy the pointer
    JobPtr m_snapshot;
};

} // namespace traceloom
