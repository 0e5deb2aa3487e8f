#pragma once

#include "widgets/kernels/kernel_charts.h"
#include "widgets/selection/panel.h"

class QComboBox;
class QLineEdit;
class QToolButton;

namespace traceloom {

class BarChartView;
class TableView;

class KernelPanel : public Panel {
    Q_OBJECT

public:
    explicit KernelPanel(Selection& selection);

    Figure figure() const;
    KernelBreakdownOptions options() const;
    QString filter() const;
    void setFilter(const QString& text);
    void setOptions(const KernelBreakdownOptions& options);

protected:
    void refresh() override;
    void forgetInputs() override;

private:
    bool isTableCurrent() const;
    void chooseRow(std::size_t row, bool toggles);
    void chooseCombination(BarHit hit);
    void chartShownRows();
    void showChoice();
    void markCurrentSlice();

    QComboBox* m_grouping;
    QToolButton* m_perRank;
    BarChartView* m_types;
    BarChartView* m_top;
    TableView* m_table;
    QLineEdit* m_filter;
    Inputs m_shownInputs;
    std::shared_ptr<const KernelBreakdown> m_breakdown = std::make_shared<const KernelBreakdown>();
    TableContentPtr m_content;
    std::vector<std::uint32_t> m_chartedRows;
    std::optional<KernelRow> m_chosen;
    QueryRecipe m_chosenRecipe;
    LatestJob m_marker;
};

} // namespace traceloom
