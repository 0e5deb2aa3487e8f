#include "app/cli/job_options.h"

#include "core/analysis/registry.h"
#include "core/base/text.h"
#include "core/storage/rules/rules_file.h"
#include "widgets/support/qt_text.h"

namespace traceloom {
namespace {

std::optional<NumberSet> numbersOption(const Arguments& arguments, const QString& option)
{
    const std::optional<QString> text = arguments.value(option);
    std::optional<NumberSet> numbers = text ? NumberSet::parse(text->toStdString()) : std::nullopt;
    if (text && !numbers)
        arguments.reject(option, "numbers and ranges, such as 0,4-7");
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
            const QString hint = parameter == nullptr ? suggestionFor(key, keys) : QString();
            throw WrongCall(QString("--set cannot be “%1”.%2")
                                .arg(setting, hint.isEmpty()
                                                  ? " It takes KEY=VALUE, and the keys are " + keys.join(", ") + "."
                                                  : hint));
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
        arguments.reject("align-step", "one step number for both runs, or one for each as in 12:40");
    return StepPair(*own, *other);
}

} // namespace

TableFormat tableFormatOption(const Arguments& arguments)
{
    return TableFormat(arguments.choice("format", {"table", "json", "csv"}).value_or(0));
}

WorkRules rulesOption(const Arguments& arguments)
{
    const std::optional<QString> file = arguments.value("rules");
    return file ? readRulesFile(toPaths({*file}).front()) : WorkRules();
}

unsigned threadsOption(const Arguments& arguments, const QString& option)
{
    const std::optional<QString> text = arguments.value(option);
    const unsigned threads = text ? text->toUInt() : 0;
    if (text && threads == 0)
        arguments.reject(option, "a number, 1 or more");
    return threads;
}

std::uint64_t memoryOption(const Arguments& arguments, const QString& option)
{
    const std::optional<QString> text = arguments.value(option);
    const std::optional<std::uint64_t> bytes = text ? parseBytes(text->toStdString()) : 0;
    if (!bytes)
        arguments.reject(option, "a size such as 4G or 500M");
    return *bytes;
}

Scope scopeOptions(const Arguments& arguments)
{
    return {numbersOption(arguments, "ranks"), numbersOption(arguments, "steps"), rangeOption(arguments)};
}

void applyLoadOptions(const Arguments& arguments, JobRequest& request)
{
    const WorkRules rules = rulesOption(arguments);
    request.rules.insert(request.rules.begin(), rules.begin(), rules.end());
    applySettings(arguments, request.parameters);
    limitThreads(threadsOption(arguments));
    request.options.memory = memoryOption(arguments);
}

void applyComparisonOptions(const Arguments& arguments, JobRequest& request)
{
    const QStringList paths = arguments.values("against") + arguments.values("baseline");
    if (!paths.isEmpty())
        request.comparedInputs = inputPaths(paths);
    if (!paths.isEmpty() || arguments.has("align-step"))
        request.comparedSteps = alignStepOption(arguments);
}

} // namespace traceloom
