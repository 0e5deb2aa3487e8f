#pragma once

#include "widgets/tables/table_model.h"

#include <QTableView>

class QLineEdit;
class QMenu;
class QToolButton;

namespace traceloom {

// Any table of the window: it sorts, filters, copies and saves as CSV.
class TableView : public QTableView {
    Q_OBJECT

public:
    explicit TableView(const QString& name);

    TableModel& table() { return m_model; }
    // Controls for the bar of the panel that holds the table.
    QLineEdit* createFilterField();
    QToolButton* createSaveButton();

    // Selects a row, or none, without emitting rowChosen.
    void showChosenRow(std::optional<std::size_t> sourceRow);
    void markRow(std::optional<std::size_t> sourceRow);

    // These write full names and exact numbers, in the order and under the filter on screen.
    void copySelection();
    void saveCsv(const QString& path);
    void askToSaveCsv();

signals:
    void rowChosen(std::size_t sourceRow);
    // More entries may be added to the context menu of this row.
    void menuOpening(QMenu& menu, std::size_t sourceRow);
    void rowActivated(std::size_t sourceRow);

protected:
    void keyPressEvent(QKeyEvent* event) override;
    void contextMenuEvent(QContextMenuEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;

private:
    void fitColumns();

    TableModel m_model;
    std::string m_tableName;
};

} // namespace traceloom
