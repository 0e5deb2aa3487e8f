#include "core/analysis/findings/finding.h"

#include "core/analysis/ranks/collective_charts.h"
#include "core/base/format.h"
#include "core/base/number_set.h"
#include "core/base/text.h"
#include "core/structure/steps/stalls.h"

namespace traceloom {
namespace {

std::vector<SliceId> callsWhere(const ScopedRank& scoped, const std::function<bool(const Call&)>& isWanted)
{
    std::vector<SliceId> found;
    for (const Call& call : scoped.entry().digest->calls.calls) {
        if (scoped.contains(call.slice) && isWanted(call))
            found.push_back(call.slice);
    }
    return found;
}

std::vector<SliceId> slicesBehindStalls(const ScopedRank& scoped, Stall cause)
{
    std::vector<SliceId> found;
    for (const StallStretch& stall : stallsOf(scoped.rank())) {
        if (stall.cause == cause && stall.length > 0 && scoped.contains(stall.next))
            found.push_back(cause == Stall::DataLoader || cause == Stall::Synchronisation ? stall.culprit : stall.next);
    }
    return found;
}

} // namespace

std::string roughDuration(double nanos)
{
    const TimeUnit unit = unitFor(nanos);
    const double value = nanos / double(unit.size);
    return formatFixed(value, unit.size == 1 || std::abs(value) >= 99.95 ? 0 : 1).append(" ").append(unit.symbol);
}

std::string savingSentence(double saving)
{
    return "Mending that saves up to " + roughDuration(saving) + " of each step.";
}

Matches slicesOfFinding(const ScopedRank& scoped, const RowRequest& request)
{
    const Rank& rank = scoped.rank();
    if (!request.filter.text("kind"))
        return slicesOfRankStep(scoped, request);
    const std::string_view kind = *request.filter.text("kind");
    const std::optional<std::string_view> name = request.filter.text("name");
    constexpr std::array<std::string_view, stallCount> stallKinds{"data_loader", "blocking_calls", "tiny_kernels",
                                                                  "host_bound"};
    if (const auto* stall = std::ranges::find(stallKinds, kind); stall != stallKinds.end())
        return slicesBehindStalls(scoped, Stall(stall - stallKinds.begin()));
    if (kind == "slow_device" || kind == "heavy_stage") {
        return slicesOfTypes(scoped, [&](const SliceType& type, auto) {
            return rank.work.empty() ? type.role == Role::Operator : type.workClass == WorkClass::Computation;
        });
    }
    if (kind == "slow_kernel" || kind == "slow_host" || kind == "pause" || kind == "imbalance")
        return slicesOfTypes(scoped, [&](const SliceType& type, auto) { return rank.strings[type.frame] == name; });
    if (kind == "slow_group" && !NumberSet::parse(name.value_or("")).value_or(NumberSet()).contains(scoped.number()))
        return {};
    return callsWhere(scoped, [&](const Call& call) {
        return kind == "low_bandwidth" ? call.bytes == parseInteger(name.value_or(""))
                                       : !kind.starts_with("slow_") || call.bytes >= 1 << 20;
    });
}

} // namespace traceloom
