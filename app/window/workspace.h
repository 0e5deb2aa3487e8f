#pragma once

#include "app/storage/saved_view.h"
#include "widgets/export/export_dialog.h"

#include <QMainWindow>

namespace traceloom {

class FlamePanel;
class KernelPanel;
class OverlapPanel;
class Panel;
class SelectionBar;
class TimelinePanel;

// The views of an open job: the timeline, and the docks around it.
class Workspace : public QMainWindow {
    Q_OBJECT

public:
    explicit Workspace(Selection& selection);
    ~Workspace() override;

    TimelinePanel& timeline() const { return *m_timeline; }
    SelectionBar& selectionBar() const { return *m_bar; }
    const std::vector<QDockWidget*>& docks() const { return m_docks; }
    // By the name of its dock: "kernels", "overlap", "flame", "details" or "diagnostics".
    void showPanel(const QString& name);
    // The same, unless the user has closed it.
    void raisePanel(const QString& name);
    void togglePanels();
    void resetLayout();
    QByteArray saveLayout() const;
    void restoreLayout(const QByteArray& layout);

    std::vector<ExportableView> exportableViews();
    // Among those, the one that was last clicked or brought to the front.
    int activeView() const;
    // That view's width in an export that shows it as it stands.
    int activeViewWidth() const;

    // All but the inputs.
    SavedView captureView() const;
    void applyView(const SavedView& view);

protected:
    void showEvent(QShowEvent* event) override;

private:
    void addPanel(const QString& name, Panel* panel);
    QDockWidget* dockNamed(const QString& name) const;
    std::array<QWidget*, 4> views() const;
    void showTitlesWithoutTabs();
    void giveDocksTheirShare();

    Selection& m_selection;
    SelectionBar* m_bar;
    TimelinePanel* m_timeline;
    KernelPanel* m_kernels;
    OverlapPanel* m_overlap;
    FlamePanel* m_flame;
    std::vector<QDockWidget*> m_docks;
    QWidget* m_activeView;
    QString m_frontPanel;
    QByteArray m_layoutBeforeHiding;
    bool m_needsDefaultSizes = false;
};

} // namespace traceloom
