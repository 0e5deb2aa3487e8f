#include "core/analysis/findings/chance.h"
#include "core/analysis/findings/finding.h"
#include "core/base/format.h"
#include "core/base/statistics.h"
#include "core/base/text.h"
#include "core/layout/rank_layout.h"

#include <cmath>
#include <map>
#include <numeric>

namespace traceloom {
namespace {

constexpr double steadyShare = 0.03;
constexpr double pauseShare = 0.15;
constexpr double heavyStageFactor = 1.2;
constexpr double mostRanksByChance = 0.01;
constexpr std::size_t mostRanksOfASmallJob = 16; // too few to tell how often a step is slow by chance
constexpr std::size_t mostPeersAsked = 31;
constexpr std::size_t mostCallersNamed = 4;

struct NameExcess {
    double own = 0;
    double peers = 0;

    double extra() const { return own - peers; }
};
using NameExcesses = std::map<std::string_view, NameExcess>;

const NameSum* sumNamed(const RankStep& step, std::string_view name, std::vector<NameSum> StepDigest::*list)
{
    const std::optional<StringId> id = step.rank->digest->names.find(name);
    const auto found = std::ranges::lower_bound(step.step->*list, id.value_or(0), {}, &NameSum::name);
    return found != (step.step->*list).end() && found->name == id ? &*found : nullptr;
}

// A rank's time by name in one step, beside the median of the others'.
void addExcesses(NameExcesses& sums, const RankStep& own, const std::vector<RankStep>& others,
                 std::vector<NameSum> StepDigest::*list)
{
    for (const NameSum& sum : own.step->*list) {
        const std::string_view name = own.rank->digest->names[sum.name];
        std::vector<Nanos> times;
        for (const RankStep& other : others) {
            const NameSum* found = sumNamed(other, name, list);
            times.push_back(found != nullptr ? found->time : 0);
        }
        sums[name].own += double(sum.time);
        sums[name].peers += double(medianOf(std::move(times)));
    }
}

// For ranks that make different numbers of calls: the others' time for as many calls, where they make any.
NameExcesses excessesPerCall(const RankStep& own, const std::vector<RankStep>& others)
{
    NameExcesses sums;
    for (const NameSum& sum : own.step->kernels) {
        const std::string_view name = own.rank->digest->names[sum.name];
        std::vector<double> times;
        for (const RankStep& other : others) {
            if (const NameSum* found = sumNamed(other, name, &StepDigest::kernels))
                times.push_back(double(found->time) * sum.count / found->count);
        }
        if (!times.empty())
            sums[name] = {double(sum.time), medianOf(std::move(times))};
    }
    return sums;
}

NameExcess totalOf(const NameExcesses& sums)
{
    NameExcess total;
    for (const auto& [name, sum] : sums)
        total = {total.own + sum.own, total.peers + sum.peers};
    return total;
}

std::pair<std::string_view, NameExcess> worstOf(const NameExcesses& sums)
{
    const auto worst = std::ranges::max_element(sums, {}, [](const auto& entry) { return entry.second.extra(); });
    return worst != sums.end() ? std::pair<std::string_view, NameExcess>(*worst)
                               : std::pair<std::string_view, NameExcess>();
}

bool isSlowerThroughout(const NameExcesses& kernels)
{
    // A device that is barely slower has kernels on both sides of any fixed factor, so half its own is the mark.
    const NameExcess total = totalOf(kernels);
    const double factor = 1 + std::clamp(total.extra() / std::max(total.peers, 1.0) / 2, 0.015, 0.03);
    double slower = 0;
    for (const auto& [name, sum] : kernels)
        slower += sum.own > factor * sum.peers && sum.peers > 0 ? sum.own : 0;
    return slower > 0 && slower >= 0.8 * total.own;
}

std::string slowerBy(const NameExcess& sum)
{
    return formatFixed(100 * sum.extra() / std::max(sum.peers, 1.0), 0) + " % slower";
}

std::string placeInCode(const JobRank& rank, std::string_view name)
{
    const RankDigest& digest = *rank.digest;
    const auto callers = digest.callers.find(digest.names.find(name).value_or(0));
    std::string text = "“" + printable(name) + "”";
    for (std::size_t i = 0; callers != digest.callers.end() && i < std::min(callers->second.size(), mostCallersNamed);
         ++i) {
        if (const std::string_view caller = digest.names[callers->second[i]]; !caller.empty())
            text += (i == 0 ? ", called from " : " ← ") + printable(caller);
    }
    return text;
}

// Some steps of one rank in which it was slow, and where the time went.
class Suspicion {
public:
    Suspicion(const Blame& blame, const std::vector<RankStep>& steps)
        : m_rank(*steps.front().rank), m_stepCount(double(steps.size()))
    {
        for (const RankStep& step : steps) {
            const std::vector<RankStep> peers = blame.peersOf(step, mostPeersAsked);
            addExcesses(m_kernels, step, peers, &StepDigest::kernels);
            addExcesses(m_host, step, peers, &StepDigest::host);
            m_excess += double(step.excess);
        }
        const RankStep typical = [&] {
            std::vector<RankStep> sorted = steps;
            std::ranges::sort(sorted, {}, &RankStep::excess);
            return sorted[sorted.size() / 2];
        }();
        m_finding = {.rank = m_rank.number,
                     .peer = blame.peersOf(typical, 1).front().rank->number,
                     .shownStep = typical.step->number};
    }

    Finding steady(std::size_t allSteps) const
    {
        const std::string who = rankTitle(m_rank.number);
        const auto [name, sum] = worstOf(isOnDevice() ? m_kernels : m_host);
        if (!isOnDevice()) {
            return concluded("slow_host", name, allSteps,
                             who + "'s host spends " + roughDuration(sum.extra() / m_stepCount) +
                                 " a step more than its peers' in " + placeInCode(m_rank, name) + ".",
                             "Look at what that code does differently there, such as its data or its CPU cores.");
        }
        if (isSlowerThroughout(m_kernels)) {
            return concluded("slow_device", std::nullopt, allSteps,
                             who + "'s kernels run " + slowerBy(totalOf(m_kernels)) + " than its peers'.",
                             "Check that GPU's clocks, temperature and power limit.");
        }
        return concluded("slow_kernel", name, allSteps,
                         who + " spends " + roughDuration(sum.extra() / m_stepCount) +
                             " a step more than its peers in the kernel “" + displayName(name, Role::Work) + "”.",
                         "Check whether its inputs are larger there, as with longer sequences.");
    }

    Finding pause(std::size_t allSteps) const
    {
        const std::string_view name = worstOf(isOnDevice() ? m_kernels : m_host).first;
        Finding finding = concluded(
            "pause", name, allSteps,
            rankTitle(m_rank.number) + " lost " + roughDuration(m_excess) + " once, in step " +
                std::to_string(*m_finding.shownStep) + ", in " +
                (isOnDevice() ? "the kernel “" + displayName(name, Role::Work) + "”" : placeInCode(m_rank, name)) + ".",
            "If it recurs, make all ranks do it in the same step.");
        finding.step = finding.shownStep;
        return finding;
    }

private:
    bool isOnDevice() const { return totalOf(m_kernels).extra() >= m_excess / 2; }

    Finding concluded(const char* kind, std::optional<std::string_view> name, std::size_t allSteps,
                      const std::string& evidence, const char* advice) const
    {
        Finding finding = m_finding;
        finding.kind = kind;
        finding.name = name;
        finding.saving = m_excess / double(allSteps);
        finding.message = evidence + " " + savingSentence(*finding.saving) + " " + advice;
        return finding;
    }

    const JobRank& m_rank;
    double m_stepCount;
    double m_excess = 0;
    NameExcesses m_kernels;
    NameExcesses m_host;
    Finding m_finding;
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

struct RankRecord {
    std::size_t stepCount = 0;
    std::vector<RankStep> judged; // those with peers
    std::vector<RankStep> slow;

    bool isMostlySlow() const { return slow.size() >= 2 && slow.size() * 2 > judged.size(); }
};

RankRecord recordOf(const Blame& blame, const std::vector<RankStep>& all)
{
    RankRecord record{all.size()};
    std::ranges::copy_if(all, std::back_inserter(record.judged),
                         [](const RankStep& step) { return step.peerSet.has_value(); });
    std::ranges::copy_if(record.judged, std::back_inserter(record.slow), [&](const RankStep& step) {
        return exceeds(blame, step, steadyShare * double(step.step->window.length()));
    });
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

void findPauses(const Blame& blame, const RankRecord& record, std::vector<Finding>& culprits)
{
    if (record.judged.size() < 2)
        return;
    std::vector<Nanos> lengths(record.judged.size());
    std::ranges::transform(record.judged, lengths.begin(),
                           [](const RankStep& step) { return step.step->window.length(); });
    std::ranges::sort(lengths);
    for (const RankStep& step : record.slow) {
        if (exceeds(blame, step, pauseShare * double(lengths[(lengths.size() - 1) / 2])))
            culprits.push_back(Suspicion(blame, {step}).pause(record.stepCount));
    }
}

std::vector<Finding> judgeRanks(const Blame& blame)
{
    std::vector<RankRecord> records(blame.steps.size());
    std::ranges::transform(blame.steps, records.begin(), [&](const auto& steps) { return recordOf(blame, steps); });
    const SlowByChance chance = chanceAmong(records);
    std::vector<Finding> culprits;
    for (const RankRecord& record : records) {
        if (record.isMostlySlow() &&
            chance.ranksAsSlowAs(excessShares(record.slow), record.judged.size()) < mostRanksByChance)
            culprits.push_back(Suspicion(blame, record.slow).steady(record.judged.size()));
        else
            findPauses(blame, record, culprits);
    }
    if (!culprits.empty())
        joinPausesInTurn(culprits, records.size(),
                         std::ranges::max_element(records, {}, &RankRecord::stepCount)->stepCount);
    return culprits;
}

struct Stage {
    std::vector<RankStep> steps; // by own time

    const RankStep& typical() const { return steps[steps.size() / 2]; }
    double ownTime() const { return double(typical().step->ownTime()); }
};

// Whole steps only, and no rank that is slow by itself.
std::map<int, Stage> stagesOf(const Blame& blame, const std::vector<Finding>& culprits)
{
    std::map<int, Stage> stages;
    for (std::size_t rank = 0; rank < blame.steps.size(); ++rank) {
        const std::vector<RankStep>& steps = blame.steps[rank];
        if (!blame.stages[rank] || steps.size() < 2 ||
            std::ranges::count(culprits, steps.front().rank->number, &Finding::rank) > 0)
            continue;
        std::vector<RankStep> whole = steps;
        const std::int64_t most =
            std::ranges::max(steps, {}, [](const RankStep& step) { return step.step->kernelCount; }).step->kernelCount;
        std::erase_if(whole, [&](const RankStep& step) {
            return step.step->kernelCount * 20 < most * 19 || step.step->isDoubtful;
        });
        if (whole.empty())
            continue;
        std::ranges::sort(whole, {}, [](const RankStep& step) { return step.step->ownTime(); });
        stages[*blame.stages[rank]].steps.push_back(whole[(whole.size() - 1) / 2]);
    }
    for (auto& [number, stage] : stages)
        std::ranges::sort(stage.steps, {}, [](const RankStep& step) { return step.step->ownTime(); });
    return stages;
}

// A stage of one rank has no peer, but it can still be seen to compute no more than the others, or to be slower
// in every kernel that they share.
void tellFromMoreWork(Finding& finding, const RankStep& own, const std::vector<RankStep>& others)
{
    const auto kernelTime = [](const RankStep& step) {
        return std::accumulate(step.step->kernels.begin(), step.step->kernels.end(), 0.0,
                               [](double sum, const NameSum& name) { return sum + double(name.time); });
    };
    std::vector<double> times(others.size());
    std::ranges::transform(others, times.begin(), kernelTime);
    const NameExcesses kernels = excessesPerCall(own, others);
    NameExcesses host;
    addExcesses(host, own, others, &StepDigest::host);
    const auto [name, sum] = worstOf(host);
    if (isSlowerThroughout(kernels) && totalOf(kernels).extra() >= *finding.saving / 2) {
        finding.kind = "slow_device";
        finding.message = rankTitle(own.rank->number) + "'s kernels run " + slowerBy(totalOf(kernels)) +
                          " than the same ones on the other stages. " + savingSentence(*finding.saving) +
                          " Check that GPU's clocks, temperature and power limit.";
    } else if (own.rank->digest->hasWork && kernelTime(own) - medianOf(times) < *finding.saving / 2 &&
               sum.extra() >= *finding.saving / 2) {
        finding.kind = "slow_host";
        finding.name = name;
        finding.message = rankTitle(own.rank->number) + "'s host spends " + roughDuration(sum.extra()) +
                          " a step more than those of the other stages in " + placeInCode(*own.rank, name) + ". " +
                          savingSentence(*finding.saving);
    }
}

void judgeStages(const Blame& blame, std::vector<Finding>& culprits)
{
    const std::map<int, Stage> stages = stagesOf(blame, culprits);
    for (const auto& [number, stage] : stages) {
        std::vector<RankStep> others;
        for (const auto& entry : stages) {
            if (entry.first != number)
                others.push_back(entry.second.typical());
        }
        std::vector<double> times;
        times.reserve(others.size());
        for (const RankStep& other : others)
            times.push_back(double(other.step->ownTime()));
        const double usual = medianOf(times);
        if (others.empty() || stage.ownTime() <= heavyStageFactor * usual)
            continue;
        // A stage of one rank that runs no more kernels than the others may as well have a slow GPU or host.
        const auto mostKernels = std::ranges::max(others, {}, [](const RankStep& other) {
                                     return other.step->kernelCount;
                                 }).step->kernelCount;
        const bool isPlain = stage.steps.size() > 1 || stage.typical().step->kernelCount * 10 > mostKernels * 11;
        const int lowest =
            std::ranges::min(stage.steps, {}, [](const RankStep& step) { return step.rank->number; }).rank->number;
        const double saving = stage.ownTime() - usual;
        culprits.push_back(
            {.kind = "heavy_stage",
             .rank = lowest,
             .saving = saving,
             .message = "Pipeline stage " + std::to_string(number) + ", from rank " + std::to_string(lowest) +
                        ", needs " + roughDuration(stage.ownTime()) + " a step where the others need " +
                        roughDuration(usual) + ". " + savingSentence(saving) +
                        (isPlain ? " Move layers from it to the other stages."
                                 : " It has no peer, so the traces cannot tell more work from a slower GPU or host."),
             .peer = others.front().rank->number,
             .shownStep = stage.typical().step->number});
        if (stage.steps.size() == 1 && stage.typical().rank->data->info.idling == Idling::IsOwn)
            tellFromMoreWork(culprits.back(), stage.typical(), others);
    }
}

} // namespace

std::vector<Finding> findCulprits(const Job& job, const Scope& scope)
{
    // One step cannot decide. What the whole job says of it stays in view while the user looks at it.
    const auto hasOneStep = [](const Blame& blame) {
        return std::ranges::all_of(blame.steps, [](const auto& own) { return own.size() < 2; });
    };
    const Blame scoped = blameOf(job, scope);
    const Scope judged = hasOneStep(scoped) ? Scope() : Scope{std::nullopt, scope.steps, scope.range};
    const Blame blame = hasOneStep(scoped) ? blameOf(job, judged) : scoped;

    std::vector<Finding> culprits = judgeRanks(blame);
    judgeStages(blame, culprits);
    std::ranges::copy_if(hasOneStep(blame) ? std::vector<Finding>() : findSlowLinks(job, judged, blame),
                         std::back_inserter(culprits), [](const Finding& finding) { return finding.rank.has_value(); });
    std::erase_if(culprits, [&](const Finding& culprit) {
        if (!culprit.rank)
            return false;
        const std::vector<RankStep>& steps = scoped.steps[std::size_t(job.findRank(*culprit.rank) - job.ranks.data())];
        return !scope.hasRank(*culprit.rank) || std::ranges::none_of(steps, [&](const RankStep& step) {
            return !culprit.step || step.step->number == culprit.step;
        });
    });
    std::ranges::stable_sort(culprits, std::greater(), &Finding::saving);
    return culprits;
}

} // namespace traceloom
