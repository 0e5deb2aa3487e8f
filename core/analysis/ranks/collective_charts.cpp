#include "core/analysis/ranks/collective_charts.h"

#include "core/base/number_set.h"
#include "core/base/statistics.h"
#include "core/base/text.h"

#include <map>

namespace traceloom {

std::string groupLabel(const Job& job, GroupId index)
{
    const CollectiveGroup& group = job.collectives->groups[index];
    if (!group.name.empty())
        return group.name;
    NumberSet ranks;
    for (const std::uint32_t rank : group.ranks)
        ranks.insert(job.ranks[rank].number);
    return (ranks.isSingle() ? "rank " : "ranks ") + ranks.toString();
}

std::vector<Chart> excessHeatMap(const AnalysisContext& context)
{
    std::vector<std::tuple<std::int64_t, std::int64_t, double>> cells;
    std::vector<double> lengths;
    for (const std::vector<RankStep>& steps : blameOf(context.job, context.scope).steps) {
        for (const RankStep& own : steps) {
            if (!own.peerSet || !own.step->number || !context.scope.hasRank(own.rank->number))
                continue;
            cells.emplace_back(own.rank->number, *own.step->number, own.excess);
            lengths.push_back(double(own.step->window.length()));
        }
    }
    if (cells.empty())
        return {};
    HeatMap map = heatMapOf("Excess time over peers, excluding waits", Unit::TimeChange, cells);
    map.leastReach = medianOf(std::move(lengths)) / 10;
    return {std::move(map)};
}

Bars waitAgainstTransfer(const AnalysisContext& context)
{
    const Collectives& all = *context.job.collectives;
    std::map<GroupId, std::array<double, 2>> sums;
    for (const Collective& collective : all.list) {
        if (!isInScope(context.job, collective, context.scope))
            continue;
        sums[collective.group][0] += double(collective.wait);
        sums[collective.group][1] += double(collective.transfer);
    }
    Bars chart{"By group", Unit::Time, {{"Waiting", Swatch::Waiting}, {"Transfer", Swatch::Communication}}};
    for (const auto& [index, sum] : sums) {
        const CollectiveGroup& group = all.groups[index];
        NumberSet ranks;
        for (const std::uint32_t rank : group.ranks)
            ranks.insert(context.job.ranks[rank].number);
        const std::string label = groupLabel(context.job, index);
        const std::string members =
            ranks.toString().size() <= 14 ? "ranks " + ranks.toString() : std::to_string(group.ranks.size()) + " ranks";
        chart.bars.push_back({printable(group.name.empty() ? label : ("Group " + label).append(" · ").append(members)),
                              {sum[0], sum[1]},
                              {{"group", label}},
                              {},
                              printable(group.description)});
    }
    keepLongest(chart);
    return chart;
}

std::vector<Chart> bandwidthAgainstSize(const AnalysisContext& context)
{
    const Collectives& all = *context.job.collectives;
    std::map<std::tuple<StringId, GroupId, std::int64_t>, std::vector<double>> rates;
    for (const Collective& collective : all.list) {
        if (const std::optional<double> rate = all.busBandwidth(collective);
            rate > 0.0 && isInScope(context.job, collective, context.scope))
            rates[{collective.operation, collective.group, *collective.bytes}].push_back(*rate);
    }
    if (rates.empty())
        return {};
    // A few bytes only measure latency, and would squeeze the rest into a corner.
    const auto isTiny = [](const auto& entry) { return std::get<2>(entry.first) < 1000; };
    const bool omitsTiny = !std::ranges::all_of(rates, isTiny) && std::erase_if(rates, isTiny) > 0;
    Dots chart{"Bus bandwidth",
               {omitsTiny ? "Message size, from 1 kB" : "Message size", Unit::Bytes},
               {"Median bandwidth", Unit::Bandwidth}};
    for (auto& [key, each] : rates) {
        const auto& [operation, group, bytes] = key;
        const std::string name(all.operations[operation]);
        if (chart.series.empty() || chart.series.back().filter.text("operation") != name)
            chart.series.push_back({printable(name),
                                    chart.series.empty() ? Swatch::Communication : nthSwatch(chart.series.size() - 1),
                                    {{"operation", name}}});
        const std::string label = groupLabel(context.job, group);
        chart.dots.push_back({double(bytes),
                              medianOf(std::move(each)),
                              chart.series.size() - 1,
                              printable((name + " in group ").append(label)),
                              {{"group", label}, {"operation", name}, {"bytes", bytes}}});
    }
    return {std::move(chart)};
}

Matches slicesOfRankStep(const ScopedRank& scoped, const RowRequest& request)
{
    const Rank& rank = scoped.rank();
    const std::optional<std::int64_t> step = request.filter.number("step");
    std::vector<SliceId> found = slicesOfTypes(scoped, [&](const SliceType& type, auto) {
        return rank.work.empty() ? type.role == Role::Operator
                                 : type.role == Role::Work && type.workClass != WorkClass::Communication;
    });
    std::erase_if(found, [&](SliceId slice) {
        return step && (rank.step[slice] == noStep || scoped.place().stepNumber(rank.step[slice]) != step);
    });
    return found;
}

} // namespace traceloom
