#pragma once

#include "core/base/remote_path.h"
#include "core/explorer/loading/remote_inputs.h"
#include "core/explorer/remote/hosted_job.h"
#include "core/explorer/remote/run_messages.h"

namespace traceloom {

// Unset also if this machine has a file or a folder of that name.
std::optional<RemotePath> remotePathOf(const std::filesystem::path& path);
// Of those that are remote, each once.
std::vector<std::string> hostsAmong(std::span<const std::filesystem::path> paths);
// Null if there is none.
std::shared_ptr<SliceCache> remoteCacheOf(const LoadOptions& options);

// Gets the summaries of a job's paths on one host, from there or from the cache.
class RemoteLoader {
public:
    using Listener = RemoteInputs::Listener;

    RemoteLoader(const std::string& host, std::vector<std::string> paths, const LoadOptions& options,
                 std::shared_ptr<MemoryBudget> budget);

    // Takes what the cache has of an earlier opening. Whole summaries are kept up to date even if lean ones would do.
    void recall(bool mayBeLean);
    // Asks the host, and hands over what arrives. What was recalled stands if nothing has changed, if the host is out
    // of reach, or if the user will not wait for it. Else this may throw Cancelled.
    void update(const Listener& listener, const std::stop_token& stop);

    const std::string& host() const { return m_hosted->connection->host(); }
    const std::shared_ptr<Connection>& connection() const { return m_hosted->connection; }
    const RunHeader& header() const { return m_header; }
    bool isWhole() const { return m_end.has_value(); }
    // Whether the host has sent or confirmed all of it just now.
    bool isCurrent() const { return isWhole() && !m_hasFailed; }
    // Why some of it could not be cached; else empty.
    std::string cacheFailure() const;
    // Whether its files came from the cache, and so were not handed over.
    bool isRecalled() const { return m_isRecalled; }
    const std::vector<SentInput>& inputs() const { return m_inputs; }
    std::span<const SentJoin> joins() const { return m_end ? m_end->joins : std::span<const SentJoin>(); }
    std::vector<LoadedFile> files() const;
    // With no source. Unset unless the host has joined just these.
    std::optional<LoadedFile> joined(std::span<const LoadedFile* const> captures) const;
    // Each with its file, which is not yet in its message.
    std::vector<Diagnostic> diagnosticsOfPaths() const;
    // The others.
    std::vector<Diagnostic> diagnostics() const;
    // Null unless it is whole.
    std::shared_ptr<const RemoteJob> remoteJob() const;

private:
    void forget();
    void take(RunPart part, Decoder& in, const std::function<void(LoadedFile)>& onFile);
    void attachSources(SentInput& input);
    void ask(const Listener& listener, const std::stop_token& stop, std::vector<std::string>& arrived);
    void reportFailure(const RemoteFailure& failure, bool isUnreachable);
    std::string cacheKey() const;

    const std::shared_ptr<SliceCache> m_slices; // null without a cache
    const std::shared_ptr<const HostedRun> m_hosted;
    RunHeader m_header;
    bool m_hasHeader = false;
    bool m_isRecalled = false;
    bool m_isLean = false;
    bool m_wasReached = false;
    bool m_hasFailed = false;
    std::string m_cacheFailure;
    std::vector<SentInput> m_inputs;
    std::map<const RankSource*, std::uint64_t> m_identities;
    std::optional<RunEnd> m_end;
    std::vector<Diagnostic> m_ofThisOpening;
};

} // namespace traceloom
