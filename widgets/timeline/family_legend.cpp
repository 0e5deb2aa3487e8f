#include "widgets/timeline/family_legend.h"

#include "widgets/timeline/painting/timeline_figure.h"

#include <QtMath>

namespace traceloom {

FamilyLegend::FamilyLegend(TimelineModel& model)
{
    setAccessibleName(tr("Colours of the families"));
    const auto follow = [this, &model] {
        m_entries =
            model.arrangement().coloring == Coloring::Family ? familyLegend(*model.rows()) : std::vector<LegendEntry>();
        fitHeight();
        update();
    };
    connect(&model, &TimelineModel::rowsChanged, this, follow);
    follow();
}

std::vector<QRectF> FamilyLegend::boxes() const
{
    return layOutLegend(m_entries, QRectF(rect()).adjusted(10, 1, -6, 0));
}

void FamilyLegend::fitHeight()
{
    setFixedHeight(m_entries.empty() ? 0 : qCeil(boxes().back().bottom()) + 1);
}

void FamilyLegend::paintEvent(QPaintEvent*)
{
    QPainter painter(this);
    painter.fillRect(rect(), currentTheme().surface);
    paintLegend(painter, m_entries, boxes(), currentTheme());
}

void FamilyLegend::resizeEvent(QResizeEvent*)
{
    fitHeight();
}

} // namespace traceloom
