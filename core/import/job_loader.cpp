#include "core/import/job_loader.h"

#include "core/crossrank/rank_digest.h"
#include "core/import/archive_reader.h"
#include "core/import/rank_numbering.h"
#include "core/index/rank_index.h"
#include "core/support/format.h"
#include "core/support/text.h"

#include <utility>

namespace traceloom {

JobLoader::JobLoader(std::vector<std::filesystem::path> paths, LoadOptions options)
    : m_paths(std::move(paths)), m_options(std::move(options))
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
        parallelFor(found.files.size(), {m_options.threads, stop}, [&](std::size_t i) { loadInput(found.files[i]); });
    } catch (const Cancelled&) {
        wasCancelled = true;
    }
    for (const Diagnostic& diagnostic : found.diagnostics)
        m_files.push_back({.path = diagnostic.file, .diagnostics = {diagnostic}});

    Job job = assembleJob(title(), m_files, {true, m_options.withIndexes, {m_options.threads}, m_options.alignsClocks});
    m_files.clear();
    if (wasCancelled) {
        const auto unread = std::int64_t(found.files.size() - m_finishedCount);
        job.diagnostics.push_back({Severity::Warning, "load-cancelled",
                                   "Loading was cancelled with " + counted(unread, "file") + " unread.", unread});
    } else if (job.isEmpty() && std::ranges::count(found.diagnostics, Severity::Error, &Diagnostic::severity) == 0) {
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

void JobLoader::loadInput(const InputFile& input)
{
    std::uint64_t unreported = input.bytes; // a file may be passed over, or grow while it is read
    const auto report = [&](std::uint64_t count) {
        count = std::min(count, unreported);
        unreported -= count;
        m_bytesRead += count;
    };
    const auto fail = [&](std::string_view cause) { publish(input.path, {.diagnostics = {unreadableFile(cause)}}); };
    try {
        ImportedFile trace =
            importFile(openFile(input.path, report), pathText(input.path), m_options.import, m_stop.get_token());
        // Checkpoints are zip files too, and an archive in a folder is often a copy of that folder.
        if (trace.isArchive && input.wasNamed)
            loadArchive(input, report);
        else if (!input.inside.empty())
            fail("it is no archive, so there is no “" + pathText(input.inside) + "” in it");
        else
            publish(input.path, std::move(trace));
    } catch (const ReadError& error) {
        fail(error.what());
    } catch (const std::bad_alloc&) {
        fail("it is over the limit of the memory that is available");
    }
    report(unreported);
    ++m_finishedCount;
}

void JobLoader::loadArchive(const InputFile& input, const std::function<void(std::size_t)>& onRead)
{
    const std::stop_token stop = m_stop.get_token();
    const std::filesystem::path wanted = input.inside.has_filename() ? input.inside : input.inside.parent_path();
    forEachArchiveMember(input.path, onRead, [&](const std::string& name, ByteSourcePtr content) {
        throwIfStopped(stop);
        const std::filesystem::path member = pathFromText(name).lexically_normal().relative_path();
        if (std::mismatch(wanted.begin(), wanted.end(), member.begin(), member.end()).first == wanted.end())
            publish(input.path / member,
                    importFile(std::move(content), pathText(input.path / member), m_options.import, stop));
    });
}

void JobLoader::publish(const std::filesystem::path& path, ImportedFile trace)
{
    trace.ranks.resize(std::max<std::size_t>(trace.ranks.size(), 1));
    for (std::shared_ptr<const Rank>& rank : trace.ranks) {
        LoadedFile file{.path = pathText(path),
                        .rank = std::move(rank),
                        .diagnostics = std::exchange(trace.diagnostics, {}),
                        .side = std::exchange(trace.side, {})};
        if (file.rank) {
            file.claimedRank = file.rank->info.declaredRank ? file.rank->info.declaredRank
                               : trace.ranks.size() == 1 && !file.rank->info.isNumberedByOrder ? rankFromPath(path)
                                                                                               : std::nullopt;
            file.digest = digestOf(*file.rank);
            file.index = m_options.withIndexes ? buildRankIndex(*file.rank, m_stop.get_token()) : nullptr;
        }
        keep(std::move(file));
    }
}

void JobLoader::keep(LoadedFile file)
{
    const std::lock_guard lock(m_filesMutex);
    m_traceCount += file.rank ? 1 : 0;
    const auto precedes = [](const std::string& a, const std::string& b) {
        return naturalLess(a, b) || (!naturalLess(b, a) && a < b);
    };
    const auto position = std::ranges::upper_bound(m_files, file.path, precedes, &LoadedFile::path);
    m_files.insert(position, std::move(file));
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
