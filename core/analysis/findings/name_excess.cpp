#include "core/analysis/findings/name_excess.h"

#include "core/base/format.h"
#include "core/base/statistics.h"

#include <numeric>

namespace traceloom {
namespace {

const NameSum* sumNamed(const RankStep& step, std::string_view name, std::vector<NameSum> StepDigest::*list)
{
    const std::optional<StringId> id = step.rank->digest->names.find(name);
    const auto found = std::ranges::lower_bound(step.step->*list, id.value_or(0), {}, &NameSum::name);
    return found != (step.step->*list).end() && found->name == id ? &*found : nullptr;
}

} // namespace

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

NameExcesses excessesPerCall(const RankStep& own, const std::vector<RankStep>& others)
{
    NameExcesses sums;
    for (const NameSum& sum : own.step->kernels) {
        const std::string_view name = own.rank->digest->names[sum.name];
        std::vector<double> times;
        std::vector<double> ofSameCount;
        for (const RankStep& other : others) {
            if (const NameSum* found = sumNamed(other, name, &StepDigest::kernels))
                (found->count == sum.count ? ofSameCount : times)
                    .push_back(double(found->time) * sum.count / found->count);
        }
        if (!ofSameCount.empty())
            sums[name] = {double(sum.time), medianOf(std::move(ofSameCount))};
        else if (!times.empty())
            sums[name] = {double(sum.time), medianOf(std::move(times)), false};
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

double kernelTimeOf(const StepDigest& step)
{
    return std::accumulate(step.kernels.begin(), step.kernels.end(), 0.0,
                           [](double sum, const NameSum& name) { return sum + double(name.time); });
}

} // namespace traceloom
