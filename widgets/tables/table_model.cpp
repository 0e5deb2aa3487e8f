#include "widgets/tables/table_model.h"

#include "core/base/text.h"
#include "widgets/support/qt_text.h"
#include "widgets/theme/tooltip.h"

#include <QPainter>
#include <QPixmap>

namespace traceloom {
namespace {

QString cellText(const Cell& cell, const Column& column, const std::string& label)
{
    return toQt(column.name == "name" && !label.empty() ? printable(label) : shownText(cell, column)).left(2000);
}

QString cellTooltip(const Cell& cell, Unit unit)
{
    if (const auto* text = std::get_if<std::string>(&cell))
        return tooltipHtml(printableText(*text), {});
    const auto* whole = std::get_if<std::int64_t>(&cell);
    return whole != nullptr && isTime(unit) && unit < Unit::Samples ? toQt(formatExactDuration(*whole)) : QString();
}

bool rowMentions(const Row& row, std::string_view lowerText)
{
    return std::any_of(row.begin(), row.end(), [&](const Cell& cell) {
        const auto* text = std::get_if<std::string>(&cell);
        return text != nullptr && toLower(*text).find(lowerText) != std::string::npos;
    });
}

// A column of whole numbers has reals where they outgrow 64 bits.
bool isLess(const Cell& a, const Cell& b)
{
    const auto isNumber = [](const Cell& cell) {
        return std::holds_alternative<std::int64_t>(cell) || std::holds_alternative<double>(cell);
    };
    return a.index() != b.index() && isNumber(a) && isNumber(b) ? numberIn(a) < numberIn(b) : a < b;
}

std::vector<std::uint32_t> arrangeRows(const TableContent& content, const std::string& filter,
                                       const std::string& sortColumn, Qt::SortOrder sortOrder)
{
    const Table& table = content.table;
    std::vector<std::uint32_t> order;
    for (std::uint32_t row = 0; row < table.rows.size(); ++row) {
        if (filter.empty() || rowMentions(table.rows[row], filter))
            order.push_back(row);
    }
    const auto column = std::ranges::find(table.columns, sortColumn, &Column::name);
    if (column == table.columns.end())
        return order;
    std::vector<Cell> keys(table.rows.size());
    for (const std::uint32_t row : order) {
        keys[row] = table.rows[row][std::size_t(column - table.columns.begin())];
        // Text sorts as it is shown, not by the "void " in front of it.
        if (auto* text = std::get_if<std::string>(&keys[row]))
            *text = toLower(column->name == "name" && !content.styles.empty() ? content.styles[row].label
                                                                              : shownText(*text, *column));
    }
    std::stable_sort(order.begin(), order.end(), [&](std::uint32_t a, std::uint32_t b) {
        return sortOrder == Qt::AscendingOrder ? isLess(keys[a], keys[b]) : isLess(keys[b], keys[a]);
    });
    return order;
}

// Of what the rows are about, in their order, and not of their figures.
std::size_t identityOf(const Table& table, const std::vector<std::uint32_t>& order)
{
    std::size_t hash = qHash(toQt(table.name), order.size());
    for (const std::uint32_t row : order) {
        for (std::size_t column = 0; column < table.columns.size(); ++column) {
            const Cell& cell = table.rows[row][column];
            if (table.columns[column].unit <= Unit::Id)
                hash = qHashMulti(hash, std::hash<Cell>()(cell));
        }
    }
    return hash;
}

QPixmap swatchPixmap(QRgb color)
{
    QPixmap pixmap(9, 9);
    pixmap.fill(color);
    return pixmap;
}

Qt::Alignment alignmentOf(Unit unit)
{
    return Qt::AlignVCenter | (unit <= Unit::Name ? Qt::AlignLeft : Qt::AlignRight);
}

} // namespace

TableModel::TableModel(QObject* parent)
    : QAbstractTableModel(parent), m_wanted(std::make_shared<const TableContent>()), m_shown(m_wanted)
{
}

void TableModel::setContent(TableContentPtr content, std::vector<char> isLit)
{
    m_wantedLit = std::move(isLit);
    m_wanted = freedInBackground(std::move(content));
    rearrange();
}

void TableModel::setFilter(const QString& text)
{
    m_filter = toLower(text.trimmed().toStdString());
    rearrange();
}

void TableModel::sort(int column, Qt::SortOrder order)
{
    if (column < 0 || column >= columnCount())
        return;
    const std::string& name = m_shown->table.columns[std::size_t(column)].name;
    // A new column begins with its most telling end: the largest numbers, the first names.
    const bool startsDescending = m_shown->table.columns[std::size_t(column)].unit > Unit::Id;
    m_sortOrder = name == m_sortColumn ? order : startsDescending ? Qt::DescendingOrder : Qt::AscendingOrder;
    m_sortColumn = name;
    rearrange();
}

void TableModel::reverseOrSortBy(int column)
{
    sort(column, m_sortOrder == Qt::AscendingOrder ? Qt::DescendingOrder : Qt::AscendingOrder);
}

void TableModel::rearrange()
{
    m_job.start(
        [content = m_wanted, filter = m_filter, column = m_sortColumn, order = m_sortOrder](const Execution&) {
            std::vector<std::uint32_t> rows = arrangeRows(*content, filter, column, order);
            const std::size_t identity = identityOf(content->table, rows);
            return std::pair(std::move(rows), identity);
        },
        [this](std::pair<std::vector<std::uint32_t>, std::size_t> arranged) {
            // First, so that whoever hears of the reset can still scroll to a row.
            if (std::exchange(m_identityOfRows, arranged.second) != arranged.second)
                emit rowsAboutToBeReplaced();
            beginResetModel();
            if (m_shown != m_wanted)
                m_markedRow.reset();
            m_shown = m_wanted;
            m_shownLit = m_wantedLit;
            m_order = std::move(arranged.first);
            endResetModel();
        });
}

void TableModel::setMarkedRow(std::optional<std::size_t> sourceRow)
{
    for (const auto& changed : {std::exchange(m_markedRow, sourceRow), sourceRow}) {
        if (const int row = changed ? rowOf(*changed) : -1; row >= 0)
            emit dataChanged(index(row, 0), index(row, columnCount() - 1));
    }
}

void TableModel::setLitRows(std::vector<char> isLit)
{
    m_wantedLit = std::move(isLit);
    if (m_shown != m_wanted || std::exchange(m_shownLit, m_wantedLit) == m_wantedLit || rowCount() == 0)
        return;
    emit dataChanged(index(0, 0), index(rowCount() - 1, columnCount() - 1), {Qt::ForegroundRole, Qt::DecorationRole});
}

int TableModel::rowOf(std::size_t sourceRow) const
{
    const auto found = std::find(m_order.begin(), m_order.end(), sourceRow);
    return found != m_order.end() ? int(found - m_order.begin()) : -1;
}

int TableModel::rowCount(const QModelIndex& parent) const
{
    return parent.isValid() ? 0 : int(m_order.size());
}

int TableModel::columnCount(const QModelIndex& parent) const
{
    return parent.isValid() ? 0 : int(m_shown->table.columns.size());
}

QVariant TableModel::data(const QModelIndex& index, int role) const
{
    const std::size_t row = sourceRow(index.row());
    const Cell& cell = m_shown->table.rows[row][std::size_t(index.column())];
    const Column& column = m_shown->table.columns[std::size_t(index.column())];
    const Unit unit = column.unit;
    static const RowStyle plain;
    const RowStyle& style = m_shown->styles.empty() ? plain : m_shown->styles[row];
    const Theme& theme = currentTheme();
    switch (role) {
    case Qt::DisplayRole: return cellText(cell, column, style.label);
    case Qt::ToolTipRole: return cellTooltip(cell, unit);
    case Qt::TextAlignmentRole: return int(alignmentOf(unit));
    case Qt::ForegroundRole: return isDimmed(row) && row != m_markedRow ? theme.faintText : theme.text;
    case Qt::BackgroundRole: return row == m_markedRow ? QVariant(theme.hover) : QVariant();
    case Qt::FontRole: {
        QFont font;
        font.setWeight(QFont::DemiBold);
        return row == m_markedRow ? QVariant(font) : QVariant();
    }
    case Qt::DecorationRole:
        if (column.name != "name" || !style.swatch)
            return {};
        return swatchPixmap(isDimmed(row) ? theme.dimmed(theme.rgb(*style.swatch)) : theme.rgb(*style.swatch));
    default: return {};
    }
}

QVariant TableModel::headerData(int section, Qt::Orientation orientation, int role) const
{
    if (orientation != Qt::Horizontal || section < 0 || section >= columnCount())
        return {};
    const Column& column = m_shown->table.columns[std::size_t(section)];
    if (role == Qt::TextAlignmentRole)
        return int(alignmentOf(column.unit));
    if (role != Qt::DisplayRole)
        return {};
    const char* arrow = column.name != m_sortColumn ? "" : m_sortOrder == Qt::AscendingOrder ? " ↑" : " ↓";
    return toQt(column.title) + arrow;
}

} // namespace traceloom
