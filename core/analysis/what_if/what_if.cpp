#include "core/analysis/what_if/what_if.h"

#include "core/analysis/engine/declare.h"
#include "core/analysis/findings/verdict.h"
#include "core/analysis/what_if/step_lanes.h"
#include "core/base/format.h"
#include "core/base/text.h"
#include "core/structure/steps/rank_digest.h"

#include <cmath>

namespace traceloom {
namespace {

using ChangeKind = ReplayChange::Kind;

struct WhatIfRow {
    std::string change;
    double recorded = 0;
    double replayed = 0;
    std::optional<double> predicted;
    std::optional<double> saving;
    double error = 0;
    bool isTrusted = true;
};

std::optional<ReplayChange> halveLongestKernel(const JobGraph& graph)
{
    std::map<StringId, double> times;
    std::vector<double> ofKinds(graph.kinds.size());
    for (const std::vector<TaskPart>& parts : graph.parts) {
        for (const TaskPart& part : parts)
            ofKinds[part.kind] += graph.kinds[part.kind].computes ? double(part.time) : 0;
    }
    for (std::size_t kind = 0; kind < ofKinds.size(); ++kind)
        times[graph.kinds[kind].name] += ofKinds[kind];
    const auto longest = std::ranges::max_element(times, {}, [](const auto& entry) { return entry.second; });
    if (longest == times.end() || longest->second == 0 || trimmed(graph.names[longest->first]).empty())
        return std::nullopt;
    return ReplayChange{.kind = ChangeKind::Kernels, .text = std::string(graph.names[longest->first]), .factor = 0.5};
}

std::vector<std::string> standardQuestions(const JobGraph& graph, const AnalysisContext& context)
{
    std::vector<std::string> questions{"none"};
    const auto add = [&](const std::string& question) {
        if (std::ranges::count(questions, question) == 0)
            questions.push_back(question);
    };
    for (const Finding& finding : verdictOn(context.job, context.scope, context.execution)->findings)
        add(finding.change.value_or("none"));
    for (const char* question : {"balanced", "communication*0.5", "communication*0"})
        add(question);
    if (std::ranges::any_of(context.job.ranks, [](const JobRank& rank) { return rank.data->hasDeviceWork(); }))
        add("host*0");
    if (const std::optional<ReplayChange> kernel = halveLongestKernel(graph))
        add(changesText({*kernel}));
    return questions;
}

Statements answerInWords(const WhatIfRow& row, const ReplayChanges& changes, const Job& job)
{
    const double saving = row.saving.value_or(0);
    const std::string share = formatFixed(100 * std::abs(saving) / std::max(row.replayed, 1.0), 1) + " %";
    return {{},
            {{(saving < 0 ? "+" : "−") + roughDuration(std::abs(saving)),
              "If " + changesInWords(changes) + ", " + (job.steps.empty() ? "the trace" : "a step") +
                  (row.isTrusted ? " would" : " might") + " take " + formatDuration(row.predicted.value_or(0)) +
                  " instead of " + formatDuration(row.replayed) + ": " + share + (saving < 0 ? " more." : " less.")}}};
}

std::vector<WhatIfRow> whatIfRows(AnalysisContext& context)
{
    const JobGraphPtr graph = jobGraphOf(context.job, context.execution);
    if (!graph)
        return {};
    const Replayer replayer(context.job, graph, context.scope, context.execution);
    if (replayer.steps().empty())
        return {};
    const std::string asked(trimmed(context.parameters.text(whatIfChange)));
    context.notes.push_back(replayer.errorNote());
    const WhatIfRow blank{.recorded = std::round(replayer.recordedStepTime()),
                          .replayed = std::round(replayer.stepTime(replayer.unchanged())),
                          .error = 100 * replayer.error(),
                          .isTrusted = context.notes.back().severity == Severity::Info};
    // The standard questions take nothing that an index lacks.
    const Execution execution = asked.empty() ? withoutReading(context.execution) : context.execution;
    std::vector<WhatIfRow> rows;
    for (const std::string& question : asked.empty() ? standardQuestions(*graph, context) : std::vector{asked}) {
        const ReplayChanges changes = parseChanges(question).value_or(ReplayChanges());
        TaskTimes times = replayer.unchanged().times;
        const ReplayChanges idle = applyChanges(context.job, *graph, changes, times, execution);
        if (!idle.empty() && asked.empty())
            continue;
        WhatIfRow& row = rows.emplace_back(blank);
        row.change = question;
        if (!idle.empty()) {
            const bool lacksSlices = idle.back().kind == ChangeKind::HostSlices &&
                                     std::ranges::any_of(context.job.ranks, [](const JobRank& rank) {
                                         return !absentFilesOf(rank).empty();
                                     });
            context.notes.push_back({Severity::Warning, "nothing-to-change",
                                     (lacksSlices ? "The traces, not just the index, are needed to find "
                                                  : "Nothing in this job matches ") +
                                         printable(changesText(idle)) + ", so there is no prediction."});
            continue;
        }
        const Replay predicted = replayer.run(std::move(times));
        row.predicted = std::round(replayer.stepTime(predicted));
        row.saving = row.replayed - *row.predicted;
        if (!asked.empty())
            context.charts = {answerInWords(row, changes, context.job),
                              recordedAndPredicted(replayer, predicted, changes)};
    }
    return rows;
}

std::vector<Chart> savingBars(const Rows<WhatIfRow>& rows, const AnalysisContext&)
{
    Bars chart{"What each change would save", Unit::Time, {{"", Swatch::Faster}}};
    for (const WhatIfRow& row : rows) {
        if (row.change != "none" && rows.size() > 1)
            chart.bars.push_back({changesInWords(parseChanges(row.change).value_or(ReplayChanges())),
                                  {std::max(row.saving.value_or(0), 0.0)},
                                  {{"change", row.change}},
                                  {},
                                  printable(row.change)});
    }
    keepLongest(chart);
    return chart.bars.empty() ? std::vector<Chart>() : std::vector<Chart>{std::move(chart)};
}

bool touches(const ReplayChange& change, const JobRank& rank, const SliceType& type, std::string_view name)
{
    const bool computes = rank.data->hasWork() ? type.workClass == WorkClass::Computation : type.role == Role::Operator;
    switch (change.kind) {
    case ChangeKind::RankAsPeers:
    case ChangeKind::Rank: return computes && rank.number == change.number;
    case ChangeKind::StageAsPeers: return computes && rank.coordinates[Parallelism::Stage] == change.number;
    case ChangeKind::Kernels: return (computes || type.role == Role::Work) && mentions(name, change.text);
    case ChangeKind::Communication: return type.shownClass() == WorkClass::Communication;
    case ChangeKind::HostSlices: return isHostSlice(type.role) && mentions(name, change.text);
    case ChangeKind::Hosts: return type.role == Role::ApiCall;
    case ChangeKind::Balanced: break;
    }
    return computes;
}

Matches slicesOfChange(const ScopedRank& scoped, const RowRequest& request)
{
    const ReplayChanges changes =
        parseChanges(request.filter.text("change").value_or(request.parameters.text(whatIfChange)))
            .value_or(ReplayChanges());
    return slicesOfTypes(scoped, [&](const SliceType& type, std::string_view name) {
        return std::ranges::any_of(
            changes, [&](const ReplayChange& change) { return touches(change, scoped.place(), type, name); });
    });
}

bool isHostName(const JobRank& rank, std::string_view name)
{
    const std::optional<StringId> id = rank.digest->names.find(name);
    return id && std::ranges::any_of(rank.digest->steps, [&](const StepDigest& step) {
               return std::ranges::binary_search(step.host, *id, {}, &NameSum::name);
           });
}

} // namespace

std::vector<ReplayChanges> questionsAbout(Role role, WorkClass shownClass, std::string_view name)
{
    std::vector<ReplayChanges> questions;
    const bool isWork = role == Role::Work || shownClass == WorkClass::Communication;
    if ((isWork || isHostSlice(role)) && !trimmed(name).empty())
        questions.push_back({{.kind = isWork ? ChangeKind::Kernels : ChangeKind::HostSlices,
                              .text = std::string(trimmed(name)),
                              .factor = 0.5}});
    if (shownClass == WorkClass::Communication)
        questions.push_back({{.kind = ChangeKind::Communication, .factor = 0.5}});
    return questions;
}

std::vector<ReplayChanges> questionsAbout(const Job& job, const RowFilter& filter)
{
    if (const std::optional<ReplayChanges> changes = parseChanges(filter.text("change").value_or("")))
        return {*changes};
    std::vector<ReplayChanges> questions;
    const JobRank* rank = job.findRank(int(filter.number("rank").value_or(-1) % comparedRankBase));
    if (const std::string name(trimmed(filter.text("name").value_or("")));
        !name.empty() && !job.ranks.empty() && !filter.text("kind")) {
        const bool isOnHost = isHostName(rank != nullptr ? *rank : job.ranks.front(), name);
        questions.push_back(
            {{.kind = isOnHost ? ChangeKind::HostSlices : ChangeKind::Kernels, .text = name, .factor = 0.5}});
    }
    if (filter.text("operation") || filter.text("group") || mentions(filter.text("part").value_or(""), "communication"))
        questions.push_back({{.kind = ChangeKind::Communication, .factor = 0.5}});
    if (rank != nullptr && job.ranks.size() > 1)
        questions.push_back({{ChangeKind::RankAsPeers, rank->number}});
    if (rank != nullptr)
        questions.push_back({{.kind = ChangeKind::Rank, .number = rank->number, .factor = 0.5}});
    return questions;
}

Analysis whatIfAnalysis()
{
    using R = WhatIfRow;
    return AnalysisOf<R>{
        .about =
            {"what_if",
             "What if",
             "How long a step would take if a rank, a kernel, a CPU function or communication were faster or slower.",
             {"Predictions are made for the steps in scope, once a single run has fully loaded."}},
        .columns = {{&R::change, "change", "Change", Unit::Name},
                    {&R::recorded, "recorded_us", "Recorded", Unit::Time},
                    {&R::replayed, "replayed_us", "Replayed", Unit::Time},
                    {&R::predicted, "predicted_us", "Predicted", Unit::Time},
                    {&R::saving, "saving_us", "Saves", Unit::Time},
                    {&R::error, "error_pct", "Replay error", Unit::Percent},
                    {&R::isTrusted, "trusted", "Trusted", Unit::Flag}},
        .parameters = {&whatIfChange},
        .rows = ofJob(whatIfRows),
        .page =
            {Topic::WhatIf, "What if",
             "Times are means per step. A saving is the simulated step time without the change minus that with it."},
        .keys = {&R::change},
        .charts = savingBars,
        .slicesOf = slicesOfChange};
}

} // namespace traceloom
