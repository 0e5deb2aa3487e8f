#include "core/explorer/loading/job_loader.h"

#include "core/base/format.h"
#include "core/base/text.h"
#include "core/explorer/loading/input_loader.h"
#include "core/explorer/loading/load_observer.h"
#include "core/explorer/remote/job_hosts.h"
#include "core/explorer/residency.h"
#include "core/storage/index/cache.h"

#include <utility>

namespace traceloom {
namespace {

bool precedesInJob(const std::string& a, const std::string& b)
{
    return naturalLess(a, b) || (!naturalLess(b, a) && a < b);
}

void reportAbsentTraces(Job& job)
{
    std::vector<int> ranks;
    for (const JobRank& rank : job.ranks) {
        if (rank.source && !rank.source->absentFiles().empty())
            ranks.push_back(rank.number);
    }
    if (!ranks.empty())
        job.diagnostics.push_back({Severity::Info, "index-only",
                                   "Only the index is here for " + ranksText(ranks) +
                                       ". The index gives exact totals but has no individual slices; to see those, put "
                                       "a rank's trace next to the index.",
                                   std::ssize(ranks)});
}

} // namespace

JobLoader::JobLoader(std::vector<std::filesystem::path> paths, LoadOptions options)
    : m_paths(std::move(paths)), m_options(std::move(options))
{
}

JobPtr JobLoader::run()
{
    const Paths localPaths = m_remote.sortOut(m_paths, m_options);
    LoadPlan plan;
    bool wasCancelled = false;
    try {
        plan = planLoad(localPaths, m_options, m_stop.get_token());
        if (m_options.observer != nullptr)
            m_options.observer->planned(plan);
    } catch (const Cancelled&) {
        wasCancelled = true;
    }
    InputLoader loader(plan, m_options, m_stop.get_token());
    m_title = plan.title;
    m_budget = loader.budget();
    try {
        loadShare(plan, loader);
        loadRemote(loader, localPaths.empty());
        const std::vector<Diagnostic> ofShare = loader.diagnostics();
        m_counts.isWhole = loadOtherShares(plan, loader);
        if (!m_counts.isWhole)
            return std::make_shared<const Job>(Job{.title = m_title, .diagnostics = ofShare});
    } catch (const Cancelled&) {
        wasCancelled = true;
    }
    const auto job = std::make_shared<const Job>(assemble(plan, loader, wasCancelled));
    if (!m_options.indexFolder.empty() && !wasCancelled)
        m_remote.index(m_options, {m_stop.get_token(), m_detailReading});
    if (const auto written = std::ranges::find(plan.inputs, true, &PlannedInput::writesEntry);
        written != plan.inputs.end()) {
        removeUnfinishedFiles(written->index->path());
        if (written->index->takesSlices() && !m_stop.stop_requested())
            written->index->removeSlicesOtherThan(loader.slicesNames());
        if (!m_options.cache.empty())
            trimCache(m_options.cache, m_options.cacheBytes, written->index->path());
    }
    // The slices of a remote rank come only when they are wanted.
    return m_options.withLayouts && m_remote.isEmpty() ? withAllDetail(job) : job;
}

LoadProgress JobLoader::progress() const
{
    if (const std::int64_t ranks = m_detailReading->ranksToRead; ranks > 0)
        return {m_bytesInAll / std::uint64_t(ranks) * std::uint64_t(m_detailReading->ranksRead), m_bytesInAll};
    return {m_bytesRead, m_bytesInAll, m_stage};
}

JobPtr JobLoader::snapshot() const
{
    const std::lock_guard lock(m_snapshotMutex);
    return m_snapshot;
}

void JobLoader::loadRemote(InputLoader& loader, bool isAlone)
{
    m_remote.recall(m_options, m_budget);
    // What the cache has is shown at once, while the hosts are asked whether it still holds.
    if (isAlone && m_options.withLayouts && m_options.memoryHeld == 0 && m_remote.isAllRecalled()) {
        std::vector<LoadedFile> files = m_remote.recalledFiles();
        std::ranges::stable_sort(files, precedesInJob, &LoadedFile::path);
        std::atomic<bool> ignored = false;
        Job job = assembleJob(m_remote.title(), files, finalAssembly(loader, ignored));
        job.budget = m_budget;
        show(std::move(job));
    }
    const std::uint64_t bytesBefore = m_bytesInAll;
    const auto onTitle = [&] { m_title = isAlone ? m_remote.title() : m_title; };
    const auto onProgress = [&](const RemoteProgress& progress) {
        m_bytesInAll = bytesBefore + progress.total;
        m_bytesRead = bytesBefore + std::min(progress.done, progress.total);
        m_stage = progress.stage;
    };
    m_remote.update({onTitle, [this](LoadedFile file) { keep(std::move(file)); }, onProgress}, m_stop.get_token());
    m_counts.owned += m_remote.inputCount();
    m_counts.read += m_remote.isAllRecalled() ? 0 : m_remote.inputCount();
}

void JobLoader::loadShare(const LoadPlan& plan, InputLoader& loader)
{
    std::vector<const PlannedInput*> share;
    for (std::size_t i = m_options.shard.index; i < plan.inputs.size(); i += m_options.shard.count) {
        share.push_back(&plan.inputs[i]);
        m_bytesInAll += plan.inputs[i].file.bytes;
    }
    std::atomic<std::int64_t> readCount = 0;
    parallelFor(share.size(), {m_stop.get_token()}, [&](std::size_t i) {
        if (loader.loadFromIndex(*share[i], [this](LoadedFile file) { keep(std::move(file)); })) {
            m_bytesRead += share[i]->file.bytes;
        } else {
            loadTrace(*share[i], loader);
            ++readCount;
        }
        ++m_finishedCount;
    });
    m_counts = {std::ssize(share), readCount};
}

// The task that finishes last finds all entries there, and so gets to join the captures of each rank.
bool JobLoader::loadOtherShares(const LoadPlan& plan, InputLoader& loader)
{
    std::vector<const PlannedInput*> others;
    for (std::size_t i = 0; i < plan.inputs.size(); ++i) {
        if (m_options.shard.owns(i))
            continue;
        others.push_back(&plan.inputs[i]);
        if (std::error_code error;
            !std::filesystem::exists(others.back()->index->entryPath(*others.back()->listed), error))
            return false;
    }
    std::atomic<bool> isWhole = true;
    parallelFor(others.size(), {m_stop.get_token()}, [&](std::size_t i) {
        if (isWhole && !loader.loadFromIndex(
                           *others[i], [this](LoadedFile file) { keep(std::move(file)); }, true))
            isWhole = false;
    });
    return isWhole;
}

void JobLoader::loadTrace(const PlannedInput& input, InputLoader& loader)
{
    std::uint64_t unreported = input.file.bytes; // a file may be passed over, or grow while it is read
    const auto report = [&](std::uint64_t count) {
        count = std::min(count, unreported);
        unreported -= count;
        m_bytesRead += count;
    };
    loader.loadFromTrace(input, report, [this](LoadedFile file) { keep(std::move(file)); });
    report(unreported);
}

AssemblyOptions JobLoader::finalAssembly(InputLoader& loader, std::atomic<bool>& joinWasCancelled) const
{
    const auto join = [&](std::span<const LoadedFile* const> captures) {
        if (std::optional<LoadedFile> ofHost = m_remote.joined(captures)) {
            ofHost->source = loader.sourceOfJoined(captures);
            return *ofHost;
        }
        try {
            LoadedFile joined = loader.join(captures);
            if (m_options.observer != nullptr)
                m_options.observer->joined(captures, joined);
            return joined;
        } catch (const Cancelled&) {
            joinWasCancelled = true;
            return *captures.front();
        }
    };
    return {true, m_options.withLayouts, {}, m_options.settings, join};
}

Job JobLoader::assemble(const LoadPlan& plan, InputLoader& loader, bool wasCancelled)
{
    if (const std::vector<LoadedFile> recalled = m_remote.recalledFiles(); !recalled.empty()) {
        m_files.insert(m_files.end(), recalled.begin(), recalled.end());
        std::ranges::stable_sort(m_files, precedesInJob, &LoadedFile::path);
    }
    std::vector<Diagnostic> ofPaths = plan.diagnostics;
    std::ranges::move(m_remote.diagnosticsOfPaths(), std::back_inserter(ofPaths));
    for (const Diagnostic& diagnostic : ofPaths)
        m_files.push_back({.path = diagnostic.file, .diagnostics = {diagnostic}});
    std::atomic<bool> joinWasCancelled = false;
    Job job =
        assembleJob(m_title.empty() ? m_remote.title() : m_title, m_files, finalAssembly(loader, joinWasCancelled));
    m_files.clear();
    job.budget = m_budget;
    if (m_options.observer != nullptr && !m_stop.stop_requested())
        m_options.observer->assembled(loader.diagnostics());
    std::ranges::move(loader.diagnostics(), std::back_inserter(job.diagnostics));
    m_remote.addTo(job, plan.inputs.empty());
    reportAbsentTraces(job);
    if (wasCancelled || joinWasCancelled) {
        const auto unread = std::int64_t(plan.inputs.size() - m_finishedCount) + m_remote.missingInputCount();
        job.diagnostics.push_back(
            {Severity::Warning, "load-cancelled",
             "Loading was cancelled with " + counted(unread, "file") + " unread." +
                 (joinWasCancelled ? " Ranks with several trace files may show only the first." : ""),
             unread});
    } else if (job.isEmpty() && remoteFailureOf(job) == nullptr &&
               std::ranges::count(ofPaths, Severity::Error, &Diagnostic::severity) == 0) {
        job.diagnostics.push_back({Severity::Error, "no-traces",
                                   "Found no readable profiler trace in " +
                                       (m_paths.size() == 1 ? pathText(m_paths.front()) : "these paths") + "."});
    }
    return job;
}

// A job that came from an index is shown at once, and then gets its slices if all of them fit.
JobPtr JobLoader::withAllDetail(JobPtr job)
{
    std::vector<int> lacking;
    for (const JobRank& rank : job->ranks) {
        if (!rank.hasDetail())
            lacking.push_back(rank.number);
    }
    if (lacking.empty() || !fitsInMemory(*job, m_options.memoryHeld))
        return job;
    show(*job);
    try {
        return withDetailOf(*job, lacking, {m_stop.get_token(), m_detailReading});
    } catch (const Cancelled&) {
        return job;
    }
}

void JobLoader::keep(LoadedFile file)
{
    const std::lock_guard lock(m_filesMutex);
    m_traceCount += file.rank ? 1 : 0;
    const auto position = std::ranges::upper_bound(m_files, file.path, precedesInJob, &LoadedFile::path);
    m_files.insert(position, std::move(file));
    // Snapshots thin out as the job grows, so that their total cost stays linear in the number of files.
    if (m_traceCount <= m_traceCountInSnapshot + m_traceCountInSnapshot / 16)
        return;
    // Where many small files come quickly, snapshots get a hundredth of the time.
    constexpr int mostFilesOfASmallJob = 64;
    const auto start = std::chrono::steady_clock::now();
    if (m_traceCount > mostFilesOfASmallJob && start < m_nextSnapshot)
        return;
    m_traceCountInSnapshot = m_traceCount;
    Job job = assembleJob(m_title, m_files, {.isFinal = false});
    m_nextSnapshot = start + 100 * (std::chrono::steady_clock::now() - start);
    job.budget = m_budget;
    show(std::move(job));
}

void JobLoader::show(Job job)
{
    job.isLoading = true;
    JobPtr shown = std::make_shared<const Job>(std::move(job));
    const std::lock_guard lock(m_snapshotMutex);
    m_snapshot.swap(shown);
}

} // namespace traceloom
