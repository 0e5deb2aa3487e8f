#pragma once

#include "widgets/memory/memory_content.h"
#include "widgets/selection/panel.h"

class QComboBox;
class QPlainTextEdit;
class QStackedWidget;
class QTabBar;
class QToolButton;

namespace traceloom {

class BoardView;
class FlameView;
class TableView;

// One GPU's live memory over time, beside what is alive at one moment.
class MemoryPanel : public Panel {
    Q_OBJECT

public:
    explicit MemoryPanel(Selection& selection);

    // That of the view beside the chart.
    QString pageName() const;
    // Does nothing if there is no such page.
    void showPage(const QString& name);

protected:
    void refresh() override;
    bool measuresHighlight() const override { return false; }

private:
    MemoryPage page() const;
    void addControls();
    QWidget* createBody();
    void connectViews();

    void present(MemoryContent content);
    void showControls();
    void showTable();

    void chooseInChart(const RowFilter& filter, const std::string& label);
    void chooseRow(std::size_t row);
    void chooseCode(const RowFilter& filter, const std::string& label);
    void highlightOperators(const Analysis& view, RowFilter filter, const std::string& label);
    void dimChart();

    MemoryContent m_shown;
    RowFilter m_chosenCode;

    QComboBox* m_gpu;
    QComboBox* m_grouping;
    QComboBox* m_source;
    QLabel* m_moment;
    QToolButton* m_toPeak;
    QToolButton* m_codeChip;
    QTabBar* m_tabs;
    BoardView* m_chart;
    QStackedWidget* m_pages;
    TableView* m_table;
    QToolButton* m_save;
    QPlainTextEdit* m_stack;
    QLabel* m_note;
    FlameView* m_flame;
    BoardView* m_board;
    QLabel* m_absence;
};

} // namespace traceloom
