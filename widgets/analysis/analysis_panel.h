#pragma once

#include "core/analysis/registry.h"
#include "widgets/analysis/analysis_page.h"
#include "widgets/selection/panel.h"

class QLineEdit;
class QListWidget;
class QSplitter;
class QTabBar;
class QToolButton;

namespace traceloom {

class BoardView;
class FlamePanel;
class ParameterFields;
class TableView;

// The registry's analyses for one or more of the user's questions, one at a time: its charts beside its table.
class AnalysisPanel : public Panel {
    Q_OBJECT

public:
    // It shows those of the entries that have one of the topics.
    AnalysisPanel(Selection& selection, const QString& title, std::vector<Topic> topics,
                  std::span<const Analysis* const> entries = views());

    // The flame views that stand beside its tables, by name.
    const std::map<std::string, FlamePanel*>& flames() const { return m_flames; }
    // The analysis's name, with "+flame" after it on a page that a flame view adds.
    QString pageName() const;
    // The title and the name of each page that applies to the job.
    std::vector<std::pair<QString, QString>> offeredPages() const;
    // False if there is no such page here.
    bool showPage(const QString& name);
    void setExposed(bool isExposed) override;

protected:
    void refresh() override;
    bool measuresHighlight() const override { return false; }

private:
    struct Page {
        const Analysis* analysis = nullptr;
        QString tab;
        QString name;
        FlamePanel* flame = nullptr;
        bool applies = true;
    };

    QWidget* createBody();
    void addFlamePage(const Analysis& view);
    void offerWhatApplies();
    void showTopic(int position);
    QString worded(std::string_view prose) const;
    void turnTo(std::size_t page);
    void present(AnalysisPage page);
    void dimUnlitRows();
    void arrangeBody();
    void chooseRow(std::size_t row);
    const Page& page() const { return m_pages[m_page]; }

    std::vector<Topic> m_topics;
    std::vector<Page> m_pages;
    std::size_t m_page = 0;
    std::size_t m_chosenPage = 0; // comes back with the next job that it applies to
    std::map<std::string, FlamePanel*> m_flames;
    AnalysisPage m_shown;
    QString m_wording; // a sample, which tells whether the job has other words than the one before
    LatestJob m_dimmer;

    QListWidget* m_questions;
    QTabBar* m_tabs;
    QLabel* m_hint;
    ParameterFields* m_fields;
    QLabel* m_emptyNotice;
    QLabel* m_notes;
    QSplitter* m_splitter;
    BoardView* m_board;
    TableView* m_table;
    QLineEdit* m_filter;
    QToolButton* m_showsTable;
    QToolButton* m_markAll;
};

} // namespace traceloom
