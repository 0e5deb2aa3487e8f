#pragma once

#include "core/storage/views/saved_view.h"
#include "widgets/figures/export_dialog.h"

#include <QMainWindow>
#include <QMap>

namespace traceloom {

class AnalysisPanel;
class DetailsPanel;
class FlamePanel;
class KernelPanel;
class MemoryPanel;
class OverlapPanel;
class Panel;
class QueryPanel;
class SelectionBar;
class TimelinePanel;

// The views of an open job: the timeline, and the docks around it.
class Workspace : public QMainWindow {
    Q_OBJECT

public:
    Workspace(Selection& selection, QWidget* comparisonControls);
    ~Workspace() override;

    TimelinePanel& timeline() const { return *m_timeline; }
    QueryPanel& query() const { return *m_query; }
    SelectionBar& selectionBar() const { return *m_bar; }
    const std::vector<QDockWidget*>& docks() const { return m_docks; }
    // By the name of its dock, such as "kernels".
    void showPanel(const QString& name);
    // The same, unless the user has closed it.
    void raisePanel(const QString& name);
    // Hides those that do not apply to the job, and names the others in its words.
    void offerPanelsFor(const Job& job);
    // Undoes that, so that the user's own layout is the one that is stored, and the one that the next job finds.
    void offerAllPanels();
    bool isOffered(const QDockWidget& dock) const;
    void showSource(const std::string& frame);
    void togglePanels();
    void resetLayout();
    QByteArray saveLayout() const;
    void restoreLayout(const QByteArray& layout);

    std::vector<ExportableView> exportableViews();
    // Among those, the one that was last clicked or brought to the front.
    int activeView();
    // That view's width in an export that shows it as it stands.
    int activeViewWidth() const;

    // All but the inputs.
    SavedView captureView() const;
    void applyView(const SavedView& view);

signals:
    void offerChanged();

protected:
    void showEvent(QShowEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;

private:
    void addPanel(const QString& name, Panel* panel);
    QDockWidget* dockNamed(const QString& name) const;
    void placeDock(QDockWidget* dock);
    QString activeViewName() const;
    void showTitlesWithoutTabs();
    void giveDocksTheirShare();
    void applyLayout(const QByteArray& layout);
    bool isCramped() const;

    Selection& m_selection;
    SelectionBar* m_bar;
    TimelinePanel* m_timeline;
    KernelPanel* m_kernels;
    OverlapPanel* m_overlap;
    FlamePanel* m_flame;
    QueryPanel* m_query;
    MemoryPanel* m_memory;
    DetailsPanel* m_details;
    std::vector<AnalysisPanel*> m_analysisPanels;
    std::vector<std::pair<QString, FlamePanel*>> m_differentialFlames;
    std::vector<QDockWidget*> m_docks;
    QWidget* m_activeView;
    QString m_frontPanel;
    QByteArray m_layoutBeforeHiding;
    QByteArray m_layoutToRestore;    // until it has its size on screen
    QByteArray m_layoutWithTimeline; // while a job has none
    QMap<QString, bool> m_withheld;  // whether each was open, by its name
    bool m_needsDefaultSizes = false;
};

} // namespace traceloom
