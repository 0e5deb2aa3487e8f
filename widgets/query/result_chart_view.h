#pragma once

#include "core/explorer/sql/result_chart.h"
#include "widgets/charts/board.h"
#include "widgets/support/latest_job.h"

#include <QWidget>

class QComboBox;

namespace traceloom {

class BoardView;

// A chart of two of a result's columns, which the user can choose.
class ResultChartView : public QWidget {
    Q_OBJECT

public:
    ResultChartView();

    // Keeps the columns if the result has the same ones. May be null.
    void setResult(LongTablePtr result);
    // Unset if there is nothing to chart.
    std::optional<ChartColumns> columns() const;

    static Board boardOf(const LongTable& result, ChartColumns columns);

private:
    void draw();

    LongTablePtr m_result;
    QComboBox* m_value;
    QComboBox* m_by;
    BoardView* m_board;
    LatestJob m_job;
};

} // namespace traceloom
