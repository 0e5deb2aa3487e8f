#include "core/analysis/ranks/blame.h"

#include "core/analysis/findings/verdict.h"
#include "core/base/statistics.h"

#include <map>
#include <numeric>
#include <set>

namespace traceloom {
namespace {

constexpr std::size_t mostPeersCompared = 15;

bool sendsOrReceives(const JobRank& rank)
{
    return rank.digest->calls.operations.find("sendrecv").has_value();
}

template <class KeyOf>
void formPeerSets(Blame& blame, KeyOf keyOf)
{
    std::map<std::pair<std::int64_t, std::uint64_t>, std::vector<RankStep*>> alike;
    for (std::size_t rank = 0; rank < blame.steps.size(); ++rank) {
        for (RankStep& own : blame.steps[rank]) {
            own = {own.rank, own.step};
            if (const std::optional<std::uint64_t> key = own.step->isDoubtful ? std::nullopt : keyOf(rank, *own.step))
                alike[{own.step->number.value_or(-1), *key}].push_back(&own);
        }
    }
    blame.peerSets.clear();
    for (auto& [key, members] : alike) {
        if (members.size() < 2)
            continue;
        std::ranges::stable_sort(members, {}, [](const RankStep* member) { return member->step->ownTime(); });
        std::vector<Nanos> times;
        for (const RankStep* member : members)
            times.push_back(member->step->ownTime());
        const std::vector<Nanos> faster(times.begin(), times.begin() + (std::ssize(times) + 1) / 2);
        PeerSet& set =
            blame.peerSets.emplace_back(PeerSet{.deviation = medianDeviationOf(times, medianOf(times)),
                                                .lowerDeviation = medianDeviationOf(faster, medianOf(faster))});
        for (std::size_t i = 0; i < members.size(); ++i) {
            const auto other = [&](std::size_t nth) { return times[nth < i ? nth : nth + 1]; };
            members[i]->excess = times[i] - std::midpoint(other((times.size() - 2) / 2), other((times.size() - 1) / 2));
            members[i]->peerSet = blame.peerSets.size() - 1;
            set.members.push_back(*members[i]);
        }
    }
}

// For kernels that vary with the data. A step that was cut has far fewer than the rank's others.
void formLoosePeerSets(const Job& job, Blame& blame)
{
    std::vector<std::int64_t> usualCounts;
    for (const JobRank& rank : job.ranks) {
        std::vector<std::int64_t> counts;
        for (const StepDigest& step : rank.digest->steps)
            counts.push_back(step.kernelCount);
        std::ranges::sort(counts);
        usualCounts.push_back(counts[counts.size() / 2]);
    }
    formPeerSets(blame, [&](std::size_t rank, const StepDigest& step) -> std::optional<std::uint64_t> {
        if (step.kernelCount * 10 < usualCounts[rank] * 9 || (!blame.stages[rank] && sendsOrReceives(job.ranks[rank])))
            return std::nullopt;
        return blame.stages[rank].value_or(-1);
    });
}

// A library picks another kernel for larger inputs, as for a busy expert. So a step that is like no other takes the
// signature that is commonest in its stage, if it has about as many kernels.
class UsualSignatures {
public:
    UsualSignatures(const Job& job, const Blame& blame) : m_job(job), m_stages(blame.stages)
    {
        for (std::size_t rank = 0; rank < blame.steps.size(); ++rank) {
            for (const RankStep& own : blame.steps[rank]) {
                const std::size_t count = ++m_counts[{own.step->number, own.step->signature}];
                auto& [most, step] = m_commonest[{own.step->number, m_stages[rank]}];
                if (count > most)
                    std::tie(most, step) = std::pair(count, own.step);
            }
        }
    }

    std::uint64_t of(std::size_t rank, const StepDigest& step) const
    {
        const auto [count, usual] = m_commonest.at({step.number, m_stages[rank]});
        const bool isOdd = m_counts.at({step.number, step.signature}) == 1 && count > 1 &&
                           (m_stages[rank] || !sendsMessages(m_job.ranks[rank]));
        return isOdd && std::abs(step.kernelCount - usual->kernelCount) * 20 <= usual->kernelCount ? usual->signature
                                                                                                   : step.signature;
    }

private:
    static bool sendsMessages(const JobRank& rank)
    {
        return std::ranges::any_of(rank.digest->calls.calls,
                                   [](const Call& call) { return call.kind != CallKind::Collective; });
    }

    const Job& m_job;
    std::vector<std::optional<int>> m_stages;
    std::map<std::pair<std::optional<std::int64_t>, std::uint64_t>, std::size_t> m_counts;
    std::map<std::pair<std::optional<std::int64_t>, std::optional<int>>, std::pair<std::size_t, const StepDigest*>>
        m_commonest;
};

bool mostLackPeers(const Blame& blame)
{
    const auto lacksPeers = [](const std::vector<RankStep>& steps) {
        return std::ranges::count_if(steps, [](const RankStep& step) { return !step.peerSet; }) * 3 >
               std::ssize(steps) * 2;
    };
    return std::ranges::count_if(blame.steps, lacksPeers) * 2 > std::ssize(blame.steps);
}

} // namespace

bool isInScope(const JobRank& rank, const StepDigest& step, const Scope& scope)
{
    return (!scope.steps || (step.number && scope.steps->contains(*step.number))) &&
           (!scope.range || scope.range->isReachedBy(rank.toJob(step.window)));
}

NumberSet stepsTouchedBy(const Scope& scope, const Job& job)
{
    NumberSet touched;
    for (const JobRank* rank : ranksIn(scope, job)) {
        for (const StepDigest& step : rank->digest->steps) {
            if (step.number && isInScope(*rank, step, scope))
                touched.insert(*step.number);
        }
    }
    return touched;
}

bool isInScope(const Job& job, const Collective& collective, const Scope& scope)
{
    return (!scope.steps || (collective.step && scope.steps->contains(*collective.step))) &&
           (!scope.range || scope.range->isReachedBy(collective.range)) &&
           std::ranges::any_of(job.collectives->membersOf(collective),
                               [&](CallRef member) { return scope.hasRank(job.ranks[member.rank].number); });
}

std::vector<RankStep> Blame::peersOf(const RankStep& step, std::size_t most) const
{
    std::vector<RankStep> others = step.peerSet ? peerSets[*step.peerSet].members : std::vector<RankStep>();
    std::erase_if(others, [&](const RankStep& other) { return other.rank == step.rank; });
    if (others.size() <= most)
        return others;
    std::vector<RankStep> sample;
    for (std::size_t i = 0; i < most; ++i)
        sample.push_back(others[(2 * i + 1) * others.size() / (2 * most)]);
    return sample;
}

std::optional<double> Blame::meanExcess(std::size_t rank) const
{
    double sum = 0;
    int count = 0;
    for (const RankStep& step : steps[rank]) {
        sum += double(step.excess);
        count += step.peerSet ? 1 : 0;
    }
    return count > 0 ? std::optional(sum / count) : std::nullopt;
}

Blame blameOf(const Job& job, const Scope& scope)
{
    Blame blame;
    for (const JobRank& rank : job.ranks) {
        std::vector<RankStep>& own = blame.steps.emplace_back();
        for (const StepDigest& step : rank.digest->steps) {
            if (step.window.length() > 0 && isInScope(rank, step, scope))
                own.push_back({&rank, &step});
        }
        blame.stages.push_back(rank.coordinates[Parallelism::Stage]);
    }
    if (!job.collectives)
        return blame;
    const UsualSignatures signatures(job, blame);
    // Stages with the same kernels still differ in what their hosts do, such as loading the data.
    formPeerSets(blame, [&](std::size_t rank, const StepDigest& step) {
        // Without kernels, nothing shows that two stages do the same.
        const int stage = blame.stages[rank].value_or(-1);
        const bool hasKernels = step.kernelCount > 0 && job.ranks[rank].data->info.idling == Idling::IsOwn;
        return std::optional(signatures.of(rank, step) + std::uint64_t(!hasKernels ? stage + 1 : stage == 0 ? 1 : 0));
    });
    if (mostLackPeers(blame))
        formLoosePeerSets(job, blame);
    return blame;
}

PeerChoice choosePeers(const Job& job, const Scope& scope, std::optional<int> number, const Execution& execution)
{
    number = number ? number : firstCulpritOf(job, scope, execution);
    const Blame blame = blameOf(job, scope);
    const auto excessOf = [&](const JobRank* rank) { return blame.meanExcess(std::size_t(rank - job.ranks.data())); };
    const std::vector<const JobRank*> ranks = ranksIn(scope, job);
    PeerChoice choice{number          ? job.findRank(*number % comparedRankBase)
                      : ranks.empty() ? nullptr
                                      : std::ranges::max(ranks, {}, excessOf)};
    if (choice.rank == nullptr)
        return choice;
    for (const RankStep& step : blame.steps[std::size_t(choice.rank - job.ranks.data())]) {
        const std::vector<RankStep> peers = blame.peersOf(step, mostPeersCompared);
        if (peers.size() <= choice.peers.size())
            continue;
        choice.peers.resize(peers.size());
        std::ranges::transform(peers, choice.peers.begin(), &RankStep::rank);
    }
    return choice;
}

} // namespace traceloom
