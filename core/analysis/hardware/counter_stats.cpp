#include "core/analysis/engine/declare.h"

#include <map>

namespace traceloom {
namespace {

struct Extremes {
    std::int64_t count = 0;
    double least = 0, most = 0;
};

struct CounterRow : Extremes {
    int rank = 0;
    std::string name;
};

std::vector<CounterRow> counterStatsOf(const ScopedRank& scoped)
{
    const Rank& rank = scoped.rank();
    std::map<std::string_view, Extremes> byName;
    for (const Counter& counter : rank.counters) {
        Extremes& own = byName[counter.name];
        for (std::size_t i = 0; i < counter.times.size(); ++i) {
            const double value = counter.values[i];
            if (scoped.containsSample(counter.times[i]))
                own = own.count == 0 ? Extremes{1, value, value}
                                     : Extremes{own.count + 1, std::min(own.least, value), std::max(own.most, value)};
        }
    }
    std::vector<CounterRow> rows;
    for (const auto& [name, own] : byName) {
        if (own.count > 0)
            rows.push_back({own, scoped.number(), std::string(name)});
    }
    return rows;
}

} // namespace

Analysis counterStatsAnalysis()
{
    using R = CounterRow;
    return AnalysisOf<R>{.about = {"counter_stats",
                                   "Counter statistics",
                                   "The sample count, minimum and maximum of each counter in the trace.",
                                   {"There are no counter samples in this scope.", Recording::Counters}},
                         .columns = {{&R::rank, rankColumn},
                                     {&R::name, "name", "Counter", Unit::Name},
                                     {&R::count, "samples", "Samples", Unit::Count},
                                     {&R::least, "min", "Min", Unit::Quantity},
                                     {&R::most, "max", "Max", Unit::Quantity}},
                         .rows = storedOfEachRank(counterStatsOf),
                         .page = {Topic::Hardware, "Counter tracks",
                                  "Series with the same name are merged; expand a rank to see each over time."},
                         .keys = {&R::rank, &R::name},
                         .slicesOf = [](const ScopedRank&, const RowRequest&) { return Matches(); }};
}

} // namespace traceloom
