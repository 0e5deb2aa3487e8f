#include "app/workspace/view_history.h"

namespace traceloom {

ViewHistory::ViewHistory(TimelineModel& timeline, QObject* parent) : QObject(parent), m_timeline(timeline)
{
    m_rest.setSingleShot(true);
    m_rest.callOnTimeout(this, [this] { record(now()); });
    connect(&timeline, &TimelineModel::viewportChanged, this, [this] {
        if (m_isTravelling)
            return;
        // A new scope may move the viewport before its own signal arrives here; the two are one step.
        if (now().scope == m_moving.scope)
            m_moving = now();
        m_rest.start(400);
        emit changed();
    });
    connect(&timeline.selection(), &Selection::scopeChanged, this, [this] {
        if (m_isTravelling)
            return;
        record(m_moving);
        record(now());
    });
    restart();
}

void ViewHistory::restart()
{
    m_rest.stop();
    m_places = {m_moving = now()};
    m_position = 0;
    emit changed();
}

void ViewHistory::record(const Place& place)
{
    if (place == m_places[m_position])
        return;
    m_places.resize(++m_position);
    m_places.push_back(place);
    m_moving = m_places.back();
    emit changed();
}

void ViewHistory::goBack()
{
    record(now());
    if (m_position > 0)
        goTo(m_position - 1);
}

void ViewHistory::goForward()
{
    if (canGoForward())
        goTo(m_position + 1);
}

void ViewHistory::goTo(std::size_t position)
{
    m_rest.stop();
    m_position = position;
    m_isTravelling = true;
    m_timeline.selection().setScope(m_places[position].scope);
    m_timeline.setViewport(m_places[position].viewport);
    m_isTravelling = false;
    m_places[position] = m_moving = now();
    emit changed();
}

} // namespace traceloom
