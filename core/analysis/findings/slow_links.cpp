#include "core/analysis/findings/suspect.h"
#include "core/analysis/ranks/like_transfers.h"
#include "core/base/format.h"
#include "core/base/statistics.h"

namespace traceloom {
namespace {

constexpr std::int64_t smallestTelling = 1 << 20;
constexpr Nanos shortestTelling = 30'000; // where sizes are not recorded
constexpr double slowLinkFactor = 1.5;

using RankSet = std::vector<std::uint32_t>;
using TransferTimes = std::map<RankSet, std::vector<const Collective*>>;

struct SetVerdict {
    bool isSlow = false;
    bool isNormal = false;
    double lost = 0; // in all
    double factor = 0;
    std::optional<std::int64_t> step;
};

std::map<std::uint32_t, TransferTimes> transfersByKind(const Job& job, const Scope& scope)
{
    const Collectives& all = *job.collectives;
    const std::vector<std::uint32_t> likes = likeTransfersOf(job);
    std::map<std::uint32_t, TransferTimes> kinds;
    RankSet ranks;
    for (const Collective& collective : all.list) {
        const bool isTelling = collective.bytes ? collective.bytes >= smallestTelling
                                                : collective.transfer >= shortestTelling &&
                                                      !job.ranks[collective.last.rank].digest->calls.areOnHost;
        // With a member unseen, what looks like transfer may be a wait for it.
        if (!isTelling || (all.groups[collective.group].mayHideRanks && !collective.isMessage) ||
            !isInScope(job, collective, scope))
            continue;
        ranks.clear();
        for (const CallRef member : all.membersOf(collective))
            ranks.push_back(member.rank);
        std::ranges::sort(ranks);
        kinds[likes[std::size_t(&collective - all.list.data())]][ranks].push_back(&collective);
    }
    return kinds;
}

std::map<RankSet, SetVerdict> judgeSets(const Job& job, const Scope& scope)
{
    std::map<RankSet, SetVerdict> verdicts;
    for (const auto& [kind, sets] : transfersByKind(job, scope)) {
        std::vector<double> medians;
        for (const auto& [ranks, transfers] : sets) {
            std::vector<double> times;
            for (const Collective* transfer : transfers)
                times.push_back(double(transfer->transfer));
            medians.push_back(medianOf(std::move(times)));
        }
        std::vector<double> sorted = medians;
        std::ranges::sort(sorted);
        auto own = medians.begin();
        for (const auto& [ranks, transfers] : sets) {
            if (sorted.size() < 2)
                break;
            // The lower median of the others: in a pipeline of three, a slow rank is in half of all sets.
            const std::size_t middle = (sorted.size() - 2) / 2;
            const double usual = sorted[sorted[middle] < *own ? middle : middle + 1];
            SetVerdict& verdict = verdicts[ranks];
            if (*own > slowLinkFactor * usual && transfers.size() > 1) {
                verdict = {true, verdict.isNormal, verdict.lost + (*own - usual) * double(transfers.size()),
                           std::max(verdict.factor, *own / std::max(usual, 1.0)),
                           transfers[transfers.size() / 2]->step};
            } else if (*own < 1.2 * usual && *own < 1.2 * sorted.front()) {
                verdict.isNormal = verdict.isNormal || *own * slowLinkFactor < sorted.back() || sorted.size() > 2;
            }
            ++own;
        }
    }
    return verdicts;
}

} // namespace

Suspects findSlowLinks(const Inquiry& inquiry, const Blame& blame, const Scope& scope)
{
    const Job& job = inquiry.job;
    if (!job.collectives)
        return {};
    const std::map<RankSet, SetVerdict> verdicts = judgeSets(job, scope);
    std::vector<std::size_t> slowCounts(job.ranks.size());
    std::vector<bool> isCleared(job.ranks.size());
    std::size_t slowSets = 0;
    SetVerdict sum;
    for (const auto& [ranks, verdict] : verdicts) {
        for (const std::uint32_t rank : ranks) {
            slowCounts[rank] += verdict.isSlow ? 1 : 0;
            isCleared[rank] = isCleared[rank] || (verdict.isNormal && !verdict.isSlow);
        }
        slowSets += verdict.isSlow ? 1 : 0;
        sum = {.lost = sum.lost + verdict.lost,
               .factor = std::max(sum.factor, verdict.factor),
               .step = std::max(sum.step, verdict.step)};
    }
    if (slowSets == 0)
        return {};

    std::vector<std::size_t> suspects;
    NumberSet involved;
    for (std::size_t rank = 0; rank < job.ranks.size(); ++rank) {
        if (slowCounts[rank] > 0)
            involved.insert(job.ranks[rank].number);
        if (slowCounts[rank] == slowSets && !isCleared[rank])
            suspects.push_back(rank);
    }
    const std::string times = formatFixed(sum.factor, 1) + " times as long as ";
    const double steps = double(std::max<std::size_t>(blame.steps[suspects.empty() ? 0 : suspects.front()].size(), 1));
    // Without host names, one slow set may be the only one that leaves its host.
    if (suspects.size() != 1 || (slowSets == 1 && job.ranks.front().data->info.host.empty())) {
        Suspect group{.finding = {.kind = "slow_group",
                                  .name = involved.toString(),
                                  .message = "Communication is slow among ranks " + involved.toString() +
                                             ": their transfers take up to " + times +
                                             "equivalent ones in other groups, and no single rank explains it.",
                                  .shownStep = sum.step},
                      .estimate = sum.lost / double(slowSets) / steps};
        group.mend = [&inquiry, slowCounts, isCleared](TaskTimes& changed) {
            makeLinksLikeOthers(
                inquiry.job, inquiry.replayer->graph(),
                [&](std::uint32_t rank) { return slowCounts[rank] > 0 && !isCleared[rank]; }, changed);
        };
        return {std::move(group)};
    }
    const int number = job.ranks[suspects.front()].number;
    const auto normal = std::size_t(std::ranges::find(slowCounts, 0U) - slowCounts.begin());
    return {{.finding = {.kind = "slow_link",
                         .rank = number,
                         .message = "Rank " + std::to_string(number) +
                                    " has a slow link: transfers that include it take up to " + times +
                                    "equivalent ones without it.",
                         .peer = normal < job.ranks.size() ? std::optional(job.ranks[normal].number) : std::nullopt,
                         .shownStep = sum.step},
             .changes = {{ReplayChange::Kind::RankAsPeers, number}},
             .estimate = sum.lost / steps}};
}

bool canJudgeLinks(const Job& job)
{
    return job.collectives &&
           std::ranges::any_of(transfersByKind(job, {}), [](const auto& entry) { return entry.second.size() > 1; });
}

} // namespace traceloom
