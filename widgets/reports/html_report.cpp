#include "widgets/reports/html_report.h"

#include "core/analysis/registry.h"
#include "core/base/format.h"
#include "widgets/analysis/analysis_page.h"
#include "widgets/controls/output_file.h"
#include "widgets/reports/view_figure.h"
#include "widgets/support/qt_text.h"
#include "widgets/timeline/painting/timeline_figure.h"

#include <QProgressDialog>
#include <QTimer>

#include <span>

namespace traceloom {
namespace {

constexpr std::size_t rowsInReport = 12;
constexpr std::size_t diagnosticsInReport = 200;
constexpr std::size_t ranksOnReportTimeline = 16;
constexpr int reportWidth = 1240;

QString tableHtml(const Table& table, std::size_t mostRows)
{
    QString html = "<table><tr>";
    for (const Column& column : table.columns) {
        if (!column.isForScripts)
            html += (column.unit <= Unit::Name ? "<th class=text>" : "<th>") + htmlText(column.title);
    }
    for (const Row& row : std::span(table.rows).first(std::min(table.rows.size(), mostRows))) {
        html += "\n<tr>";
        for (std::size_t i = 0; i < row.size(); ++i) {
            const Column& column = table.columns[i];
            if (column.isForScripts)
                continue;
            const std::string shown = shownText(row[i], column);
            const auto* full = column.unit == Unit::Name ? std::get_if<std::string>(&row[i]) : nullptr;
            html += column.unit > Unit::Name ? "<td"
                    : shown.size() < 30      ? "<td class=\"text short\""
                                             : "<td class=text";
            html += (full != nullptr && *full != shown ? " title=\"" + htmlText(*full, 600) + "\">" : ">") +
                    htmlText(shown, column.unit == Unit::Name ? 160 : 1000);
        }
    }
    html += "</table>\n";
    if (table.rows.size() > mostRows)
        html += "<p class=muted>" +
                QObject::tr("The first %1 of %2 rows of <code>traceloom report %3</code>.")
                    .arg(mostRows)
                    .arg(toQt(formatCount(std::ssize(table.rows))), toQt(table.name)) +
                "</p>\n";
    return html;
}

class ReportComposer {
public:
    ReportComposer(Inputs inputs, const Execution& execution) : m_inputs(std::move(inputs)), m_execution(execution)
    {
        std::vector<const Analysis*> wanted;
        for (const Analysis* view : views()) {
            const bool applies = !job().isOfSnapshots() || view->topic == Topic::Summary ||
                                 view->topic == Topic::Allocations || view->name == "memory_diff";
            if (applies && !view->setsScope && (!view->comparesRuns || job().comparison) &&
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
        addSummary();
        if (job().comparison)
            addTopic(Topic::Comparison);
        addViews();
        for (auto topic = int(Topic::Model); topic < int(Topic::Comparison); ++topic)
            addTopic(Topic(topic));
        addDiagnostics();
        const QString title = htmlText(job().title, 200);
        m_pieces.insert(m_pieces.begin(), "<!DOCTYPE html>\n<html lang=en>\n<meta charset=utf-8>\n<meta name=viewport "
                                          "content=\"width=device-width\">\n"
                                          "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; "
                                          "style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n<title>" +
                                              title + " – Traceloom</title>\n<style>\n" +
                                              styleSheetOf(":/report.css", theme) + "</style>\n<main>\n<h1>" + title +
                                              "</h1>\n<p class=muted>" + subtitleFor(m_inputs).toHtmlEscaped() +
                                              "</p>\n" + coverageHtml() + "<nav>" + m_contents + "</nav>\n");
        add("</main>\n</html>\n");
        return std::move(m_pieces);
    }

private:
    const Job& job() const { return *m_inputs.job; }
    static Topic topicOf(const Answer& answer) { return answer.analysis->topic; }
    void add(const QString& html) { m_pieces.emplace_back(html); }

    QString coverageHtml() const
    {
        const Coverage* coverage = m_execution.coverage.get();
        return coverage == nullptr || coverage->isWhole()
                   ? QString()
                   : "<p>" + QObject::tr("Some parts lack ranks. ") + htmlText(coverage->description()) + "</p>\n";
    }

    void addHeading(const QString& title)
    {
        const QString anchor = QString("part%1").arg(++m_headingCount);
        m_contents += "<a href=\"#" + anchor + "\">" + title + "</a>";
        add("<h2 id=" + anchor + '>' + title + "</h2>\n");
    }

    void addSummary()
    {
        addHeading(QObject::tr("Summary"));
        std::vector<LinkedChart> charts = std::move(std::ranges::find(m_pictures, Topic::Summary, topicOf)->charts);
        if (!charts.empty() && std::holds_alternative<Bars>(charts.front().chart)) {
            m_pieces.emplace_back(boardFigure({}, {}, Board({std::move(charts.front())})));
            charts.erase(charts.begin());
        }
        while (!charts.empty() && std::holds_alternative<Statements>(charts.front().chart)) {
            const auto& findings = std::get<Statements>(charts.front().chart);
            add((findings.title.empty() ? "" : "<h3>" + htmlText(findings.title) + "</h3>\n") + "<div class=findings>");
            for (const Statement& line : findings.lines)
                add((line.isAlarming ? "<b class=culprit>" : "<b>") + htmlText(line.figure) + "</b><span>" +
                    htmlText(line.text) + "</span>\n");
            add("</div>\n");
            charts.erase(charts.begin());
        }
        m_pieces.emplace_back(boardFigure({}, {}, Board(std::move(charts))));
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

    void addViews()
    {
        const std::vector<const JobRank*> ranks = ranksIn(m_inputs.scope, job());
        if (ranks.empty() || job().isOfSnapshots())
            return;
        addHeading(QObject::tr("Timeline, kernels and stacks"));
        Inputs shown = m_inputs;
        if (ranks.size() > ranksOnReportTimeline) {
            shown.scope.ranks.emplace();
            for (const JobRank* rank : std::span(ranks).first(ranksOnReportTimeline))
                shown.scope.ranks->insert(rank->number);
        }
        TimelineState state{.arrangement = defaultArrangement(job(), shown.scope)};
        state.arrangement.showsGpuOnly = true;
        m_pieces.emplace_back(timelineFigure(shown, state, {}));
        addPictures(Topic::Headline);
    }

    void addTopic(Topic topic)
    {
        bool hasHeading = false;
        for (const AnalysisPage& page : m_pages) {
            if (page.analysis->topic != topic || page.table().rows.empty())
                continue;
            if (!std::exchange(hasHeading, true)) {
                addHeading(htmlText(questionOf(topic)));
                addPictures(topic, false);
            }
            add("<h3>" + htmlText(page.analysis->title) + "</h3>\n<p class=muted>" +
                htmlText(page.analysis->explanation + " " + page.analysis->howToRead) + "</p>\n");
            for (const Diagnostic& note : page.table().notes)
                add("<p>" + htmlText(note.message) + "</p>\n");
            if (!page.board.entries().empty())
                m_pieces.emplace_back(boardFigure({}, {}, page.board));
            add(tableHtml(page.table(), rowsInReport));
        }
        addPictures(topic);
    }

    void addDiagnostics()
    {
        addHeading(QObject::tr("Diagnostics"));
        Table diagnostics = m_pages.back().table();
        for (Column& column : diagnostics.columns)
            column.isForScripts = column.name != "severity" && column.name != "message" && column.name != "code";
        add(diagnostics.rows.empty() ? "<p>" + htmlText(m_pages.back().analysis->whenEmpty.why) + "</p>\n"
                                     : tableHtml(diagnostics, diagnosticsInReport));
        QString missing;
        for (const AnalysisPage& page : m_pages) {
            if (page.analysis->topic != Topic::None && page.table().rows.empty() && !lacksRanks(page.table()))
                missing += "<dt>" + htmlText(page.analysis->title) + "<dd>" +
                           htmlText(withAdvice(page.analysis->whenEmpty, job())) + '\n';
        }
        if (!missing.isEmpty())
            add("<h3>" + QObject::tr("What these traces cannot show") + "</h3>\n<dl>" + missing + "</dl>\n");
    }

    Inputs m_inputs;
    const Execution& m_execution;
    std::vector<AnalysisPage> m_pages; // the diagnostics last
    std::vector<Answer> m_pictures;    // of the views that are no tables
    std::vector<ReportPiece> m_pieces;
    QString m_contents;
    int m_headingCount = 0;
};

// One piece at a time, so that the window goes on answering.
void drawPieces(QProgressDialog* dialog, const QString& path, std::vector<ReportPiece> pieces, const Theme& theme)
{
    dialog->setMaximum(int(pieces.size()) + 1);
    auto* timer = new QTimer(dialog);
    timer->callOnTimeout(dialog,
                         [=, &theme, pieces = std::move(pieces), html = QByteArray(), next = std::size_t(0)]() mutable {
                             if (dialog->wasCanceled())
                                 return;
                             html += renderPiece(pieces[next++], theme);
                             dialog->setValue(int(next));
                             if (next < pieces.size())
                                 return;
                             timer->stop();
                             writeInBackground(dialog->parentWidget(), path, [html] { return html; });
                             dialog->deleteLater();
                         });
    timer->start(0);
}

} // namespace

std::vector<ReportPiece> composeReport(const Inputs& inputs, const Theme& theme, const Execution& execution)
{
    return ReportComposer(inputs, execution).compose(theme);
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

void writeReportInBackground(QWidget* window, const QString& path, const Inputs& inputs)
{
    auto* dialog = new QProgressDialog(QObject::tr("Writing the report…"), QObject::tr("Cancel"), 0, 0, window);
    dialog->setWindowTitle(QObject::tr("Report"));
    dialog->setMinimumDuration(300);
    auto* job = new LatestJob(dialog);
    job->setReach(Coverage::Reach::Files);
    auto* poll = new QTimer(dialog);
    poll->callOnTimeout(dialog, [dialog, job] {
        const std::string reading = job->isRunning() ? job->coverage()->progressText() : "";
        dialog->setLabelText(reading.empty() ? QObject::tr("Writing the report…") : toQt(reading));
    });
    poll->start(300);
    QObject::connect(dialog, &QProgressDialog::canceled, dialog, &QObject::deleteLater);
    QObject::connect(job, &LatestJob::failed, dialog, [dialog, window](const QString& cause) {
        showProblem(window, cause);
        dialog->deleteLater();
    });
    const Theme& theme = currentTheme();
    job->start([inputs, &theme](const Execution& execution) { return composeReport(inputs, theme, execution); },
               [dialog, path, &theme](std::vector<ReportPiece> pieces) {
                   drawPieces(dialog, path, std::move(pieces), theme);
               });
}

} // namespace traceloom
