#pragma once

#include "widgets/timeline/timeline_model.h"

#include <QTimer>

namespace traceloom {

// Back and forward through scopes and viewports. A whole gesture is one step: a viewport counts once it has rested.
class ViewHistory : public QObject {
    Q_OBJECT

public:
    explicit ViewHistory(TimelineModel& timeline, QObject* parent = nullptr);

    bool canGoBack() const { return m_position > 0 || now() != m_places[m_position]; }
    bool canGoForward() const { return m_position + 1 < m_places.size() && now() == m_places[m_position]; }
    void goBack();
    void goForward();
    void restart();

signals:
    void changed();

private:
    struct Place {
        Scope scope;
        std::optional<Viewport> viewport;

        bool operator==(const Place&) const = default;
    };

    Place now() const { return {m_timeline.selection().scope(), m_timeline.state().viewport}; }
    void record(const Place& place);
    void goTo(std::size_t position);

    TimelineModel& m_timeline;
    std::vector<Place> m_places;
    std::size_t m_position = 0;
    Place m_moving; // the latest, while it has not rested
    bool m_isTravelling = false;
    QTimer m_rest;
};

} // namespace traceloom
