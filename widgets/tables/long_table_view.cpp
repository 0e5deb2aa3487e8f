#include "widgets/tables/long_table_view.h"

#include "core/storage/files/whole_file.h"
#include "widgets/controls/controls.h"
#include "widgets/controls/output_file.h"
#include "widgets/support/latest_job.h"
#include "widgets/support/qt_text.h"
#include "widgets/theme/tooltip.h"

#include <QApplication>
#include <QClipboard>
#include <QFileDialog>
#include <QHBoxLayout>
#include <QHeaderView>
#include <QKeyEvent>
#include <QScrollBar>

namespace traceloom {
namespace {

Cell cellToShow(const SqlValue& value)
{
    constexpr std::size_t longestText = 2000;
    if (const auto* text = std::get_if<std::string_view>(&value))
        return std::string(text->substr(0, longestText));
    const auto* whole = std::get_if<std::int64_t>(&value);
    const auto* real = std::get_if<double>(&value);
    return whole != nullptr ? Cell(*whole) : real != nullptr ? Cell(*real) : Cell();
}

// Ids are read digit by digit, and take no separators.
QString textToShow(const Cell& cell, const Column& column)
{
    const auto* whole = std::get_if<std::int64_t>(&cell);
    const bool isId = column.name == "id" || column.name.ends_with("_id") || column.name == "rank" ||
                      column.name == "step" || column.name == "pid" || column.name == "tid";
    return whole != nullptr && isId ? QString::number(*whole) : toQt(shownText(cell, column));
}

} // namespace

class LongTableView::PageModel final : public QAbstractTableModel {
public:
    using QAbstractTableModel::QAbstractTableModel;

    void setTable(LongTablePtr shown)
    {
        beginResetModel();
        table = std::move(shown);
        m_count = 0;
        endResetModel();
    }

    void setPage(std::size_t firstRow, int count)
    {
        first = firstRow;
        if (count > m_count) {
            beginInsertRows({}, m_count, count - 1);
            m_count = count;
            endInsertRows();
        } else if (count < m_count) {
            beginRemoveRows({}, count, m_count - 1);
            m_count = count;
            endRemoveRows();
        }
        if (count > 0)
            emit dataChanged(index(0, 0), index(count - 1, columnCount({}) - 1));
    }

    void setOrder(std::optional<std::size_t> column, bool isDescending)
    {
        m_sortColumn = column;
        m_isDescending = isDescending;
        if (columnCount({}) > 0)
            emit headerDataChanged(Qt::Horizontal, 0, columnCount({}) - 1);
    }

    int rowCount(const QModelIndex& parent) const override { return parent.isValid() ? 0 : m_count; }
    int columnCount(const QModelIndex& parent) const override
    {
        return parent.isValid() || !table ? 0 : int(table->columns.size());
    }

    QVariant data(const QModelIndex& index, int role) const override
    {
        const Column& column = table->columns[std::size_t(index.column())];
        if (role == Qt::TextAlignmentRole)
            return alignmentOf(column);
        const std::size_t row = first + std::size_t(index.row());
        if ((role != Qt::DisplayRole && role != Qt::ToolTipRole) || row >= table->rowCount())
            return {};
        const Cell cell = cellToShow(table->value(row, std::size_t(index.column())));
        if (role == Qt::DisplayRole)
            return textToShow(cell, column);
        if (const auto* text = std::get_if<std::string>(&cell))
            return tooltipHtml(printableText(*text), {});
        const auto* whole = std::get_if<std::int64_t>(&cell);
        return whole != nullptr && isTime(column.unit) ? toQt(formatExactDuration(*whole)) : QVariant();
    }

    QVariant headerData(int section, Qt::Orientation orientation, int role) const override
    {
        if (orientation != Qt::Horizontal || section < 0 || section >= columnCount({}))
            return {};
        const Column& column = table->columns[std::size_t(section)];
        if (role == Qt::TextAlignmentRole)
            return alignmentOf(column);
        const char* arrow = m_sortColumn != std::size_t(section) ? "" : m_isDescending ? " ↓" : " ↑";
        return role == Qt::DisplayRole ? toQt(column.title).left(200) + arrow : QVariant();
    }

    LongTablePtr table;
    std::size_t first = 0;

private:
    static int alignmentOf(const Column& column)
    {
        return int(Qt::AlignVCenter | (column.unit <= Unit::Name ? Qt::AlignLeft : Qt::AlignRight));
    }

    int m_count = 0;
    std::optional<std::size_t> m_sortColumn;
    bool m_isDescending = false;
};

LongTableView::LongTableView(const QString& name)
    : m_page(new PageModel(this)), m_frame(new QWidget), m_rowBar(new QScrollBar)
{
    setAccessibleName(name);
    setModel(m_page);
    setSelectionBehavior(SelectRows);
    setSelectionMode(SingleSelection);
    setShowGrid(false);
    setWordWrap(false);
    setAutoScroll(false);
    setTabKeyNavigation(false);
    setTextElideMode(Qt::ElideMiddle);
    setHorizontalScrollMode(ScrollPerPixel);
    setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    verticalHeader()->hide();
    verticalHeader()->setMinimumSectionSize(8);
    verticalHeader()->setDefaultSectionSize(fontMetrics().height() + 8);
    horizontalHeader()->setHighlightSections(false);
    horizontalHeader()->setContextMenuPolicy(Qt::CustomContextMenu);
    m_rowBar->setAccessibleName(tr("Rows of %1").arg(name));
    auto* layout = new QHBoxLayout(m_frame);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addWidget(this);
    layout->addWidget(m_rowBar);

    connect(m_rowBar, &QScrollBar::valueChanged, this, &LongTableView::showPage);
    connect(horizontalHeader(), &QHeaderView::sectionClicked, this,
            [this](int section) { emit sortWanted(std::size_t(section)); });
    connect(horizontalHeader(), &QWidget::customContextMenuRequested, this, [this](QPoint point) {
        if (const int section = horizontalHeader()->logicalIndexAt(point); section >= 0)
            popUpMenu(*this, horizontalHeader()->mapToGlobal(point),
                      [&](QMenu& menu) { emit menuOpening(menu, std::size_t(section), std::nullopt); });
    });
    connect(this, &QTableView::clicked, this,
            [this](const QModelIndex& index) { choose(m_page->first + std::size_t(index.row())); });
}

QToolButton* LongTableView::createSaveButton()
{
    QToolButton* button = textButton(tr("CSV…"), tr("Save all rows as CSV"));
    connect(button, &QToolButton::clicked, this, &LongTableView::askToSaveCsv);
    return button;
}

void LongTableView::setTable(LongTablePtr table, std::function<RowsWork()> workForAllRows)
{
    m_workForAllRows = std::move(workForAllRows);
    const bool hasSameColumns =
        table && m_page->table &&
        std::ranges::equal(table->columns, m_page->table->columns, {}, &Column::name, &Column::name);
    const int left = hasSameColumns ? horizontalScrollBar()->value() : 0;
    m_page->setTable(table ? freedInBackground(std::move(table)) : nullptr);
    m_chosenRow.reset();
    m_rowBar->setValue(0);
    showPage();
    fitColumns();
    horizontalScrollBar()->setValue(left);
}

const LongTablePtr& LongTableView::table() const
{
    return m_page->table;
}

void LongTableView::showOrder(std::optional<std::size_t> column, bool isDescending)
{
    m_page->setOrder(column, isDescending);
}

void LongTableView::showPage()
{
    const auto rowCount = int(std::min<std::size_t>(table() ? table()->rowCount() : 0, INT_MAX));
    const int wholeRows = std::max(viewport()->height() / verticalHeader()->defaultSectionSize(), 1);
    m_rowBar->setRange(0, std::max(rowCount - wholeRows, 0));
    m_rowBar->setPageStep(wholeRows);
    m_rowBar->setVisible(m_rowBar->maximum() > 0);
    const auto first = std::size_t(m_rowBar->value());
    m_page->setPage(first, std::min(rowCount - int(first), wholeRows + 1));
    const bool showsChosen = m_chosenRow >= first && *m_chosenRow - first < std::size_t(m_page->rowCount({}));
    selectionModel()->setCurrentIndex(
        showsChosen ? m_page->index(int(*m_chosenRow - first), std::max(currentIndex().column(), 0)) : QModelIndex(),
        QItemSelectionModel::ClearAndSelect | QItemSelectionModel::Rows);
}

// By the rows on screen. The widest column of text takes what is left, or gives way.
void LongTableView::fitColumns()
{
    constexpr int margin = 18, widestText = 220, leastText = 160;
    const QFontMetrics metrics = fontMetrics();
    int used = 0;
    std::pair widest(0, -1);
    for (int index = 0; index < m_page->columnCount({}); ++index) {
        const Column& column = table()->columns[std::size_t(index)];
        int width = metrics.horizontalAdvance(toQt(column.title).left(200) + " ↓");
        for (int row = 0; row < m_page->rowCount({}); ++row)
            width = std::max(width, metrics.horizontalAdvance(m_page->index(row, index).data().toString().left(200)));
        width = margin + (column.unit > Unit::Id ? std::max(width, metrics.horizontalAdvance("000.0 ms")) : width);
        if (column.unit <= Unit::Name)
            widest = std::max(widest, {width + (column.name == "name" ? 100'000 : 0), index});
        setColumnWidth(index, std::min(width, widestText));
        used += columnWidth(index);
    }
    if (const int index = widest.second; index >= 0)
        setColumnWidth(
            index, std::max(std::min(columnWidth(index), leastText), viewport()->width() - used + columnWidth(index)));
}

void LongTableView::choose(std::size_t row)
{
    m_chosenRow = row;
    m_rowBar->setValue(std::clamp(m_rowBar->value(), int(row) - m_rowBar->pageStep() + 1, int(row)));
    showPage();
    emit rowChosen(row);
}

void LongTableView::copyRow() const
{
    if (m_chosenRow)
        QApplication::clipboard()->setText(toQt(tableAsCsv(asFilesHaveIt(table()->page(*m_chosenRow, 1)), '\t')));
}

void LongTableView::saveCsv(const QString& path)
{
    const RowsWork all = m_workForAllRows ? m_workForAllRows() : RowsWork();
    doWithProgress(this, tr("Writing the table…"), [shown = table(), all, path](const Execution& execution) {
        const LongTablePtr rows = all ? all(execution) : shown;
        writeWholeFile(toPaths({path}).front(),
                       [&](const ByteSink& sink) { writeTable(*rows, TableFormat::Csv, sink, execution.stop); });
        return QString();
    });
}

void LongTableView::askToSaveCsv()
{
    const QString path = table() ? QFileDialog::getSaveFileName(this, tr("Save Table"), toQt(table()->name) + ".csv",
                                                                tr("CSV files (*.csv)"))
                                 : QString();
    if (!path.isEmpty() && table())
        saveCsv(path);
}

void LongTableView::keyPressEvent(QKeyEvent* event)
{
    const auto last = std::int64_t(table() ? table()->rowCount() : 0) - 1;
    const std::int64_t row = m_chosenRow ? std::int64_t(*m_chosenRow) : m_rowBar->value() - 1;
    const std::map<int, std::int64_t> targets{{Qt::Key_Up, row - 1},
                                              {Qt::Key_Down, row + 1},
                                              {Qt::Key_PageUp, row - m_rowBar->pageStep()},
                                              {Qt::Key_PageDown, row + m_rowBar->pageStep()},
                                              {Qt::Key_Home, 0},
                                              {Qt::Key_End, last},
                                              {Qt::Key_Space, row}};
    if (event->matches(QKeySequence::Copy))
        copyRow();
    else if (const auto target = targets.find(event->key()); target != targets.end() && last >= 0)
        choose(std::size_t(std::clamp<std::int64_t>(target->second, 0, last)));
    else if (event->key() == Qt::Key_Left || event->key() == Qt::Key_Right)
        QTableView::keyPressEvent(event);
    else
        event->ignore();
}

void LongTableView::wheelEvent(QWheelEvent* event)
{
    if (std::abs(event->angleDelta().y()) > std::abs(event->angleDelta().x()))
        QApplication::sendEvent(m_rowBar, event);
    else
        QTableView::wheelEvent(event);
}

void LongTableView::contextMenuEvent(QContextMenuEvent* event)
{
    const QModelIndex cell = event->reason() == QContextMenuEvent::Mouse ? indexAt(event->pos()) : currentIndex();
    if (!cell.isValid())
        return;
    const std::size_t row = m_page->first + std::size_t(cell.row());
    m_chosenRow = row;
    popUpMenu(*this, event->globalPos(), [&](QMenu& menu) {
        emit menuOpening(menu, std::size_t(cell.column()), row);
        menu.addSeparator();
        menu.addAction(tr("&Copy the Row"), this, &LongTableView::copyRow);
        menu.addAction(tr("&Save as CSV…"), this, &LongTableView::askToSaveCsv);
    });
}

void LongTableView::resizeEvent(QResizeEvent* event)
{
    QTableView::resizeEvent(event);
    showPage();
    if (event->size().width() != event->oldSize().width())
        fitColumns();
}

} // namespace traceloom
