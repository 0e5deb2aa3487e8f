#include "core/analysis/engine/declare.h"
#include "core/base/text.h"

namespace traceloom {
namespace {

constexpr Absence noHardwareCounters{"There are no hardware counters in this scope.", Recording::HardwareCounters};

struct MeasuredKernel {
    SliceId slice = noSlice;
    std::int64_t position = 0;
    SliceId launch = noSlice;
    SliceId outerOperator = noSlice;
    SliceId innerOperator = noSlice;
};

// The ranges carry no correlation, so only their order ties them to launches, over the whole trace.
std::vector<MeasuredKernel> measuredKernels(const ScopedRank& scoped)
{
    const Rank& rank = scoped.rank();
    const auto byStart = [&, whole = ScopedRank(scoped.entry(), {})](auto isWanted) {
        std::vector<SliceId> slices = slicesOfTypes(whole, isWanted);
        std::ranges::stable_sort(slices, {}, [&](SliceId slice) { return rank.start[slice]; });
        return slices;
    };
    const std::vector<SliceId> ranges =
        byStart([](const SliceType& type, auto) { return type.has(Trait::HardwareCounters); });
    const std::vector<SliceId> launches =
        byStart([&](const SliceType& type, auto) { return !ranges.empty() && type.has(Trait::MeasuredLaunch); });
    std::vector<MeasuredKernel> kernels;
    for (std::size_t i = 0; i < ranges.size(); ++i) {
        MeasuredKernel kernel{ranges[i], std::int64_t(i), launches.size() == ranges.size() ? launches[i] : noSlice};
        for (SliceId above = kernel.launch; above != noSlice; above = rank.parent[above]) {
            if (rank.role(above) != Role::Operator)
                continue;
            kernel.outerOperator = above;
            kernel.innerOperator = kernel.innerOperator != noSlice ? kernel.innerOperator : above;
        }
        if (scoped.range().isReachedBy(rank.range(kernel.slice)) &&
            scoped.hasStep(rank.step[kernel.launch != noSlice ? kernel.launch : kernel.slice]))
            kernels.push_back(kernel);
    }
    return kernels;
}

// Whole while every part is, so that large counts stay exact.
class CounterSum {
public:
    void add(std::string_view text, int times = 1)
    {
        const std::optional<std::int64_t> whole = parseInteger(text);
        if (whole && std::abs(double(m_whole) + double(*whole) * times) < 9e18)
            m_whole += *whole * times;
        else
            m_rest += parseReal(text).value_or(0) * times;
    }
    Cell cell() const { return m_rest == 0 ? Cell(m_whole) : Cell(double(m_whole) + m_rest); }

private:
    std::int64_t m_whole = 0;
    double m_rest = 0;
};

int flopsPerCount(std::string_view counter)
{
    constexpr std::string_view prefix = "smsp__sass_thread_inst_executed_op_";
    constexpr std::string_view suffix = "_pred_on.sum";
    if (counter.size() != prefix.size() + 4 + suffix.size() || !counter.starts_with(prefix) ||
        !counter.ends_with(suffix) || !mentions("fhd", counter.substr(prefix.size(), 1)))
        return 0;
    const std::string_view operation = counter.substr(prefix.size() + 1, 3);
    return operation == "fma" ? 2 : operation == "add" || operation == "mul" ? 1 : 0;
}

struct MeasuredRow {
    int rank = 0;
    std::int64_t position = 0;
    std::string name;
    std::optional<std::string> outerOperator, innerOperator;
    Cell flops;
};

std::vector<MeasuredRow> cuptiKernelsOf(const ScopedRank& scoped)
{
    const Rank& rank = scoped.rank();
    const auto nameOf = [&](SliceId slice) {
        return slice != noSlice ? std::optional(std::string(rank.name(slice))) : std::nullopt;
    };
    std::vector<MeasuredRow> rows;
    for (const MeasuredKernel& kernel : measuredKernels(scoped)) {
        CounterSum flops;
        for (const auto& [key, value] : rank.argsOf(kernel.slice))
            flops.add(value, flopsPerCount(key));
        rows.push_back({scoped.number(), kernel.position, std::string(rank.name(kernel.slice)),
                        nameOf(kernel.outerOperator), nameOf(kernel.innerOperator), flops.cell()});
    }
    return rows;
}

struct CounterTotalRow {
    int rank = 0;
    std::string counter;
    Cell total;
};

std::vector<CounterTotalRow> cuptiTotalsOf(const ScopedRank& scoped)
{
    std::map<std::string_view, CounterSum> totals;
    for (const MeasuredKernel& kernel : measuredKernels(scoped)) {
        for (const auto& [key, value] : scoped.rank().argsOf(kernel.slice)) {
            if (mentions(key, "__"))
                totals[key].add(value);
        }
    }
    std::vector<CounterTotalRow> rows;
    rows.reserve(totals.size());
    for (const auto& [counter, total] : totals)
        rows.push_back({scoped.number(), std::string(counter), total.cell()});
    return rows;
}

Matches measuredSlices(const ScopedRank& scoped, const RowRequest& request)
{
    const Rank& rank = scoped.rank();
    const std::optional<std::string_view> counter = request.filter.text("counter");
    Matches found;
    for (const MeasuredKernel& kernel : measuredKernels(scoped)) {
        if (request.filter.wants("position", kernel.position) &&
            request.filter.wants("name", rank.name(kernel.slice)) &&
            request.filter.wants("top_op", kernel.outerOperator != noSlice ? rank.name(kernel.outerOperator) : "") &&
            (!counter || parseReal(rank.arg(kernel.slice, *counter).value_or("")).value_or(0) != 0))
            found.slices.push_back(kernel.slice);
    }
    return found;
}

std::string counterLabel(std::string_view counter)
{
    constexpr std::string_view usualPrefix = "smsp__sass_thread_inst_executed_";
    return counter.starts_with(usualPrefix) ? "…" + std::string(counter.substr(usualPrefix.size()))
                                            : std::string(counter);
}

} // namespace

Analysis cuptiKernelsAnalysis()
{
    using R = MeasuredRow;
    return AnalysisOf<R>{
        .about = {"cupti_kernels", "FLOPs by kernel",
                  "Each kernel that CUPTI measured, with its operators and its floating-point operations.",
                  noHardwareCounters},
        .columns = {{&R::rank, rankColumn},
                    {&R::position, "position", "Position", Unit::Id},
                    {&R::name, "name", "Kernel", Unit::Name, kernelLabel},
                    {&R::outerOperator, "top_op", "Outer operator"},
                    {&R::innerOperator, "bottom_op", "Inner operator"},
                    {&R::flops, "flops", "FLOPs", Unit::Quantity}},
        .rows = ofEachRank(cuptiKernelsOf),
        .page = {Topic::Hardware, "FLOPs",
                 "These FLOPs count CUDA cores only, not tensor cores; Details lists a kernel's counters."},
        .keys = {&R::rank, &R::position},
        .bars = {{"FLOPs by operator", {&R::outerOperator}, &R::flops, {Swatch::Operator}},
                 {"FLOPs by kernel", {&R::name}, &R::flops, {Swatch::Computation}}},
        .slicesOf = measuredSlices,
        .isLit = hasLitName};
}

Analysis cuptiTotalsAnalysis()
{
    using R = CounterTotalRow;
    return AnalysisOf<R>{
        .about = {"cupti_totals", "Hardware counters", "Each CUPTI counter, summed over the kernels.",
                  noHardwareCounters},
        .columns = {{&R::rank, rankColumn},
                    {&R::counter, "counter", "Counter", Unit::Name, counterLabel},
                    {&R::total, "total", "Total", Unit::Quantity}},
        .rows = ofEachRank(cuptiTotalsOf),
        .page = {Topic::Hardware, "Counters", "Click a row to see the kernels in which that counter is not zero."},
        .keys = {&R::rank, &R::counter},
        .bars = {{"Total", {&R::counter}, &R::total, {Swatch::Counter}}},
        .slicesOf = measuredSlices};
}

} // namespace traceloom
