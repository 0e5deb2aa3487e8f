#include "core/import/job_loader.h"

#include "core/import/discovery.h"
#include "core/import/rank_numbering.h"
#include "core/index/rank_index.h"
#include "core/support/format.h"
#include "core/support/text.h"

namespace traceloom {

JobLoader::JobLoader(std::vector<std::filesystem::path> paths, LoadOptions options)
    : m_paths(std::move(paths)), m_options(options)
{
}

JobPtr JobLoader::run()
{
    const std::stop_token stop = m_stop.get_token();
    Discovery found;
    bool wasCancelled = false;
    try {
        found = discoverFiles(m_paths, stop);
        for (const InputFile& file : found.files)
            m_bytesInAll += file.bytes;
        m_files.resize(found.files.size());
        parallelFor(found.files.size(), {m_options.threads, stop},
                    [&](std::size_t i) { publish(i, loadFile(found.files[i].path, found.files[i].bytes)); });
    } catch (const Cancelled&) {
        wasCancelled = true;
    }
    for (const Diagnostic& diagnostic : found.diagnostics)
        m_files.push_back({.path = diagnostic.file, .diagnostics = {diagnostic}});

    Job job = assembleJob(title(), m_files, {true, m_options.withIndexes, {m_options.threads}});
    m_files.clear();
    if (wasCancelled) {
        const auto unread = std::int64_t(found.files.size() - m_finishedCount);
        job.diagnostics.push_back({Severity::Warning, "load-cancelled",
                                   "Loading was cancelled with " + counted(unread, "file") + " unread.", unread});
    } else if (job.ranks.empty() && found.diagnostics.empty()) {
        job.diagnostics.push_back({Severity::Error, "no-traces",
                                   "Found no readable profiler trace in " +
                                       (m_paths.size() == 1 ? pathText(m_paths.front()) : "these paths") + "."});
    }
    return std::make_shared<const Job>(std::move(job));
}

JobPtr JobLoader::snapshot() const
{
    const std::lock_guard lock(m_snapshotMutex);
    return m_snapshot;
}

LoadedFile JobLoader::loadFile(const std::filesystem::path& path, std::uint64_t bytes)
{
    const std::stop_token stop = m_stop.get_token();
    LoadedFile file{.path = pathText(path)};
    std::uint64_t unreported = bytes; // a file may be passed over, or grow while it is read
    const auto report = [&](std::uint64_t count) {
        count = std::min(count, unreported);
        unreported -= count;
        m_bytesRead += count;
    };
    try {
        ImportedTrace trace = importTrace(*openFile(path, report), file.path, m_options.limits, stop);
        file.diagnostics = std::move(trace.diagnostics);
        if (trace.rank) {
            file.claimedRank = trace.rank->info.declaredRank ? trace.rank->info.declaredRank : rankFromPath(path);
            file.index = m_options.withIndexes ? buildRankIndex(*trace.rank, stop) : nullptr;
            file.rank = std::move(trace.rank);
        }
    } catch (const ReadError& error) {
        file.diagnostics.push_back(unreadableFile(error.what()));
    } catch (const std::bad_alloc&) {
        file.diagnostics.push_back(unreadableFile("there is not enough memory for it"));
    }
    report(unreported);
    return file;
}

void JobLoader::publish(std::size_t position, LoadedFile file)
{
    const std::lock_guard lock(m_filesMutex);
    ++m_finishedCount;
    m_traceCount += file.rank ? 1 : 0;
    m_files[position] = std::move(file);
    // Snapshots thin out as the job grows, so that their total cost stays linear in the number of files.
    if (m_traceCount <= m_traceCountInSnapshot + m_traceCountInSnapshot / 16)
        return;
    m_traceCountInSnapshot = m_traceCount;
    auto job = std::make_shared<const Job>(assembleJob(title(), m_files, {.isFinal = false}));
    const std::lock_guard snapshotLock(m_snapshotMutex);
    m_snapshot.swap(job);
}

std::string JobLoader::title() const
{
    if (m_paths.empty())
        return {};
    std::error_code error;
    std::filesystem::path path = std::filesystem::absolute(m_paths.front(), error).lexically_normal();
    if (!path.has_filename())
        path = path.parent_path();
    return pathText(m_paths.size() == 1 ? path.filename() : path.parent_path().filename());
}

} // namespace traceloom
