#include "core/analysis/registry.h"
#include "core/analysis/time/class_times.h"

namespace traceloom {
namespace {

std::vector<Row> temporalBreakdownOf(const ScopedRank& scoped, const Parameters&)
{
    const ClassTimes times = classTimes(scoped);
    if (times.workCount == 0)
        return {};
    const Nanos span = times.span();
    const Nanos idle = times.where({.without = allClasses});
    const Nanos compute = times.where({.with = computationBit});
    const Nanos rest = span - idle - compute;
    return {{scoped.number(), idle, compute, rest, span, percentOf(idle, span), percentOf(compute, span),
             percentOf(rest, span)}};
}

} // namespace

Analysis temporalBreakdownAnalysis()
{
    return {.name = "temporal_breakdown",
            .title = "Temporal breakdown",
            .explanation = "How long each rank's GPU computes, does something else, or is idle.",
            .whenEmpty = noDeviceWork,
            .columns = {{"rank", "Rank", Unit::Id},
                        {"idle_us", "Idle", Unit::Time},
                        {"compute_us", "Compute", Unit::Time},
                        {"non_compute_us", "Non-compute", Unit::Time},
                        {"span_us", "Span", Unit::Time},
                        {"idle_pct", "Idle share", Unit::Percent},
                        {"compute_pct", "Compute share", Unit::Percent},
                        {"non_compute_pct", "Non-compute share", Unit::Percent}},
            .ofRank = temporalBreakdownOf};
}

} // namespace traceloom
