#include "core/analysis/engine/declare.h"

#include <algorithm>

namespace traceloom {
namespace {

struct OverviewRow {
    int rank = 0;
    std::int64_t slices = 0, kernels = 0, steps = 0;
    Total kernelTime, communicationTime;
};

std::vector<OverviewRow> overviewOf(const ScopedRank& scoped)
{
    const Rank& rank = scoped.rank();
    OverviewRow row{scoped.number()};
    std::vector<bool> hasStep(rank.steps.size());
    scoped.forEachSlice([&](SliceId slice, TimeRange range) {
        const SliceType& type = rank.typeOf(slice);
        if (type.role == Role::Instant)
            return;
        row.slices += rank.originOf(slice) == noSlice ? 1 : 0;
        row.kernels += type.isKernel() ? 1 : 0;
        row.kernelTime += type.isKernel() ? range.length() : 0;
        row.communicationTime += type.workClass == WorkClass::Communication ? range.length() : 0;
        if (rank.step[slice] != noStep)
            hasStep[rank.step[slice]] = true;
    });
    row.steps = std::count(hasStep.begin(), hasStep.end(), true);
    return {row};
}

} // namespace

Analysis overviewAnalysis()
{
    using R = OverviewRow;
    return AnalysisOf<R>{.about = {"overview",
                                   "Overview",
                                   "How many slices, kernels and steps each rank has, and its summed kernel time.",
                                   {"No rank is in this scope."}},
                         .columns = {{&R::rank, rankColumn},
                                     {&R::slices, "slices", "Slices", Unit::Count},
                                     {&R::kernels, "kernels", "Kernels", Unit::Count},
                                     {&R::kernelTime, "kernel_us", "Kernel time", Unit::Time},
                                     {&R::communicationTime, "communication_us", "Communication", Unit::Time},
                                     {&R::steps, "steps", "Steps", Unit::Count}},
                         .rows = storedOfEachRank(overviewOf)};
}

} // namespace traceloom
