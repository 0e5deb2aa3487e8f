#pragma once

#include "widgets/charts/bar_chart.h"
#include "widgets/controls/picture_view.h"

class QMenu;

namespace traceloom {

// A bar chart that scrolls through its rows. Up and Down move through them, Left and Right through a
// row's segments, and Space chooses.
class BarChartView : public PictureView {
    Q_OBJECT

public:
    // With `fitsRows` it is just as high as its rows need, and does not scroll.
    explicit BarChartView(const QString& name, bool fitsRows = false);

    const Bars& data() const { return m_data; }
    void setData(Bars data);
    void setMarkedRow(std::optional<std::size_t> row);
    std::optional<std::size_t> markedRow() const { return m_markedRow; }
    BarChart chart() const;

signals:
    void chosen(traceloom::BarHit hit);
    // Entries may be added to the context menu of this row.
    void menuOpening(QMenu& menu, std::size_t row);

protected:
    void paintPicture(QImage& image, const Theme& theme) override;
    void paintOverlay(QPainter& painter, const Theme& theme) override;
    QString hoverAt(std::optional<QPointF> position) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void contextMenuEvent(QContextMenuEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;

private:
    void fitToData();
    void scrollToRow(std::size_t row);

    Bars m_data;
    bool m_fitsRows;
    BarHit m_hovered;
    std::optional<std::size_t> m_markedRow;
};

} // namespace traceloom
