#pragma once

#include "core/base/paths.h"
#include "core/explorer/loading/load_options.h"
#include "core/explorer/remote/requests.h"

namespace traceloom {

class RemoteLoader;

// Those of a job's paths that lie on other machines, host by host.
class RemoteInputs {
public:
    struct Listener {
        std::function<void()> onTitle;
        std::function<void(LoadedFile)> onFile;
        std::function<void(const RemoteProgress&)> onProgress;
    };

    // Keeps the remote ones, and returns the others. Throws IndexNotWritten if they cannot go into the options' index.
    Paths sortOut(const Paths& paths, const LoadOptions& options);
    bool isEmpty() const { return m_paths.empty(); }

    // These two come in this order, and are explained at RemoteLoader.
    void recall(const LoadOptions& options, const std::shared_ptr<MemoryBudget>& budget);
    void update(const Listener& listener, const std::stop_token& stop);

    // Whether the cache has given all of it.
    bool isAllRecalled() const;
    // Those that were not handed over.
    std::vector<LoadedFile> recalledFiles() const;
    std::optional<LoadedFile> joined(std::span<const LoadedFile* const> captures) const;
    std::vector<Diagnostic> diagnosticsOfPaths() const;
    std::string title() const;
    std::int64_t inputCount() const;
    std::int64_t missingInputCount() const;

    // Gives the job the other diagnostics and, if it has no other inputs, its host.
    void addTo(Job& job, bool hasNoOtherInputs) const;
    // See indexRemoteJob().
    void index(const LoadOptions& options, const Execution& execution) const;

private:
    std::map<std::string, std::vector<std::string>> m_paths; // by host
    std::vector<std::shared_ptr<RemoteLoader>> m_loaders;
    bool m_mayBeLean = false;
};

} // namespace traceloom
