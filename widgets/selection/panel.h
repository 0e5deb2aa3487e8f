#pragma once

#include "widgets/selection/selection.h"

#include <QTimer>
#include <QWidget>

class QHBoxLayout;
class QLabel;
class QStackedLayout;

namespace traceloom {

// A view that follows the selection: a bar of controls above its content, or above a sentence on why
// there is none. It recomputes only while it can be seen.
class Panel : public QWidget {
    Q_OBJECT

public:
    Panel(Selection& selection, const QString& title);

    // A dock takes this as its title bar.
    QWidget* bar() const { return m_bar; }
    void setTitleVisible(bool isVisible);
    void addControl(QWidget* control);
    void addTrailingControl(QWidget* control);
    // A dock behind another tab counts as visible to Qt, so the dock has to say.
    virtual void setExposed(bool isExposed);
    // Recomputes now if anything changed, seen or not, and then calls `then`.
    void whenUpToDate(QObject* context, std::function<void()> then);

protected:
    virtual void refresh() = 0;

    Selection& selection() const { return m_selection; }
    LatestJob& job() { return m_job; }
    void setContent(QWidget* content);
    // An empty text shows the content again.
    void setNotice(const QString& text);
    void invalidate();

    void showEvent(QShowEvent* event) override;

private:
    void refreshIfNeeded();

    Selection& m_selection;
    LatestJob m_job;
    QWidget* m_bar;
    QHBoxLayout* m_controls;
    QLabel* m_title;
    QLabel* m_busy;
    QLabel* m_notice;
    QStackedLayout* m_pages;
    QTimer m_busyDelay;
    bool m_isStale = true;
    bool m_isExposed = true;
};

} // namespace traceloom
