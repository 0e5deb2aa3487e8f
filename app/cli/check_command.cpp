#include "app/cli/commands.h"
#include "app/cli/open_job.h"
#include "app/cli/terminal.h"
#include "core/analysis/compare/checks.h"
#include "core/analysis/findings/finding.h"
#include "core/analysis/memory/memory_scope.h"
#include "core/base/format.h"
#include "core/base/text.h"
#include "core/explorer/remote/job_hosts.h"
#include "widgets/support/qt_text.h"

namespace traceloom {
namespace {

using Kind = CheckResult::Kind;

// In percent. Without its sign, 0.05 could mean 5 % as well.
double slowdownOption(const Arguments& arguments)
{
    const QString text = arguments.value("max-slowdown").value_or("5%").trimmed();
    const bool hasSign = text.endsWith('%');
    const std::optional<double> percent = parseReal(text.chopped(hasSign ? 1 : 0).trimmed().toStdString());
    if (!percent || *percent < 0 || (!hasSign && *percent > 0 && *percent < 1))
        arguments.reject("max-slowdown", "a percentage with a % sign, such as 5% or 0.5%");
    return *percent;
}

QStringList kindsOption(const Arguments& arguments)
{
    const QStringList known = QStringList(toQt(anyCulprit)) + toQtList(findingKinds) + toQtList(memoryFindingKinds);
    QStringList kinds;
    for (const QString& list : arguments.values("fail-on")) {
        for (const QString& word : list.split(',')) {
            kinds << word.trimmed();
            if (known.contains(kinds.back()))
                continue;
            const QString hint = suggestionFor(kinds.back(), known);
            throw WrongCall(QString("There is no kind of finding “%1”.%2")
                                .arg(kinds.back(), hint.isEmpty() ? " The kinds are " + known.join(", ") + "." : hint));
        }
    }
    kinds.removeDuplicates();
    return kinds;
}

CheckResult checkWarnings()
{
    if (warningCount() == 0)
        return {Kind::Passed, "strict", "No warning was raised."};
    return {Kind::Failed, "strict", counted(warningCount(), "warning was", "warnings were") + " raised."};
}

void print(const CheckResult& result)
{
    constexpr std::array words{"PASS     ", "UNKNOWN  ", "FAIL     "};
    printResult(words[std::size_t(result.kind)] + result.condition + ": " + printable(result.sentence) + '\n');
    for (const std::string& line : result.details)
        printResult("           " + printable(line) + '\n');
}

} // namespace

int runCheck(const Arguments& arguments)
{
    const bool hasBaseline = arguments.has("baseline") || arguments.has("against");
    const double mostPercent = slowdownOption(arguments);
    const QStringList kinds = kindsOption(arguments);
    if (!hasBaseline && arguments.has("max-slowdown"))
        throw WrongCall("--max-slowdown needs a run to compare with. Name it with --baseline PATH.");
    if (!hasBaseline && kinds.isEmpty() && !arguments.has("strict"))
        throw WrongCall("Name a condition: --baseline PATH, --fail-on KIND or --strict.");
    OpenJob opened(arguments, arguments.positional(), OpenJob::Purpose::Other);
    if (opened.job->ranks.empty())
        throw Failure("Nothing could be read.");
    if (isOffline(*opened.job))
        throw Failure("A job from the cache may be out of date, so it cannot be checked.");

    const AnalysisContext context{*opened.job, opened.scope, opened.parameters, opened.execution};
    std::vector<CheckResult> results;
    opened.compute([&] {
        if (hasBaseline)
            results.push_back(checkSlowdown(context, mostPercent));
        for (const QString& kind : kinds)
            results.push_back(checkFindings(context, kind.toStdString()));
    });
    opened.warnOfWhatTheWorkMet();
    if (arguments.has("strict"))
        results.push_back(checkWarnings());
    std::ranges::for_each(results, print);
    constexpr std::array statuses{0, 1, 3};
    return statuses[std::size_t(std::ranges::max(results, {}, &CheckResult::kind).kind)];
}

} // namespace traceloom
