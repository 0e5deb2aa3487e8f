#include "core/analysis/engine/declare.h"
#include "core/analysis/time/class_times.h"

namespace traceloom {
namespace {

struct TemporalRow {
    int rank = 0;
    Total idle, compute, rest, span;
    std::optional<double> idleShare, computeShare, restShare;
};

std::vector<TemporalRow> temporalBreakdownOf(const ScopedRank& scoped)
{
    const ClassTimes times = classTimes(scoped);
    if (times.workCount == 0)
        return {};
    const Total span = times.span();
    const Total idle = times.where({.without = allClasses});
    const Total compute = times.where({.with = computationBit});
    const Total rest = span - idle - compute;
    return {{scoped.number(), idle, compute, rest, span, percentOf(idle, span), percentOf(compute, span),
             percentOf(rest, span)}};
}

} // namespace

Analysis temporalBreakdownAnalysis()
{
    using R = TemporalRow;
    return AnalysisOf<R>{.about = {"temporal_breakdown", "Temporal breakdown",
                                   "How long each rank's GPU computes, does something else, or is idle.", noDeviceWork},
                         .columns = {{&R::rank, rankColumn},
                                     {&R::idle, "idle_us", "Idle", Unit::Time},
                                     {&R::compute, "compute_us", "Compute", Unit::Time},
                                     {&R::rest, "non_compute_us", "Non-compute", Unit::Time},
                                     {&R::span, "span_us", "Span", Unit::Time},
                                     {&R::idleShare, "idle_pct", "Idle share", Unit::Percent},
                                     {&R::computeShare, "compute_pct", "Compute share", Unit::Percent},
                                     {&R::restShare, "non_compute_pct", "Non-compute share", Unit::Percent}},
                         .rows = ofEachRank(temporalBreakdownOf),
                         .stored = {classTimesPartial}};
}

} // namespace traceloom
