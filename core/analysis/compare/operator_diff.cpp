#include "core/analysis/compare/change_words.h"
#include "core/analysis/engine/declare.h"
#include "core/analysis/kernels/kernel_groups.h"
#include "core/base/format.h"
#include "core/base/text.h"
#include "core/model/names/labels.h"

#include <unordered_set>

namespace traceloom {
namespace {

constexpr std::size_t mostChangeBars = 12;

struct GroupTime {
    std::int64_t count = 0;
    Total time;
};

struct RankGroups {
    std::map<std::string, std::array<GroupTime, 2>> groups; // of all work, and of that in steps
    std::int64_t stepCount = 0;                             // of those with work
};

struct GroupChangeRow {
    std::optional<std::string> name;
    double controlCount = 0, control = 0, testCount = 0, test = 0, change = 0;
    std::optional<double> perCall;
    std::string verdict;
    std::string label;
    KernelGroupings groupings;
    AnnotationSource source = AnnotationSource::Stream;
};

// Lines move between two versions of the code.
std::string comparedName(KernelGroupings groupings, std::string_view first, std::string_view second)
{
    const auto part = [](KernelGrouping grouping, std::string_view name) {
        return grouping == KernelGrouping::Source ? stableName(name) : std::string(name);
    };
    return part(groupings.first, first) + (groupings.second ? " · " + part(*groupings.second, second) : "");
}

bool countsCalls(KernelGroupings groupings)
{
    return !groupings.has(KernelGrouping::Name) &&
           (groupings.has(KernelGrouping::Operator) || groupings.has(KernelGrouping::OperatorAndShapes));
}

RankGroups comparedGroupsOf(const ScopedRank& scoped, const Parameters& parameters)
{
    const Rank& rank = scoped.rank();
    const KernelGroupings groupings = groupingsIn(parameters);
    KernelGrouper grouper(rank, groupings, annotationSourceIn(parameters));
    RankGroups result;
    std::vector<std::array<GroupTime, 2>*> sums;
    std::unordered_set<std::uint64_t> seenCalls;
    std::vector<bool> hasWork(rank.steps.size());
    scoped.forEachWork([&](SliceId work, TimeRange range) {
        const std::size_t group = grouper.groupOf(work);
        if (group == sums.size())
            sums.push_back(&result.groups[comparedName(groupings, grouper.nameOf(group), grouper.secondNameOf(group))]);
        const SliceId call = countsCalls(groupings) ? grouper.origins().operatorOf(work) : noSlice;
        const bool isNew = call == noSlice || seenCalls.insert(std::uint64_t(group) << 32 | call).second;
        const bool isInStep = rank.step[work] != noStep;
        for (GroupTime& sum : std::span(*sums[group]).first(isInStep ? 2 : 1))
            sum = {sum.count + (isNew ? 1 : 0), sum.time + range.length()};
        if (isInStep)
            hasWork[rank.step[work]] = true;
    });
    result.stepCount = std::count(hasWork.begin(), hasWork.end(), true);
    return result;
}

std::string labelOfCompared(KernelGroupings groupings, std::string_view name)
{
    if (!groupings.second)
        return groupLabel(groupings.first, name);
    const std::size_t border = name.find(" · ");
    return groupLabel(groupings.first, name.substr(0, border)) + " · " +
           groupLabel(*groupings.second, name.substr(border + std::string_view(" · ").size()));
}

std::vector<Chart> groupChangeCharts(std::span<const GroupChangeRow> rows, const std::string& unit)
{
    Bars changes{"Change " + unit,
                 Unit::Time,
                 {{"Slower calls", Swatch::Slower},
                  {"More calls", Swatch::MoreOften},
                  {"Faster calls", Swatch::Faster},
                  {"Fewer calls", Swatch::LessOften}}};
    for (const GroupChangeRow& row : rows.first(std::min(rows.size(), mostChangeBars))) {
        if (row.change == 0)
            continue;
        // Where the two causes pull against each other, the stronger has the whole bar.
        const double fromCount = std::clamp(
            changeFromCount({row.controlCount, row.control}, {row.testCount, row.test}) / row.change, 0.0, 1.0);
        const std::string name = row.name.value_or(std::string(termsOf(row.groupings.first).ownerless));
        Bar& bar = changes.bars.emplace_back(
            Bar{row.label,
                std::vector<double>(4),
                {{"name", name}},
                numberText(row.change, Unit::TimeChange) + " · " +
                    (row.perCall ? numberText(*row.perCall, Unit::PercentChange) + " per call" : row.verdict),
                printable(name)});
        bar.values[row.change > 0 ? 0 : 2] = std::abs(row.change) * (1 - fromCount);
        bar.values[row.change > 0 ? 1 : 3] = std::abs(row.change) * fromCount;
    }
    return {std::move(changes)};
}

std::vector<GroupChangeRow> groupChangeRows(const Parts<RankGroups>& parts, AnalysisContext& context)
{
    if (!context.job.comparison)
        return {};
    const auto runOf = [](const JobRank& rank) -> std::size_t { return rank.number >= comparedRankBase ? 1 : 0; };
    std::array<double, 2> steps{};
    std::array<double, 2> ranks{};
    for (const auto& [rank, own] : parts) {
        steps[runOf(rank)] += double(own.stepCount);
        ranks[runOf(rank)] += own.groups.empty() ? 0 : 1;
    }
    // A range cuts steps.
    const bool isPerStep = steps[0] > 0 && steps[1] > 0 && !context.scope.range;
    std::map<std::string, std::array<GroupTime, 2>> sums;
    for (const auto& [rank, own] : parts) {
        for (const auto& [name, times] : own.groups) {
            if (const GroupTime& more = times[isPerStep ? 1 : 0]; more.count > 0) {
                GroupTime& sum = sums[name][runOf(rank)];
                sum = {sum.count + more.count, sum.time + more.time};
            }
        }
    }
    const KernelGroupings groupings = groupingsIn(context.parameters);
    std::vector<GroupChangeRow> rows;
    for (const auto& entry : sums) {
        const auto meanOf = [&](std::size_t run) {
            const double count = std::max((isPerStep ? steps : ranks)[run], 1.0);
            return CountedTime{double(entry.second[run].count) / count, double(entry.second[run].time) / count};
        };
        const CountedTime control = meanOf(0);
        const CountedTime test = meanOf(1);
        rows.push_back({entry.first != termsOf(groupings.first).ownerless ? std::optional(entry.first) : std::nullopt,
                        control.count, control.time, test.count, test.time, test.time - control.time,
                        control.time > 0 && test.count > 0
                            ? std::optional(100 * (test.time / test.count / (control.time / control.count) - 1))
                            : std::nullopt,
                        changeWord(control, test), labelOfCompared(groupings, entry.first), groupings,
                        annotationSourceIn(context.parameters)});
    }
    std::ranges::stable_sort(rows, std::greater(), [](const GroupChangeRow& row) { return std::abs(row.change); });
    const bool hasSeveralRanks = ranks[0] > 1 || ranks[1] > 1;
    if (!isPerStep && !rows.empty())
        context.notes.push_back({Severity::Info, "not-per-step",
                                 std::string(context.scope.range ? "A time range is in scope" : "A run has no steps") +
                                     ", so counts and times are not per step. The change per call is still valid."});
    context.charts = groupChangeCharts(rows, isPerStep ? (hasSeveralRanks ? "per step, mean over ranks" : "per step")
                                             : hasSeveralRanks ? "per rank, on average"
                                                               : "in total");
    return rows;
}

void nameComparedColumn(Table& table, const Parameters& parameters)
{
    const KernelGroupings groupings = groupingsIn(parameters);
    Column& name = table.columns.front();
    name.title = groupings.title();
    name.whenEmpty = termsOf(groupings.first).ownerless;
    for (const Row& row : table.rows) {
        if (const auto* text = std::get_if<std::string>(&row.front()))
            name.labels[*text] = labelOfCompared(groupings, *text);
    }
}

Matches workOfComparedGroups(const ScopedRank& scoped, const RowRequest& request)
{
    const KernelGroupings groupings = groupingsIn(request.parameters);
    return workOfGroups(scoped, groupings, annotationSourceIn(request.parameters), [&](auto first, auto second) {
        return request.filter.wants("name", comparedName(groupings, first, second));
    });
}

bool isComparedGroupLit(const GroupChangeRow& row, const LitSlices& lit)
{
    const auto namesOf = [&](const RankHighlight& own) {
        return litGroupsOf(own, row.groupings, row.source,
                           [&](auto first, auto second) { return comparedName(row.groupings, first, second); });
    };
    return lit.hasKey(std::nullopt, row.name.value_or(std::string(termsOf(row.groupings.first).ownerless)), namesOf);
}

} // namespace

Analysis operatorDiffAnalysis()
{
    using R = GroupChangeRow;
    Analysis analysis = AnalysisOf<R>{
        .about = {"operator_diff",
                  "Operators of two runs",
                  "GPU time of two runs by operator, family or module, per step and per call.",
                  {"This needs GPU work in scope, and a second run. Choose one with File > Compare With, or with "
                   "--against."}},
        .columns = {{&R::name, "name", "Operator", Unit::Name},
                    {&R::controlCount, "control_count", "Control calls", Unit::Quantity},
                    {&R::control, "control_us", "Control", Unit::Time},
                    {&R::testCount, "test_count", "Test calls", Unit::Quantity},
                    {&R::test, "test_us", "Test", Unit::Time},
                    {&R::change, "diff_us", "Change", Unit::TimeChange},
                    {&R::perCall, "per_call_pct", "Per call", Unit::PercentChange},
                    {&R::verdict, "change", "Mainly"}},
        .parameters = {&groupWorkBy, &hostAnnotations},
        .rows = merged(comparedGroupsOf, groupChangeRows),
        .comparesRuns = true,
        .page = {Topic::Comparison, "Operators",
                 "Test run minus control run. Operator names match even where kernel names differ, as on another GPU."},
        .keys = {&R::name},
        .slicesOf = workOfComparedGroups,
        .isLit = isComparedGroupLit};
    analysis.fitColumns = nameComparedColumn;
    return analysis;
}

} // namespace traceloom
