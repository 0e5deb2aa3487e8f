#include "core/analysis/efficiency/operator_calls.h"

#include "core/model/enclosing.h"
#include "core/producers/pytorch/costs/operator_costs.h"

#include <unordered_map>

namespace traceloom {
namespace {

void addWork(OperatorCalls& calls, const Rank& rank, SliceId work, Nanos time)
{
    const SliceType& type = rank.typeOf(work);
    calls.work.push_back(work);
    if (rank.duration[work] >= rank.duration[calls.work.front()]) {
        std::swap(calls.work.front(), calls.work.back());
        calls.family = type.family;
    }
    calls.time += time;
    calls.usesTensorCores |= type.has(Trait::TensorCores);
    calls.leavesDevice |= type.has(Trait::LeavesDevice);
}

} // namespace

std::vector<OperatorCalls> operatorCallsIn(const ScopedRank& scoped)
{
    struct CallTime {
        std::size_t row = 0;
        double inScope = 0;
        double whole = 0;
    };
    const Rank& rank = scoped.rank();
    OperatorCosts costs(rank);
    const Enclosing operators(rank, costs.modelledTypes(), Enclosing::Pick::Outermost);
    using Text = std::optional<std::string>;
    using Amount = std::optional<std::int64_t>;
    std::map<std::tuple<std::string_view, Text, Text, Amount, Amount>, std::size_t> rowsByContent;
    std::unordered_map<const OperatorCost*, std::size_t> rowsByCost;
    std::vector<OperatorCalls> rows;
    const auto rowOf = [&](SliceId call) {
        const OperatorCost& cost = costs.of(call);
        const auto [entry, isNew] = rowsByCost.try_emplace(&cost);
        if (isNew)
            entry->second =
                rowsByContent
                    .try_emplace({rank.name(call), cost.shapes, cost.type, cost.flops, cost.bytes}, rows.size())
                    .first->second;
        if (entry->second == rows.size())
            rows.push_back({std::string(rank.name(call)), cost});
        return entry->second;
    };

    std::unordered_map<SliceId, CallTime> calls;
    scoped.forEachWork([&](SliceId work, TimeRange range) {
        const SliceId call = operators.of(rank.launch[work]);
        if (call == noSlice)
            return;
        const auto [entry, isNew] = calls.try_emplace(call);
        if (isNew)
            entry->second.row = rowOf(call);
        entry->second.inScope += double(range.length());
        addWork(rows[entry->second.row], rank, work, range.length());
    });
    for (const SliceId work : rank.work.run(0, scoped.isWhole() ? 0 : rank.work.size())) {
        if (const auto call = calls.find(operators.of(rank.launch[work])); call != calls.end())
            call->second.whole += double(rank.duration[work]);
    }
    for (const auto& [call, time] : calls) {
        ++rows[time.row].count;
        rows[time.row].wholeCalls += time.whole > 0 ? time.inScope / time.whole : 1;
    }
    return rows;
}

std::optional<OperatorCalls> operatorCallAt(const JobRank& entry, SliceId slice)
{
    const Rank& rank = *entry.data;
    OperatorCosts costs(rank);
    const std::vector<char> isModelled = costs.modelledTypes();
    const Enclosing operators(rank, isModelled, Enclosing::Pick::Outermost);
    SliceId call = operators.of(isOnDevice(rank.role(slice)) ? rank.launch[slice] : slice);
    call = call == noSlice && isModelled[rank.type[slice]] != 0 ? slice : call;
    if (call == noSlice)
        return std::nullopt;
    OperatorCalls one{.name = std::string(rank.name(call)), .cost = costs.of(call), .count = 1, .wholeCalls = 1};
    for (const SliceId work : rank.work) {
        if (operators.of(rank.launch[work]) == call)
            addWork(one, rank, work, rank.duration[work]);
    }
    return one.work.empty() ? std::nullopt : std::optional(std::move(one));
}

Efficiency efficiencyOf(const OperatorCalls& calls, const DevicePeaks& peaks)
{
    const OperatorCost& cost = calls.cost;
    const auto time = double(calls.time);
    Efficiency result;
    if (time <= 0)
        return result;
    if (cost.flops)
        result.teraflops = double(*cost.flops) * calls.wholeCalls / time / 1000;
    if (cost.bytes)
        result.gigabytes = double(*cost.bytes) * calls.wholeCalls / time;

    // The arguments do not tell whether a float runs as TF32.
    const bool outrunsFloats = result.teraflops && result.teraflops > peaks.rateOf(Precision::Fp32).value_or(1e300);
    const bool isTf32 = cost.precision == Precision::Fp32 && cost.isProduct && peaks.rateOf(Precision::Tf32) &&
                        (calls.usesTensorCores || outrunsFloats);
    result.precision = isTf32 ? Precision::Tf32 : cost.precision;
    result.peakTeraflops = peaks.rateOf(*result.precision);

    const std::optional<double> ofCompute = result.teraflops && result.peakTeraflops
                                                ? std::optional(*result.teraflops / *result.peakTeraflops)
                                                : std::nullopt;
    if (!result.gigabytes || !peaks.gigabytesPerSecond || calls.leavesDevice || (cost.isProduct && !ofCompute))
        return result;
    const double ofMemory = *result.gigabytes / *peaks.gigabytesPerSecond;
    const double share = std::max(ofCompute.value_or(0), ofMemory);
    result.bound = share > ofMemory ? "compute" : "memory";
    result.percentOfPeak = 100 * share;
    result.lostTime = time * (1 - share);
    return result;
}

} // namespace traceloom
