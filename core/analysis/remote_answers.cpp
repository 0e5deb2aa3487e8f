#include "core/analysis/remote_answers.h"

#include "core/analysis/answer_codec.h"
#include "core/analysis/registry.h"

// Decides where analyses run: here, or on the host of a remote job if its summaries do not answer.
namespace traceloom {
namespace {

using AnalysisList = std::vector<const Analysis*>;

const Analysis& entryNamed(const std::string& name)
{
    const Analysis* entry = findAnalysis(name) != nullptr ? findAnalysis(name) : findView(name);
    requireSense(entry != nullptr);
    return *entry;
}

// One without rows of its own asks for others, each of which may travel.
bool canTravel(const Analysis& analysis, const RemoteCaller& caller)
{
    const bool mayCompare = analysis.comparesRuns || analysis.ranksOf != nullptr;
    return analysis.rows.merge && !analysis.takesNotes && !(mayCompare && caller.lacksComparison());
}

std::vector<Answer> answersOfTravellers(const AnalysisList& analyses, const AnalysisContext& request, bool withCharts,
                                        const RemoteCaller& caller)
{
    if (!caller.isLean()) {
        const Execution atHand = withoutReading(request.execution);
        std::vector<Answer> ofSummaries = answersHere(
            analyses, {request.job, request.scope, request.parameters, atHand, request.highlight}, withCharts);
        if (!atHand.coverage->couldReachMore()) {
            if (request.execution.coverage)
                request.execution.coverage->include(*atHand.coverage);
            return ofSummaries;
        }
    }
    std::vector<Answer> answers(analyses.size());
    std::vector<std::string> names(analyses.size());
    std::ranges::transform(analyses, names.begin(), &Analysis::name);
    const auto read = [&](Decoder& in) {
        for (std::size_t i = 0; i < analyses.size(); ++i)
            answers[i] = takeAnswer(in, *analyses[i], request.parameters, withCharts);
    };
    if (caller.call(RemoteTask::Answers, encoded(std::tie(names, withCharts)), request.execution, read))
        return answers;
    return answersHere(analyses, request, withCharts);
}

std::vector<Answer> answersFromAnywhere(std::span<const Analysis* const> analyses, const AnalysisContext& request,
                                        bool withCharts)
{
    const SettingTexts& settings = request.parameters.changed();
    // Ranks outside the scope count too, since an analysis may compare with them.
    const std::optional<RemoteCaller> caller =
        RemoteCaller::ifNeeded(request.job, {}, request.execution)
            ? RemoteCaller::of(request.job, request.scope, settings, originOf(request.highlight))
            : std::nullopt;
    std::vector<Answer> answers(analyses.size());
    const auto answerThose = [&](const auto& isOne, const auto& answer) {
        AnalysisList chosen;
        std::ranges::copy_if(analyses, std::back_inserter(chosen), isOne);
        std::vector<Answer> own = chosen.empty() ? std::vector<Answer>() : answer(chosen);
        for (std::size_t i = 0, next = 0; next < own.size(); ++i) {
            if (isOne(analyses[i]))
                answers[i] = std::move(own[next++]);
        }
    };
    const auto travels = [&](const Analysis* own) { return caller && canTravel(*own, *caller); };
    const auto comesLast = [&](const Analysis* own) { return caller && own->takesNotes; };
    const auto answerHere = [&](const AnalysisList& chosen) {
        std::vector<Diagnostic> notes;
        for (const Answer& answer : comesLast(chosen.front()) ? std::span(answers) : std::span<Answer>())
            notes.insert(notes.end(), answer.table.notes.begin(), answer.table.notes.end());
        return answersHere(chosen, request, withCharts, std::move(notes));
    };
    answerThose(travels,
                [&](const AnalysisList& chosen) { return answersOfTravellers(chosen, request, withCharts, *caller); });
    answerThose([&](const Analysis* own) { return !travels(own) && !comesLast(own); }, answerHere);
    answerThose(comesLast, answerHere);

    const std::optional<RemoteCaller> later = RemoteCaller::of(request.job, request.scope, settings);
    for (Answer& answer : answers) {
        if (later && canTravel(*answer.analysis, *later) && !lacksRanks(answer.table))
            answer.remote = later;
    }
    return answers;
}

} // namespace

std::vector<Answer> answersOf(std::span<const Analysis* const> analyses, const AnalysisContext& request)
{
    return answersFromAnywhere(analyses, request, true);
}

Answer answerOf(const Analysis& analysis, const AnalysisContext& request)
{
    return std::move(answersOf(std::array{&analysis}, request).front());
}

std::vector<Table> runAnalyses(std::span<const Analysis* const> analyses, const Job& job, const Scope& scope,
                               const Execution& execution, const Parameters& parameters)
{
    std::vector<Table> tables;
    for (Answer& answer : answersFromAnywhere(analyses, {job, scope, parameters, execution}, false))
        tables.push_back(std::move(answer.table));
    return tables;
}

std::vector<char> Answer::litRows(const Highlight* highlight, const std::stop_token& stop) const
{
    if (highlight == nullptr || !analysis->isLit)
        return {};
    const auto findHere = [&](const Execution& execution) {
        const LitSlices slices(*highlight, execution);
        std::vector<char> isLit(rows.size());
        for (std::size_t row = 0; row < rows.size(); ++row)
            isLit[row] = analysis->isLit(rows[row], slices) ? 1 : 0;
        return isLit;
    };
    const Execution reading{stop, std::make_shared<Coverage>()};
    if (!remote)
        return findHere(reading);
    const Execution atHand = withoutReading(reading);
    std::vector<char> isLit = findHere(atHand);
    if (rows.isSet() && !atHand.coverage->couldReachMore())
        return isLit;
    isLit.clear();
    remote->withHighlight(originOf(highlight))
        .call(RemoteTask::LitRows, encoded(analysis->name), reading, [&](Decoder& in) {
            const auto flags = in.take<std::string>();
            requireSense(flags.size() == table.rows.size());
            isLit.assign(flags.begin(), flags.end());
        });
    return isLit;
}

void serveAnswers(Decoder& arguments, const AnalysisContext& context, Encoder& result)
{
    AnalysisList analyses;
    for (const std::string& name : arguments.take<std::vector<std::string>>())
        analyses.push_back(&entryNamed(name));
    for (const Answer& answer : answersHere(analyses, context, arguments.take<bool>()))
        putAnswer(result, answer);
}

void serveLitRows(Decoder& arguments, const AnalysisContext& context, Encoder& result)
{
    const Answer answer = answerOf(entryNamed(arguments.take<std::string>()),
                                   {context.job, context.scope, context.parameters, context.execution});
    const std::vector<char> isLit = answer.litRows(context.highlight, context.execution.stop);
    result.put(std::string(isLit.begin(), isLit.end()));
}

} // namespace traceloom
