#pragma once

#include <QElapsedTimer>
#include <QTimer>

#include <array>

namespace traceloom {

class TimelineModel;
class TimelineView;

// Zooms and pans smoothly while W, S, A or D is held, wherever in the view's window the focus is,
// except in a text field.
class KeyMotion : public QObject {
    Q_OBJECT

public:
    enum Motion : std::uint8_t { ZoomIn, ZoomOut, PanLeft, PanRight };

    KeyMotion(TimelineModel& model, TimelineView& view);

    // As one tap of its key.
    void nudge(Motion motion);
    bool isMoving() const { return m_timer.isActive(); }

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    struct Key {
        bool isHeld = false;
        double owedSeconds = 0; // so that the shortest tap still moves the view
    };

    void advance();

    TimelineModel& m_model;
    TimelineView& m_view;
    std::array<Key, 4> m_keys;
    QTimer m_timer;
    QElapsedTimer m_clock;
};

} // namespace traceloom
