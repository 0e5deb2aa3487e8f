#include "core/explorer/residency.h"

#include "core/base/format.h"
#include "core/base/mapping.h"
#include "core/layout/rank_layout.h"
#include "core/storage/summarise.h"

#include "core/base/column_memory.h"
#include <set>

namespace traceloom {
namespace {

bool canBeRead(const JobRank& rank)
{
    return rank.summary && rank.source && rank.source->absentFiles().empty();
}

// What a rank takes even when all is evicted that can be.
std::uint64_t leastBytesOf(const JobRank& rank)
{
    const std::uint64_t summary = rank.summary ? rank.summary->bytes : digestBytesOf(*rank.digest);
    return summary + (rank.hasDetail() && !canBeRead(rank) ? detailBytesOf(*rank.data, rank.layout != nullptr) : 0);
}

std::uint64_t leastBytesOf(const Job& job)
{
    std::uint64_t bytes = 0;
    for (const JobRank* rank : drawnRanksIn({}, job))
        bytes += leastBytesOf(*rank);
    // Snapshots beside traces stay as they were loaded.
    for (const JobRank& snapshot : job.snapshots)
        bytes += detailBytesOf(*snapshot.data, false);
    return bytes;
}

JobPtr withEachRank(const Job& job, const std::function<void(int, JobRank&)>& change, int base = 0)
{
    auto changed = std::make_shared<Job>(job);
    for (JobRank& rank : changed->ranks)
        change(base + rank.number, rank);
    if (const std::optional<Comparison>& comparison = job.comparison)
        return comparedWith(*changed, withEachRank(*comparison->run, change, comparedRankBase), comparison->steps);
    return changed;
}

} // namespace

std::uint64_t bytesHeldBy(const Job& job)
{
    std::uint64_t bytes = leastBytesOf(job);
    for (const JobRank* rank : drawnRanksIn({}, job))
        bytes += rank->hasDetail() && canBeRead(*rank) ? rank->summary->detailBytes : 0;
    return bytes;
}

bool fitsInMemory(const Job& job, std::uint64_t heldElsewhere)
{
    std::uint64_t bytes = heldElsewhere + leastBytesOf(job);
    for (const JobRank* rank : drawnRanksIn({}, job))
        bytes += canBeRead(*rank) ? rank->summary->detailBytes : 0;
    return !job.budget || bytes <= job.budget->roomToKeep();
}

std::vector<int> ranksThatFit(const Job& job, std::span<const int> wanted)
{
    std::uint64_t bytes = leastBytesOf(job);
    std::vector<int> fitting;
    std::set<int> seen;
    for (const int number : wanted) {
        const JobRank* rank = job.findRank(number);
        if (rank == nullptr || !canBeRead(*rank) || !seen.insert(number).second)
            continue;
        bytes += rank->summary->detailBytes;
        if (bytes > job.budget->roomToKeep() && !fitting.empty())
            break;
        fitting.push_back(number);
    }
    return fitting;
}

std::vector<int> ranksToKeep(const Job& job, std::vector<int> wanted, std::span<const int> keptBefore)
{
    if (wanted.empty() || std::ranges::all_of(drawnRanksIn({}, job), &JobRank::hasDetail))
        return {};
    std::ranges::copy_if(keptBefore, std::back_inserter(wanted), [&](int number) {
        const JobRank* rank = job.findRank(number);
        return rank != nullptr && rank->hasDetail();
    });
    for (const JobRank* rank : drawnRanksIn({}, job)) {
        if (rank->hasDetail())
            wanted.push_back(rank->number);
    }
    return ranksThatFit(job, wanted);
}

std::vector<int> nextRanksToRead(const Job& job, std::span<const int> kept)
{
    const std::size_t mostRanks = std::max(8U, threadLimit());
    std::vector<int> next;
    std::uint64_t bytes = 0;
    for (const int number : kept) {
        const JobRank& rank = *job.findRank(number);
        if (rank.hasDetail())
            continue;
        bytes += rank.summary->detailBytes;
        if (!next.empty() && (next.size() == mostRanks || bytes > job.budget->total() / 8))
            break;
        next.push_back(number);
    }
    return next;
}

std::vector<int> ranksWantedFor(const Scope& scope, const Job& job)
{
    constexpr std::size_t sampleSize = 8;
    std::vector<int> wanted;
    for (const JobRank* rank : drawnRanksIn(scope, job)) {
        if ((scope.ranks || wanted.size() < sampleSize) && (rank->hasDetail() || canBeRead(*rank)))
            wanted.push_back(rank->number);
    }
    // A remote job's views are computed on its host.
    return !job.connections.empty() && (!scope.ranks || wanted.size() > sampleSize) ? std::vector<int>() : wanted;
}

bool evictsAny(const Job& job, const Job& later)
{
    return std::ranges::any_of(drawnRanksIn({}, job), [&](const JobRank* rank) {
        return rank->hasDetail() && !later.findRank(rank->number)->hasDetail();
    });
}

Availability availabilityOf(const Job& job, std::span<const int> ranks)
{
    Availability availability;
    for (const int number : ranksThatFit(job, ranks))
        availability.awaitsSome |= !job.findRank(number)->hasDetail();
    for (const int number : ranks) {
        const JobRank* rank = job.findRank(number);
        availability.hasSome |= rank != nullptr && rank->hasDetail();
        if (rank == nullptr || rank->hasDetail())
            continue;
        std::ranges::move(rank->source->absentFiles(), std::back_inserter(availability.absentFiles));
        if (availability.obstacle.empty())
            availability.obstacle = rank->source->obstacle();
    }
    return availability;
}

JobPtr withDetailOf(const Job& job, std::span<const int> ranks, const Execution& execution)
{
    std::vector<const JobRank*> lacking;
    for (const int number : ranks) {
        if (const JobRank* rank = job.findRank(number); rank != nullptr && !rank->hasDetail())
            lacking.push_back(rank);
    }
    std::map<int, JobRank> read;
    for (JobRank& rank :
         mapRanks(lacking, {}, execution, [](const ScopedRank& scoped) { return scoped.laidOutEntry(); }))
        read.emplace(rank.number, std::move(rank));
    return withEachRank(job, [&](int number, JobRank& rank) {
        if (const auto found = read.find(number); found != read.end()) {
            rank.data = found->second.data;
            rank.layout = found->second.layout;
        }
    });
}

JobPtr withDetailOnlyOf(const Job& job, std::span<const int> ranks)
{
    const std::set<int> kept(ranks.begin(), ranks.end());
    return withEachRank(job, [&](int number, JobRank& rank) {
        if (!kept.contains(number) && canBeRead(rank)) {
            rank.data = rank.summary->outline;
            rank.layout = rank.summary->layout;
        }
    });
}

std::string inMemoryText(const Job& job)
{
    const std::int64_t count = std::ranges::count(job.ranks, true, &JobRank::hasDetail);
    if (count == std::ssize(job.ranks))
        return {};
    return count == 0 ? "summaries only" : "slices of " + counted(count, "rank") + " in memory";
}

std::string overBudgetNotice(const Job& job)
{
    std::uint64_t largest = 0;
    for (const JobRank* rank : drawnRanksIn({}, job))
        largest = std::max(largest, canBeRead(*rank) ? rank->summary->detailBytes : 0);
    const std::uint64_t needed = leastBytesOf(job) + largest;
    if (!job.budget || needed <= job.budget->total())
        return {};
    return "The summaries and the largest rank take " + formatBytes(double(needed)) +
           ", which is over the memory budget of " + formatBytes(double(job.budget->total())) + ".";
}

std::string peakOverBudgetNotice(const Job& job)
{
    const std::uint64_t peak = peakResidentBytes();
    if (!job.budget || peak <= job.budget->total() / 4 * 5 || !overBudgetNotice(job).empty())
        return {};
    return "This took " + formatBytes(double(peak)) + " of memory, which is over the budget of " +
           formatBytes(double(job.budget->total())) + "." +
           (hasFailedToSpill() ? " A temporary file could not be created; set TMPDIR to a writable folder." : "");
}

std::string damagedSlicesNotice(const Job& job)
{
    std::vector<int> ranks;
    std::string first;
    for (const JobRank* rank : drawnRanksIn({}, job)) {
        if (const std::string damage = rank->source ? rank->source->damage() : ""; !damage.empty()) {
            ranks.push_back(rank->number);
            first = first.empty() ? damage : first;
        }
    }
    return ranks.empty() ? ""
                         : "The index is damaged for " + ranksText(ranks) + "; this only slows down reading. " + first;
}

} // namespace traceloom
