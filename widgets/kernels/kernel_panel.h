#pragma once

#include "core/analysis/kernels/kernel_breakdown.h"
#include "widgets/charts/bar_chart.h"
#include "widgets/figures/figure.h"
#include "widgets/selection/answers.h"
#include "widgets/selection/panel.h"
#include "widgets/tables/table_model.h"

class QLineEdit;
class QToolButton;

namespace traceloom {

class BarChartView;
class GroupingBoxes;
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

private:
    std::span<const KernelRow> rows() const { return m_answer->rows.as<KernelRow>(); }
    bool isTableCurrent() const;
    void showAnnotationSource();
    HighlightQuery queryOf(const KernelRow& row) const;
    void chooseRow(std::size_t row, bool toggles);
    void chooseCombination(BarHit hit);
    void chartShownRows();
    void showChoice();
    void markCurrentSlice();

    GroupingBoxes* m_grouping;
    QToolButton* m_perRank;
    QToolButton* m_hostAnnotations;
    BarChartView* m_types;
    BarChartView* m_top;
    TableView* m_table;
    QLineEdit* m_filter;
    KernelBreakdownOptions m_shownOptions;
    AnswerPtr m_answer = std::make_shared<const Answer>();
    TableContentPtr m_content;
    std::vector<std::uint32_t> m_chartedRows;
    std::optional<KernelRow> m_chosen;
    QueryRecipe m_chosenRecipe;
    LatestJob m_marker;
};

} // namespace traceloom
