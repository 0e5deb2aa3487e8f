#include "core/explorer/loading/side_file_pairing.h"

#include "core/base/text.h"
#include "core/model/scope.h"
#include "core/producers/pytorch/operator_links.h"
#include "core/structure/ranks/rank_numbering.h"

namespace traceloom {
namespace {

// Processes in containers often have the same id on every host. Then the file's name decides, or the links do.
void pairExecutionFile(ExecutionFile& file, const Job& job, const Execution& execution)
{
    const std::optional<int> named = rankFromPath(pathFromText(file.path));
    const JobRank* namedRank = named ? job.findRank(*named) : nullptr;
    const bool trustsName = namedRank != nullptr && sharesProcess(*namedRank->data, *file.trace);
    for (const JobRank& rank : trustsName ? std::span(namedRank, 1) : std::span(job.ranks)) {
        if (!sharesProcess(*rank.data, *file.trace))
            continue;
        std::shared_ptr<const OperatorLinks> links;
        if (!tryOnRank(rank, {}, execution, [&](const ScopedRank& scoped) {
                links = std::make_shared<const OperatorLinks>(linkOperators(scoped.rank(), *file.trace));
            }))
            continue;
        if (!file.rank || links->bySlice.size() > file.links->bySlice.size()) {
            file.rank = rank.number;
            file.links = std::move(links);
        }
    }
}

void reportUnlinked(Job& job, const ExecutionFile& file)
{
    const std::string cause =
        file.rank ? "its operators are not those of rank " + std::to_string(*file.rank) : "no rank ran in its process";
    job.diagnostics.push_back({.severity = Severity::Warning,
                               .code = "unlinked-execution-trace",
                               .message = file.path + ": This execution trace is from another run, since " + cause +
                                          ". Nothing is linked to it.",
                               .file = file.path,
                               .rank = file.rank});
}

} // namespace

void attachSideFiles(Job& job, std::span<const LoadedFile> files, const Execution& execution)
{
    for (const LoadedFile& file : files) {
        if (const auto* points = std::get_if<std::shared_ptr<const MemoryTimeline>>(&file.side)) {
            const std::optional<int> lone = job.ranks.size() == 1 ? std::optional(job.ranks[0].number) : std::nullopt;
            const std::optional<int> named = rankFromPath(pathFromText(file.path));
            job.memoryFiles.push_back({file.path, named ? named : lone, *points});
        } else if (const auto* trace = std::get_if<std::shared_ptr<const ExecutionTrace>>(&file.side)) {
            job.executionFiles.push_back({file.path, std::nullopt, *trace});
        }
    }
    const Execution linking{execution.stop, std::make_shared<Coverage>()};
    parallelFor(job.executionFiles.size(), execution,
                [&](std::size_t i) { pairExecutionFile(job.executionFiles[i], job, linking); });
    if (!linking.coverage->isWhole()) {
        job.diagnostics.push_back(
            {Severity::Warning, "unlinked-execution-trace",
             "Linking execution traces needs the ranks' slices. " + linking.coverage->description()});
        return;
    }
    for (const ExecutionFile& file : job.executionFiles) {
        if (!job.ranks.empty() && file.links->bySlice.empty())
            reportUnlinked(job, file);
    }
}

} // namespace traceloom
