#include "widgets/reports/report_verdict.h"

#include "core/analysis/engine/job_words.h"
#include "core/analysis/findings/finding.h"
#include "core/analysis/highlight/highlight_search.h"
#include "core/analysis/ranks/blame.h"
#include "core/analysis/registry.h"
#include "core/base/format.h"
#include "core/base/text.h"
#include "core/explorer/source_code.h"
#include "widgets/support/qt_text.h"
#include "widgets/timeline/painting/timeline_figure.h"

namespace traceloom {
namespace {

constexpr std::size_t ranksInVerdict = 4;
constexpr int linesInVerdict = 4;

QString cardHtml(const QString& name, const QString& html, const char* style = "")
{
    return QString("<div class=\"%1\"><dt>%2<dd>").arg(style, name) + html + "</div>";
}

QString cardsHtml(const Statement& finding, const Job& job)
{
    const RowFilter& filter = *finding.filter;
    QString cards;
    if (const std::optional<std::int64_t> rank = filter.number("rank"); rank && job.findRank(int(*rank)) != nullptr) {
        const std::string& host = job.findRank(int(*rank))->data->info.host;
        cards += cardHtml(QObject::tr("Straggler"),
                          htmlText(rankTitle(int(*rank)) + (host.empty() ? "" : " on " + host), 80), "culprit");
    }
    cards += cardHtml(QObject::tr("Cause"), htmlText(wordedFor(job, wordsOfCode(filter.text("kind").value_or("")))));
    if (finding.figure != "?")
        cards +=
            cardHtml(job.steps.empty() ? QObject::tr("Estimated saving") : QObject::tr("Estimated saving per step"),
                     htmlText(finding.figure));
    if (const std::string_view where = filter.text("where").value_or(""); !where.empty())
        cards += cardHtml(QObject::tr("Where"), "<code>" + htmlText(where, 300) + "</code>", "where");
    return "<dl class=cards>" + cards + "</dl>\n";
}

QString sourceHtml(const RowFilter& filter, const Paths& folders)
{
    const std::optional<CodeLine> code = codeLineOf(filter.text("where").value_or(""));
    if (!code || folders.empty())
        return {};
    const SourceExcerpt excerpt = findSource(*code, folders, linesInVerdict);
    QString lines;
    int number = excerpt.firstLine;
    for (const std::string& line : excerpt.lines) {
        lines += QString(number == excerpt.line ? "<mark>" : "<span>") + "<i>" + QString::number(number) + "</i>" +
                 toQt(line).toHtmlEscaped() + (number == excerpt.line ? "</mark>" : "</span>");
        ++number;
    }
    if (lines.isEmpty())
        return "<p class=muted>" + QObject::tr("The source code of that line was not found.") + "</p>\n";
    return "<pre class=source>" + lines + "</pre>\n" +
           (excerpt.problem.empty() ? "" : "<p class=muted>" + htmlText(excerpt.problem, 400) + "</p>\n");
}

// With the slices of the ranks in scope, where they can be read.
JobPtr withSlicesOf(const JobPtr& job, const Scope& scope, const Execution& execution)
{
    const auto detailed = std::make_shared<Job>(*job);
    for (JobRank& rank : detailed->ranks) {
        std::optional<JobRank> read;
        if (scope.hasRank(rank.number) && !rank.hasDetail())
            tryOnRank(rank, {}, execution, [&](const ScopedRank& scoped) { read = scoped.laidOutEntry(); });
        if (read)
            rank = std::move(*read);
    }
    return detailed;
}

// A call on the CPU is on none of the rows that are drawn, so a mark shows when its longest ran.
std::optional<Mark> markOfCpuCall(const Highlight& highlight, const JobRank& rank, const RowFilter& filter)
{
    const RankHighlight* own = rank.hasDetail() ? highlight.of(rank.number, *rank.data) : nullptr;
    if (own == nullptr || own->matches.empty())
        return std::nullopt;
    const SliceId longest =
        std::ranges::max(own->matches, {}, [&](SliceId slice) { return rank.data->duration[slice]; });
    if (!isHostSlice(rank.data->role(longest)) || rank.data->typeOf(longest).shownClass() != WorkClass::None)
        return std::nullopt;
    const std::optional<CodeLine> code = codeLineOf(filter.text("where").value_or(""));
    return Mark{rank.range(longest), rankTitle(rank.number) + ": " +
                                         (code ? code->function : rank.layout->labels[rank.data->type[longest]])};
}

Scope scopeOfPicture(const RowFilter& filter, Scope scope, const Job& job)
{
    // A straggler is judged on all steps, so its typical one may lie outside the report.
    const NumberSet touched = stepsTouchedBy(scope, job);
    if (const std::optional<std::int64_t> step = filter.number("shown_step"); step && !touched.isEmpty())
        scope = {scope.ranks, touched.contains(*step) ? NumberSet{*step} : touched};
    return withFewRanks(scope, job, ranksInVerdict, std::array{rankToShow(filter), filter.number("peer")});
}

QString captionHtml(const RowFilter& filter, const Scope& shown, const Inputs& inputs)
{
    QStringList sentences;
    const std::size_t count = ranksIn(shown, *inputs.job).size();
    if (const std::size_t all = ranksIn(inputs.scope, *inputs.job).size(); count < all)
        sentences << QObject::tr("%1 of the %2 ranks are shown.").arg(count).arg(toQt(formatCount(std::int64_t(all))));
    if (filter.number("rank") && count > 1)
        sentences << QObject::tr("The time below a rank's name is how much longer it works per step than its peers.");
    return sentences.isEmpty() ? QString() : "<p class=muted>" + sentences.join(' ') + "</p>\n";
}

Figure pictureOfFinding(const RowFilter& filter, Inputs inputs, const Scope& shown, const Execution& execution)
{
    const std::optional<std::int64_t> number = rankToShow(filter);
    inputs.scope = shown;
    inputs.job = withSlicesOf(inputs.job, inputs.scope, execution);
    inputs.highlight.reset(); // dimming would hide who waits
    const std::vector<const JobRank*> ranks = ranksIn(inputs.scope, *inputs.job);
    const JobRank* rank = number ? inputs.job->findRank(int(*number)) : ranks.empty() ? nullptr : ranks.front();
    const HighlightPtr slices = resolveHighlight(rowQuery(*findView("findings"), inputs.parameters, filter, {}),
                                                 *inputs.job, inputs.scope, withoutReading(execution));
    TimelineOverlay overlay;
    if (const std::optional<Mark> mark = rank != nullptr ? markOfCpuCall(*slices, *rank, filter) : std::nullopt)
        overlay.marks.push_back(*mark);
    const TimelineState state{.arrangement = {.rankOrder = filter.number("rank") ? "blame" : ""}};
    Figure figure = timelineFigure(inputs, state, std::move(overlay));
    figure.title.clear();
    return figure;
}

} // namespace

Scope withFewRanks(Scope scope, const Job& job, std::size_t most, std::span<const std::optional<std::int64_t>> wanted)
{
    std::vector<const JobRank*> ranks = ranksIn(scope, job);
    if (ranks.size() <= most)
        return scope;
    std::stable_partition(ranks.begin(), ranks.end(),
                          [&](const JobRank* rank) { return std::ranges::count(wanted, rank->number) > 0; });
    scope.ranks.emplace();
    for (const JobRank* rank : std::span(ranks).first(most))
        scope.ranks->insert(rank->number);
    return scope;
}

std::vector<ReportPiece> verdictPieces(const Statement& finding, const ReportRequest& request,
                                       const Execution& execution)
{
    const RowFilter& filter = *finding.filter;
    const Scope shown = scopeOfPicture(filter, request.inputs.scope, *request.inputs.job);
    return {"<section id=verdict>\n<p class=verdict>" + htmlText(finding.text) + "</p>\n" +
                cardsHtml(finding, *request.inputs.job),
            pictureOfFinding(filter, request.inputs, shown, execution),
            captionHtml(filter, shown, request.inputs) + sourceHtml(filter, request.sourceFolders) + "</section>\n"};
}

} // namespace traceloom
