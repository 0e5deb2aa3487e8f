#include "widgets/theme/tooltip.h"

#include "widgets/theme/theme.h"

namespace traceloom {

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
