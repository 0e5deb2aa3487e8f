#include "widgets/reports/report_table.h"

#include "widgets/support/qt_text.h"

#include <QObject>

namespace traceloom {
namespace {

bool goesByRank(const Table& table)
{
    return table.hasColumn("rank") &&
           std::ranges::is_sorted(
               table.rows, {}, [column = table.columnIndex("rank")](const Row& row) { return numberIn(row[column]); });
}

} // namespace

QString tableHtml(const Table& table, std::size_t mostRows, std::optional<std::int64_t> straggler)
{
    QString html = "<div class=table><table><tr>";
    for (const Column& column : table.columns) {
        if (!column.isForScripts)
            html += (column.unit <= Unit::Name ? "<th class=text>" : "<th>") + htmlText(column.title);
    }
    const auto isStragglers = [&, column = table.hasColumn("rank") ? std::optional(table.columnIndex("rank"))
                                                                   : std::nullopt](const Row* row) {
        return straggler && column && (*row)[*column] == Cell(*straggler);
    };
    std::vector<const Row*> rows;
    std::ranges::transform(table.rows, std::back_inserter(rows), [](const Row& row) { return &row; });
    if (goesByRank(table))
        std::stable_partition(rows.begin(), rows.end(), isStragglers);
    for (const Row* own : std::span(rows).first(std::min(rows.size(), mostRows))) {
        const Row& row = *own;
        html += isStragglers(own) ? "\n<tr class=straggler>" : "\n<tr>";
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
    html += "</table></div>\n";
    if (table.rows.size() > mostRows)
        html += "<p class=muted>" +
                QObject::tr("%1 of %2 rows. <code>traceloom report %3</code> prints all.")
                    .arg(mostRows)
                    .arg(toQt(formatCount(std::ssize(table.rows))), toQt(table.name)) +
                "</p>\n";
    return html;
}

} // namespace traceloom
