#include "core/explorer/serving/served_job.h"

#include "core/base/text.h"
#include "core/explorer/job_changes.h"
#include "core/explorer/loading/job_loader.h"
#include "core/explorer/loading/load_observer.h"
#include "core/explorer/remote/run_messages.h"
#include "core/explorer/serving/host_files.h"
#include "core/explorer/serving/launched_index.h"
#include "core/storage/rules/rules_file.h"

#include "core/storage/summarise.h"
#include <utility>

namespace traceloom {
namespace {

constexpr std::string_view changedSince = "The traces have changed since the job was opened. Open it again.";

InputFile listedFileOf(const PlannedInput& input)
{
    InputFile file = input.file;
    file.path = absolutePath(pathFromText(input.name));
    if (!input.isPresent)
        std::tie(file.bytes, file.modified) = std::tie(input.listed->bytes, input.listed->modified);
    return file;
}

// It changes with all that the summaries depend on, and with what an index beside them holds. Never 0.
std::uint64_t stampOfPlan(const LoadPlan& plan, const SummaryKey& key)
{
    Encoder facts;
    facts.put(key.code);
    std::set<const IndexFolder*> indexes;
    for (const PlannedInput& input : plan.inputs) {
        const InputFile file = listedFileOf(input);
        facts.put(std::tuple(input.name, pathText(file.inside), input.isPresent, file.bytes, file.modified));
        if (std::error_code error; input.index && !input.writesEntry && indexes.insert(input.index.get()).second)
            facts.put(std::filesystem::last_write_time(input.index->path(), error).time_since_epoch().count());
    }
    for (const Diagnostic& diagnostic : plan.diagnostics)
        facts.put(diagnostic.severity == Severity::Error ? diagnostic.file : std::string());
    return stableHash(facts.bytes) | 1;
}

ImportOptions importOptionsOf(const ReadingSettings& reading)
{
    ImportOptions options;
    options.userRules = reading.rules.empty() ? WorkRules() : parseRules(reading.rules, "your rules");
    options.hasRankPerProcess = reading.hasRankPerProcess;
    options.isLeafFirst = reading.isLeafFirst;
    options.keepsFilesWhole = reading.keepsFilesWhole;
    options.stepMarker = reading.stepMarker;
    return options;
}

bool isOfCache(const Diagnostic& diagnostic)
{
    return diagnostic.code == "cache-not-written";
}

} // namespace

// One load of the job, which sends the summaries as they become ready.
class ServedJob::Loading final : public LoadObserver {
public:
    Loading(ServedJob& owner, const OpenRequest& request, Reply* reply, std::stop_token stop)
        : m_owner(owner), m_request(request), m_reply(reply), m_stop(std::move(stop)),
          m_import(importOptionsOf(owner.m_address.reading))
    {
        std::ranges::transform(owner.m_address.paths, std::back_inserter(m_paths), pathOnHost);
    }

    JobPtr run()
    {
        const ServerSetup& setup = m_owner.m_setup;
        Paths paths = m_paths;
        if (const auto index = paths.size() == 1 ? indexBeside(paths.front(), summaryKeyFor(m_import)) : std::nullopt) {
            paths.push_back(*index);
            m_title = pathText(absolutePath(paths.front()).filename());
        }
        const bool usesCache = setup.cacheBytes > 0 || !m_request.launcher.empty();
        JobLoader loader(paths, {.import = m_import,
                                 .settings = {.isOneRun = m_owner.m_address.isOneRun},
                                 .memory = m_owner.m_memory,
                                 .cache = usesCache ? setup.cache : "",
                                 .cacheBytes = setup.cacheBytes,
                                 .observer = this});
        const std::stop_callback cancel(m_stop, [&] { loader.cancel(); });
        const std::jthread ticker = ticking([&] {
            sendRest();
            if (const LoadProgress progress = loader.progress(); m_reply != nullptr)
                m_reply->tell({progress.bytesRead, progress.bytesInAll, m_stage});
        });
        JobPtr job = loader.run();
        throwIfStopped(m_stop);
        return job;
    }

    void planned(const LoadPlan& plan) override
    {
        if (std::ranges::any_of(plan.inputs, [](const PlannedInput& input) { return input.file.isStream; }))
            throw std::runtime_error("Only files and folders can be opened remotely, not a pipe or a device.");
        const SummaryKey key = summaryKeyFor(m_import);
        m_owner.m_stamp = stampOfPlan(plan, key);
        m_usesOnlyCache = std::ranges::all_of(plan.inputs, &PlannedInput::writesEntry);
        if (m_reply == nullptr)
            return;
        RunHeader header{m_owner.m_stamp, m_title.value_or(plan.title), std::uint32_t(plan.inputs.size()),
                         plan.diagnostics};
        sendCacheWarnings(header.diagnostics);
        m_sends = header.stamp != m_request.known.stamp;
        const bool wantsLauncher = !m_request.launcher.empty() && readsTraces(plan, key);
        if (wantsLauncher && !m_usesOnlyCache) {
            sendWarning({.code = "launcher-not-used",
                         .message =
                             "The launcher is not used when there is an index, so traces missing from the index are "
                             "read on the host itself. Run “traceloom index” there again, or remove the index."});
        } else if (wantsLauncher) {
            m_stage = LoadStage::Launching;
            indexUnderLauncher(m_owner.m_setup, m_request.launcher, m_paths, m_owner.m_address.reading, m_stop);
            m_stage = LoadStage::Finding;
        }
        m_reply->send(encodeRunHeader(header));
        if (!m_sends)
            m_reply->finish(); // and the load goes on, for the requests to come
    }

    void loaded(const PlannedInput& input, const IndexEntry& entry) override
    {
        SentInput sent{listedFileOf(input), input.name, entry};
        const std::vector<SlicesKey> keys = slicesKeysOf(entry, input.name);
        auto key = keys.begin();
        for (const LoadedFile& file : entry.files) {
            sent.hasSlices.push_back(file.source && file.source->absentFiles().empty() ? 1 : 0);
            if (!file.summary)
                continue;
            const std::scoped_lock lock(m_owner.m_mutex, m_mutex);
            m_owner.m_ranks[key->identity] = {.summary = file.summary, .source = file.source};
            m_identities[file.source.get()] = key++->identity;
        }
        if (!m_sends)
            return;
        std::ranges::for_each(sent.entry.files, [this](LoadedFile& file) { thinOut(file); });
        std::string bytes = encodeSentInput(sent);
        std::unique_lock lock(m_mutex);
        m_batchBytes += bytes.size();
        m_batch.push_back(std::move(bytes));
        lock.unlock();
        // Ranks have most of their names in common, so several compress better than one.
        constexpr std::size_t bytesOfABatch = 4 << 20;
        sendBatch(bytesOfABatch);
    }

    void joined(std::span<const LoadedFile* const> captures, const LoadedFile& file) override
    {
        const std::lock_guard lock(m_mutex);
        SentJoin& join = m_end.joins.emplace_back(SentJoin{.file = file});
        thinOut(join.file);
        for (const LoadedFile* capture : captures)
            join.captures.push_back(m_identities.at(capture->source.get()));
    }

    void assembled(const std::vector<Diagnostic>& diagnostics) override
    {
        if (!m_sends)
            return;
        m_end.diagnostics = diagnostics;
        sendCacheWarnings(m_end.diagnostics);
        if (m_usesOnlyCache) // that it was brought up to date is no news
            m_end.diagnostics.clear();
        sendRest();
        m_reply->send(encodeRunEnd(m_end));
        m_reply->finish();
    }

private:
    void thinOut(LoadedFile& file) const
    {
        if (m_request.isLean && file.summary)
            file.summary = leanSummaryOf(*file.summary);
    }

    // One at a time, so that the end does not overtake what the ticker has taken.
    void sendRest()
    {
        const std::lock_guard lock(m_sendingRest);
        sendBatch(1);
    }

    void sendBatch(std::size_t leastBytes)
    {
        std::unique_lock lock(m_mutex);
        if (m_batchBytes < leastBytes)
            return;
        const std::vector<std::string> batch = std::exchange(m_batch, {});
        m_batchBytes = 0;
        lock.unlock();
        m_reply->send(encoded(RunPart::Inputs) + encoded(batch));
    }

    void sendWarning(const Diagnostic& warning)
    {
        Encoder out;
        out.put(RunPart::Warnings);
        putDiagnostics(out, {&warning, 1});
        m_reply->send(out.bytes);
    }

    // And takes them out of the others, which the client keeps.
    void sendCacheWarnings(std::vector<Diagnostic>& diagnostics)
    {
        if (const auto failure = std::ranges::find_if(diagnostics, isOfCache); failure != diagnostics.end())
            sendWarning(*failure);
        std::erase_if(diagnostics, isOfCache);
    }

    ServedJob& m_owner;
    const OpenRequest& m_request;
    Reply* const m_reply; // null if nobody listens
    const std::stop_token m_stop;
    const ImportOptions m_import;
    Paths m_paths;
    std::optional<std::string> m_title;
    bool m_sends = false;
    bool m_usesOnlyCache = false;
    std::atomic<LoadStage> m_stage = LoadStage::Finding;

    std::mutex m_sendingRest;
    std::mutex m_mutex;
    std::vector<std::string> m_batch;
    std::size_t m_batchBytes = 0;
    std::map<const RankSource*, std::uint64_t> m_identities;
    RunEnd m_end;
};

std::unique_lock<std::timed_mutex> ServedJob::lockLoading(const std::stop_token& stop)
{
    std::unique_lock lock(m_loading, std::defer_lock);
    while (!lock.try_lock_until(std::chrono::system_clock::now() + std::chrono::milliseconds(20)))
        throwIfStopped(stop);
    return lock;
}

void ServedJob::load(const OpenRequest& request, Reply* reply, const std::stop_token& stop)
{
    m_job.reset();
    m_job = Loading(*this, request, reply, stop).run();
}

void ServedJob::open(const OpenRequest& request, Reply& reply)
{
    const auto lock = lockLoading(reply.stop());
    load(request, &reply, reply.stop());
}

JobPtr ServedJob::job(std::uint64_t stamp, const JobSettings& settings, const std::stop_token& stop)
{
    const auto lock = lockLoading(stop);
    if (!m_job)
        load({}, nullptr, stop);
    if (stamp != m_stamp)
        throw std::runtime_error(std::string(changedSince));
    if (m_job->settings != settings)
        m_job = withSettings(*m_job, settings);
    return m_job;
}

std::optional<JobRank> ServedJob::rankWith(std::uint64_t identity)
{
    const std::lock_guard lock(m_mutex);
    const auto found = m_ranks.find(identity);
    return found != m_ranks.end() ? std::optional(found->second) : std::nullopt;
}

std::string ServedJob::slices(std::uint64_t identity, const std::stop_token& stop)
{
    std::unique_lock lock(m_loading, std::defer_lock);
    // A load that is under way may bring the rank long before its end.
    while (!rankWith(identity) &&
           !lock.try_lock_until(std::chrono::system_clock::now() + std::chrono::milliseconds(20)))
        throwIfStopped(stop);
    if (lock && !m_job && !rankWith(identity))
        load({}, nullptr, stop);
    lock = {};
    const std::optional<JobRank> rank = rankWith(identity);
    if (!rank)
        throw std::runtime_error(std::string(changedSince));
    return encodeSentRank(*readDetail(*rank, stop).first);
}

} // namespace traceloom
