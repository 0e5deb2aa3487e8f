#include "widgets/query/sql_words.h"

#include "widgets/support/qt_text.h"

#include <QRegularExpression>

namespace traceloom {
namespace {

QRegularExpression anyCase(const QString& pattern)
{
    return QRegularExpression(pattern, QRegularExpression::CaseInsensitiveOption);
}

QStringList columnNames(const SqlTable& table)
{
    QStringList names;
    for (const SqlColumn& column : table.columns) {
        if (column.use != SqlColumn::Use::Argument)
            names << toQt(column.name);
    }
    return names;
}

} // namespace

const QStringList& sqlKeywords()
{
    static const QStringList words =
        QString(
            "SELECT FROM WHERE GROUP ORDER BY HAVING LIMIT OFFSET JOIN LEFT CROSS ON USING AS AND OR NOT IN IS NULL "
            "LIKE GLOB ESCAPE BETWEEN CASE WHEN THEN ELSE END DISTINCT ASC DESC WITH RECURSIVE UNION ALL EXCEPT "
            "INTERSECT EXISTS OVER PARTITION FILTER CAST COUNT SUM AVG MIN MAX ROUND ABS IIF COALESCE LAG LEAD "
            "ROW_NUMBER GROUP_CONCAT SUBSTR EXTRACT_ARG HIGHLIGHTED")
            .split(' ');
    return words;
}

QStringList wordsThatFit(const QString& sql, qsizetype start, const std::vector<SqlTable>& tables)
{
    const QString before = sql.left(start).right(200);
    if (before.trimmed().isEmpty())
        return {"SELECT", "WITH"};
    const bool wantsTable = before.contains(anyCase(R"(\b(FROM|JOIN)\s+$)"));
    const QString alias = anyCase(R"((\w+)\.$)").match(before).captured(1);
    QStringList words;
    for (const SqlTable& table : tables) {
        const QString name = toQt(table.name);
        const QString use = R"((\bFROM|\bJOIN|,)\s*)" + name + R"(\b)";
        if (wantsTable)
            words << name;
        else if (!sql.contains(name, Qt::CaseInsensitive))
            continue;
        else if (alias.isEmpty() ? sql.contains(anyCase(use))
                                 : alias.compare(name, Qt::CaseInsensitive) == 0 ||
                                       sql.contains(anyCase(use + R"((\([^()]*\))?\s+(AS\s+)?)" + alias + R"(\b)")))
            words << columnNames(table);
    }
    // The columns are typed before the table is.
    if (words.isEmpty())
        words << columnNames(sliceTable()) << columnNames(workTable());
    words.removeDuplicates();
    return wantsTable || !alias.isEmpty() ? words : words + sqlKeywords();
}

} // namespace traceloom
