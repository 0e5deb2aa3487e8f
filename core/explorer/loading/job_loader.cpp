#include "core/explorer/loading/job_loader.h"

#include "core/base/format.h"
#include "core/base/text.h"
#include "core/explorer/loading/input_loader.h"
#include "core/explorer/residency.h"
#include "core/storage/index/cache.h"

#include <utility>

namespace traceloom {
namespace {

void reportAbsentTraces(Job& job)
{
    std::vector<int> ranks;
    for (const JobRank& rank : job.ranks) {
        if (rank.source && !rank.source->absentFiles().empty())
            ranks.push_back(rank.number);
    }
    if (!ranks.empty())
        job.diagnostics.push_back(
            {Severity::Info, "index-only",
             "Only the index is here for " + ranksText(ranks) +
                 ". Its numbers are exact, but it holds no slices; for those, put a rank's trace beside the index.",
             std::ssize(ranks)});
}

} // namespace

JobLoader::JobLoader(std::vector<std::filesystem::path> paths, LoadOptions options)
    : m_paths(std::move(paths)), m_options(std::move(options))
{
}

JobPtr JobLoader::run()
{
    LoadPlan plan;
    bool wasCancelled = false;
    try {
        plan = planLoad(m_paths, m_options, m_stop.get_token());
    } catch (const Cancelled&) {
        wasCancelled = true;
    }
    InputLoader loader(plan, m_options, m_stop.get_token());
    m_title = plan.title;
    m_budget = loader.budget();
    try {
        loadShare(plan, loader);
        const std::vector<Diagnostic> ofShare = loader.diagnostics();
        m_counts.isWhole = loadOtherShares(plan, loader);
        if (!m_counts.isWhole)
            return std::make_shared<const Job>(Job{.title = m_title, .diagnostics = ofShare});
    } catch (const Cancelled&) {
        wasCancelled = true;
    }
    const auto job = std::make_shared<const Job>(assemble(plan, loader, wasCancelled));
    if (const auto written = std::ranges::find(plan.inputs, true, &PlannedInput::writesEntry);
        written != plan.inputs.end()) {
        removeUnfinishedFiles(written->index->path());
        if (written->index->takesSlices() && !m_stop.stop_requested())
            written->index->removeSlicesOtherThan(loader.slicesNames());
        if (!m_options.cache.empty())
            trimCache(m_options.cache, m_options.cacheBytes, written->index->path());
    }
    return m_options.withLayouts ? withAllDetail(job) : job;
}

LoadProgress JobLoader::progress() const
{
    if (const std::int64_t ranks = m_detailReading->ranksToRead; ranks > 0)
        return {m_bytesInAll / std::uint64_t(ranks) * std::uint64_t(m_detailReading->ranksRead), m_bytesInAll};
    return {m_bytesRead, m_bytesInAll};
}

JobPtr JobLoader::snapshot() const
{
    const std::lock_guard lock(m_snapshotMutex);
    return m_snapshot;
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

Job JobLoader::assemble(const LoadPlan& plan, InputLoader& loader, bool wasCancelled)
{
    for (const Diagnostic& diagnostic : plan.diagnostics)
        m_files.push_back({.path = diagnostic.file, .diagnostics = {diagnostic}});
    std::atomic<bool> joinWasCancelled = false;
    const auto join = [&](std::span<const LoadedFile* const> captures) {
        try {
            return loader.join(captures);
        } catch (const Cancelled&) {
            joinWasCancelled = true;
            return *captures.front();
        }
    };
    Job job = assembleJob(m_title, m_files, {true, m_options.withLayouts, {}, m_options.settings, join});
    m_files.clear();
    job.budget = m_budget;
    std::ranges::move(loader.diagnostics(), std::back_inserter(job.diagnostics));
    reportAbsentTraces(job);
    if (wasCancelled || joinWasCancelled) {
        const auto unread = std::int64_t(plan.inputs.size() - m_finishedCount);
        job.diagnostics.push_back(
            {Severity::Warning, "load-cancelled",
             "Loading was cancelled with " + counted(unread, "file") + " unread." +
                 (joinWasCancelled ? " Ranks with several captures may show the first only." : ""),
             unread});
    } else if (job.isEmpty() && std::ranges::count(plan.diagnostics, Severity::Error, &Diagnostic::severity) == 0) {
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
    const auto precedes = [](const std::string& a, const std::string& b) {
        return naturalLess(a, b) || (!naturalLess(b, a) && a < b);
    };
    const auto position = std::ranges::upper_bound(m_files, file.path, precedes, &LoadedFile::path);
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
