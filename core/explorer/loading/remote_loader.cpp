#include "core/explorer/loading/remote_loader.h"

#include "core/base/format.h"
#include "core/base/text.h"
#include "core/explorer/loading/discovery.h"
#include "core/explorer/loading/stored_source.h"
#include "core/storage/summarise.h"

#include <utility>

namespace traceloom {

std::optional<RemotePath> remotePathOf(const std::filesystem::path& path)
{
    std::optional<RemotePath> remote = RemotePath::parse(path);
    return remote && !isPresent(path) ? remote : std::nullopt;
}

std::vector<std::string> hostsAmong(std::span<const std::filesystem::path> paths)
{
    std::vector<std::string> hosts;
    for (const std::filesystem::path& path : paths) {
        if (const auto remote = remotePathOf(path); remote && std::ranges::count(hosts, remote->host) == 0)
            hosts.push_back(remote->host);
    }
    return hosts;
}

std::shared_ptr<SliceCache> remoteCacheOf(const LoadOptions& options)
{
    return options.remoteCache.empty() ? nullptr
                                       : std::make_shared<SliceCache>(options.remoteCache, options.cacheBytes);
}

RemoteLoader::RemoteLoader(const std::string& host, std::vector<std::string> paths, const LoadOptions& options,
                           std::shared_ptr<MemoryBudget> budget)
    : m_slices(remoteCacheOf(options)),
      m_hosted(std::make_shared<const HostedRun>(
          HostedRun{options.hosts->connectionTo(host),
                    {{std::move(paths), summaryKeyFor(options.import).settings, options.settings.isOneRun}},
                    {m_slices, host},
                    std::move(budget)}))
{
}

std::string RemoteLoader::cacheKey() const
{
    return encodeQuestion(OpenRequest{m_hosted->run, {}, m_isLean});
}

void RemoteLoader::forget()
{
    m_header = {};
    m_hasHeader = m_isRecalled = false;
    m_inputs.clear();
    m_identities.clear();
    m_end.reset();
}

void RemoteLoader::recall(bool mayBeLean)
{
    const auto read = [this](std::string_view message, std::string_view) {
        Decoder in(message);
        take(in.take<RunPart>(), in, {});
    };
    m_isRecalled = m_hosted->cache.recall(cacheKey(), {m_hosted->mostBytes(), read}) && !m_inputs.empty();
    if (m_isRecalled)
        return;
    forget();
    if (mayBeLean) {
        m_isLean = true;
        recall(false);
    }
}

void RemoteLoader::update(const Listener& listener, const std::stop_token& stop)
{
    const bool hadWhole = isWhole();
    std::vector<std::string> arrived;
    std::exception_ptr cancelled;
    try {
        ask(listener, stop, arrived);
    } catch (const RemoteFailure& failure) {
        reportFailure(failure, dynamic_cast<const Unreachable*>(&failure) != nullptr);
    } catch (const Cancelled&) {
        m_wasReached = false;
        if (m_isRecalled)
            reportFailure(RemoteFailure("Asking " + host() + " for changes was cancelled."), true);
        else
            cancelled = std::current_exception();
    }
    if (!m_isRecalled && !m_inputs.empty() && (isWhole() || !hadWhole)) {
        m_cacheFailure = m_hosted->cache.keep(cacheKey(), arrived);
        if (!m_cacheFailure.empty())
            m_ofThisOpening.push_back({Severity::Warning, "cache-not-written",
                                       "This job will not open without a connection. " + m_cacheFailure});
    }
    if (cancelled)
        std::rethrow_exception(cancelled);
}

void RemoteLoader::ask(const Listener& listener, const std::stop_token& stop, std::vector<std::string>& arrived)
{
    listener.onProgress({.stage = LoadStage::Connecting});
    connection()->open(stop);
    m_wasReached = true;
    listener.onProgress({});
    m_ofThisOpening = connection()->remarks();

    const StampedRun known{m_hosted->run.address, isWhole() ? m_header.stamp : 0};
    bool hasAnswered = false;
    const auto read = [&](std::string_view message, std::string_view packed) {
        Decoder in(message);
        const auto part = in.take<RunPart>();
        if (part == RunPart::Warnings) {
            for (Diagnostic& warning : takeDiagnostics(in))
                m_ofThisOpening.push_back({Severity::Warning, warning.code, "On " + host() + ": " + warning.message});
            return;
        }
        if (!std::exchange(hasAnswered, true)) {
            if (Decoder ahead = in; known.stamp != 0 && takeRunHeader(ahead).stamp == known.stamp)
                return;
            forget();
        }
        take(part, in, listener.onFile);
        if (part == RunPart::Header)
            listener.onTitle();
        arrived.emplace_back(packed);
    };
    connection()->ask(encodeQuestion(OpenRequest{known, connection()->setup().launcher, m_isLean}),
                      {m_hosted->mostBytes(), read, listener.onProgress}, stop);
    if (!hasAnswered || !isWhole())
        throw RemoteFailure("The reply from " + host() + " is truncated.");
}

void RemoteLoader::take(RunPart part, Decoder& in, const std::function<void(LoadedFile)>& onFile)
{
    requireSense(part <= RunPart::End && !isWhole() && m_hasHeader != (part == RunPart::Header));
    if (part == RunPart::Header) {
        m_header = takeRunHeader(in);
        m_hasHeader = true;
        return;
    }
    if (part == RunPart::End) {
        requireSense(m_inputs.size() == m_header.inputCount);
        m_end = takeRunEnd(in);
        return;
    }
    const auto sent = in.take<std::vector<std::string>>();
    requireSense(m_inputs.size() + sent.size() <= m_header.inputCount);
    std::vector<SentInput> inputs(sent.size());
    parallelFor(sent.size(), {}, [&](std::size_t i) { inputs[i] = decodeSentInput(sent[i]); });
    for (SentInput& input : inputs) {
        attachSources(input);
        if (onFile)
            std::ranges::for_each(input.entry.files, onFile);
        m_inputs.push_back(std::move(input));
    }
}

void RemoteLoader::attachSources(SentInput& input)
{
    const std::vector<SlicesKey> keys = slicesKeysOf(input.entry, input.name);
    auto key = keys.begin();
    for (std::size_t i = 0; i < input.entry.files.size(); ++i) {
        LoadedFile& file = input.entry.files[i];
        if (!file.summary)
            continue;
        const std::uint64_t identity = key++->identity;
        // So that no host can put slices in the place of another's.
        const std::uint64_t own = stableHash(encoded(std::tie(host(), identity)));
        file.source =
            storedSource({{own, nameInIndex(file.path, own).append(slicesEnding)}, {}, m_slices}, file.summary->outline,
                         remoteSourceOf(m_hosted, identity, file, input.hasSlices[i] != 0));
        m_identities[file.source.get()] = identity;
    }
}

void RemoteLoader::reportFailure(const RemoteFailure& failure, bool isUnreachable)
{
    const std::string cause = failure.what();
    m_hasFailed = true;
    if (m_isRecalled && isUnreachable && isWhole()) {
        m_ofThisOpening.push_back({m_wasReached ? Severity::Error : Severity::Warning,
                                   m_wasReached ? "remote-failed" : "remote-offline",
                                   "Showing the cached copy of this job, which may be out of date. " + cause});
        return;
    }
    if (m_isRecalled && !isUnreachable)
        forget();
    const std::string arrived = "Only " + formatCount(std::ssize(m_inputs)) + " of " +
                                counted(std::int64_t(m_header.inputCount), "file") + " have arrived. ";
    m_ofThisOpening.push_back({Severity::Error, "remote-failed", (m_inputs.empty() ? "" : arrived) + cause});
}

std::string RemoteLoader::cacheFailure() const
{
    if (!m_slices)
        return "The cache is turned off.";
    return m_cacheFailure.empty() && m_slices->isFull() ? "The cache is full, or its disk has less than 1 GB free."
                                                        : m_cacheFailure;
}

std::vector<LoadedFile> RemoteLoader::files() const
{
    std::vector<LoadedFile> all;
    for (const SentInput& input : m_inputs)
        all.insert(all.end(), input.entry.files.begin(), input.entry.files.end());
    return all;
}

std::optional<LoadedFile> RemoteLoader::joined(std::span<const LoadedFile* const> captures) const
{
    std::vector<std::uint64_t> identities;
    std::vector<std::string> paths;
    for (const LoadedFile* capture : captures) {
        const auto known = m_identities.find(capture->source.get());
        if (known == m_identities.end())
            return std::nullopt;
        identities.push_back(known->second);
        paths.push_back(capture->path);
    }
    const std::span<const SentJoin> sent = joins();
    const auto join = std::ranges::find(sent, identities, &SentJoin::captures);
    if (join == sent.end())
        return std::nullopt;
    LoadedFile file{.path = paths.front(), .summary = withFiles(*join->file.summary, paths)};
    file.dropDetail();
    return file;
}

std::vector<Diagnostic> RemoteLoader::diagnosticsOfPaths() const
{
    std::vector<Diagnostic> all = m_header.diagnostics;
    for (Diagnostic& diagnostic : all) {
        if (diagnostic.severity == Severity::Error)
            diagnostic.file = RemotePath{host(), diagnostic.file}.text();
    }
    return all;
}

std::vector<Diagnostic> RemoteLoader::diagnostics() const
{
    std::vector<Diagnostic> all = m_ofThisOpening;
    if (m_end)
        all.insert(all.end(), m_end->diagnostics.begin(), m_end->diagnostics.end());
    for (Diagnostic& diagnostic : all)
        diagnostic.first.time.reset();
    return all;
}

std::shared_ptr<const RemoteJob> RemoteLoader::remoteJob() const
{
    HostedRun hosted = *m_hosted;
    hosted.run.stamp = m_header.stamp;
    hosted.isLean = m_isLean;
    return isWhole() ? remoteJobOf(std::move(hosted)) : nullptr;
}

} // namespace traceloom
