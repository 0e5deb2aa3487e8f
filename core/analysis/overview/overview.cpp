#include "core/analysis/registry.h"

#include <algorithm>

namespace traceloom {
namespace {

std::vector<Row> overviewOf(const ScopedRank& scoped, const Parameters&)
{
    const Rank& rank = scoped.rank();
    std::int64_t slices = 0;
    std::int64_t kernels = 0;
    Nanos kernelTime = 0;
    Nanos communicationTime = 0;
    std::vector<bool> hasStep(rank.steps.size());
    scoped.forEachSlice([&](SliceId slice, TimeRange range) {
        const SliceType& type = rank.typeOf(slice);
        if (type.role == Role::Instant)
            return;
        slices += rank.originOf(slice) == noSlice ? 1 : 0;
        kernels += type.isKernel() ? 1 : 0;
        kernelTime += type.isKernel() ? range.length() : 0;
        communicationTime += type.workClass == WorkClass::Communication ? range.length() : 0;
        if (rank.step[slice] != noStep)
            hasStep[rank.step[slice]] = true;
    });
    const std::int64_t steps = std::count(hasStep.begin(), hasStep.end(), true);
    return {{scoped.number(), slices, kernels, kernelTime, communicationTime, steps}};
}

} // namespace

Analysis overviewAnalysis()
{
    return {.name = "overview",
            .title = "Overview",
            .explanation = "How many slices, kernels and steps each rank has, and its summed kernel time.",
            .whenEmpty = "No rank is in this scope.",
            .columns = {{"rank", "Rank", Unit::Id},
                        {"slices", "Slices", Unit::Count},
                        {"kernels", "Kernels", Unit::Count},
                        {"kernel_us", "Kernel time", Unit::Time},
                        {"communication_us", "Communication", Unit::Time},
                        {"steps", "Steps", Unit::Count}},
            .ofRank = overviewOf};
}

} // namespace traceloom
