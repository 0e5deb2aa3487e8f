#include "core/explorer/loading/left_out_files.h"

#include "core/base/text.h"
#include "core/producers/producer.h"
#include "core/structure/ranks/capture.h"
#include "core/structure/steps/rank_digest.h"

#include <map>
#include <set>

namespace traceloom {
namespace {

std::filesystem::path folderOf(const LoadedFile& file)
{
    return pathFromText(file.path).parent_path();
}

void leaveOut(LoadedFile& file, Diagnostic why)
{
    file = {.path = file.path, .diagnostics = {std::move(why)}};
}

void leaveOutStacks(std::vector<LoadedFile>& files)
{
    const auto isStacks = [](const LoadedFile& file) { return file.rank && !file.rank->info.hasTimeAxis; };
    if (std::ranges::none_of(files, isStacks))
        return;
    std::set<std::filesystem::path> folders;
    for (const LoadedFile& file : files) {
        if (file.rank && !isStacks(file))
            folders.insert(folderOf(file));
    }
    for (LoadedFile& file : files) {
        if (isStacks(file) && folders.contains(folderOf(file)))
            leaveOut(
                file,
                {Severity::Info, "stacks-beside-trace",
                 "Left out: these stacks repeat time of the traces beside them. Open the file by itself to see it."});
    }
}

void leaveOutSideRecordings(std::vector<LoadedFile>& files)
{
    const auto isAside = [](const LoadedFile& file) {
        const std::string name = pathText(pathFromText(file.path).filename());
        return file.rank && std::ranges::any_of(producers(), [&](const Producer& server) {
                   return std::ranges::any_of(server.sideRecordings,
                                              [&](const WorkRule& rule) { return matches(rule, {name}); });
               });
    };
    if (std::ranges::all_of(files, [&](const LoadedFile& file) { return !file.rank || isAside(file); }))
        return;
    for (LoadedFile& file : files) {
        if (isAside(file))
            leaveOut(
                file,
                {Severity::Warning, "graph-recording",
                 "Left out: it shows the server recording its graphs, before the run. Open it by itself to see it."});
    }
}

// What a rank did, whatever a tool that merges traces does to its ids and its clock.
using Deeds = std::tuple<Nanos, std::size_t, std::uint64_t>;

Deeds deedsOf(const LoadedFile& file)
{
    const std::shared_ptr<const RankDigest> digest = file.digest ? file.digest : digestOf(*file.rank);
    std::uint64_t time = 0;
    for (const StepDigest& step : digest->steps) {
        for (const NameSum& sum : digest->hasWork ? step.kernels : step.host)
            time += std::uint64_t(sum.time);
    }
    for (const Call& call : digest->calls.calls)
        time += std::uint64_t(call.range.length());
    return {file.rank->extent.length() / 1'000'000, digest->calls.calls.size(), time};
}

void leaveOutMergedCopies(std::vector<LoadedFile>& files)
{
    const auto isPart = [](const LoadedFile& file) { return file.rank && file.rank->info.sharesFile; };
    if (std::ranges::none_of(files, isPart))
        return;
    std::multimap<Deeds, const LoadedFile*> originals;
    for (const LoadedFile& file : files) {
        if (file.rank && !isPart(file))
            originals.emplace(deedsOf(file), &file);
    }
    for (LoadedFile& file : files) {
        if (const auto original = isPart(file) && !originals.empty() ? originals.find(deedsOf(file)) : originals.end();
            original != originals.end()) {
            leaveOut(file, {Severity::Info, "merged-copy",
                            "Left out one of its ranks, which repeats " + original->second->path +
                                ". Totals count it once."});
            originals.erase(original);
        }
    }
}

// As "gunzip --keep" leaves them.
void leaveOutCopies(std::vector<LoadedFile>& files)
{
    std::multimap<std::tuple<int, Nanos, Nanos, Nanos>, const LoadedFile*> seen;
    for (LoadedFile& file : files) {
        if (!file.rank || !file.claimedRank)
            continue;
        const std::tuple key(*file.claimedRank, file.rank->info.baseTime, file.rank->extent.start,
                             file.rank->extent.end);
        const auto [first, last] = seen.equal_range(key);
        const auto original = std::find_if(first, last, [&](const auto& entry) {
            const LoadedFile& other = *entry.second;
            return folderOf(other) == folderOf(file) && Capture(other).process == Capture(file).process &&
                   other.rank->fingerprint() == file.rank->fingerprint();
        });
        if (original == last)
            seen.emplace(key, &file);
        else
            leaveOut(file, {.severity = Severity::Warning,
                            .code = "duplicate-capture",
                            .message = "Left out: it repeats " + original->second->path + ". Totals count it once.",
                            .rank = file.claimedRank});
    }
}

} // namespace

void leaveOutRepeats(std::vector<LoadedFile>& files)
{
    leaveOutStacks(files);
    leaveOutSideRecordings(files);
    leaveOutMergedCopies(files);
    leaveOutCopies(files);
}

} // namespace traceloom
