#include "core/analysis/registry.h"

#include <map>

namespace traceloom {
namespace {

std::vector<Row> counterStatsOf(const ScopedRank& scoped, const Parameters&)
{
    struct Extremes {
        std::int64_t count = 0;
        double least = 0;
        double most = 0;
    };
    const Rank& rank = scoped.rank();
    std::vector<TimeRange> ranges;
    for (StepId step = 0; !scoped.hasStep(noStep) && step < rank.steps.size(); ++step) {
        if (scoped.hasStep(step))
            ranges.push_back(rank.steps[step].extent);
    }
    std::map<std::string_view, Extremes> byName;
    for (const Counter& counter : rank.counters) {
        Extremes& own = byName[counter.name];
        for (std::size_t i = 0; i < counter.times.size(); ++i) {
            const Nanos time = counter.times[i];
            const double value = counter.values[i];
            if (scoped.range().contains(time) &&
                (scoped.hasStep(noStep) ||
                 std::ranges::any_of(ranges, [&](TimeRange range) { return range.contains(time); })))
                own = own.count == 0 ? Extremes{1, value, value}
                                     : Extremes{own.count + 1, std::min(own.least, value), std::max(own.most, value)};
        }
    }
    std::vector<Row> rows;
    for (const auto& [name, own] : byName) {
        if (own.count > 0)
            rows.push_back({scoped.number(), std::string(name), own.count, own.least, own.most});
    }
    return rows;
}

} // namespace

Analysis counterStatsAnalysis()
{
    return {.name = "counter_stats",
            .title = "Counter statistics",
            .explanation = "The samples and the extremes of each counter that the trace recorded.",
            .whenEmpty =
                "There are no counter samples in this scope. PyTorch records those of memory with profile_memory=True.",
            .columns = {rankColumn,
                        {"name", "Counter", Unit::Name},
                        {"samples", "Samples", Unit::Count},
                        {"min", "Min", Unit::Quantity},
                        {"max", "Max", Unit::Quantity}},
            .ofRank = counterStatsOf,
            .view = {.topic = Topic::Hardware,
                     .tab = "Counter tracks",
                     .howToRead = "Series of one name are merged; expand a rank to see each over time.",
                     .keys = {"rank", "name"},
                     .slicesOf = [](const ScopedRank&, const RowRequest&) { return Matches(); }}};
}

} // namespace traceloom
