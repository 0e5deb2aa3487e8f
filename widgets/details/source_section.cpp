#include "widgets/details/source_section.h"

#include "core/base/paths.h"
#include "core/base/text.h"

#include <QFontDatabase>
#include <QRegularExpression>
#include <QTextEdit>

namespace traceloom {
namespace {

QString listingOf(const SourceExcerpt& excerpt, const Page& page, const Theme& theme)
{
    const QString font = QFontDatabase::systemFont(QFontDatabase::FixedFont).family().toHtmlEscaped();
    QString html = "<table width='100%' cellspacing='0' cellpadding='1' style='font-size:small;font-family:\"" + font +
                   "\",monospace'>";
    int number = excerpt.firstLine;
    for (const std::string& line : excerpt.lines) {
        html += "<tr bgcolor='" + (number == excerpt.line ? theme.accentFill : theme.chrome).name() +
                "'><td align='right' style='white-space:pre;padding-right:6px'>" + page.muted(QString::number(number)) +
                "</td><td width='100%' style='white-space:pre-wrap'>" + toQt(line).toHtmlEscaped() + "</td></tr>";
        ++number;
    }
    return html + "</table>";
}

} // namespace

SourceStory sourceStoryOf(std::string frame, std::span<const std::filesystem::path> folders, int linesAfter)
{
    const std::optional<CodeLine> code = codeLineOf(frame);
    if (!code)
        return {};
    return {std::move(frame), folders.empty() ? std::nullopt : std::optional(findSource(*code, folders, linesAfter))};
}

void addSourceSection(Page& page, const SourceStory& story, const Theme& theme)
{
    if (story.frame.empty())
        return;
    if (!story.excerpt) {
        page.paragraph(page.link(sourceFoldersUrl, words("Choose your source folder to see the code…")));
        return;
    }
    const SourceExcerpt& excerpt = *story.excerpt;
    if (!excerpt.file.empty())
        page.heading(htmlText(pathText(excerpt.file.filename()), 80) + " &nbsp;·&nbsp; " +
                     page.link(openInEditorUrl, words("Open&nbsp;in&nbsp;editor")));
    if (!excerpt.lines.empty())
        page.block(listingOf(excerpt, page, theme));
    if (!excerpt.problem.empty())
        page.paragraph(page.muted(htmlText(excerpt.problem, 400)) + ' ' +
                       page.link(sourceFoldersUrl, words("Source&nbsp;folders…")));
}

QString sourcePage(const SourceStory& story, const Theme& theme)
{
    Page page(theme);
    page.title(htmlText(codeLineOf(story.frame).value_or(CodeLine()).function, 70), Swatch::Python);
    page.note(htmlText(story.frame, 400));
    addSourceSection(page, story, theme);
    if (story.excerpt && !story.excerpt->file.empty())
        page.note(htmlText(pathText(story.excerpt->file), 400));
    return page.finish();
}

void scrollToSourceLine(QTextEdit& view, int line)
{
    QTextCursor cursor = view.document()->find(QRegularExpression(QString("^%1$").arg(line)));
    if (cursor.isNull())
        return;
    cursor.movePosition(QTextCursor::NextBlock);
    cursor.movePosition(QTextCursor::EndOfBlock);
    view.setTextCursor(cursor);
    view.ensureCursorVisible();
}

} // namespace traceloom
