#include "widgets/selection/text_search.h"

#include "core/analysis/highlight/highlight_queries.h"
#include "widgets/support/qt_text.h"

#include <QRegularExpression>

namespace traceloom {

std::optional<HighlightQuery> queryForText(const QString& text, SearchOptions options, QString* problem)
{
    if (text.isEmpty())
        return std::nullopt;
    TextSearch search{text.toStdString(), options.isRegularExpression, options.includesArgs};
    if (!options.isRegularExpression) {
        search.matches = [text](std::string_view name) { return toQt(name).contains(text, Qt::CaseInsensitive); };
        return searchQuery(std::move(search));
    }
    const QRegularExpression expression(text, QRegularExpression::CaseInsensitiveOption);
    if (!expression.isValid()) {
        if (problem != nullptr)
            *problem = expression.errorString();
        return std::nullopt;
    }
    search.matches = [expression](std::string_view name) { return expression.match(toQt(name)).hasMatch(); };
    return searchQuery(std::move(search));
}

} // namespace traceloom
