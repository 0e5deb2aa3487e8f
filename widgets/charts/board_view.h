#pragma once

#include "widgets/charts/board.h"
#include "widgets/controls/picture_view.h"

class QMenu;

namespace traceloom {

// Shows a board. The arrow keys move through the parts that lead somewhere, and Space chooses one.
class BoardView : public PictureView {
    Q_OBJECT

public:
    explicit BoardView(const QString& name);

    void setBoard(Board board);
    // The parts of that analysis which do not agree with the filter are dimmed.
    void setChosen(const Analysis* analysis, RowFilter filter);
    // In the viewport, of the first part with that label; empty if there is none.
    QRectF boxOfPart(std::string_view label) const;

signals:
    void chosen(const traceloom::Analysis& analysis, const traceloom::RowFilter& filter, const std::string& label);
    // The pointer was dragged between two parts whose filters have a time "at". The range is on the chart's axis.
    void timesChosen(traceloom::TimeRange range);
    // Entries may be added to the context menu of the part with this filter.
    void menuOpening(QMenu& menu, const traceloom::RowFilter& filter);

protected:
    void paintPicture(QImage& image, const Theme& theme) override;
    void paintOverlay(QPainter& painter, const Theme& theme) override;
    QString hoverAt(std::optional<QPointF> position) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void contextMenuEvent(QContextMenuEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;

private:
    struct Place {
        const Board::Entry* entry;
        ChartTarget target;
    };

    void layOut();
    ChartPart partAt(std::size_t place) const { return m_places[place].entry->picture->partOf(m_places[place].target); }
    void choose(std::size_t place);
    std::optional<TimeRange> draggedTimes() const;

    Board m_board;
    std::vector<QRectF> m_boxes;
    std::vector<Place> m_places;
    std::optional<std::size_t> m_pointed;
    std::optional<std::size_t> m_pressed;
    const Analysis* m_chosenAnalysis = nullptr;
    RowFilter m_chosenFilter;
};

} // namespace traceloom
