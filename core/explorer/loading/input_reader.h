#pragma once

#include "core/explorer/loading/discovery.h"
#include "core/explorer/loading/job_assembly.h"
#include "core/model/rank_source.h"
#include "core/producers/import.h"

namespace traceloom {

using ByteCounter = std::function<void(std::size_t)>;

// Each gets one LoadedFile for each rank, or one without a rank.
struct FileHandlers {
    std::function<void(LoadedFile&, std::size_t ranksOfFile)> prepare; // many at once
    std::function<void(LoadedFile)> take;                              // one at a time, in the input's order
};

// Imports a file, or each member of an archive. `name` stands for the input's path. Throws Cancelled, and what the
// handlers throw.
void readInput(const InputFile& input, const std::string& name, const ImportOptions& options,
               const std::stop_token& stop, const ByteCounter& onRead, const FileHandlers& handlers);

// A guess, from the file's name and size, at the memory that reading it takes.
std::uint64_t bytesToRead(const InputFile& input);

// Makes the sources of one job's ranks.
class Rereading : public std::enable_shared_from_this<Rereading> {
public:
    Rereading(ImportOptions options, std::shared_ptr<MemoryBudget> budget)
        : m_options(std::move(options)), m_budget(std::move(budget))
    {
    }

    // For the nth rank of the file or member that `file` came from. Without `input`, that is not on this machine.
    std::shared_ptr<const RankSource> sourceOf(std::optional<InputFile> input, std::string name, const LoadedFile& file,
                                               std::size_t nth);
    std::shared_ptr<const RankSource> joined(std::vector<std::shared_ptr<const RankSource>> captures);

private:
    class FileSource;
    class JoinedSource;

    const ImportOptions m_options;
    const std::shared_ptr<MemoryBudget> m_budget;
    // A file of several ranks gives all at once. The others wait here, since they are likely to be wanted next.
    std::timed_mutex m_mutex; // held while such a file is read, so that it is read once
    std::string m_siblingsPath;
    std::vector<std::shared_ptr<const Rank>> m_siblings;
};

} // namespace traceloom
