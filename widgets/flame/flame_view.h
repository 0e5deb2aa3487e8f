#pragma once

#include "widgets/controls/picture_view.h"
#include "widgets/flame/flame_scene.h"

namespace traceloom {

// A click zooms to a frame. The arrow keys move between frames, Enter or Space zooms, Backspace goes back and Home
// shows all.
class FlameView : public PictureView {
    Q_OBJECT

public:
    FlameView();

    // The zoom stays on the frame with the same path, as far as there is one.
    void setGraph(std::shared_ptr<const FlameGraph> graph, bool hasHighlight);
    const std::shared_ptr<const FlameGraph>& graph() const { return m_graph; }
    void setMarkedFrame(std::optional<FrameId> frame);
    std::optional<FrameId> markedFrame() const { return m_marked; }

    FrameId zoom() const { return m_zoom; }
    bool canGoBack() const { return !m_zoomHistory.empty(); }
    void goBack();
    void zoomTo(FrameId frame);
    void resetZoom();
    // Empty if the frame is not drawn.
    QRectF rectOf(FrameId frame) const;
    // The frame that the pointer or the keys are on, else the one zoomed to.
    FrameId pointedFrame() const { return m_pointed.value_or(m_zoom); }

signals:
    void frameChosen(traceloom::FrameId frame);
    void menuRequested(traceloom::FrameId frame, QPoint globalPosition);
    void zoomChanged();

protected:
    void paintPicture(QImage& image, const Theme& theme) override;
    void paintOverlay(QPainter& painter, const Theme& theme) override;
    QString hoverAt(std::optional<QPointF> position) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    bool event(QEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void contextMenuEvent(QContextMenuEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;

private:
    FlameStyle flameStyle() const;
    std::optional<FrameId> frameAt(QPointF position) const;
    std::optional<FrameId> frameBeside(FrameId frame, int key) const;
    void choose(FrameId frame);
    void steerTo(std::optional<FrameId> frame);
    void paintSteering(QPainter& painter, const Theme& theme) const;
    void layOut();
    void scrollTo(FrameId frame);

    std::shared_ptr<const FlameGraph> m_graph = std::make_shared<const FlameGraph>();
    bool m_hasHighlight = false;
    FlameScene m_scene;
    std::vector<FramePath> m_zoomHistory; // the last is the zoom; none means the root
    FrameId m_zoom = 0;
    std::optional<FrameId> m_pointed;
    std::optional<FrameId> m_marked;
    bool m_isSteered = false; // the keys put it on its frame, and not the pointer
};

} // namespace traceloom
