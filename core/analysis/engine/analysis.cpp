#include "core/analysis/engine/analysis.h"

#include "core/analysis/engine/kept_answers.h"
#include "core/base/text.h"

#include <numeric>

namespace traceloom {
namespace {

std::vector<Row> joinRows(std::vector<std::any>& parts)
{
    std::vector<Row> rows;
    for (std::any& part : parts) {
        auto& own = std::any_cast<std::vector<Row>&>(part);
        std::move(own.begin(), own.end(), std::back_inserter(rows));
    }
    return rows;
}

// Ranks in memory are shared out analysis by analysis. One that has to be read is read once for all.
void computeParts(std::span<const Analysis* const> analyses, std::span<const JobRank* const> ranks,
                  const AnalysisContext& context, std::vector<std::vector<std::any>>& parts,
                  std::span<const Execution> executions)
{
    const Execution& execution = context.execution;
    announceReading(ranks, execution);
    parallelFor(ranks.size() * analyses.size(), execution, [&](std::size_t task) {
        const std::size_t position = task / analyses.size();
        const std::size_t first = task % analyses.size();
        const JobRank& rank = *ranks[position];
        const std::size_t end = rank.hasDetail() ? first + 1 : first == 0 ? analyses.size() : first;
        const ScopedRank scoped(rank, context.scope, execution.stop, execution.coverage.get());
        for (std::size_t which = first; which < end; ++which) {
            try {
                if (position < parts[which].size())
                    parts[which][position] = analyses[which]->ofRank(scoped, context.parameters);
            } catch (const DetailMissing& missing) {
                executions[which].coverage->leaveOut(rank, missing.what());
            }
        }
    });
    for (std::vector<std::any>& own : parts)
        std::erase_if(own, [](const std::any& part) { return !part.has_value(); });
}

// For rows that name a rank and its peer.
void noteFilesToFetch(const Table& table, AnalysisContext& context)
{
    constexpr std::size_t mostFiles = 6;
    std::vector<std::string> files;
    for (const Row& row : table.rows) {
        for (const char* column : {"rank", "peer"}) {
            const auto* number = std::get_if<std::int64_t>(&row[table.columnIndex(column)]);
            const JobRank* rank = number != nullptr ? context.job.findRank(int(*number)) : nullptr;
            for (const std::string& file :
                 rank != nullptr && rank->source ? rank->source->absentFiles() : std::vector<std::string>()) {
                if (std::ranges::count(files, file) == 0)
                    files.push_back(file);
            }
        }
    }
    if (!files.empty())
        context.notes.push_back(
            {Severity::Info, "files-to-fetch",
             "To see this on the timeline, copy " + shortList(files, mostFiles) + " beside the index.",
             std::ssize(files)});
}

} // namespace

std::string_view questionOf(Topic topic)
{
    constexpr std::array questions{"",
                                   "Where does the time go?",
                                   "Why is the GPU idle?",
                                   "What could be fused?",
                                   "What bounds the step?",
                                   "What fills the memory?",
                                   "What does the hardware do?",
                                   "Which XLA ops cost most?",
                                   "Which rank makes the others wait?",
                                   "What differs?"};
    return questions[std::size_t(topic)];
}

Analysis keepingRows(Analysis analysis)
{
    analysis.keep = [name = analysis.name, compute = analysis.ofRank](const ScopedRank& whole, RankSummary& summary) {
        keepAnswer(summary, name, std::any_cast<std::vector<Row>>(compute(whole, {})));
    };
    analysis.ofRank = [whole = analysis](const ScopedRank& scoped, const Parameters& parameters) -> std::any {
        const bool isStandard = std::ranges::all_of(
            whole.parameters, [&](const Parameter* own) { return parameters.text(*own) == own->standard; });
        auto rows = isStandard ? keptWholeAnswer<std::vector<Row>>(scoped, whole.name) : std::nullopt;
        if (!rows)
            return whole.ofRank(scoped, parameters);
        for (Row& row : *rows) {
            row.resize(whole.columns.size());
            row.front() = scoped.number();
        }
        return std::move(*rows);
    };
    return analysis;
}

std::vector<Table> runAnalyses(std::span<const Analysis* const> analyses, const Job& job, const Scope& scope,
                               const Execution& execution, const Parameters& parameters)
{
    std::vector<const JobRank*> ranks = ranksIn(scope, job);
    const std::size_t ownCount = ranks.size();
    std::ranges::copy(comparedRanksIn(scope, job), std::back_inserter(ranks));
    std::vector<std::vector<std::any>> parts;
    for (const Analysis* analysis : analyses)
        parts.emplace_back(!analysis->ofRank ? 0 : analysis->comparesRuns ? ranks.size() : ownCount);
    std::vector<Execution> executions(analyses.size(), execution);
    for (Execution& own : executions)
        own.coverage =
            std::make_shared<Coverage>(execution.coverage ? execution.coverage->reach() : Coverage::Reach::Files);
    computeParts(analyses, ranks, {job, scope, parameters, execution}, parts, executions);

    // The diagnostics come last, to take in the notes of the others.
    std::vector<std::size_t> order(analyses.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](std::size_t i) { return analyses[i]->name == "diagnostics"; });
    std::vector<Table> tables(analyses.size());
    std::vector<Diagnostic> notes;
    for (const std::size_t i : order) {
        const Analysis& analysis = *analyses[i];
        AnalysisContext context{job, scope, parameters, executions[i], notes};
        tables[i] = {analysis.name, analysis.columns,
                     analysis.merge ? analysis.merge(parts[i], context) : joinRows(parts[i])};
        if (analysis.view.setsScope)
            noteFilesToFetch(tables[i], context);
        if (const Coverage& coverage = *executions[i].coverage; !coverage.isWhole()) {
            context.notes.push_back({Severity::Warning, "ranks-left-out", analysis.name + ": " + coverage.description(),
                                     std::int64_t(coverage.leftOutCount())});
            if (execution.coverage)
                execution.coverage->include(coverage);
        }
        tables[i].notes.assign(context.notes.begin() + std::ssize(notes), context.notes.end());
        notes = std::move(context.notes);
    }
    return tables;
}

std::string adviceFor(const Job& job, const std::string& text)
{
    if (job.ranks.empty() ||
        !std::ranges::all_of(job.ranks, [](const JobRank& rank) { return rank.data->info.producer != "PyTorch"; }))
        return text;
    constexpr std::array signs{"ProfilerActivity",       "torch.",       "a schedule", "=True", "_ExperimentalConfig",
                               "ExecutionTraceObserver", "export_memory"};
    std::string kept;
    for (std::size_t start = 0; start < text.size();) {
        const std::size_t end = std::min(text.find(". ", start), text.size() - 1) + 2;
        const std::string_view sentence = std::string_view(text).substr(start, end - start);
        if (start == 0 || std::ranges::none_of(signs, [&](const char* sign) { return mentions(sentence, sign); }))
            kept += sentence;
        start = end;
    }
    if (text == noDeviceWork)
        kept += "In this format, classification rules say which slices count as such.";
    return std::string(trimmed(kept));
}

bool lacksRanks(const Table& table)
{
    return std::ranges::count(table.notes, "ranks-left-out", &Diagnostic::code) > 0;
}

ChartMaker barCharts(std::vector<BarRecipe> recipes)
{
    return [recipes = std::move(recipes)](const Table& table, const AnalysisContext&) {
        std::vector<Chart> charts;
        for (const BarRecipe& recipe : recipes)
            charts.emplace_back(barsOf(table, recipe));
        return charts;
    };
}

} // namespace traceloom
