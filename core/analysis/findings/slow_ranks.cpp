#include "core/analysis/findings/chance.h"
#include "core/analysis/findings/name_excess.h"
#include "core/analysis/findings/suspect.h"
#include "core/base/format.h"

#include <cmath>

namespace traceloom {
namespace {

constexpr double steadyShare = 0.02;
constexpr double pauseShare = 0.08;
// One step cannot tell a slow rank from chance, and hosts vary more than kernels.
constexpr double loneStepShareOfKernels = 0.04;
constexpr double loneStepShareOfHosts = 0.1;
constexpr double mostRanksByChance = 0.01;
constexpr std::size_t mostRanksOfASmallJob = 16; // too few to tell how often a step is slow by chance
constexpr std::size_t mostPeersAsked = 31;
constexpr std::size_t mostSuspects = 256;

// Some steps of one rank in which it was slow, and where the time went.
class Suspicion {
public:
    Suspicion(const Inquiry& inquiry, const Blame& blame, std::vector<RankStep> steps, std::size_t allSteps)
        : m_inquiry(inquiry), m_rank(*steps.front().rank), m_stepCount(double(steps.size()))
    {
        for (const RankStep& step : steps) {
            const std::vector<RankStep> peers = blame.peersOf(step, mostPeersAsked);
            addExcesses(m_kernels, step, peers, &StepDigest::kernels);
            addExcesses(m_host, step, peers, &StepDigest::host);
            m_excess += double(step.excess);
        }
        std::ranges::sort(steps, {}, &RankStep::excess);
        const RankStep& typical = steps[steps.size() / 2];
        m_suspect = {.finding = {.rank = m_rank.number,
                                 .peer = blame.peersOf(typical, 1).front().rank->number,
                                 .shownStep = typical.step->number},
                     .changes = {{ReplayChange::Kind::RankAsPeers, m_rank.number}},
                     .estimate = m_excess / double(allSteps),
                     .isComputation = isOnDevice()};
        if (allSteps == 1)
            m_suspect.leastShare = isOnDevice() ? loneStepShareOfKernels : loneStepShareOfHosts;
    }

    bool hasSlowerDevice() const { return isOnDevice() && isSlowerThroughout(m_kernels); }

    Suspect steady() &&
    {
        Finding& finding = m_suspect.finding;
        const std::string who = rankTitle(m_rank.number);
        const bool hasDevice = m_rank.data->hasDeviceWork();
        // An MPI program may be one region, and then nothing tells a slower core from more work.
        if (hasSlowerDevice() && (hasDevice || m_kernels.size() > 1)) {
            finding.kind = "slow_device";
            m_suspect.topic = hasDevice ? "" : "slow_cores";
            finding.message =
                who + (hasDevice ? " is a straggler: its kernels run " : " is a straggler: its computation runs ") +
                slowerBy(totalOf(m_kernels)) + " than on its peers, which adds " +
                roughDuration(totalOf(m_kernels).extra() / m_stepCount) + m_inquiry.perStep() + ".";
            return std::move(m_suspect);
        }
        const NameExcess sum = nameWorst();
        finding.kind = isOnDevice() ? "slow_kernel" : "slow_host";
        const auto perStep = [&](double time) { return roughDuration(time / m_stepCount) + m_inquiry.perStep(); };
        finding.message = who + " is a straggler: it spends ";
        if (sum.peers == 0)
            finding.message += perStep(sum.own) + " in " + place() +
                               ", which its peers do not run. In total it takes " +
                               roughDuration(m_excess / m_stepCount) + " longer than they do.";
        else if (isCalledElsewhere())
            finding.message += perStep(sum.extra()) + " more than its peers in " + place() + ".";
        else
            finding.message += perStep(sum.own) + " in " + place() + ", while its peers spend " +
                               roughDuration(sum.peers / m_stepCount) + ".";
        return std::move(m_suspect);
    }

    Suspect pause() &&
    {
        Finding& finding = m_suspect.finding;
        nameWorst();
        finding.kind = "pause";
        finding.step = finding.shownStep;
        const std::string step = "step " + std::to_string(finding.step.value_or(0));
        finding.message =
            rankTitle(m_rank.number) + " stalled for " + roughDuration(m_excess) +
            (m_stepCount > 1 ? " over " + counted(std::llround(m_stepCount), "step") + ", such as " : " once, in ") +
            step + ", inside " + place() + ".";
        return std::move(m_suspect);
    }

private:
    bool isOnDevice() const { return totalOf(m_kernels).extra() >= m_excess / 2; }

    NameExcess nameWorst()
    {
        const auto [name, sum] = worstOf(isOnDevice() ? m_kernels : m_host);
        m_suspect.finding.name = name;
        const std::optional<std::string> place = isOnDevice() ? std::nullopt : placeOfExcess(name);
        m_suspect.finding.where = place ? place : m_inquiry.placeOf(m_rank, name);
        return sum;
    }

    // Of the places from which that function is called, the one where it takes most beyond the peer's time.
    std::optional<std::string> placeOfExcess(std::string_view name) const
    {
        std::map<std::string_view, double> extra;
        for (const auto& [rank, sign] :
             {std::pair(&m_rank, 1.0), {m_inquiry.job.findRank(*m_suspect.finding.peer), -1.0}}) {
            const RankEvidence* evidence = m_inquiry.evidenceOf(*rank);
            for (const HostShare& own :
                 evidence != nullptr ? std::span(evidence->hostPlaces) : std::span<const HostShare>())
                extra[own.where] += own.name == name ? sign * own.share : 0;
        }
        const auto most = std::ranges::max_element(extra, {}, [](const auto& entry) { return entry.second; });
        const bool explains = most != extra.end() && !most->first.empty() &&
                              most->second * double(m_rank.data->extent.length()) > m_excess / 3;
        return explains ? std::optional(std::string(most->first)) : std::nullopt;
    }

    // Then its sum is not that of the finding's place.
    bool isCalledElsewhere() const
    {
        const RankEvidence* evidence = m_inquiry.evidenceOf(m_rank);
        return evidence != nullptr &&
               std::ranges::count(evidence->hostPlaces, m_suspect.finding.name, &HostShare::name) > 1;
    }

    std::string place() const
    {
        return (isOnDevice() && m_rank.data->hasDeviceWork() ? "the kernel " : "") +
               quotedName(m_suspect.finding.name.value_or("")) + atPlace(m_suspect.finding);
    }

    const Inquiry& m_inquiry;
    const JobRank& m_rank;
    double m_stepCount;
    double m_excess = 0;
    NameExcesses m_kernels;
    NameExcesses m_host;
    Suspect m_suspect;
};

// Among peers that differ widely anyway, a rank has to stand out from them too. The more they are, the further some
// stray by chance.
bool exceeds(const Blame& blame, const RankStep& step, double threshold)
{
    const PeerSet& peers = blame.peerSets[*step.peerSet];
    const double deviations = std::max(4.0, std::log2(double(peers.members.size())));
    return double(step.excess) > threshold &&
           (peers.members.size() < 4 || double(step.excess) > deviations * double(peers.deviation));
}

// Where up to half of the peers are slow, as on one host of two, they widen the deviation themselves.
bool exceedsFasterHalf(const Blame& blame, const RankStep& step)
{
    constexpr double leastShare = 0.04;
    constexpr Nanos deviations = 12;
    return double(step.excess) > leastShare * double(step.step->window.length()) &&
           step.excess / deviations > blame.peerSets[*step.peerSet].lowerDeviation;
}

struct RankRecord {
    std::size_t stepCount = 0;
    std::vector<RankStep> judged; // those with peers
    std::vector<RankStep> slow;

    bool isMostlySlow() const { return (slow.size() >= 2 || stepCount == 1) && slow.size() * 2 > judged.size(); }
};

RankRecord recordOf(const Blame& blame, const std::vector<RankStep>& all)
{
    RankRecord record{all.size()};
    std::ranges::copy_if(all, std::back_inserter(record.judged),
                         [](const RankStep& step) { return step.peerSet.has_value(); });
    std::ranges::copy_if(record.judged, std::back_inserter(record.slow), [&](const RankStep& step) {
        return exceeds(blame, step, steadyShare * double(step.step->window.length()));
    });
    std::vector<RankStep> apart = record.judged;
    std::erase_if(apart, [&](const RankStep& step) { return !exceedsFasterHalf(blame, step); });
    if (apart.size() >= 2 && apart.size() * 5 >= record.judged.size() * 4 && apart.size() > record.slow.size())
        record.slow = std::move(apart);
    return record;
}

std::vector<double> excessShares(const std::vector<RankStep>& steps)
{
    std::vector<double> shares(steps.size());
    std::ranges::transform(steps, shares.begin(), [](const RankStep& step) {
        return double(step.excess) / double(step.step->window.length());
    });
    return shares;
}

SlowByChance chanceAmong(const std::vector<RankRecord>& records)
{
    std::vector<double> ordinary;
    for (const RankRecord& record : records) {
        if (records.size() > mostRanksOfASmallJob && !record.isMostlySlow())
            std::ranges::copy(excessShares(record.judged), std::back_inserter(ordinary));
    }
    return {std::move(ordinary), records.size()};
}

std::vector<RankStep> pausesIn(const Blame& blame, const RankRecord& record)
{
    if (record.stepCount < 2 || record.judged.empty())
        return {};
    std::vector<Nanos> lengths(record.judged.size());
    std::ranges::transform(record.judged, lengths.begin(),
                           [](const RankStep& step) { return step.step->window.length(); });
    std::ranges::sort(lengths);
    std::vector<RankStep> pauses = record.slow;
    std::erase_if(pauses, [&](const RankStep& step) {
        return !exceeds(blame, step, pauseShare * double(lengths[(lengths.size() - 1) / 2]));
    });
    return pauses;
}

} // namespace

Suspects findSlowRanks(const Inquiry& inquiry, const Blame& blame)
{
    std::vector<RankRecord> records(blame.steps.size());
    std::ranges::transform(blame.steps, records.begin(), [&](const auto& steps) { return recordOf(blame, steps); });
    const SlowByChance chance = chanceAmong(records);
    const auto excessOf = [](const RankRecord& record) {
        double sum = 0;
        for (const RankStep& step : record.slow)
            sum += double(step.excess);
        return sum;
    };
    std::ranges::stable_sort(records, std::greater(), excessOf);
    Suspects suspects;
    for (const RankRecord& record : std::span(records).first(std::min(records.size(), mostSuspects))) {
        // Cut captures may leave one whole step, and no pause slows every kernel of it.
        const bool isSlowInOnlyStep = record.judged.size() == 1 && record.slow.size() == 1 &&
                                      Suspicion(inquiry, blame, record.slow, 1).hasSlowerDevice();
        if ((record.isMostlySlow() || isSlowInOnlyStep) &&
            chance.ranksAsSlowAs(excessShares(record.slow), record.judged.size()) < mostRanksByChance)
            suspects.push_back(Suspicion(inquiry, blame, record.slow, record.judged.size()).steady());
        else if (std::vector<RankStep> pauses = pausesIn(blame, record); !pauses.empty())
            suspects.push_back(Suspicion(inquiry, blame, std::move(pauses), record.stepCount).pause());
    }
    return suspects;
}

} // namespace traceloom
