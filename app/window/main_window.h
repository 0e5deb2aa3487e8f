#pragma once

#include "app/remote/ssh_transport.h"
#include "app/settings/settings.h"
#include "core/storage/rules/rule_book.h"
#include "core/storage/views/saved_view.h"
#include "widgets/selection/explorer_driver.h"

#include <QMainWindow>

class QStackedWidget;

namespace traceloom {

class SourceOpener;
class StatusArea;
class ViewHistory;
class WelcomePage;
class Workspace;

// Opens, saves and closes jobs, and shows either the welcome page or the workspace.
class MainWindow : public QMainWindow {
    Q_OBJECT

public:
    MainWindow();
    ~MainWindow() override;

    // As it was left. The first time, it takes all of a small screen.
    void showOnScreen();

    // Trace files and folders, here or as HOST:PATH, or one saved view.
    void open(const QStringList& paths);
    void openSample();
    // Reads the same paths again and keeps the view.
    void reload();
    void closeJob();
    void saveView(const QString& path);
    // Of the scope. Its ending gives its kind, and one without is a folder.
    void writeExtractTo(const QString& path);
    void compareWith(const QStringList& paths);
    // In place of the setting.
    void setMemory(std::uint64_t bytes) { m_memory = bytes; }
    // `allowedHosts` are those that a saved view may connect to without asking.
    void setRemoteOptions(SshOptions options, QStringList allowedHosts = {});

    void askForFolder();
    void askForRemote(bool toCompare);
    void askForFiles();
    void askToSaveView();
    void askToSaveRules();
    void askToExport();
    void askToCompare(bool isFolder);
    void askForRun();
    void askToWriteReport();
    void askToWriteExtract();
    void copyActiveView();

    Selection& selection() { return m_selection; }
    Workspace& workspace() { return *m_workspace; }
    ExplorerDriver& driver() { return m_driver; }
    ViewHistory& history() { return *m_history; }
    SourceOpener& sources() { return *m_sources; }
    Settings& settings() { return m_settings; }
    RuleBook& rules() { return m_rules; }
    bool hasJob() const { return m_driver.explorer() != nullptr; }

signals:
    void hasJobChanged(bool hasJob);

protected:
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dropEvent(QDropEvent* event) override;
    void closeEvent(QCloseEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;

private:
    void connectParts();
    void openPaths(const Paths& paths);
    void openView(const Paths& paths, const SavedView& view, const Paths& missing);
    void startLoading(const Paths& inputs, const Paths& recentEntry, std::optional<SavedView> view);
    void showOutcome(const Outcome& outcome);
    void showLoadedJob(const Job& job);
    void chooseClass(const std::string& name, std::optional<WorkClass> workClass);
    LoadOptions loadOptions() const;
    void letGoOfConnections();
    void showWelcome(const QString& problem);
    QString startFolder() const;

    Settings m_settings;
    RuleBook m_rules{m_settings.rulesFile()};
    Selection m_selection;
    std::shared_ptr<RemoteHosts> m_hosts;
    QStringList m_allowedHosts;
    std::vector<std::shared_ptr<const Connection>> m_heldConnections; // from one job or dialog to the next job
    ExplorerDriver m_driver{m_selection};
    LatestJob m_pathCheck;
    QStackedWidget* m_pages;
    WelcomePage* m_welcome;
    Workspace* m_workspace;
    StatusArea* m_status;
    ViewHistory* m_history;
    SourceOpener* m_sources;
    QStringList m_recentEntry; // remembered once it has loaded
    std::optional<SavedView> m_viewToApply;
    std::uint64_t m_memory = 0;
};

} // namespace traceloom
