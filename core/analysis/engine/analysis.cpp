#include "core/analysis/engine/analysis.h"

#include "core/analysis/engine/job_words.h"
#include <numeric>

namespace traceloom {
namespace {

ErasedList partOf(const Analysis& analysis, const ScopedRank& scoped, const AnalysisContext& request)
{
    const auto isStandard = [&](const Parameter* own) { return request.parameters.text(*own) == own->standard; };
    if (analysis.rows.blankRows != nullptr && std::ranges::all_of(analysis.parameters, isStandard)) {
        if (ErasedList rows = takeRows(scoped, analysis.name, analysis.columns, analysis.rows.blankRows); rows.isSet())
            return rows;
    }
    return analysis.rows.ofRank(scoped, request);
}

std::vector<const JobRank*> ranksFor(const Analysis& analysis, const AnalysisContext& request)
{
    if (!analysis.rows.ofRank)
        return {};
    if (analysis.ranksOf != nullptr)
        return analysis.ranksOf(request);
    std::vector<const JobRank*> ranks = ranksIn(request.scope, request.job);
    if (analysis.comparesRuns)
        std::ranges::copy(comparedRanksIn(request.scope, request.job), std::back_inserter(ranks));
    return ranks;
}

// By analysis. Each has a coverage of its own, which hears of the ranks that it lacks.
std::vector<std::vector<ErasedPart>> partsOf(std::span<const Analysis* const> analyses, const AnalysisContext& request,
                                             std::span<const Execution> executions)
{
    std::vector<std::vector<ErasedPart>> parts(analyses.size());
    std::vector<const JobRank*> ranks;
    std::map<const JobRank*, std::vector<ErasedPart*>> wanted; // of a rank, by analysis
    for (std::size_t which = 0; which < analyses.size(); ++which) {
        for (const JobRank* rank : ranksFor(*analyses[which], request))
            parts[which].push_back({rank});
        for (ErasedPart& part : parts[which]) {
            const auto [entry, isNew] = wanted.try_emplace(part.rank, analyses.size());
            if (isNew)
                ranks.push_back(part.rank);
            entry->second[which] = &part;
        }
    }
    const auto compute = [&](std::size_t which, const ScopedRank& scoped) {
        try {
            if (ErasedPart* part = wanted.at(&scoped.place())[which])
                part->value = partOf(*analyses[which], scoped, request);
        } catch (const DetailMissing& missing) {
            executions[which].coverage->leaveOut(scoped.place(), missing.what());
        }
    };
    forEachRankAndTask(ranks, analyses.size(), request.scope, request.execution, compute);
    for (std::vector<ErasedPart>& own : parts)
        std::erase_if(own, [](const ErasedPart& part) { return !part.value.isSet(); });
    return parts;
}

void addCharts(Answer& answer, std::vector<Chart> ofMerge, const AnalysisContext& request)
{
    const Analysis& analysis = *answer.analysis;
    if (analysis.rows.merge && answer.rows.size() == 0)
        return;
    labelNames(answer.table);
    for (Chart& chart : ofMerge)
        answer.addChart(std::move(chart));
    for (const BarRecipe& recipe : analysis.bars)
        answer.addChart(barsOf(answer.table, recipe));
    if (analysis.charts)
        analysis.charts(answer, request);
}

} // namespace

std::vector<Answer> answersHere(std::span<const Analysis* const> analyses, const AnalysisContext& request,
                                bool withCharts, std::vector<Diagnostic> earlierNotes)
{
    const std::shared_ptr<Coverage>& shared = request.execution.coverage;
    std::vector<Execution> executions(analyses.size(), request.execution);
    for (Execution& own : executions)
        own.coverage = std::make_shared<Coverage>(shared ? shared->reach() : Coverage::Reach::Files);
    std::vector<std::vector<ErasedPart>> parts = partsOf(analyses, request, executions);

    std::vector<std::size_t> order(analyses.size());
    std::iota(order.begin(), order.end(), 0);
    std::stable_partition(order.begin(), order.end(), [&](std::size_t i) { return !analyses[i]->takesNotes; });
    std::vector<Answer> answers(analyses.size());
    std::vector<Diagnostic> notes = std::move(earlierNotes);
    for (const std::size_t i : order) {
        const Analysis& analysis = *analyses[i];
        Answer& answer = answers[i];
        AnalysisContext context{request.job,   request.scope,     request.parameters,
                                executions[i], request.highlight, notes};
        answer = {&analysis, analysis.rows.merge ? analysis.rows.merge(parts[i], context) : ErasedList()};
        parts[i].clear();
        answer.table = tableOf(analysis.name, analysis.columns, answer.rows);
        if (analysis.fitColumns != nullptr)
            analysis.fitColumns(answer.table, request.parameters);
        if (const Coverage& coverage = *executions[i].coverage; !coverage.isWhole()) {
            context.notes.push_back({Severity::Warning, "ranks-left-out", analysis.name + ": " + coverage.description(),
                                     std::int64_t(coverage.leftOutCount())});
            if (shared)
                shared->include(coverage);
        }
        answer.table.notes.assign(context.notes.begin() + std::ssize(notes), context.notes.end());
        notes = std::move(context.notes);
        if (withCharts) {
            addCharts(answer, std::move(context.charts), request);
            wordFor(request.job, answer);
        } else {
            answer.rows = {};
        }
    }
    return answers;
}

std::string_view questionOf(Topic topic)
{
    constexpr std::array questions{"",
                                   "",
                                   "",
                                   "Which part of the model costs most?",
                                   "Where does the time go?",
                                   "Why is the GPU idle?",
                                   "What could be fused?",
                                   "What limits the step time?",
                                   "What would a change save?",
                                   "What fills the memory?",
                                   "Which tensors and memcpys are there?",
                                   "What does the hardware do?",
                                   "Which XLA ops cost most?",
                                   "Which rank makes the others wait?",
                                   "What differs?"};
    return questions[std::size_t(topic)];
}

void Answer::addChart(Chart chart)
{
    if (auto* bars = std::get_if<Bars>(&chart))
        tellApart(*bars);
    charts.push_back({std::move(chart), analysis});
}

const Bars& Answer::barsAt(std::size_t position) const
{
    static const Bars blank;
    const Bars* bars = position < charts.size() ? std::get_if<Bars>(&charts[position].chart) : nullptr;
    return bars != nullptr ? *bars : blank;
}

void storePartials(const Analysis& analysis, const ScopedRank& whole, RankSummary& summary)
{
    for (const StoredPartial& partial : analysis.stored)
        partial(whole, summary);
    if (analysis.rows.blankRows != nullptr)
        storeRows(summary, tableOf(analysis.name, analysis.columns, analysis.rows.ofRank(whole, {Job(), {}, {}, {}})));
}

bool lacksRanks(const Table& table)
{
    return std::ranges::count(table.notes, "ranks-left-out", &Diagnostic::code) > 0;
}

} // namespace traceloom
