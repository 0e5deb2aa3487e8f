#include "core/explorer/loading/snapshot_pairing.h"

#include "core/base/format.h"
#include "core/base/text.h"

#include <utility>

namespace traceloom {
namespace {

// torchtitan writes "000003_step_10.pickle" for rank 3.
std::optional<int> rankNamedBy(const LoadedFile& file)
{
    constexpr std::size_t digits = 6;
    const std::string name = pathText(pathFromText(file.path).filename());
    const std::optional<std::int64_t> number = parseInteger(name.substr(0, digits));
    return number >= 0 && name.find("_step_") == digits ? std::optional(int(number.value_or(0))) : file.claimedRank;
}

void reportOfSnapshot(Job& job, const LoadedFile& file, int rank, Diagnostic diagnostic)
{
    diagnostic.message.insert(0, file.path + ": ");
    diagnostic.file = file.path;
    diagnostic.rank = rank;
    job.diagnostics.push_back(std::move(diagnostic));
}

} // namespace

std::vector<LoadedFile> takeSnapshots(std::vector<LoadedFile>& files)
{
    const auto first = std::stable_partition(
        files.begin(), files.end(), [](const LoadedFile& file) { return !file.rank || !file.rank->info.isSnapshot(); });
    std::vector<LoadedFile> snapshots(std::make_move_iterator(first), std::make_move_iterator(files.end()));
    files.erase(first, files.end());
    return snapshots;
}

std::map<int, const LoadedFile*> snapshotsByRank(std::span<const LoadedFile> snapshots, Job& job)
{
    std::map<int, const LoadedFile*> byRank;
    std::vector<const LoadedFile*> unnamed;
    std::vector<std::pair<int, const LoadedFile*>> earlier;
    for (const LoadedFile& file : snapshots) {
        const std::optional<int> named = rankNamedBy(file);
        if (!named) {
            unnamed.push_back(&file);
        } else if (const auto [entry, isNew] = byRank.try_emplace(*named, &file); !isNew) {
            const bool isLater = file.rank->extent.end >= entry->second->rank->extent.end;
            earlier.emplace_back(*named, isLater ? std::exchange(entry->second, &file) : &file);
        }
    }
    if (!earlier.empty()) {
        const auto [rank, file] = earlier.front();
        reportOfSnapshot(
            job, *file, rank,
            {Severity::Warning, "earlier-snapshot",
             "Left out" + (earlier.size() > 1 ? ", like " + counted(std::ssize(earlier) - 1, "other") : "") +
                 ": its rank has a later snapshot, " + byRank.at(rank)->path + ". Open it by itself to see it.",
             std::ssize(earlier)});
    }
    const bool followsTraces = unnamed.size() == job.ranks.size() && byRank.empty();
    int number = 0;
    for (std::size_t i = 0; i < unnamed.size(); ++i) {
        while (byRank.contains(number))
            ++number;
        number = followsTraces ? job.ranks[i].number : number;
        byRank[number] = unnamed[i];
        if (snapshots.size() > 1 || job.ranks.size() > 1)
            reportOfSnapshot(
                job, *unnamed[i], number,
                {Severity::Info, "rank-from-order",
                 "This snapshot has no rank number, so it is shown as rank " + std::to_string(number) + "."});
    }
    for (const auto& [rank, file] : byRank) {
        for (const Diagnostic& diagnostic : file->diagnostics)
            reportOfSnapshot(job, *file, rank, diagnostic);
    }
    return byRank;
}

void reportSnapshotsOfOtherTimes(Job& job)
{
    TimeRange common = TimeRange::everything();
    for (const JobRank& snapshot : job.isOfSnapshots() ? job.ranks : job.snapshots)
        common = common.clipped(snapshot.toJob(snapshot.data->extent));
    constexpr Nanos widestGapWithinARun = 10'000'000'000;
    if (common.start - widestGapWithinARun > common.end)
        job.diagnostics.push_back({Severity::Warning, "snapshot-of-other-time",
                                   "The ranks' snapshots do not overlap in time, so they may come from different steps "
                                   "or runs, or all from one process."});
    std::vector<int> ranks;
    for (const JobRank& snapshot : job.snapshots) {
        if (snapshot.data->info.snapshot == SnapshotKind::Timed &&
            !job.extent.isReachedBy(snapshot.toJob(snapshot.data->extent)))
            ranks.push_back(snapshot.number);
    }
    if (!ranks.empty())
        job.diagnostics.push_back(
            {Severity::Info, "snapshot-of-other-time",
             "The memory history of " + ranksText(ranks) +
                 " lies outside the time span of the traces, so no step or time range includes any of it.",
             std::ssize(ranks)});
}

} // namespace traceloom
