#include "core/analysis/ranks/rank_order.h"

#include "core/analysis/engine/job_words.h"
#include "core/analysis/findings/verdict.h"
#include "core/analysis/ranks/collective_charts.h"
#include "core/base/text.h"

#include <set>

namespace traceloom {
namespace {

constexpr std::string_view groupKeyPrefix = "group ";

// In the order of Parallelism.
constexpr std::array<std::string_view, allAxes.size()> axisNames{"replica", "stage", "tp", "ep"};
constexpr std::array orderedAxes{Parallelism::Stage, Parallelism::Replica};

struct SortedRank {
    double value = 0;
    std::string note;
    int number = 0;
};

// Groups that split the job in the same way are of one kind.
std::string kindOfGroup(const Job& job, const CollectiveGroup& group)
{
    if (group.ranks.size() < 2 || group.ranks.size() == job.ranks.size())
        return {};
    if (!group.description.empty() && group.description != "undefined")
        return group.description;
    return "size " + std::to_string(group.ranks.size()) + ", stride " +
           std::to_string(std::abs(job.ranks[group.ranks[1]].number - job.ranks[group.ranks[0]].number));
}

void placeByGroup(const Job& job, std::string_view kind, std::vector<SortedRank>& ranks)
{
    for (SortedRank& rank : ranks)
        rank.value = double(ranks.size());
    for (GroupId index = 0; index < job.collectives->groups.size(); ++index) {
        const CollectiveGroup& group = job.collectives->groups[index];
        if (kindOfGroup(job, group) != kind)
            continue;
        const std::string note = (group.name.empty() ? "" : "group ") + groupLabel(job, index);
        const std::uint32_t lowest = std::ranges::min(group.ranks);
        for (const std::uint32_t member : group.ranks)
            ranks[member] = {double(lowest), note, ranks[member].number};
    }
}

void placeByAxis(const Job& job, Parallelism axis, std::vector<SortedRank>& ranks)
{
    const Parallelism other = axis == Parallelism::Stage ? Parallelism::Replica : Parallelism::Stage;
    for (std::size_t i = 0; i < ranks.size(); ++i)
        ranks[i] = {double(job.ranks[i].coordinates[axis].value_or(comparedRankBase)), placeText(job.ranks[i], axis),
                    ranks[i].number};
    std::ranges::stable_sort(ranks, {},
                             [&](const SortedRank& rank) { return job.findRank(rank.number)->coordinates[other]; });
}

void placeByTimes(const Job& job, const Scope& scope, bool isByBlame, std::vector<SortedRank>& ranks,
                  const Execution& execution)
{
    const Blame blame = blameOf(job, scope);
    for (std::size_t rank = 0; rank < ranks.size(); ++rank) {
        std::optional<double> time = isByBlame ? blame.meanExcess(rank) : std::nullopt;
        for (const RankStep& step : isByBlame ? std::vector<RankStep>() : blame.steps[rank])
            time = time.value_or(0) + double(step.step->window.length()) / double(blame.steps[rank].size());
        ranks[rank].value = -time.value_or(-double(maxTime));
        ranks[rank].note = time        ? numberText(*time, isByBlame ? Unit::TimeChange : Unit::Time)
                           : isByBlame ? "no peers"
                                       : "";
    }
    const std::vector<Finding> culprits =
        isByBlame ? verdictOn(job, scope, execution)->culprits() : std::vector<Finding>();
    for (std::size_t place = culprits.size(); place-- > 0;) {
        SortedRank& rank = *std::ranges::find(ranks, culprits[place].rank, &SortedRank::number);
        rank.value = -double(maxTime) * double(1 + culprits.size() - place);
        rank.note = wordedFor(job, wordsOfCode(culprits[place].kind));
    }
}

} // namespace

std::string placeText(const JobRank& rank, Parallelism first)
{
    std::string text;
    for (const Parallelism axis : {first, first == Parallelism::Stage ? Parallelism::Replica : Parallelism::Stage,
                                   Parallelism::Tensor, Parallelism::Expert}) {
        if (const std::optional<int> place = rank.coordinates[axis])
            text.append(text.empty() ? "" : " · ")
                .append(axisNames[std::size_t(axis)])
                .append(" " + std::to_string(*place));
    }
    return text;
}

std::vector<RankOrdering> rankOrderings(const Job& job)
{
    std::vector<RankOrdering> orderings{
        {"", "By number"}, {"host", "By host"}, {"step", "By step time"}, {"blame", "Stragglers first"}};
    for (const Parallelism axis : orderedAxes) {
        const std::string name(axisNames[std::size_t(axis)]);
        if (std::ranges::any_of(job.ranks, [&](const JobRank& rank) { return rank.coordinates[axis].has_value(); }))
            orderings.insert(orderings.end() - 2, {name, "By " + name});
    }
    std::set<std::string> kinds;
    for (const CollectiveGroup& group :
         job.collectives ? std::span(job.collectives->groups) : std::span<const CollectiveGroup>())
        kinds.insert(kindOfGroup(job, group));
    kinds.erase("");
    for (const std::string& kind : kinds)
        orderings.push_back({std::string(groupKeyPrefix) + kind, "By group: " + printable(kind)});
    return orderings;
}

RankOrder orderRanks(const Job& job, const Scope& scope, const std::string& key, const Execution& execution)
{
    std::vector<SortedRank> ranks;
    for (const JobRank& rank : job.ranks)
        ranks.push_back({0, rank.data->info.host, rank.number});
    if (key == "host")
        std::ranges::stable_sort(ranks, naturalLess, &SortedRank::note);
    else if (key == "stage" || key == "replica")
        placeByAxis(job, key == "stage" ? Parallelism::Stage : Parallelism::Replica, ranks);
    else if (key == "step" || key == "blame")
        placeByTimes(job, scope, key == "blame", ranks, execution);
    else if (key.starts_with(groupKeyPrefix) && job.collectives)
        placeByGroup(job, std::string_view(key).substr(groupKeyPrefix.size()), ranks);
    else
        return {};
    std::ranges::stable_sort(ranks, {}, &SortedRank::value);
    RankOrder order;
    for (std::size_t i = 0; i < ranks.size(); ++i) {
        const bool differs =
            i > 0 && (key == "host" ? ranks[i].note != ranks[i - 1].note : ranks[i].value != ranks[i - 1].value);
        order.emplace(ranks[i].number,
                      RankPlace{i, printable(ranks[i].note), differs && key != "step" && key != "blame"});
    }
    return order;
}

} // namespace traceloom
