#include "core/analysis/compare/checks.h"

#include "core/analysis/findings/verdict.h"
#include "core/analysis/memory/memory_scope.h"
#include "core/analysis/registry.h"
#include "core/base/format.h"
#include "core/base/statistics.h"
#include "core/base/text.h"
#include "core/model/names/labels.h"
#include "core/structure/steps/rank_digest.h"

namespace traceloom {
namespace {

using Kind = CheckResult::Kind;
using Growth = std::map<std::string, double>; // of the time in a step, by name

constexpr std::size_t mostCauses = 4;
constexpr double leastShareOfACause = 0.05;

struct CheckedStep {
    const JobRank* rank = nullptr;
    const StepDigest* digest = nullptr;
};

std::vector<CheckedStep> stepsInScope(const std::vector<const JobRank*>& ranks, const Scope& scope)
{
    std::vector<CheckedStep> steps;
    for (const JobRank* rank : ranks) {
        const ScopedRank scoped(*rank, scope);
        for (StepId step = 0; step < rank->data->steps.size(); ++step) {
            const StepDigest& digest = rank->digest->steps[step];
            if (scoped.hasStep(step) && digest.window.length() > 0 && scoped.range().isReachedBy(digest.window))
                steps.push_back({rank, &digest});
        }
    }
    return steps;
}

double medianTimeOf(const std::vector<CheckedStep>& steps)
{
    std::vector<double> times(steps.size());
    std::ranges::transform(steps, times.begin(), [](CheckedStep step) { return double(step.digest->window.length()); });
    return medianOf(std::move(times));
}

Growth growthOfSums(const std::vector<CheckedStep>& steps, const std::vector<CheckedStep>& baseline,
                    std::vector<NameSum> StepDigest::*sums)
{
    Growth growth;
    for (const std::vector<CheckedStep>* run : {&steps, &baseline}) {
        for (const CheckedStep step : *run) {
            for (const NameSum& sum : step.digest->*sums)
                growth[stableName(step.rank->digest->names[sum.name])] +=
                    double(sum.time) / double(run->size()) * (run == &steps ? 1 : -1);
        }
    }
    return growth;
}

// Unset for a range, and where a run lacks its slices, as an index does.
std::optional<Growth> growthOfOperators(const AnalysisContext& context)
{
    if (context.scope.range)
        return std::nullopt;
    const Execution execution{context.execution.stop, std::make_shared<Coverage>()};
    const Table table = runAnalysis("operator_diff", context.job, context.scope, execution, context.parameters);
    if (lacksRanks(table))
        return std::nullopt;
    Growth growth;
    // That table takes the job for the control.
    for (const Row& row : table.rows)
        growth[shownText(row.front(), table.columns.front())] -= numberIn(row[table.columnIndex("diff_us")]);
    return growth;
}

void addCauses(CheckResult& result, const Growth& growth, double slowdown, std::string_view place)
{
    std::vector<std::pair<std::string, double>> causes(growth.begin(), growth.end());
    std::erase_if(causes, [&](const auto& cause) { return cause.second < leastShareOfACause * slowdown; });
    std::ranges::stable_sort(causes, std::greater(), &std::pair<std::string, double>::second);
    causes.resize(std::min(causes.size(), mostCauses));
    for (const auto& [name, time] : causes)
        result.details.push_back("+" + roughDuration(time) + " per step " + std::string(place) + ": " +
                                 anyNameLabel(name));
}

// Why the lack of a finding of that kind says nothing.
std::optional<std::string> reasonForNoVerdict(const AnalysisContext& context, const JobVerdict& verdict,
                                              std::string_view kind)
{
    const Job& job = context.job;
    constexpr std::array<std::string_view, 9> acrossRanks{anyCulprit,    "pause",     "slow_device",
                                                          "slow_kernel", "slow_host", "slow_link",
                                                          "heavy_stage", "imbalance", "slow_group"};
    if (stepsInScope(ranksIn(context.scope, job), context.scope).empty())
        return "No step is in scope.";
    if (!job.runs.empty())
        return doubtOf(job, false);
    if (!verdict.hasExamined)
        return "There are no kernels, operators or messages in scope.";
    return std::ranges::count(acrossRanks, kind) > 0 ? doubtOf(job, false) : std::nullopt;
}

// The first message of the wanted rows is the sentence, and the others are the details. Unset if there is no such row.
std::optional<CheckResult> failureOn(const Table& findings, std::string_view kind,
                                     const std::function<bool(const Row&)>& isWanted)
{
    std::vector<std::string> messages;
    for (const Row& row : findings.rows) {
        if (isWanted(row))
            messages.push_back(std::get<std::string>(row[findings.columnIndex("message")]));
    }
    if (messages.empty())
        return std::nullopt;
    return CheckResult{Kind::Failed, std::string(kind), messages.front(), {messages.begin() + 1, messages.end()}};
}

// A refusal is one whatever its cause, so the shorter kind takes in the longer.
CheckResult checkMemory(const AnalysisContext& context, std::string_view kind)
{
    const Execution execution{context.execution.stop, std::make_shared<Coverage>()};
    const Table table = runAnalysis("memory_findings", context.job, context.scope, execution, context.parameters);
    const auto isWanted = [&](const Row& row) {
        return std::get<std::string>(row[table.columnIndex("kind")]).starts_with(kind);
    };
    if (const std::optional<CheckResult> failure = failureOn(table, kind, isWanted))
        return *failure;
    return table.notes.empty() ? CheckResult{Kind::Passed, std::string(kind), "There is no such finding in scope."}
                               : CheckResult{Kind::NotJudged, std::string(kind), table.notes.front().message};
}

} // namespace

CheckResult checkSlowdown(const AnalysisContext& context, double mostPercent)
{
    if (context.job.isOfSnapshots() || (context.job.comparison && context.job.comparison->run->isOfSnapshots()))
        return {Kind::NotJudged, "slowdown", "This check needs profiler traces; a memory snapshot has no step times."};
    if (!context.job.runs.empty())
        return {Kind::NotJudged, "slowdown", "These traces come from several runs. Give the path of one run."};
    if (context.job.comparison && !context.job.comparison->run->runs.empty())
        return {Kind::NotJudged, "slowdown", "The baseline's traces come from several runs. Give the path of one run."};
    const std::vector<CheckedStep> steps = stepsInScope(ranksIn(context.scope, context.job), context.scope);
    const std::vector<CheckedStep> baseline = stepsInScope(comparedRanksIn(context.scope, context.job), context.scope);
    if (steps.empty() || baseline.empty())
        return {Kind::NotJudged, "slowdown",
                steps.empty() ? "No step is in scope." : "No step of the baseline is in scope."};
    const double time = medianTimeOf(steps);
    const double before = medianTimeOf(baseline);
    const double percent = 100 * (time - before) / before;
    CheckResult result{percent > mostPercent ? Kind::Failed : Kind::Passed, "slowdown",
                       "The median step takes " + formatDuration(time) + ", " + formatPercent(std::abs(percent)) +
                           (percent < 0 ? " less" : " more") + " than the baseline's " + formatDuration(before) +
                           ". The limit is " + formatSignificant(mostPercent) + " %."};
    if (result.kind == Kind::Failed) {
        const std::optional<Growth> operators = growthOfOperators(context);
        addCauses(result, operators ? *operators : growthOfSums(steps, baseline, &StepDigest::kernels), time - before,
                  "on the GPU");
        addCauses(result, growthOfSums(steps, baseline, &StepDigest::host), time - before, "on the CPU");
    }
    return result;
}

CheckResult checkFindings(const AnalysisContext& context, std::string_view kind)
{
    if (std::ranges::count(memoryFindingKinds, kind) > 0)
        return checkMemory(context, kind);
    const Execution execution{context.execution.stop, std::make_shared<Coverage>()};
    const Table table = runAnalysis("findings", context.job, context.scope, execution, context.parameters);
    const auto isWanted = [&](const Row& row) {
        return kind == anyCulprit ? row[table.columnIndex("rank")] != Cell()
                                  : row[table.columnIndex("kind")] == Cell(std::string(kind));
    };
    if (const std::optional<CheckResult> failure = failureOn(table, kind, isWanted))
        return *failure;
    const std::optional<std::string> doubt =
        lacksRanks(table) ? execution.coverage->description()
                          : reasonForNoVerdict(context, *verdictOn(context.job, context.scope, execution), kind);
    CheckResult result{doubt ? Kind::NotJudged : Kind::Passed, std::string(kind)};
    result.sentence =
        doubt.value_or(kind == anyCulprit ? "No rank in scope is a straggler." : "There is no such finding in scope.");
    for (const Diagnostic& note : table.notes) {
        if (note.code == "culprit-out-of-scope")
            result.details.push_back(note.message);
    }
    return result;
}

} // namespace traceloom
