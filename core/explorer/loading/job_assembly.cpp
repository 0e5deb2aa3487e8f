#include "core/explorer/loading/job_assembly.h"

#include "core/base/format.h"
#include "core/base/number_set.h"
#include "core/base/text.h"
#include "core/explorer/loading/side_file_pairing.h"
#include "core/layout/rank_layout.h"
#include "core/layout/wait_pictures.h"
#include "core/structure/rank_relations.h"
#include "core/structure/ranks/capture_merge.h"
#include "core/structure/ranks/rank_numbering.h"
#include "core/structure/ranks/run_detection.h"
#include "core/structure/steps/rank_digest.h"

#include <algorithm>
#include <map>
#include <set>

namespace traceloom {
namespace {

using FilesByRank = std::map<int, std::vector<const LoadedFile*>>;

void reportForFile(Job& job, Diagnostic diagnostic, const LoadedFile& file, std::optional<int> rank)
{
    diagnostic.file = file.path;
    diagnostic.rank = rank;
    // An event that was left out may have any time at all.
    std::optional<TimeRange>& time = diagnostic.first.time;
    if (time && rank && time->start <= file.rank->extent.end && time->end >= file.rank->extent.start)
        time = time->clipped(file.rank->extent).shifted(file.rank->info.baseTime);
    else
        time.reset();
    diagnostic.message = file.path + ": " + diagnostic.message;
    job.diagnostics.push_back(std::move(diagnostic));
}

std::filesystem::path folderOfFile(const LoadedFile& file)
{
    return pathFromText(file.path).parent_path();
}

// Such as "lora_rank16": files that were recorded at the same time are not captures of one rank.
bool owesItsRankToASharedFolder(const LoadedFile& file, std::span<const LoadedFile> files)
{
    const auto isByFolder = [](const LoadedFile& other) {
        return other.rank && other.claimedRank && !other.rank->info.declaredRank &&
               !rankFromPath("/" / pathFromText(other.path).filename());
    };
    const auto extentOfFile = [](const LoadedFile& other) {
        return other.rank->extent.shifted(other.rank->info.baseTime);
    };
    return isByFolder(file) && std::ranges::any_of(files, [&](const LoadedFile& other) {
               return &other != &file && other.rank && other.claimedRank == file.claimedRank &&
                      extentOfFile(other).isReachedBy(extentOfFile(file)) &&
                      folderOfFile(other) == folderOfFile(file) && isByFolder(other);
           });
}

// As "gunzip --keep" leaves it.
bool isCopyOf(const LoadedFile& file, const LoadedFile& other)
{
    const Rank& a = *file.rank;
    const Rank& b = *other.rank;
    return a.info.baseTime == b.info.baseTime && a.extent == b.extent && folderOfFile(file) == folderOfFile(other) &&
           a.fingerprint() == b.fingerprint();
}

// Empty if there are none.
std::vector<LoadedFile> withoutStacksBesideTraces(std::span<const LoadedFile> files)
{
    const auto isStacks = [](const LoadedFile& file) { return file.rank && !file.rank->info.hasTimeAxis; };
    if (std::ranges::none_of(files, isStacks))
        return {};
    std::set<std::filesystem::path> folders;
    for (const LoadedFile& file : files) {
        if (file.rank && !isStacks(file))
            folders.insert(folderOfFile(file));
    }
    std::vector<LoadedFile> kept(files.begin(), files.end());
    for (LoadedFile& file : kept) {
        if (isStacks(file) && folders.contains(folderOfFile(file)))
            file = {.path = file.path,
                    .diagnostics = {{Severity::Info, "stacks-beside-trace",
                                     "Left out: these stacks repeat time of the traces beside them. Open the file by "
                                     "itself to see it."}}};
    }
    return kept;
}

void reportDisjointSteps(Job& job)
{
    std::map<std::int64_t, std::size_t> ranksOfStep;
    for (const JobRank& rank : job.ranks) {
        if (rank.data->steps.empty() || !rank.data->info.isNumberedByOrder)
            return;
        for (const Step& step : rank.data->steps)
            ++ranksOfStep[step.number];
    }
    if (std::ranges::none_of(ranksOfStep, [&](const auto& entry) { return entry.second == job.ranks.size(); }))
        job.diagnostics.push_back({Severity::Warning, "no-common-steps",
                                   "The ranks have no step in common, so their step times are not of the same steps. "
                                   "Profile all hosts at once, and for longer."});
}

FilesByRank groupByRank(std::span<const LoadedFile> files, Job& job)
{
    std::vector<RankClaim> claims;
    for (const LoadedFile& file : files) {
        if (file.rank)
            claims.push_back(
                {owesItsRankToASharedFolder(file, files) ? std::nullopt : file.claimedRank, file.rank->hasWork()});
    }
    const bool someClaim = std::any_of(claims.begin(), claims.end(), [](const RankClaim& c) { return c.number; });
    const std::vector<std::optional<int>> numbers = numberRanks(claims);

    FilesByRank byRank;
    auto nextNumber = numbers.begin();
    for (const LoadedFile& file : files) {
        const std::optional<int> number = file.rank ? *nextNumber++ : std::nullopt;
        for (const Diagnostic& diagnostic : file.diagnostics)
            reportForFile(job, diagnostic, file, number);
        if (number) {
            std::vector<const LoadedFile*>& captures = byRank[*number];
            const auto original =
                std::ranges::find_if(captures, [&](const LoadedFile* other) { return isCopyOf(file, *other); });
            if (original == captures.end())
                captures.push_back(&file);
            else
                reportForFile(job,
                              {Severity::Warning, "duplicate-capture",
                               "Left out: it repeats " + (*original)->path + ". Totals count it once."},
                              file, number);
        }
        if (!file.rank || claims[std::size_t(nextNumber - numbers.begin()) - 1].number || claims.size() == 1 ||
            (number && !someClaim && file.rank->info.isNumberedByOrder))
            continue;
        if (number) {
            reportForFile(job,
                          {someClaim ? Severity::Warning : Severity::Info, "rank-from-order",
                           "Names no rank, so it is shown as rank " + std::to_string(*number) + "."},
                          file, number);
        } else {
            reportForFile(job,
                          {Severity::Warning, "not-a-rank",
                           "Left out: it names no rank and has no device work. Open it by itself to see it."},
                          file, number);
        }
    }
    return byRank;
}

void reportSeveralCaptures(const FilesByRank& byRank, Job& job)
{
    NumberSet ranks;
    std::int64_t count = 0;
    for (const auto& [number, files] : byRank) {
        if (files.size() > 1) {
            ranks.insert(number);
            ++count;
        }
    }
    if (count > 0) {
        job.diagnostics.push_back(
            {Severity::Warning, "several-captures",
             (count == 1 ? "Rank " + ranks.toString() + " has" : "Ranks " + ranks.toString() + " have") +
                 " several trace files. All are counted; the time between them is not idle time.",
             count});
    }
}

void reportRuns(Job& job)
{
    std::string names;
    for (const Run& run : job.runs)
        names.append(names.empty() ? "“" : ", “")
            .append(run.name)
            .append("” (")
            .append(counted(run.traceCount, "trace"))
            .append(")");
    job.diagnostics.push_back(
        {Severity::Warning, "several-runs",
         "These folders hold different runs: " + names + ". Totals add them all up; open one folder to see it alone.",
         std::ssize(job.runs)});
}

void reportMissingRanks(Job& job)
{
    int worldSize = job.ranks.back().number + 1;
    NumberSet missing;
    int expected = 0;
    for (const JobRank& rank : job.ranks) {
        worldSize = std::max(worldSize, rank.data->info.worldSize.value_or(0));
        if (rank.number > expected)
            missing.insert(expected, rank.number - 1);
        expected = rank.number + 1;
    }
    if (expected < worldSize)
        missing.insert(expected, worldSize - 1);
    if (missing.isEmpty())
        return;
    // Recording a few ranks of a large job is normal; a hole in a nearly whole one is not.
    const auto present = std::int64_t(job.ranks.size());
    job.diagnostics.push_back(
        {present > 1 && present * 2 > worldSize ? Severity::Warning : Severity::Info, "missing-ranks",
         "No trace for " + std::string(missing.isSingle() ? "rank " : "ranks ") + missing.toString() +
             ". Totals cover " + counted(present, "rank") + " of " + formatCount(worldSize) + ".",
         worldSize - present});
}

JobRank rankOfFile(int number, const LoadedFile& file)
{
    return {.number = number,
            .clockShift = file.rank->info.baseTime,
            .data = file.rank,
            .layout = file.layout,
            .digest = file.digest ? file.digest : digestOf(*file.rank),
            .summary = file.summary,
            .source = file.source};
}

LoadedFile joinInMemory(std::span<const LoadedFile* const> captures, const AssemblyOptions& options)
{
    std::vector<std::shared_ptr<const Rank>> ranks(captures.size());
    std::ranges::transform(captures, ranks.begin(), &LoadedFile::rank);
    LoadedFile joined{.rank = mergeCaptures(std::move(ranks))};
    joined.layout = options.withLayouts ? layOutRank(*joined.rank, options.execution.stop) : nullptr;
    return joined;
}

} // namespace

Job assembleJob(std::string title, std::span<const LoadedFile> files, const AssemblyOptions& options)
{
    Job job{.title = std::move(title)};
    const std::vector<LoadedFile> kept = withoutStacksBesideTraces(files);
    files = kept.empty() ? files : kept;
    const FilesByRank byRank = groupByRank(files, job);
    std::vector<JobRank*> toMerge;
    job.ranks.reserve(byRank.size());
    for (const auto& [number, own] : byRank) {
        job.ranks.push_back(rankOfFile(number, *own.front()));
        if (options.isFinal && own.size() > 1)
            toMerge.push_back(&job.ranks.back());
    }
    parallelFor(toMerge.size(), options.execution, [&](std::size_t i) {
        JobRank& rank = *toMerge[i];
        const std::vector<const LoadedFile*>& captures = byRank.at(rank.number);
        rank = rankOfFile(rank.number, options.join ? options.join(captures) : joinInMemory(captures, options));
    });
    if (options.isFinal && !job.ranks.empty()) {
        job.runs = findRuns(files);
        if (job.runs.empty())
            reportSeveralCaptures(byRank, job);
        else
            reportRuns(job);
        reportMissingRanks(job);
        reportDisjointSteps(job);
        relateRanks(job, options.alignsClocks);
        drawWaits(job, options.execution);
    }
    if (options.isFinal)
        attachSideFiles(job, files, options.execution);
    job.summarise();
    return job;
}

} // namespace traceloom
