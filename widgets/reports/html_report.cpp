#include "widgets/reports/html_report.h"

#include "core/analysis/engine/job_words.h"
#include "core/analysis/registry.h"
#include "core/analysis/relevance.h"
#include "widgets/analysis/analysis_page.h"
#include "widgets/reports/report_marks.h"
#include "widgets/reports/report_table.h"
#include "widgets/reports/report_verdict.h"
#include "widgets/reports/view_figure.h"
#include "widgets/support/qt_text.h"
#include "widgets/timeline/painting/timeline_figure.h"

#include <QRegularExpression>

namespace traceloom {
namespace {

constexpr std::size_t rowsInReport = 12;
constexpr std::size_t diagnosticsInReport = 200;
constexpr int reportWidth = 1240;

QString statementsHtml(const Statements& statements)
{
    QString html = statements.title.empty() ? "" : "<h3>" + htmlText(statements.title) + "</h3>\n";
    html += "<div class=findings>";
    for (const Statement& line : statements.lines)
        html += (line.isAlarming ? "<b class=culprit>" : "<b>") + htmlText(line.figure) +
                (line.filter ? "</b><span>" : "</b><span class=muted>") + htmlText(line.text) + "</span>\n";
    return html + "</div>\n";
}

class ReportComposer {
public:
    ReportComposer(const ReportRequest& request, const Execution& execution)
        : m_request(request), m_inputs(request.inputs), m_execution(execution)
    {
        const Relevance relevance(job());
        std::vector<const Analysis*> wanted;
        for (const Analysis* view : views()) {
            if (relevance.applies(*view) && !view->setsScope && (!view->comparesRuns || job().comparison) &&
                (view->suitsReport == nullptr || view->suitsReport(job())))
                wanted.push_back(view);
        }
        wanted.push_back(findAnalysis("diagnostics"));
        for (Answer& answer : answersOf(wanted, contextOf(m_inputs, execution))) {
            if (answer.analysis->isTable())
                m_pages.push_back(pageOf(std::move(answer)));
            else
                m_pictures.push_back(std::move(answer));
        }
    }

    std::vector<ReportPiece> compose(const Theme& theme) &&
    {
        std::vector<LinkedChart> overview = addFindings();
        std::ranges::move(markPieces(m_request, m_straggler), std::back_inserter(m_pieces));
        const auto contentsAt = std::ssize(m_pieces);
        // Where there is no verdict to read first, what the job is about stands open.
        const bool opensFirst = !m_hasVerdict;
        if (job().comparison)
            addTopic(Topic::Comparison, true);
        beginSection(QObject::tr("The job at a glance"), opensFirst);
        m_pieces.emplace_back(boardFigure({}, {}, Board(std::move(overview))));
        addViews(opensFirst && !job().hasTimeAxis());
        addTopic(Topic::Ranks);
        for (auto topic = int(Topic::Model); topic < int(Topic::Ranks); ++topic)
            addTopic(Topic(topic), job().isOfSnapshots());
        addDiagnostics();
        add("</details>\n</main>\n</html>\n");
        m_pieces.insert(m_pieces.begin() + contentsAt,
                        "<h2>" + QObject::tr("Contents") + "</h2>\n<nav>" + m_contents + "</nav>\n" + coverageHtml());
        m_pieces.insert(m_pieces.begin(), headHtml(theme));
        return std::move(m_pieces);
    }

private:
    const Job& job() const { return *m_inputs.job; }
    static Topic topicOf(const Answer& answer) { return answer.analysis->topic; }
    void add(const QString& html) { m_pieces.emplace_back(html); }
    QString proseHtml(std::string_view prose) const { return htmlText(wordedFor(job(), prose)); }

    QString headHtml(const Theme& theme) const
    {
        const QString title = m_request.title.isEmpty() ? htmlText(job().title, 200) : m_request.title.toHtmlEscaped();
        QString subtitle = subtitleFor(m_inputs);
        if (const QString name = printableText(job().title) + " · ";
            m_request.title.isEmpty() && subtitle.startsWith(name))
            subtitle.remove(0, name.size());
        return "<!DOCTYPE html>\n<html lang=en>\n<meta charset=utf-8>\n<meta name=viewport "
               "content=\"width=device-width\">\n<meta http-equiv=Content-Security-Policy content=\"default-src "
               "'none'; "
               "img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n<title>" +
               title + " – Traceloom</title>\n<style>\n" + styleSheetOf(":/report.css", theme) +
               "</style>\n<main>\n<h1>" + title + "</h1>\n<p class=muted>" + subtitle.toHtmlEscaped() + "</p>\n";
    }

    QString coverageHtml() const
    {
        const Coverage* coverage = m_execution.coverage.get();
        return coverage == nullptr || coverage->isWhole()
                   ? QString()
                   : "<p>" + QObject::tr("Some pictures and tables of this report need the traces of every rank. ") +
                         htmlText(coverage->description()) + "</p>\n";
    }

    // A link to an anchor within a folded section unfolds it.
    void beginSection(const QString& title, bool isOpen = false)
    {
        const QString anchor = QString("part%1").arg(++m_sectionCount);
        m_contents += "<a href=\"#" + anchor + "\">" + title + "</a>";
        add(QString(m_sectionCount > 1 ? "</details>\n" : "") + (isOpen ? "<details open>" : "<details>") +
            "<summary>" + title + "</summary><div id=" + anchor + "></div>\n");
    }

    // Returns the summary's other charts.
    std::vector<LinkedChart> addFindings()
    {
        std::vector<LinkedChart> charts = std::move(std::ranges::find(m_pictures, Topic::Summary, topicOf)->charts);
        const auto rest = std::ranges::find_if(
            charts, [](const LinkedChart& own) { return std::holds_alternative<Facts>(own.chart); });
        std::vector<LinkedChart> strips;
        QString sentences;
        for (LinkedChart& own : std::span(charts.begin(), rest)) {
            if (auto* statements = std::get_if<Statements>(&own.chart)) {
                if (own.analysis == findView("findings"))
                    takeVerdict(statements->lines);
                sentences += statements->lines.empty() ? QString() : statementsHtml(*statements);
            } else {
                strips.push_back(std::move(own));
            }
        }
        if (!strips.empty())
            m_pieces.emplace_back(boardFigure({}, {}, Board(std::move(strips))));
        add(sentences);
        charts.erase(charts.begin(), rest);
        return charts;
    }

    void takeVerdict(std::vector<Statement>& findings)
    {
        if (const auto culprit = std::ranges::find(findings, true, &Statement::isAlarming); culprit != findings.end())
            m_straggler = culprit->filter->number("rank");
        if (findings.empty() || !findings.front().filter)
            return;
        std::ranges::move(verdictPieces(findings.front(), m_request, m_execution), std::back_inserter(m_pieces));
        findings.erase(findings.begin());
        m_hasVerdict = true;
    }

    // Each is added once.
    void addPictures(Topic topic, bool withFlames = true)
    {
        for (Answer& answer : m_pictures) {
            if (topicOf(answer) == topic && (withFlames || !answer.analysis->flame) &&
                (answer.analysis->flame ? answer.rows.as<FlameGraph>().front().frames.front().total > 0
                                        : !answer.charts.empty()))
                m_pieces.emplace_back(figureOf(std::exchange(answer, {answer.analysis}), m_inputs));
        }
    }

    void addViews(bool isOpen)
    {
        if (ranksIn(m_inputs.scope, job()).empty() || job().isOfSnapshots())
            return;
        beginSection(job().hasTimeAxis() ? proseHtml("Timeline, kernels and flame graph") : QObject::tr("Flame graph"),
                     isOpen);
        if (job().hasTimeAxis()) {
            Inputs shown = m_inputs;
            shown.scope = withFewRanks(shown.scope, job(), ranksOnReportTimeline, {&m_straggler, 1});
            TimelineState state{.arrangement = defaultArrangement(job(), shown.scope)};
            state.arrangement.showsGpuOnly = true;
            m_pieces.emplace_back(timelineFigure(shown, state, {}));
        }
        addPictures(Topic::Headline);
    }

    void addTopic(Topic topic, bool isOpen = false)
    {
        bool hasSection = false;
        for (const AnalysisPage& page : m_pages) {
            if (page.analysis->topic != topic || page.table().rows.empty())
                continue;
            if (!std::exchange(hasSection, true)) {
                beginSection(proseHtml(questionOf(topic)), isOpen);
                addPictures(topic, false);
            }
            add("<h3>" + proseHtml(page.analysis->title) + "</h3>\n<p class=muted>" +
                proseHtml(page.analysis->explanation + " " + withoutClicks(page.analysis->howToRead)) + "</p>\n");
            for (const Diagnostic& note : page.table().notes)
                add("<p>" + htmlText(note.message) + "</p>\n");
            if (!page.board.entries().empty())
                m_pieces.emplace_back(boardFigure({}, {}, page.board));
            add(tableHtml(page.table(), rowsInReport, m_straggler));
        }
        addPictures(topic);
    }

    void addDiagnostics()
    {
        const auto warnings = std::ranges::count_if(
            job().diagnostics, [](const Diagnostic& diagnostic) { return diagnostic.severity != Severity::Info; });
        beginSection(QObject::tr("Diagnostics") + (warnings > 0 ? ": " + toQt(counted(warnings, "warning")) : ""));
        Table diagnostics = m_pages.back().table();
        for (Column& column : diagnostics.columns)
            column.isForScripts = column.name != "severity" && column.name != "message" && column.name != "code";
        add(diagnostics.rows.empty() ? "<p>" + htmlText(m_pages.back().analysis->whenEmpty.why) + "</p>\n"
                                     : tableHtml(diagnostics, diagnosticsInReport));
        QString missing;
        for (const AnalysisPage& page : m_pages) {
            if (page.analysis->topic != Topic::None && page.table().rows.empty() && !lacksRanks(page.table()))
                missing += "<dt>" + proseHtml(page.analysis->title) + "<dd>" +
                           proseHtml(withAdvice(page.analysis->whenEmpty, job())) + '\n';
        }
        if (!missing.isEmpty())
            add("<h3>" + QObject::tr("What these traces cannot show") + "</h3>\n<dl>" + missing + "</dl>\n");
    }

    const ReportRequest& m_request;
    const Inputs& m_inputs;
    const Execution& m_execution;
    std::vector<AnalysisPage> m_pages; // the diagnostics last
    std::vector<Answer> m_pictures;    // of the views that are no tables
    std::vector<ReportPiece> m_pieces;
    std::optional<std::int64_t> m_straggler;
    bool m_hasVerdict = false;
    QString m_contents;
    int m_sectionCount = 0;
};

} // namespace

std::vector<ReportPiece> composeReport(const ReportRequest& request, const Theme& theme, const Execution& execution)
{
    return ReportComposer(request, execution).compose(theme);
}

QByteArray renderPiece(const ReportPiece& piece, const Theme& theme)
{
    if (const auto* html = std::get_if<QString>(&piece))
        return html->toUtf8();
    const QByteArray svg = renderSvg(std::get<Figure>(piece), {{reportWidth, 0}, 1, &theme});
    // Its own title would be a tooltip over the whole picture.
    return QString::fromUtf8(svg.mid(svg.indexOf("<svg")))
        .remove(QRegularExpression(R"(<title>[^<]*</title>\s*<desc>[^<]*</desc>)"))
        .toUtf8();
}

} // namespace traceloom
