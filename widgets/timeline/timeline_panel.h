#pragma once

#include "widgets/figures/figure.h"
#include "widgets/timeline/timeline_model.h"

#include <QWidget>

class QComboBox;
class QLineEdit;

namespace traceloom {

class KeyMotion;
class OverviewStrip;
class TimelineView;

// The timeline with its overview strip, and the controls that arrange its rows.
class TimelinePanel : public QWidget {
    Q_OBJECT

public:
    struct Actions {
        QAction* expandAll;
        QAction* collapseAll;
        QAction* gpuOnly;
        QAction* dense;
        QAction* colorByName;
        QAction* colorByFamily;
        QAction* hostSpans;
        QAction* unpackReplays;
        QAction* filterTracks;
    };

    explicit TimelinePanel(Selection& selection);

    TimelineModel& model() { return *m_model; }
    TimelineView& view() { return *m_view; }
    KeyMotion& keyMotion() { return *m_keyMotion; }
    const Actions& rowActions() const { return m_actions; }
    Figure figure() const;
    // On a small screen the overview is lower.
    void setCramped(bool isCramped);

private:
    QAction* switchAction(const QString& text, const QString& tip, bool Arrangement::*flag);
    QAction* coloringAction(const QString& text, Coloring coloring);
    void createActions();
    QWidget* createBar();
    QComboBox* createColoringBox();
    QComboBox* createOrderBox();

    TimelineModel* m_model;
    TimelineView* m_view;
    OverviewStrip* m_overview;
    KeyMotion* m_keyMotion;
    QLineEdit* m_filter;
    Actions m_actions{};
};

} // namespace traceloom
