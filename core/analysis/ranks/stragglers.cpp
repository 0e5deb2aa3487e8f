#include "core/analysis/ranks/stragglers.h"

#include "core/analysis/engine/declare.h"
#include "core/analysis/engine/duration_stats.h"
#include "core/analysis/findings/verdict.h"
#include "core/model/meaning.h"

#include <set>
#include <utility>

namespace traceloom {
namespace {

constexpr Parameter voteCandidates{"candidates", "Votes per round", Parameter::Kind::Count, "2",
                                   "How many of the ranks that start latest get a vote"};

Ballot ballotOnOwnClock(const ScopedRank& scoped)
{
    const Rank& rank = scoped.rank();
    Ballot ballot;
    std::vector<char> hasStep(rank.steps.size());
    scoped.forEachSlice([&](SliceId slice, TimeRange range) {
        if (rank.step[slice] == noStep || rank.role(slice) == Role::Instant)
            return;
        ballot.stepped = ballot.stepped.united(range);
        if (std::exchange(hasStep[rank.step[slice]], 1) == 0)
            ballot.steps.push_back(scoped.place().stepNumber(rank.step[slice]));
    });
    const Streams& streams = rank.meaning.streams;
    scoped.forEachWork([&](SliceId work, TimeRange range) {
        if (rank.typeOf(work).workClass == WorkClass::Communication && rank.step[work] != noStep)
            ballot.kernels.push_back({streams[streams.of(work)].name, std::string(rank.name(work)),
                                      scoped.place().stepNumber(rank.step[work]), range});
    });
    return ballot;
}

Ballot ballotOf(const ScopedRank& scoped)
{
    Ballot ballot = ballotPartial(scoped);
    if (ballot.stepped.isValid())
        ballot.stepped = scoped.place().toJob(ballot.stepped);
    for (VotingKernel& kernel : ballot.kernels)
        kernel.range = kernel.range.shifted(scoped.place().toJob(kernel.range.start) - kernel.range.start);
    return ballot;
}

using Round = std::map<int, TimeRange>;       // by rank
using Rounds = std::map<std::int64_t, Round>; // by step

std::map<std::pair<std::string, std::string_view>, Rounds> roundsOf(const Parts<Ballot>& parts)
{
    TimeRange stepped = TimeRange::nothing();
    std::set<std::int64_t> steps;
    for (const auto& [rank, ballot] : parts) {
        stepped = stepped.united(ballot.stepped);
        steps.insert(ballot.steps.begin(), ballot.steps.end());
    }
    std::map<std::pair<std::string, std::string_view>, Rounds> rounds;
    for (const auto& [rank, ballot] : parts) {
        for (const VotingKernel& kernel : ballot.kernels) {
            if (double(kernel.range.length()) >= 0.01 * double(stepped.length()) / double(steps.size()))
                rounds[{kernel.stream, kernel.name}][kernel.step][rank.number] = kernel.range;
        }
    }
    for (auto& entry : rounds)
        std::erase_if(entry.second, [](const auto& round) { return round.second.size() < 2; });
    std::erase_if(rounds, [](const auto& entry) { return entry.second.empty(); });
    return rounds;
}

double meanDeviationOf(const Rounds& rounds)
{
    double sum = 0;
    for (const auto& [step, round] : rounds) {
        DurationStats stats;
        for (const auto& [rank, range] : round)
            stats.add(range.length());
        sum += stats.deviation();
    }
    return sum / double(rounds.size());
}

struct VoteRow {
    int rank = 0;
    std::int64_t votes = 0;
    std::string name;
};

std::vector<VoteRow> countVotes(const Parts<Ballot>& parts, AnalysisContext& context)
{
    const auto all = roundsOf(parts);
    if (all.empty())
        return {};
    const auto chosen =
        std::ranges::max_element(all, {}, [](const auto& entry) { return meanDeviationOf(entry.second); });
    noteCulprits(context);
    std::map<int, std::int64_t> votes;
    for (const auto& [step, round] : chosen->second) {
        std::vector<std::pair<int, TimeRange>> latestFirst(round.begin(), round.end());
        std::ranges::stable_sort(latestFirst, std::greater(), [](const auto& entry) { return entry.second.start; });
        for (std::int64_t i = 0;
             i < std::min(context.parameters.count(voteCandidates), std::int64_t(latestFirst.size())); ++i)
            ++votes[latestFirst[std::size_t(i)].first];
    }
    std::vector<VoteRow> rows;
    rows.reserve(parts.size());
    for (const auto& [rank, ballot] : parts)
        rows.push_back({rank.number, votes[rank.number], std::string(chosen->first.second)});
    return rows;
}

Matches votingKernels(const ScopedRank& scoped, const RowRequest& request)
{
    return slicesOfTypes(scoped, [&](const SliceType& type, std::string_view name) {
        return type.workClass == WorkClass::Communication && request.filter.wants("kernel", name);
    });
}

} // namespace

const Partial<Ballot> ballotPartial{.key = "ballot", .ofSlices = ballotOnOwnClock};

Analysis stragglersAnalysis()
{
    using R = VoteRow;
    return AnalysisOf<R>{
        .about = {"stragglers",
                  "Stragglers by HTA's vote",
                  "How often each rank is among the last to start the communication kernel that varies most.",
                  {"The vote needs communication kernels in marked steps, on two or more ranks.",
                   Recording::StepsOfEveryRank}},
        .columns = {{&R::rank, rankColumn},
                    {&R::votes, "votes", "Votes", Unit::Count},
                    {&R::name, "kernel", "Kernel", Unit::Name, kernelLabel}},
        .parameters = {&voteCandidates},
        .rows = merged(ballotOf, countVotes),
        .stored = {ballotPartial},
        .page = {Topic::Ranks, "Votes",
                 "This is the method of Holistic Trace Analysis (HTA). Some rank always gets votes, even one that only "
                 "waited for another. The Stragglers page (the table culprits) is more reliable."},
        .keys = {&R::rank, &R::name},
        .bars = {{"Votes", {&R::rank}, &R::votes, {Swatch::Slower}}},
        .slicesOf = votingKernels,
        .isLit = hasLitName};
}

} // namespace traceloom
