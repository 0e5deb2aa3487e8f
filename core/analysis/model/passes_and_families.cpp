#include "core/analysis/engine/declare.h"
#include "core/analysis/kernels/kernel_groups.h"
#include "core/base/format.h"

namespace traceloom {
namespace {

struct KindSum {
    ModelPass pass = ModelPass::Unknown;
    Family family = Family::Other;
    std::int64_t count = 0;
    Total total;
};

auto fieldsOf(MaybeConst<KindSum> auto& it)
{
    return std::tuple(Field{1, it.pass}, Field{2, it.family}, Field{3, it.count}, Field{4, it.total});
}

struct WorkKinds {
    std::vector<KindSum> sums;
    bool lacksOperators = false; // and so all that shows a backward pass

    void add(const KindSum& more)
    {
        auto sum = std::ranges::find_if(
            sums, [&](const KindSum& own) { return own.pass == more.pass && own.family == more.family; });
        if (sum == sums.end())
            sum = sums.insert(sum, {more.pass, more.family});
        sum->count += more.count;
        sum->total += more.total;
    }
};

auto fieldsOf(MaybeConst<WorkKinds> auto& it)
{
    return std::tuple(Field{1, it.sums}, Field{2, it.lacksOperators});
}

WorkKinds workKindsOf(const ScopedRank& scoped)
{
    const Rank& rank = scoped.rank();
    const WorkOrigins origins(rank);
    WorkKinds kinds{.lacksOperators = std::ranges::none_of(rank.types, &SliceType::isOperator)};
    scoped.forEachWork([&](SliceId work, TimeRange range) {
        kinds.add({origins.passOf(work), rank.typeOf(work).family, 1, range.length()});
    });
    return kinds;
}

std::vector<WorkKinds> workKindsOfSteps(const ScopedRank& scoped)
{
    const Rank& rank = scoped.rank();
    const WorkOrigins origins(rank);
    std::vector<WorkKinds> steps(rank.steps.size());
    scoped.forEachWork([&](SliceId work, TimeRange range) {
        if (rank.step[work] != noStep)
            steps[rank.step[work]].add({origins.passOf(work), rank.typeOf(work).family, 1, range.length()});
    });
    return steps;
}

const Partial<WorkKinds> workKindsPartial{.key = "work_kinds",
                                          .ofSlices = workKindsOf,
                                          .ofSlicesByStep = workKindsOfSteps,
                                          .joinSteps =
                                              [](std::span<const WorkKinds> steps, const WorkKinds& whole) {
                                                  WorkKinds joined{.lacksOperators = whole.lacksOperators};
                                                  for (const WorkKinds& step : steps) {
                                                      for (const KindSum& sum : step.sums)
                                                          joined.add(sum);
                                                  }
                                                  return std::optional(joined);
                                              },
                                          .isSound =
                                              [](const WorkKinds& kinds) {
                                                  return kinds.sums.size() <= passWords.size() * familyWords.size() &&
                                                         std::ranges::all_of(kinds.sums, [](const KindSum& sum) {
                                                             return sum.pass <= ModelPass::Unknown &&
                                                                    sum.family <= Family::Other &&
                                                                    std::uint64_t(sum.count) <= mostRowsOfARank;
                                                         });
                                              }};

struct KindRow {
    int rank = 0;
    std::string word;
    std::int64_t count = 0;
    Total total, communication;
    double share = 0;
};

template <class Kind>
std::vector<KindRow> rowsOfKinds(const Parts<WorkKinds>& parts, Kind KindSum::*kind,
                                 std::span<const std::string_view> words)
{
    std::vector<KindRow> rows;
    for (const auto& [rank, kinds] : parts) {
        std::map<Kind, KindRow> byKind;
        Total all;
        for (const KindSum& sum : kinds.sums) {
            KindRow& row = byKind[sum.*kind];
            row = {rank.number, std::string(words[std::size_t(sum.*kind)]), row.count + sum.count,
                   row.total + sum.total,
                   row.communication + (sum.family == Family::Communication ? sum.total : Total())};
            all += sum.total;
        }
        for (KindRow& row : largestFirst(rowsIn(std::move(byKind)), &KindRow::total)) {
            row.share = percentOf(row.total, all).value_or(0);
            rows.push_back(std::move(row));
        }
    }
    return rows;
}

std::vector<KindRow> passRows(const Parts<WorkKinds>& parts, AnalysisContext& context)
{
    const auto isBlind = [](const OfRank<WorkKinds>& own) {
        return own.part.lacksOperators && std::ranges::count(own.part.sums, ModelPass::Forward, &KindSum::pass) > 0;
    };
    if (std::ranges::any_of(parts, isBlind))
        context.notes.push_back(
            {Severity::Info, "passes-not-recorded",
             withAdvice({"No operators were recorded, so the backward pass cannot be identified and counts as forward.",
                         Recording::KernelsOfOperators},
                        context.job)});
    return rowsOfKinds(parts, &KindSum::pass, passWords);
}

std::vector<KindRow> familyRows(const Parts<WorkKinds>& parts, AnalysisContext&)
{
    return rowsOfKinds(parts, &KindSum::family, familyWords);
}

// A bar for each kind in its own colour and, for several ranks, a bar for each rank.
template <class Kind>
std::vector<Chart> kindCharts(const Rows<KindRow>& rows, const std::string& column,
                              std::span<const std::string_view> words)
{
    constexpr bool isPass = std::is_same_v<Kind, ModelPass>;
    const bool hasSeveralRanks = rows.front().rank != rows.back().rank;
    std::vector<double> totals(words.size());
    std::vector<double> apart(words.size()); // a pass's communication, which mostly runs beside its other work
    double all = 0;
    for (const KindRow& row : rows) {
        const auto kind = std::size_t(std::ranges::find(words, row.word) - words.begin());
        totals[kind] += double(row.total);
        apart[kind] += isPass ? double(row.communication) : 0;
        all += double(row.total);
    }
    std::vector<Swatch> swatches;
    Bars chart{hasSeveralRanks ? "GPU time, all ranks" : "GPU time"};
    for (std::size_t kind = 0; kind < words.size(); ++kind) {
        swatches.push_back(swatchOf(Kind(kind)));
        chart.series.push_back({"", swatches.back()});
        if (totals[kind] <= 0)
            continue;
        Bar& bar = chart.bars.emplace_back(
            Bar{std::string(titleOf(Kind(kind))),
                std::vector<double>(words.size() + 1),
                {{column, std::string(words[kind])}},
                formatDuration(totals[kind]) + " · " + formatPercent(100 * totals[kind] / all)});
        bar.values[kind] = totals[kind] - apart[kind];
        bar.values.back() = apart[kind];
    }
    chart.series.push_back({std::ranges::max(apart) > 0 ? "Of which communication" : "", Swatch::Communication});
    if (!isPass)
        keepLongest(chart);
    if (!hasSeveralRanks)
        return {std::move(chart)};
    return {
        std::move(chart),
        rows.bars(
            {"By rank", {&KindRow::rank}, &KindRow::total, swatches, &KindRow::word, {words.begin(), words.end()}})};
}

template <KernelGrouping Grouping>
Matches workOfKind(const ScopedRank& scoped, const RowRequest& request)
{
    return workOfGroups(scoped, {Grouping}, AnnotationSource::Launch,
                        [&](auto word, auto) { return request.filter.wants(termsOf(Grouping).word, word); });
}

template <KernelGrouping Grouping>
bool isKindLit(const KindRow& row, const LitSlices& lit)
{
    return hasLitGroup(lit, row.rank, {Grouping}, row.word);
}

} // namespace

Analysis passBreakdownAnalysis()
{
    using R = KindRow;
    return AnalysisOf<R>{
        .about = {"pass_breakdown", "Passes", "GPU time of the forward pass, the backward pass and the optimizer.",
                  noDeviceWork},
        .columns = {{&R::rank, rankColumn},
                    {&R::word, "pass", "Pass", Unit::Text,
                     [](std::string_view word) { return groupLabel(KernelGrouping::Pass, word); }},
                    {&R::count, "count", "Count", Unit::Count},
                    {&R::total, "total_us", "Total", Unit::Time},
                    {&R::share, "total_pct", "Share", Unit::Percent},
                    {&R::communication, "communication_us", "Communication", Unit::Time}},
        .rows = merged(workKindsPartial, passRows),
        .stored = {workKindsPartial},
        .page = {Topic::Model, "Passes",
                 "GPU work belongs to the pass that launched it. Work launched before the recording began has no known "
                 "pass."},
        .keys = {&R::rank, &R::word},
        .charts = [](const Rows<R>& rows,
                     const AnalysisContext&) { return kindCharts<ModelPass>(rows, "pass", passWords); },
        .slicesOf = workOfKind<KernelGrouping::Pass>,
        .isLit = isKindLit<KernelGrouping::Pass>};
}

Analysis kernelFamiliesAnalysis()
{
    using R = KindRow;
    return AnalysisOf<R>{
        .about = {"kernel_families", "Kernel families",
                  "GPU time of matmuls, attention, normalisation and the other kinds of work.", noDeviceWork},
        .columns = {{&R::rank, rankColumn},
                    {&R::word, "family", "Family", Unit::Text,
                     [](std::string_view word) { return groupLabel(KernelGrouping::Family, word); }},
                    {&R::count, "count", "Count", Unit::Count},
                    {&R::total, "total_us", "Total", Unit::Time},
                    {&R::share, "total_pct", "Share", Unit::Percent}},
        .rows = merged(workKindsPartial, familyRows),
        .stored = {workKindsPartial},
        .page = {Topic::Model, "Families",
                 "A kernel's family comes from its operator, or else from its name. A rules file (--rules) can assign "
                 "more kernels to families."},
        .keys = {&R::rank, &R::word},
        .charts = [](const Rows<R>& rows,
                     const AnalysisContext&) { return kindCharts<Family>(rows, "family", familyWords); },
        .slicesOf = workOfKind<KernelGrouping::Family>,
        .isLit = isKindLit<KernelGrouping::Family>};
}

} // namespace traceloom
