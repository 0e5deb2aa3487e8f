#include "widgets/tables/table_view.h"

#include "core/analysis/engine/table_writer.h"
#include "core/model/names/labels.h"
#include "widgets/controls/controls.h"
#include "widgets/controls/output_file.h"
#include "widgets/support/qt_text.h"

#include <QApplication>
#include <QClipboard>
#include <QFileDialog>
#include <QHeaderView>
#include <QKeyEvent>
#include <QMenu>
#include <QScrollBar>
#include <QStyledItemDelegate>

namespace traceloom {
namespace {

Table rowsOf(const Table& table, const std::vector<std::uint32_t>& rows)
{
    Table part{table.name, table.columns};
    for (const std::uint32_t row : rows)
        part.rows.push_back(table.rows[row]);
    return part;
}

class NameDelegate final : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

protected:
    void initStyleOption(QStyleOptionViewItem* option, const QModelIndex& index) const override
    {
        QStyledItemDelegate::initStyleOption(option, index);
        const Table& table = static_cast<const TableModel*>(index.model())->content()->table;
        if (table.columns[std::size_t(index.column())].unit == Unit::Name)
            option->textElideMode = isPythonFrameName(option->text.toStdString()) ? Qt::ElideLeft : Qt::ElideMiddle;
    }
};

} // namespace

TableView::TableView(const QString& name)
{
    setAccessibleName(name);
    setModel(&m_model);
    setItemDelegate(new NameDelegate(this));
    setSelectionBehavior(SelectRows);
    setShowGrid(false);
    setWordWrap(false);
    setTabKeyNavigation(false);
    setHorizontalScrollMode(ScrollPerPixel);
    verticalHeader()->hide();
    verticalHeader()->setMinimumSectionSize(8);
    verticalHeader()->setDefaultSectionSize(fontMetrics().height() + 8);
    horizontalHeader()->setHighlightSections(false);
    // Qt would select the column, which takes seconds in a long table.
    disconnect(horizontalHeader(), SIGNAL(sectionPressed(int)), this, nullptr);
    disconnect(horizontalHeader(), SIGNAL(sectionEntered(int)), this, nullptr);
    connect(horizontalHeader(), &QHeaderView::sectionClicked, &m_model, &TableModel::reverseOrSortBy);
    connect(&m_model, &TableModel::modelReset, this, &TableView::fitColumns);
    connect(&m_model, &TableModel::rowsAboutToBeReplaced, this, &QTableView::scrollToTop);
    connect(&m_model, &TableModel::modelReset, this, [this] {
        if (const std::string& shown = m_model.content()->table.name; std::exchange(m_tableName, shown) != shown)
            horizontalScrollBar()->setValue(0);
    });
    connect(this, &QTableView::clicked, this, [this](const QModelIndex& index) {
        if (selectionModel()->selection().size() == 1 && selectionModel()->selection().first().height() == 1)
            emit rowChosen(m_model.sourceRow(index.row()));
    });
    connect(this, &QTableView::doubleClicked, this,
            [this](const QModelIndex& index) { emit rowActivated(m_model.sourceRow(index.row())); });
}

QLineEdit* TableView::createFilterField()
{
    QLineEdit* field = filterField(tr("Filter rows"));
    connect(field, &QLineEdit::textChanged, &m_model, &TableModel::setFilter);
    connect(field, &QLineEdit::returnPressed, this, qOverload<>(&QWidget::setFocus));
    return field;
}

QToolButton* TableView::createSaveButton()
{
    QToolButton* button = textButton(tr("CSV…"), tr("Save the table as CSV"));
    connect(button, &QToolButton::clicked, this, &TableView::askToSaveCsv);
    return button;
}

void TableView::showChosenRow(std::optional<std::size_t> sourceRow)
{
    const int row = sourceRow ? m_model.rowOf(*sourceRow) : -1;
    if (row < 0)
        clearSelection();
    else
        selectRow(row);
}

void TableView::markRow(std::optional<std::size_t> sourceRow)
{
    m_model.setMarkedRow(sourceRow);
    if (const int row = sourceRow ? m_model.rowOf(*sourceRow) : -1; row >= 0)
        scrollTo(m_model.index(row, std::max(columnAt(0), 0)));
}

void TableView::copySelection()
{
    std::vector<std::uint32_t> rows;
    for (const QItemSelectionRange& range : selectionModel()->selection()) {
        for (int row = range.top(); row <= range.bottom(); ++row)
            rows.push_back(std::uint32_t(m_model.sourceRow(row)));
    }
    auto* job = new LatestJob(this);
    job->start([content = m_model.content(), rows = rows.empty() ? m_model.order() : rows](
                   const Execution&) { return toQt(tableAsCsv(rowsOf(content->table, rows), '\t')); },
               [job](const QString& text) {
                   QApplication::clipboard()->setText(text);
                   job->deleteLater();
               });
}

void TableView::saveCsv(const QString& path)
{
    writeInBackground(this, path, [content = m_model.content(), rows = m_model.order()] {
        return QByteArray::fromStdString(tableAsCsv(rowsOf(content->table, rows)));
    });
}

void TableView::askToSaveCsv()
{
    const QString path = QFileDialog::getSaveFileName(
        this, tr("Save Table"), toQt(m_model.content()->table.name) + ".csv", tr("CSV files (*.csv)"));
    if (!path.isEmpty())
        saveCsv(path);
}

void TableView::keyPressEvent(QKeyEvent* event)
{
    if (event->matches(QKeySequence::Copy)) {
        copySelection();
        return;
    }
    const int before = currentIndex().row();
    QTableView::keyPressEvent(event);
    const bool hasMoved = currentIndex().row() != before && (event->modifiers() & Qt::ShiftModifier) == 0;
    if (currentIndex().isValid() && (hasMoved || event->key() == Qt::Key_Space))
        emit rowChosen(m_model.sourceRow(currentIndex().row()));
}

void TableView::contextMenuEvent(QContextMenuEvent* event)
{
    auto* menu = new QMenu(this);
    menu->setAttribute(Qt::WA_DeleteOnClose);
    menu->addAction(tr("&Copy") + '\t' + QKeySequence(QKeySequence::Copy).toString(QKeySequence::NativeText), this,
                    &TableView::copySelection);
    menu->addAction(tr("&Save as CSV…"), this, &TableView::askToSaveCsv);
    if (const QModelIndex row = event->reason() == QContextMenuEvent::Mouse ? indexAt(event->pos()) : currentIndex();
        row.isValid())
        emit menuOpening(*menu, m_model.sourceRow(row.row()));
    menu->popup(event->globalPos());
}

void TableView::resizeEvent(QResizeEvent* event)
{
    QTableView::resizeEvent(event);
    fitColumns();
}

// Numbers have a known width, so no row needs measuring. The column with the longest text takes what is left.
void TableView::fitColumns()
{
    const Table& shown = m_model.content()->table;
    const QFontMetrics metrics = fontMetrics();
    int used = 0;
    int widest = -1;
    std::vector<int> widths;
    for (const Column& column : shown.columns) {
        const std::size_t index = widths.size();
        const char* sample = isTime(column.unit) ? "+000.0 ms" : column.unit == Unit::Id ? "0000" : "00,000";
        int width = std::max(metrics.horizontalAdvance(sample), metrics.horizontalAdvance(toQt(column.title) + " ↓"));
        for (int row = 0;
             (!isTime(column.unit) || column.unit >= Unit::Samples) && row < std::min(m_model.rowCount(), 12); ++row) {
            const QString text = m_model.index(row, int(index)).data().toString().left(200);
            width = std::max(width, metrics.horizontalAdvance(text));
        }
        widths.push_back(column.isForScripts ? 0 : width + 18);
        setColumnHidden(int(index), column.isForScripts);
        const auto claim = [&](std::size_t i) { return widths[i] + (shown.columns[i].name == "name" ? 100'000 : 0); };
        if (column.unit <= Unit::Name && !column.isForScripts &&
            (widest < 0 || claim(index) > claim(std::size_t(widest))))
            widest = int(index);
    }
    for (int i = 0; i < int(widths.size()); ++i) {
        setColumnWidth(i, std::min(widths[std::size_t(i)], 220));
        used += i == widest ? 0 : columnWidth(i);
    }
    for (int i = 0; widest < 0 && i < int(widths.size()); ++i)
        setColumnWidth(i, columnWidth(i) + std::clamp((viewport()->width() - used) / int(widths.size()), 0, 60));
    if (widest >= 0)
        setColumnWidth(widest, std::max(std::min(widths[std::size_t(widest)], 130), viewport()->width() - used));
}

} // namespace traceloom
