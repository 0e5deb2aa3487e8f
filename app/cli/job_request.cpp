#include "app/cli/job_request.h"

#include "app/cli/terminal.h"
#include "core/analysis/registry.h"
#include "core/base/text.h"
#include "core/explorer/residency.h"
#include "core/storage/rules/rules_file.h"
#include "widgets/controls/output_file.h"
#include "widgets/support/qt_text.h"

#include <QFileInfo>

namespace traceloom {
namespace {

std::optional<NumberSet> numbersOption(const Arguments& arguments, const QString& option)
{
    const std::optional<QString> text = arguments.value(option);
    std::optional<NumberSet> numbers = text ? NumberSet::parse(text->toStdString()) : std::nullopt;
    if (text && !numbers)
        arguments.reject(option, "numbers and runs of them, such as 0,4-7");
    return numbers;
}

// From the job's start. Either end may be left open.
std::optional<TimeRange> rangeOption(const Arguments& arguments)
{
    const std::optional<QString> value = arguments.value("range");
    if (!value)
        return std::nullopt;
    const std::string text = value->toStdString();
    const std::vector<std::string_view> ends = split(text, ':');
    const std::optional<Nanos> start = ends.front().empty() ? 0 : parseDuration(ends.front());
    const std::optional<Nanos> end = ends.back().empty() ? maxTime : parseDuration(ends.back());
    if (ends.size() != 2 || !start || !end || *start < 0 || *start >= *end)
        arguments.reject("range", "a start and a later end with their units (ns, us, ms or s), such as 10ms:25ms");
    return TimeRange{*start, *end};
}

unsigned threadsOption(const Arguments& arguments)
{
    const std::optional<QString> text = arguments.value("threads");
    const unsigned threads = text ? text->toUInt() : 0;
    if (text && threads == 0)
        arguments.reject("threads", "a number from 1");
    return threads;
}

void applySettings(const Arguments& arguments, Parameters& parameters)
{
    for (const QString& setting : arguments.values("set")) {
        const QString key = setting.section('=', 0, 0);
        const QString value = setting.section('=', 1);
        const Parameter* parameter = findParameter(key.toStdString());
        if (parameter == nullptr || !setting.contains('=')) {
            QStringList keys;
            for (const Parameter* known : allParameters())
                keys << toQt(known->key);
            throw WrongCall(QString("--set cannot be “%1”. It takes KEY=VALUE, and the keys are %2.")
                                .arg(setting, keys.join(", ")));
        }
        if (!parameters.set(*parameter, value.toStdString()))
            throw WrongCall(
                QString("The setting %1 cannot be “%2”. It takes %3.").arg(key, value, toQt(parameter->expectation())));
    }
}

std::optional<StepPair> alignStepOption(const Arguments& arguments)
{
    const std::optional<QString> text = arguments.value("align-step");
    if (!text)
        return std::nullopt;
    const auto own = parseInteger(text->section(':', 0, 0).toStdString());
    const auto other = text->contains(':') ? parseInteger(text->section(':', 1).toStdString()) : own;
    if (!own || !other)
        arguments.reject("align-step", "a step of both runs, or one of each as in 12:40");
    return StepPair(*own, *other);
}

JobPtr loadAndReport(const QStringList& paths, const LoadOptions& options)
{
    JobLoader loader(toPaths(paths), options);
    JobPtr job = loadWithProgress(loader);
    printDiagnostics(job->diagnostics);
    if (const std::string notice = overBudgetNotice(*job); !notice.empty())
        printProblem("warning", notice);
    return job;
}

void warnOfEmptyScope(const Scope& scope, const Job& job)
{
    NumberSet ranks;
    NumberSet steps;
    bool hasStep = false;
    for (const JobRank& rank : job.ranks)
        ranks.insert(rank.number);
    for (const Step& step : job.steps) {
        steps.insert(step.number);
        hasStep = hasStep || (scope.steps && scope.steps->contains(step.number));
    }
    if (ranksIn(scope, job).empty())
        printProblem("warning", "No rank is in scope. The job has " + ranks.toString() + ".");
    if (scope.steps && !hasStep)
        printProblem("warning",
                     "No step is in scope. The job has " + (steps.isEmpty() ? "none" : steps.toString()) + ".");
    if (scope.range && scope.range->start > job.extent.end)
        printProblem("warning", "The range begins after the job, which is " +
                                    formatDuration(double(job.extent.length())) + " long.");
}

} // namespace

WorkRules rulesOption(const Arguments& arguments)
{
    const std::optional<QString> file = arguments.value("rules");
    return file ? readRulesFile(toPaths({*file}).front()) : WorkRules();
}

std::uint64_t memoryOption(const Arguments& arguments)
{
    const std::optional<QString> text = arguments.value("memory");
    const std::optional<std::uint64_t> bytes = text ? parseBytes(text->toStdString()) : 0;
    if (!bytes)
        arguments.reject("memory", "a size such as 4G or 500M");
    return *bytes;
}

LoadOptions requestedLoadOptions(const Arguments& arguments, Parameters& parameters, const WorkRules& laterRules)
{
    WorkRules rules = rulesOption(arguments);
    rules.insert(rules.end(), laterRules.begin(), laterRules.end());
    applySettings(arguments, parameters);
    LoadOptions options = loadOptionsFor(parameters, std::move(rules));
    limitThreads(threadsOption(arguments));
    options.memory = memoryOption(arguments);
    return options;
}

void warnOfRanksLeftOut(const Execution& execution)
{
    if (!execution.coverage->isWhole())
        printProblem("warning", execution.coverage->description());
}

RequestedJob loadRequestedJob(const Arguments& arguments, const QStringList& paths, bool withLayouts)
{
    const Scope asked{numbersOption(arguments, "ranks"), numbersOption(arguments, "steps"), rangeOption(arguments)};
    RequestedJob requested{.execution = {{}, std::make_shared<Coverage>()}};
    if (paths.isEmpty())
        throw WrongCall("Give at least one trace file or folder.");
    if (paths.size() == 1 && isSavedView(paths.front()))
        requested.view = readSavedView(paths.front());

    requested.parameters = requested.view ? requested.view->parameters : Parameters();
    LoadOptions options =
        requestedLoadOptions(arguments, requested.parameters, requested.view ? requested.view->rules : WorkRules());
    QStringList against = arguments.values("against");
    std::optional<StepPair> steps = alignStepOption(arguments);
    if (against.isEmpty() && requested.view) {
        against = requested.view->comparedInputs;
        steps = steps ? steps : requested.view->comparedSteps;
    }

    options.withLayouts = withLayouts;
    requested.job = loadAndReport(requested.view ? requested.view->inputs : paths, options);
    if (!against.isEmpty() && !requested.job->ranks.empty()) {
        options.memoryHeld = bytesHeldBy(*requested.job);
        JobPtr other = loadAndReport(against, options);
        if (other->ranks.empty())
            throw Failure("Nothing of the run to compare with could be read.");
        requested.job = comparedWith(*requested.job, std::move(other), steps);
    }
    const Job& job = *requested.job;

    Scope& scope = requested.scope;
    scope = requested.view ? requested.view->scope : Scope();
    scope.ranks = asked.ranks ? asked.ranks : scope.ranks;
    if (asked.steps || asked.range) {
        scope.steps = asked.steps;
        scope.range = asked.range ? std::optional(asked.range->shifted(job.extent.start)) : std::nullopt;
        // One nanosecond more, so that a slice of no length at the very end stays in.
        if (scope.range && scope.range->start <= job.drawnExtent().end)
            scope.range->end = std::min(scope.range->end, job.drawnExtent().end + 1);
    }
    if (!job.ranks.empty())
        warnOfEmptyScope(scope, job);
    return requested;
}

void writeOutput(const QString& path, const QByteArray& content, const Job& job)
{
    for (const std::string& file : QFileInfo::exists(path) ? job.files() : std::vector<std::string>()) {
        if (QFileInfo(toQt(file)) == QFileInfo(path))
            throw Failure(path + ": This is one of the traces, and is not overwritten.");
    }
    if (const QString problem = writeWholeFile(path, content); !problem.isEmpty())
        throw Failure(problem);
}

} // namespace traceloom
