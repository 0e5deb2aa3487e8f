#pragma once

#include "core/explorer/sql/long_table.h"

#include <QTableView>

class QMenu;
class QScrollBar;
class QToolButton;

namespace traceloom {

// Shows a table of any length. Qt's view takes time and memory for each row, so it is given only those on screen.
class LongTableView : public QTableView {
    Q_OBJECT

public:
    explicit LongTableView(const QString& name);

    // With its scroll bar; this is what goes into a layout.
    QWidget* frame() const { return m_frame; }
    QScrollBar& rowBar() const { return *m_rowBar; }
    QToolButton* createSaveButton();

    using RowsWork = std::function<LongTablePtr(const Execution&)>;
    // May be null. It shows the first rows. Where it is only a part, `workForAllRows` gives what is to be saved.
    void setTable(LongTablePtr table, std::function<RowsWork()> workForAllRows = {});
    const LongTablePtr& table() const;
    // For the arrow in its header.
    void showOrder(std::optional<std::size_t> column, bool isDescending);
    void saveCsv(const QString& path);

signals:
    void rowChosen(std::size_t row);
    void sortWanted(std::size_t column);
    // More entries may be added to the context menu. A header has no row.
    void menuOpening(QMenu& menu, std::size_t column, std::optional<std::size_t> row);

protected:
    void keyPressEvent(QKeyEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    void contextMenuEvent(QContextMenuEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;

private:
    class PageModel;

    void showPage();
    void fitColumns();
    void choose(std::size_t row);
    void copyRow() const;
    void askToSaveCsv();

    PageModel* m_page;
    std::function<RowsWork()> m_workForAllRows;
    QWidget* m_frame;
    QScrollBar* m_rowBar;
    std::optional<std::size_t> m_chosenRow;
};

} // namespace traceloom
