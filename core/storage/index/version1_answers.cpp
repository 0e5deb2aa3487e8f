#include "core/storage/index/version1.h"

#include "core/analysis/compare/trace_diff.h"
#include "core/analysis/kernels/kernel_groups.h"
#include "core/analysis/ranks/stragglers.h"
#include "core/analysis/time/class_times.h"
#include "core/base/text.h"

namespace traceloom::version1 {
namespace {

// The layouts of version 1, which go by position and never change.
using Version1Times = std::tuple<std::array<Nanos, 32>, std::int64_t>;
using Version1Group =
    std::tuple<WorkClass, std::string, std::int64_t, Nanos, Nanos, Nanos, std::uint64_t, std::uint64_t>;
using Version1Names = std::map<std::pair<std::string, std::string>, std::tuple<std::int64_t, Nanos>>;
using Version1Voter = std::tuple<std::string, std::string, std::int64_t, TimeRange>;
using Version1Ballot = std::tuple<TimeRange, std::vector<std::int64_t>, std::vector<Version1Voter>>;

constexpr std::pair<std::string_view, std::string_view> version1Columns[]{
    {"overview", "rank slices kernels kernel_us communication_us steps"},
    {"gpu_annotation_breakdown", "rank name count total_us min_us max_us mean_us stddev_us"},
    {"cpu_annotation_breakdown", "rank name count total_us min_us max_us mean_us stddev_us"},
    {"slice_stats", "rank name count total_us self_us"},
    {"idle_time_breakdown", "rank device stream idle_category idle_us idle_ratio"},
    {"launch_summary", "rank launches cpu_us gpu_us delay_us short_kernels runtime_outliers delay_outliers"},
    {"counter_stats", "rank name samples min max"},
};

// Removes it from the summary.
template <class Layout>
std::optional<Layout> takeVersion1(RankSummary& summary, const std::string& key)
{
    const auto entry = summary.answers.extract(key);
    return entry ? std::optional(Decoder(entry.mapped(), &summary.names).take<Layout>()) : std::nullopt;
}

ClassTimes classTimesFrom(const Version1Times& old)
{
    ClassTimes times{.workCount = std::get<1>(old)};
    std::ranges::copy(std::get<0>(old), times.byCombination.begin());
    return times;
}

void migrateClassTimes(RankSummary& summary)
{
    const auto whole = takeVersion1<Version1Times>(summary, "class times");
    const auto byStep = takeVersion1<std::vector<Version1Times>>(summary, "class times by step");
    const auto spans = takeVersion1<std::vector<TimeRange>>(summary, "work by step"); // absent with several captures
    if (!whole || !byStep)
        return;
    std::vector<ClassTimes> steps(std::min(byStep->size(), summary.outline->steps.size()));
    for (std::size_t step = 0; step < steps.size(); ++step) {
        steps[step] = classTimesFrom((*byStep)[step]);
        if (steps[step].workCount > 0)
            steps[step].extent = spans && step < spans->size() ? (*spans)[step] : TimeRange::everything();
    }
    classTimesPartial.store(summary, classTimesFrom(*whole), steps);
}

std::vector<KernelGroup> takeKernelGroups(RankSummary& summary, const std::string& key)
{
    std::vector<KernelGroup> groups;
    for (const auto& [workClass, name, count, total, min, max, low, high] :
         takeVersion1<std::vector<Version1Group>>(summary, key).value_or(std::vector<Version1Group>()))
        groups.push_back({workClass, name, {count, total, min, max, {low, high}}});
    return groups;
}

void migrateKernelGroups(RankSummary& summary)
{
    if (!summary.answers.contains("kernels"))
        return;
    std::vector<std::vector<KernelGroup>> steps(summary.outline->steps.size());
    for (std::size_t step = 0; step < steps.size(); ++step)
        steps[step] = takeKernelGroups(summary, "kernels " + std::to_string(step));
    kernelGroupsPartial.store(summary, takeKernelGroups(summary, "kernels"), steps);
}

void migrateNameTotals(RankSummary& summary)
{
    const auto old = takeVersion1<Version1Names>(summary, "trace_diff");
    if (!old)
        return;
    std::vector<NameTotal> totals;
    for (const auto& [name, total] : *old)
        totals.push_back({name.first, name.second, std::get<0>(total), std::get<1>(total)});
    nameTotalsPartial.store(summary, totals);
}

void migrateBallot(RankSummary& summary)
{
    const auto old = takeVersion1<Version1Ballot>(summary, "stragglers");
    if (!old)
        return;
    Ballot ballot{std::get<0>(*old), std::get<1>(*old)};
    for (const auto& [stream, name, step, range] : std::get<2>(*old))
        ballot.kernels.push_back({stream, name, step, range});
    ballotPartial.store(summary, ballot);
}

void migrateRows(RankSummary& summary, const std::string& name, std::string_view columns)
{
    auto rows = takeVersion1<std::vector<Row>>(summary, name);
    if (!rows)
        return;
    Table table{name, {}, std::move(*rows)};
    for (const std::string_view column : split(columns, ' '))
        table.columns.push_back({std::string(column)});
    storeRows(summary, table);
}

} // namespace

void migrateAnswers(RankSummary& summary)
{
    migrateClassTimes(summary);
    migrateKernelGroups(summary);
    migrateNameTotals(summary);
    migrateBallot(summary);
    for (const auto& [name, columns] : version1Columns)
        migrateRows(summary, std::string(name), columns);
}

} // namespace traceloom::version1
