#pragma once

#include "app/storage/rule_book.h"
#include "app/storage/saved_view.h"
#include "app/storage/settings.h"
#include "app/window/job_opener.h"
#include "app/window/run_comparison.h"
#include "widgets/selection/detail_keeper.h"

#include <QMainWindow>

class QStackedWidget;

namespace traceloom {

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

    // Trace files and folders, or one saved view.
    void open(const QStringList& paths);
    void openSample();
    // Reads the same paths again and keeps the view.
    void reload();
    void closeJob();
    void saveView(const QString& path);
    void compareWith(const QStringList& paths);
    // In place of the setting.
    void setMemory(std::uint64_t bytes) { m_memory = bytes; }

    void askForFolder();
    void askForFiles();
    void askToSaveView();
    void askToSaveRules();
    void askToExport();
    void askToCompare(bool isFolder);
    void askToWriteReport();
    void copyActiveView();

    Selection& selection() { return m_selection; }
    Workspace& workspace() { return *m_workspace; }
    JobOpener& opener() { return m_opener; }
    ViewHistory& history() { return *m_history; }
    Settings& settings() { return m_settings; }
    RunComparison& comparison() { return m_comparison; }
    RuleBook& rules() { return m_rules; }
    bool hasJob() const { return !m_inputs.isEmpty(); }

signals:
    void hasJobChanged(bool hasJob);

protected:
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dropEvent(QDropEvent* event) override;
    void closeEvent(QCloseEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;

private:
    void connectParts();
    void openView(SavedView view, const QStringList& missingInputs, const QString& viewPath);
    void startLoading(const QStringList& inputs, const QStringList& recentEntry, std::optional<SavedView> view);
    void finishLoading(const JobPtr& job);
    void chooseClass(const std::string& name, std::optional<WorkClass> workClass);
    // Brings the job in line with the rules and with the setting of its clocks.
    void applyRules();
    void finishComparing(const QString& problem);
    void applyPendingView();
    LoadOptions loadOptions() const;
    LoadOptions comparedLoadOptions() const;
    bool areClocksAsAsked() const;
    void showWelcome(const QString& problem);
    QString startFolder() const;

    Settings m_settings;
    RuleBook m_rules{m_settings.rulesFile()};
    Selection m_selection;
    JobOpener m_opener;
    DetailKeeper m_detail{m_selection};
    RunComparison m_comparison{m_selection};
    LatestJob m_pathCheck;
    LatestJob m_reclassifier;
    QStackedWidget* m_pages;
    WelcomePage* m_welcome;
    Workspace* m_workspace;
    StatusArea* m_status;
    ViewHistory* m_history;
    QStringList m_inputs;
    QStringList m_recentEntry; // remembered once it has loaded
    std::optional<SavedView> m_viewToApply;
    ImportOptions m_loadedWith;
    std::uint64_t m_memory = 0;
    bool m_isReloading = false;
};

} // namespace traceloom
