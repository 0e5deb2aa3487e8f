#include "core/explorer/loading/job_assembly.h"

#include "core/base/format.h"
#include "core/base/number_set.h"
#include "core/base/text.h"
#include "core/explorer/loading/left_out_files.h"
#include "core/explorer/loading/side_file_pairing.h"
#include "core/explorer/loading/snapshot_pairing.h"
#include "core/explorer/step_agreement.h"
#include "core/layout/rank_layout.h"
#include "core/layout/wait_pictures.h"
#include "core/model/rank_source.h"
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

struct RankFiles {
    std::vector<const LoadedFile*> captures;
    int worldBase = 0;
};
using FilesByRank = std::map<int, RankFiles>;

void reportForFile(Job& job, Diagnostic diagnostic, const LoadedFile& file, std::optional<int> rank)
{
    diagnostic.file = file.path;
    diagnostic.rank = rank ? rank : diagnostic.rank;
    // An event that was left out may have any time at all.
    std::optional<TimeRange>& time = diagnostic.first.time;
    if (time && rank && time->start <= file.rank->extent.end && time->end >= file.rank->extent.start)
        time = time->clipped(file.rank->extent).shifted(file.rank->info.baseTime);
    else
        time.reset();
    diagnostic.message = file.path + ": " + diagnostic.message;
    job.diagnostics.push_back(std::move(diagnostic));
}

// Such as "lora_rank16": files that were recorded at the same time are not captures of one rank.
void dropClaimsOfSharedFolders(std::span<Capture> captures)
{
    std::map<std::filesystem::path, CaptureList> byFolder;
    for (Capture& capture : captures) {
        if (capture.claim && !capture.rank().info.declaredRank && !rankFromPath("/" / capture.path.filename()))
            byFolder[capture.path.parent_path()].push_back(&capture);
    }
    for (const auto& [folder, own] : byFolder) {
        for (Capture* capture : own) {
            if (std::ranges::any_of(own, [&](const Capture* other) {
                    return other != capture && other->extent.isReachedBy(capture->extent);
                }))
                capture->claim.reset();
        }
    }
}

void reportDisjointSteps(Job& job)
{
    std::map<std::int64_t, std::size_t> ranksOfStep;
    for (const JobRank& rank : job.ranks) {
        if (rank.data->steps.empty() || !rank.data->info.isNumberedByOrder || rank.data->stepMarks.areCounted)
            return;
        for (const Step& step : rank.data->steps)
            ++ranksOfStep[step.number];
    }
    if (std::ranges::none_of(ranksOfStep, [&](const auto& entry) { return entry.second == job.ranks.size(); }))
        job.diagnostics.push_back({Severity::Warning, "no-common-steps",
                                   "The ranks have no step in common, so their step times refer to different steps. "
                                   "Profile all hosts at once, and for longer."});
}

// Finds the runs, and the true claims within each. Returns what is to be added to the ranks' own numbers.
std::map<const Capture*, int> sortOutRuns(std::span<Capture> captures, Job& job)
{
    std::vector<CaptureList> runs = job.settings.isOneRun ? std::vector<CaptureList>(1) : findRuns(captures);
    for (Capture& capture : job.settings.isOneRun ? captures : std::span<Capture>())
        runs.front().push_back(&capture);
    job.runs = describeRuns(runs);
    // An extract does not know which of its slices are of which run, so these have no paths.
    if (const std::optional<ExtractInfo>& extract = captures.front().rank().info.extract;
        extract && !extract->runs.empty() && !job.settings.isOneRun) {
        job.runs.clear();
        for (const auto& [name, traceCount] : extract->runs)
            job.runs.push_back({name, {}, traceCount});
    }
    std::map<const Capture*, int> worldBases;
    for (const CaptureList& run : runs) {
        Renumbering renumbering = settleClaims(run);
        worldBases.merge(renumbering.worldBases);
        if (!renumbering.source.empty())
            job.diagnostics.push_back({Severity::Info, "ranks-renumbered", renumbering.source, std::ssize(run)});
    }
    return worldBases;
}

FilesByRank groupByRank(std::span<const LoadedFile> files, bool isFinal, Job& job)
{
    std::vector<Capture> captures;
    for (const LoadedFile& file : files) {
        if (file.rank)
            captures.emplace_back(file);
    }
    dropClaimsOfSharedFolders(captures);
    std::map<const Capture*, int> worldBases =
        isFinal && !captures.empty() ? sortOutRuns(captures, job) : std::map<const Capture*, int>();
    const bool someClaim =
        std::ranges::any_of(captures, [](const Capture& capture) { return capture.claim.has_value(); });
    const std::vector<std::optional<int>> numbers = numberRanks(captures);

    FilesByRank byRank;
    std::size_t next = 0;
    for (const LoadedFile& file : files) {
        const std::optional<int> number = file.rank ? numbers[next] : std::nullopt;
        for (const Diagnostic& diagnostic : file.diagnostics)
            reportForFile(job, diagnostic, file, number);
        if (!file.rank)
            continue;
        const Capture& capture = captures[next++];
        if (!number) {
            reportForFile(job,
                          {Severity::Warning, "not-a-rank",
                           "Left out: it has no rank number and no GPU work. Open it by itself to see it."},
                          file, number);
            continue;
        }
        byRank[*number].captures.push_back(&file);
        byRank[*number].worldBase = worldBases[&capture];
        if (!capture.claim && captures.size() > 1 && (someClaim || !file.rank->info.isNumberedByOrder))
            reportForFile(job,
                          {someClaim && !file.rank->info.sharesFile ? Severity::Warning : Severity::Info,
                           "rank-from-order",
                           "This trace has no rank number, so it is shown as rank " + std::to_string(*number) + "."},
                          file, number);
    }
    return byRank;
}

void reportSeveralCaptures(const FilesByRank& byRank, Job& job)
{
    NumberSet ranks;
    std::int64_t count = 0;
    for (const auto& [number, files] : byRank) {
        if (files.captures.size() > 1) {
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
    constexpr std::size_t mostNamed = 6;
    std::vector<std::string> names;
    for (const Run& run : job.runs)
        names.push_back("“" + run.name + "” (" + counted(run.traceCount, "trace") + ")");
    job.diagnostics.push_back(
        {Severity::Warning, "several-runs",
         "These traces come from different runs: " + shortList(names, mostNamed) +
             ". Totals add them all up, repeated step numbers are renumbered, and ranks are not compared. Open one run "
             "to see it alone, or set one_run=true if they are a single run.",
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

JobRank rankOfFile(int number, int worldBase, const LoadedFile& file)
{
    return {.number = number,
            .clockShift = file.rank->info.baseTime,
            .data = file.rank,
            .layout = file.layout,
            .digest = file.digest ? file.digest : digestOf(*file.rank),
            .summary = file.summary,
            .source = file.source,
            .worldBase = file.rank->info.extract ? file.rank->info.extract->worldBase : worldBase};
}

LoadedFile joinInMemory(std::span<const LoadedFile* const> captures, const AssemblyOptions& options)
{
    std::vector<std::shared_ptr<const Rank>> ranks(captures.size());
    std::ranges::transform(captures, ranks.begin(), &LoadedFile::rank);
    LoadedFile joined{.rank = mergeCaptures(std::move(ranks))};
    joined.layout = options.withLayouts ? layOutRank(*joined.rank, options.execution.stop) : nullptr;
    return joined;
}

// Beside traces they are no ranks, so that the job's time and totals are the same with and without them.
void addSnapshots(Job& job, std::span<const LoadedFile> snapshots)
{
    std::vector<JobRank>& places = job.ranks.empty() ? job.ranks : job.snapshots;
    for (const auto& [number, file] : snapshotsByRank(snapshots, job))
        places.push_back(rankOfFile(number, 0, *file));
}

} // namespace

Job assembleJob(std::string title, std::span<const LoadedFile> loaded, const AssemblyOptions& options)
{
    Job job{.title = std::move(title), .settings = options.settings};
    std::vector<LoadedFile> files(loaded.begin(), loaded.end());
    const std::vector<LoadedFile> snapshots = takeSnapshots(files);
    leaveOutRepeats(files);
    const FilesByRank byRank = groupByRank(files, options.isFinal, job);

    std::vector<JobRank*> toMerge;
    job.ranks.reserve(byRank.size());
    for (const auto& [number, own] : byRank) {
        job.ranks.push_back(rankOfFile(number, own.worldBase, *own.captures.front()));
        if (options.isFinal && own.captures.size() > 1)
            toMerge.push_back(&job.ranks.back());
    }
    parallelFor(toMerge.size(), options.execution, [&](std::size_t i) {
        JobRank& rank = *toMerge[i];
        const std::vector<const LoadedFile*>& captures = byRank.at(rank.number).captures;
        rank = rankOfFile(rank.number, rank.worldBase,
                          options.join ? options.join(captures) : joinInMemory(captures, options));
    });
    if (options.isFinal)
        addSnapshots(job, snapshots);
    if (options.isFinal && !job.ranks.empty()) {
        if (job.runs.empty())
            reportSeveralCaptures(byRank, job);
        else
            reportRuns(job);
        reportMissingRanks(job);
        reportDisjointSteps(job);
        agreeOnSteps(job, options.execution);
        relateRanks(job);
        drawWaits(job, options.execution);
    }
    if (options.isFinal)
        attachSideFiles(job, files, options.execution);
    job.summarise();
    reportSnapshotsOfOtherTimes(job);
    return job;
}

} // namespace traceloom
