#pragma once

#include "widgets/theme/picture_text.h"
#include "widgets/timeline/timeline_model.h"

#include <QWidget>

namespace traceloom {

// Names the colours of the families while they colour the timeline, and is hidden otherwise.
class FamilyLegend : public QWidget {
public:
    explicit FamilyLegend(TimelineModel& model);

protected:
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;

private:
    void fitHeight();
    std::vector<QRectF> boxes() const;

    std::vector<LegendEntry> m_entries;
};

} // namespace traceloom
