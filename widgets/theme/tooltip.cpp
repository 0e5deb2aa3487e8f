#include "widgets/theme/tooltip.h"

#include "widgets/theme/theme.h"

namespace traceloom {
namespace {

// Tooltips wrap at spaces only, which mangled names lack.
QString wrappedHtml(const QString& text)
{
    constexpr qsizetype lineLength = 80;
    constexpr qsizetype longest = 6 * lineLength;
    const QString shown = text.size() > longest ? text.left(longest) + u'…' : text;
    QStringList lines;
    for (qsizetype at = 0; at < shown.size(); at += lineLength)
        lines << shown.mid(at, lineLength).toHtmlEscaped();
    return lines.join("<br>");
}

} // namespace

QString tooltipHtml(const QString& heading, const TooltipFacts& facts, const QString& footnote)
{
    const QString muted = "color:" + currentTheme().mutedText.name();
    QString html = "<div style='white-space:pre'><b>" + wrappedHtml(heading) + "</b></div><table>";
    for (const auto& [name, value] : facts) {
        html += "<tr><td style='white-space:pre;padding-right:10px;" + muted + "'>" + name.toHtmlEscaped() +
                "</td><td style='white-space:pre'>" + wrappedHtml(value) + "</td></tr>";
    }
    html += "</table>";
    return footnote.isEmpty() ? html
                              : html + "<div style='white-space:pre;" + muted + "'>" + wrappedHtml(footnote) + "</div>";
}

} // namespace traceloom
