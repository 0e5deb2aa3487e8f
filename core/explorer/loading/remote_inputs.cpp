#include "core/explorer/loading/remote_inputs.h"

#include "core/base/text.h"
#include "core/explorer/loading/remote_index.h"

namespace traceloom {

// So that the cache knows a folder however it was typed.
static std::string withoutLastSlash(const std::string& path)
{
    return path.size() > 1 && path.ends_with('/') ? path.substr(0, path.size() - 1) : path;
}

Paths RemoteInputs::sortOut(const Paths& paths, const LoadOptions& options)
{
    Paths local;
    for (const std::filesystem::path& path : paths) {
        if (const std::optional<RemotePath> remote = options.hosts ? remotePathOf(path) : std::nullopt)
            m_paths[remote->host].push_back(withoutLastSlash(remote->path));
        else
            local.push_back(path);
    }
    if (!options.indexFolder.empty() && !isEmpty() &&
        (m_paths.size() > 1 || !local.empty() || options.shard != Shard()))
        throw IndexNotWritten("An index of remote traces is written by one task, from the paths of one host. To run "
                              "more tasks on that host, use --remote-launcher.");
    m_mayBeLean = options.needsOnlyTables && local.empty() && m_paths.size() == 1;
    return local;
}

void RemoteInputs::recall(const LoadOptions& options, const std::shared_ptr<MemoryBudget>& budget)
{
    for (const auto& [host, paths] : m_paths)
        m_loaders.emplace_back(std::make_shared<RemoteLoader>(host, paths, options, budget))->recall(m_mayBeLean);
}

void RemoteInputs::update(const Listener& listener, const std::stop_token& stop)
{
    for (const std::shared_ptr<RemoteLoader>& loader : m_loaders)
        loader->update(listener, stop);
}

bool RemoteInputs::isAllRecalled() const
{
    return !m_loaders.empty() && std::ranges::all_of(m_loaders, &RemoteLoader::isRecalled) &&
           std::ranges::all_of(m_loaders, &RemoteLoader::isWhole);
}

std::vector<LoadedFile> RemoteInputs::recalledFiles() const
{
    std::vector<LoadedFile> files;
    for (const std::shared_ptr<RemoteLoader>& loader : m_loaders) {
        if (loader->isRecalled())
            std::ranges::move(loader->files(), std::back_inserter(files));
    }
    return files;
}

std::optional<LoadedFile> RemoteInputs::joined(std::span<const LoadedFile* const> captures) const
{
    std::optional<LoadedFile> file;
    for (auto loader = m_loaders.begin(); !file && loader != m_loaders.end(); ++loader)
        file = (*loader)->joined(captures);
    return file;
}

std::string RemoteInputs::title() const
{
    return m_loaders.empty() ? std::string() : m_loaders.front()->header().title;
}

std::int64_t RemoteInputs::inputCount() const
{
    std::int64_t count = 0;
    for (const std::shared_ptr<RemoteLoader>& loader : m_loaders)
        count += std::ssize(loader->inputs());
    return count;
}

std::int64_t RemoteInputs::missingInputCount() const
{
    std::int64_t count = -inputCount();
    for (const std::shared_ptr<RemoteLoader>& loader : m_loaders)
        count += std::int64_t(loader->header().inputCount);
    return count;
}

std::vector<Diagnostic> RemoteInputs::diagnosticsOfPaths() const
{
    std::vector<Diagnostic> all;
    for (const std::shared_ptr<RemoteLoader>& loader : m_loaders)
        std::ranges::move(loader->diagnosticsOfPaths(), std::back_inserter(all));
    return all;
}

void RemoteInputs::addTo(Job& job, bool hasNoOtherInputs) const
{
    for (const std::shared_ptr<RemoteLoader>& loader : m_loaders) {
        std::ranges::move(loader->diagnostics(), std::back_inserter(job.diagnostics));
        job.connections.push_back(loader->connection());
    }
    const bool isOnOneHost = hasNoOtherInputs && m_loaders.size() == 1;
    if (isOnOneHost)
        job.remote = m_loaders.front()->remoteJob();
    for (Run& run : m_loaders.empty() ? std::span<Run>() : std::span(job.runs)) {
        run.paths.resize(isOnOneHost ? run.paths.size() : 0); // else it is not known whose they are
        for (std::string& path : run.paths)
            path = RemotePath{m_loaders.front()->host(), path}.text();
    }
}

void RemoteInputs::index(const LoadOptions& options, const Execution& execution) const
{
    if (!m_loaders.empty() && m_loaders.front()->isCurrent() && inputCount() > 0)
        indexRemoteJob(*m_loaders.front(), options, execution);
}

} // namespace traceloom
