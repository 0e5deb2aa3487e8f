#include "core/analysis/engine/declare.h"
#include "core/analysis/fusion/name_sequences.h"
#include "core/analysis/idle/launches.h"
#include "core/model/enclosing.h"

namespace traceloom {
namespace {

constexpr std::string_view sequenceArrow = " -> ";

struct OperatorDelays {
    std::vector<SliceId> calls;
    Total beforeLaunch, afterLaunch;
};

// By the operator's name, followed by those of its kernels.
std::map<NameSequence, OperatorDelays> operatorDelays(const ScopedRank& scoped)
{
    const Rank& rank = scoped.rank();
    MarkedAncestors operators(rank, rank.typesWith(Trait::TensorOperator));
    std::vector<std::pair<SliceId, SliceId>> kernels; // under their operators
    for (const Launch& launch : Launches(scoped)) {
        const SliceId call = operators.innermostOf(rank.parent[launch.call]);
        for (const SliceId work : launch.work) {
            if (call != noSlice && rank.typeOf(work).isKernel())
                kernels.emplace_back(call, work);
        }
    }
    std::ranges::stable_sort(kernels, {}, &std::pair<SliceId, SliceId>::first);

    std::map<NameSequence, OperatorDelays> groups;
    NameSequence names;
    for (std::size_t next = 0; next < kernels.size();) {
        const auto [call, first] = kernels[next];
        names.assign(1, rank.typeOf(call).name);
        for (; next < kernels.size() && kernels[next].first == call; ++next)
            names.push_back(rank.typeOf(kernels[next].second).name);
        OperatorDelays& group = groups[names];
        group.calls.push_back(call);
        group.beforeLaunch += rank.start[rank.launch[first]] - rank.start[call];
        group.afterLaunch += rank.start[first] - rank.start[rank.launch[first]];
    }
    return groups;
}

struct DelayRow {
    int rank = 0;
    std::string name, kernels;
    std::int64_t count = 0;
    double meanToLaunch = 0, meanToStart = 0;
    Total toLaunch;
};

std::vector<DelayRow> operatorDelayOf(const ScopedRank& scoped)
{
    const Rank& rank = scoped.rank();
    std::vector<DelayRow> rows;
    for (const auto& [names, group] : operatorDelays(scoped)) {
        const auto count = std::ssize(group.calls);
        rows.push_back({scoped.number(), std::string(rank.strings[names.front()]),
                        joinNames(rank, std::span(names).subspan(1), sequenceArrow), count,
                        double(group.beforeLaunch) / double(count), double(group.afterLaunch) / double(count),
                        group.beforeLaunch});
    }
    return largestFirst(std::move(rows), &DelayRow::toLaunch);
}

Matches delayedOperators(const ScopedRank& scoped, const RowRequest& request)
{
    const Rank& rank = scoped.rank();
    Matches found;
    for (const auto& [names, group] : operatorDelays(scoped)) {
        if (request.filter.wants("operator", rank.strings[names.front()]) &&
            request.filter.wants("kernel_sequence", joinNames(rank, std::span(names).subspan(1), sequenceArrow)))
            found.slices.insert(found.slices.end(), group.calls.begin(), group.calls.end());
    }
    return found;
}

} // namespace

Analysis atenOpDelayAnalysis()
{
    using R = DelayRow;
    return AnalysisOf<R>{
        .about =
            {"aten_op_delay",
             "Operator launch delay",
             "How long each ATen operator takes to launch its first kernel, and how long that kernel takes to start.",
             {"No ATen operator launches a kernel in this scope.", Recording::Launches}},
        .columns = {{&R::rank, rankColumn},
                    {&R::name, "operator", "Operator"},
                    {&R::kernels, "kernel_sequence", "Kernels", Unit::Name,
                     [](std::string_view text) { return sequenceLabel(text, sequenceArrow); }},
                    {&R::count, "count", "Count", Unit::Count},
                    {&R::meanToLaunch, "mean_op_delay_us", "To launch", Unit::Time},
                    {&R::meanToStart, "mean_runtime_delay_us", "To start", Unit::Time},
                    {&R::toLaunch, "op_delay_us", "To launch, total", Unit::Time}},
        .rows = ofEachRank(operatorDelayOf),
        .page = {Topic::Idle, "Operator delay",
                 "“To launch” is the operator's mean CPU time before its first launch; “To start” is mostly time spent "
                 "in the stream's queue."},
        .keys = {&R::rank, &R::name, &R::kernels},
        .bars = {{"Time before the first launch", {&R::name}, &R::toLaunch, {Swatch::Operator}}},
        .slicesOf = delayedOperators,
        .isLit = hasLitName};
}

} // namespace traceloom
