#include "widgets/query/result_chart_view.h"

#include "widgets/charts/board_view.h"
#include "widgets/controls/controls.h"
#include "widgets/support/qt_text.h"

#include <QBoxLayout>

namespace traceloom {

ResultChartView::ResultChartView()
    : m_value(choiceBox(tr("Column to chart"), {})), m_by(choiceBox(tr("Column to chart it by"), {})),
      m_board(new BoardView(tr("Chart of the result")))
{
    auto* choices = new QHBoxLayout;
    choices->setContentsMargins(10, 4, 4, 0);
    choices->addWidget(m_value, 1);
    choices->addWidget(plainLabel(tr("by"), true));
    choices->addWidget(m_by, 1);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(4);
    layout->addLayout(choices);
    layout->addWidget(m_board, 1);
    for (QComboBox* box : {m_value, m_by}) {
        box->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
        connect(box, &QComboBox::activated, this, &ResultChartView::draw);
    }
}

void ResultChartView::setResult(LongTablePtr result)
{
    const auto kindOf = [](const Column& column) { return std::tie(column.name, column.unit); };
    const bool hasSameColumns =
        result && m_result && std::ranges::equal(result->columns, m_result->columns, {}, kindOf, kindOf);
    m_result = result ? freedInBackground(std::move(result)) : nullptr;
    if (!hasSameColumns) {
        m_value->clear();
        m_by->clear();
    }
    if (const auto chosen = m_result && !hasSameColumns ? columnsToChart(*m_result) : std::nullopt) {
        for (const Column& column : m_result->columns) {
            if (column.unit == Unit::Plain)
                m_value->addItem(toQt(column.title), m_by->count());
            m_by->addItem(toQt(column.title));
        }
        m_value->setCurrentIndex(m_value->findData(int(chosen->value)));
        m_by->setCurrentIndex(int(chosen->by));
    }
    draw();
}

std::optional<ChartColumns> ResultChartView::columns() const
{
    if (m_value->count() == 0)
        return std::nullopt;
    return ChartColumns{std::size_t(m_by->currentIndex()), std::size_t(m_value->currentData().toInt())};
}

Board ResultChartView::boardOf(const LongTable& result, ChartColumns columns)
{
    return Board({LinkedChart{chartOfResult(result, columns)}});
}

void ResultChartView::draw()
{
    const Statements lack{
        {}, {{.text = tr("A chart needs a column of numbers, and a second column to group them by.").toStdString()}}};
    m_job.start([result = m_result, chosen = columns(),
                 lack](const Execution&) { return chosen ? boardOf(*result, *chosen) : Board({LinkedChart{lack}}); },
                [this](Board board) { m_board->setBoard(std::move(board)); });
}

} // namespace traceloom
