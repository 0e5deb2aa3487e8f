#include "core/analysis/findings/finding.h"
#include "core/analysis/findings/suspect.h"
#include "core/analysis/findings/verdict.h"
#include "core/analysis/kernels/kernel_breakdown.h"
#include "core/analysis/registry.h"
#include "core/analysis/time/overlap_breakdown.h"
#include "core/base/format.h"
#include "core/base/text.h"

#include "core/analysis/engine/job_words.h"
#include "core/analysis/ranks/blame.h"
#include "core/structure/steps/rank_digest.h"
#include <set>

namespace traceloom {
namespace {

constexpr std::size_t topKernelCount = 8;

void addDevices(Facts& facts, const Job& job)
{
    std::map<std::string_view, std::int64_t> devices;
    std::set<std::string_view> hosts;
    for (const JobRank& rank : job.ranks) {
        if (rank.data->hasDeviceWork())
            ++devices[rank.data->info.device];
        if (!rank.data->info.host.empty())
            hosts.insert(rank.data->info.host);
    }
    for (const auto& [name, count] : devices)
        facts.lines.emplace_back("Devices",
                                 formatCount(count) + (name.empty() ? ", not named" : " × " + printable(name)));
    if (devices.empty())
        facts.lines.emplace_back("Devices", "no GPU work was recorded");
    if (!hosts.empty())
        facts.lines.emplace_back("Hosts",
                                 hosts.size() == 1 ? printable(*hosts.begin()) : formatCount(std::ssize(hosts)));
}

void addClocks(Facts& facts, const Collectives& collectives)
{
    const auto isOff = [](const ClockOffset& clock) { return clock.offset != 0 || clock.drift != 0; };
    const Nanos largest = std::abs(std::ranges::max(collectives.clocks, {}, [](const ClockOffset& clock) {
                                       return std::abs(clock.offset);
                                   }).offset);
    if (const auto count = std::ranges::count_if(collectives.clocks, isOff); count > 0)
        facts.lines.emplace_back("Clocks",
                                 counted(count, "rank") +
                                     (collectives.areClocksAligned ? " shifted by up to " : " off by up to ") +
                                     roughDuration(double(largest)));
}

std::vector<std::pair<std::string, std::string>> sizeFacts(const Job& job, const Scope& scope)
{
    const int worldSize = job.ranks.front().data->info.worldSize.value_or(0);
    std::vector<std::pair<std::string, std::string>> lines{
        {"Ranks", formatCount(std::ssize(job.ranks)) +
                      (worldSize > std::ssize(job.ranks) ? " of " + formatCount(worldSize) : "")}};
    if (!job.hasTimeAxis())
        return lines;
    lines.emplace_back("Length", formatDuration(double(job.extent.length())) + ", " +
                                     (job.steps.empty() ? "no steps" : counted(std::ssize(job.steps), "step")));
    if (!scope.isEverything())
        lines.emplace_back("Scope", describe(scope, job));
    if (!job.isOfSnapshots())
        lines.emplace_back("Slices", formatCount(job.sliceCount()));
    return lines;
}

Facts jobFacts(const Job& job, const Scope& scope)
{
    Facts facts{job.isSimulated() ? "Simulated job" : "Job"};
    if (!job.ranks.empty()) {
        facts.lines = sizeFacts(job, scope);
        if (!job.steps.empty())
            facts.lines.emplace_back("Steps", "from " + job.stepSource());
        if (!job.isOfSnapshots() && job.hasTimeAxis() && !job.worksOnHosts())
            addDevices(facts, job);
    }
    if (job.collectives)
        addClocks(facts, *job.collectives);
    std::int64_t linked = 0;
    std::int64_t operators = 0;
    for (const ExecutionFile& file : job.executionFiles) {
        linked += std::ssize(file.links->bySlice);
        operators += file.links->operatorCount;
    }
    if (!job.executionFiles.empty())
        facts.lines.emplace_back(
            "Files", counted(std::ssize(job.executionFiles), "execution trace") + ", " +
                         (linked > 0 ? formatPercent(100 * double(linked) / double(operators)) + " of operators linked"
                                     : "none linked"));
    if (const std::size_t count = job.isOfSnapshots() ? job.ranks.size() : job.snapshots.size(); count > 0)
        facts.lines.emplace_back("Files", counted(std::int64_t(count), "memory snapshot"));
    if (!job.memoryFiles.empty())
        facts.lines.emplace_back("Files", counted(std::ssize(job.memoryFiles), "memory timeline"));
    return facts;
}

Bars topKernelBars(std::span<const KernelRow> rows)
{
    Bars chart{
        "Top kernels", Unit::Time, {{"", Swatch::Computation}, {"", Swatch::Communication}, {"", Swatch::Memory}}};
    for (const KernelRow& row : rows.first(std::min(rows.size(), topKernelCount))) {
        chart.bars.push_back(
            {row.label, std::vector<double>(3), {{"name", row.name}}, formatPercent(row.share), printable(row.name)});
        chart.bars.back().values[std::size_t(row.workClass)] = double(row.total);
    }
    return chart;
}

Swatch swatchOfLoss(const Finding& finding)
{
    static const std::map<std::string_view, Swatch> swatches{{"imbalance", Swatch::Waiting},
                                                             {"bubbles", Swatch::Counter},
                                                             {"pause", Swatch::Annotation},
                                                             {"data_loader", Swatch::Python},
                                                             {"slow_call", Swatch::ApiCall},
                                                             {"exposed_copies", Swatch::Memory},
                                                             {"exposed_communication", Swatch::Communication},
                                                             {"slow_group", Swatch::CommunicationAndMemory},
                                                             {"unrecorded_work", Swatch::OtherWork},
                                                             {"late_profiler", Swatch::OtherWork},
                                                             {"unexplained", Swatch::OtherHost}};
    const auto found = swatches.find(finding.kind);
    return finding.rank ? Swatch::Slower : found != swatches.end() ? found->second : Swatch::Operator;
}

// A replay is of whole steps, so a time range cannot cut what follows from it.
std::string stepTitle(const JobVerdict& verdict, const Job& job)
{
    const std::string length = formatDuration(verdict.step);
    if (job.steps.empty())
        return std::string(verdict.scope.range ? "Whole trace: a" : "A") + " rank is active for " + length +
               " of the " + formatDuration(double(job.extent.length())) + " recorded";
    // The ruler shows the CPU's steps, which can be far longer or shorter.
    const bool hasGpus = std::ranges::any_of(job.ranks, [](const JobRank& rank) { return rank.data->hasDeviceWork(); });
    const std::string where = hasGpus ? " on the GPU" : "";
    if (!verdict.scope.range)
        return "A step takes " + length + where;
    const NumberSet steps = stepsTouchedBy(verdict.scope, job);
    return steps.isSingle()
               ? "The range touches step " + steps.toString() + ", which takes " + length + where
               : "The range touches steps " + steps.toString() + ", which take " + length + " each" + where;
}

// Useful work, and each loss as far as those before it leave it.
Bars stepBar(const JobVerdict& verdict, const Job& job)
{
    Bars chart{.title = stepTitle(verdict, job), .bars = {{}}, .style = BarStyle::Strip};
    const auto add = [&](std::string name, Swatch swatch, double time, RowFilter filter = {}) {
        if (time < verdict.step / 200)
            return;
        chart.series.push_back(
            {std::move(name), swatch, std::move(filter), formatFixed(100 * time / verdict.step, 0) + " %"});
        chart.bars.front().values.push_back(time);
    };
    add("Useful work", Swatch::Computation, verdict.usefulWork);
    for (const std::vector<Finding>* findings : {&verdict.findings, &verdict.elsewhere}) {
        for (const Finding& finding : *findings) {
            std::string label = wordedFor(job, wordsOfCode(finding.kind));
            if (finding.rank)
                label += ", rank " + std::to_string(*finding.rank);
            else if (finding.name && std::ranges::count(*findings, finding.kind, &Finding::kind) > 1)
                label += ", " + printable(anyNameLabel(*finding.name));
            add(std::move(label), swatchOfLoss(finding), finding.loss, filterOf(finding));
        }
    }
    add("Waiting for profilers", Swatch::OtherWork, verdict.startWait);
    add("Other", Swatch::Idle, verdict.step - chart.bars.front().sum());
    return chart;
}

Statements verdictOf(const Answer& answer, const Job& job, const Scope& scope)
{
    Statements findings = statementsOf(answer.rows.as<Finding>());
    const auto isVerdict = [](const Statement& line) {
        return line.isAlarming || line.filter->text("kind") == "undecided" || line.filter->text("kind") == "imbalance";
    };
    if (!job.collectives && job.runs.empty())
        return {{}, {{.text = "Findings appear once the job has loaded."}}};
    if (scope.range)
        findings.title = job.steps.empty() ? "Findings for the whole trace, not only the range"
                                           : "Findings for the whole steps that the range touches";
    if (job.ranks.size() > 1 && std::ranges::none_of(findings.lines, isVerdict) &&
        std::ranges::count(answer.table.notes, "culprit-out-of-scope", &Diagnostic::code) == 0)
        findings.lines.push_back(
            {.text = "No rank in scope stands out from its peers." + (canJudgeLinks(job) ? "" : " " + linksNotJudged)});
    if (findings.lines.empty())
        findings.lines.push_back({.text = withAdvice(answer.analysis->whenEmpty, job)});
    for (const Diagnostic& note : answer.table.notes) {
        if (note.code == "files-to-fetch" || note.code == "not-replayed" || note.code == "replay-untrusted" ||
            note.code == "culprit-out-of-scope")
            findings.lines.push_back({.text = printable(note.message)});
    }
    return findings;
}

void summaryCharts(Answer& summary, const AnalysisContext& context)
{
    const Job& job = context.job;
    std::vector<LinkedChart>& page = summary.charts;
    if (job.isEmpty())
        return;
    const AnalysisContext unlit{job, context.scope, context.parameters, context.execution};
    const auto addChartsOf = [&](const char* name) {
        std::ranges::move(answerOf(*findView(name), unlit).charts, std::back_inserter(page));
    };
    Facts facts = jobFacts(job, context.scope);
    if (job.isOfSnapshots()) {
        addChartsOf("memory_findings");
        if (page.empty())
            page.push_back({Statements{{}, {{.text = std::string(findView("memory_findings")->whenEmpty.why)}}}});
        page.push_back({std::move(facts)});
        addChartsOf("memory_peak");
        return;
    }
    if (!job.ranks.empty() && !job.hasTimeAxis()) {
        page.push_back({std::move(facts)});
        addChartsOf("slice_stats");
        return;
    }
    const std::vector<Answer> work = answersOf(std::array{findView("overlap"), findView("kernels")}, unlit);
    if (context.scope.range && !work.front().charts.empty()) {
        page.push_back(work.front().charts.front());
        Bars& selected = std::get<Bars>(page.back().chart);
        selected.title = "In the selected " + formatDuration(double(context.scope.range->length()));
        selected.bars.front().note.clear();
    }
    const auto verdict = verdictOn(job, context.scope, context.execution);
    if (verdict->step > 0 && verdict->hasExamined) {
        page.push_back({stepBar(*verdict, job), findView("findings")});
        facts.lines.emplace_back("Replay", formatPercent(100 * std::abs(verdict->error)) + " off the recorded time");
    }
    if (!job.ranks.empty())
        page.push_back({verdictOf(answerOf(*findView("findings"), unlit), job, context.scope), findView("findings")});
    // These are not worth reading a rank for.
    std::ranges::move(answerOf(*findView("memory_findings"),
                               {job, context.scope, context.parameters, withoutReading(context.execution)})
                          .charts,
                      std::back_inserter(page));
    page.push_back({std::move(facts)});
    addChartsOf("step_times");
    if (const Answer& overlap = work.front(); overlap.rows.size() > 0) {
        page.push_back(
            {breakdownBars(overlap.rows.as<OverlapRow>(), job.worksOnHosts() ? "Time" : "GPU time"), overlap.analysis});
        page.push_back({topKernelBars(work.back().rows.as<KernelRow>()), work.back().analysis});
    } else {
        addChartsOf("slice_stats");
    }
    if (job.ranks.empty())
        addChartsOf("memory_timeline");
}

} // namespace

Analysis summaryAnalysis()
{
    Analysis analysis{{"summary", "Summary",
                       "Where a step's time goes, the findings, facts about the job, step times, the GPU time "
                       "breakdown and the top kernels."},
                      {Topic::Summary, "Summary"}};
    analysis.charts = summaryCharts;
    return analysis;
}

} // namespace traceloom
