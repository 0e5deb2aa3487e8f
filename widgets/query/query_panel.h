#pragma once

#include "core/explorer/sql/queried_slices.h"
#include "core/storage/views/saved_view.h"
#include "widgets/figures/export_dialog.h"
#include "widgets/selection/panel.h"

class QToolButton;

namespace traceloom {

class LongTableView;
class ResultChartView;
class SqlEditor;

// An editor for SQL, and the result. The last query is run again when the scope or the job changes.
class QueryPanel : public Panel {
    Q_OBJECT

public:
    explicit QueryPanel(Selection& selection);

    // Puts it into the editor, and runs it.
    void ask(const QString& sql);
    SavedQuery state() const;
    void restore(const SavedQuery& state);
    // The newest first.
    void setHistory(const QStringList& queries) { m_history = queries; }
    // Of the result that it shows.
    void requestFigure(QObject* context, const DeliverFigure& deliver) const;

signals:
    void historyChanged(const QStringList& queries);
    void pinWanted(const traceloom::QueryTrack& track, const std::shared_ptr<const traceloom::QueriedSlices>& slices);

protected:
    void refresh() override;

private:
    struct Reply {
        std::shared_ptr<const QueryResult> result; // null if the query is wrong
        std::shared_ptr<const QueriedSlices> slices;
        std::optional<HighlightQuery> highlight;
        std::optional<WrongQuery> fault;
        double nanos = 0;
    };

    static Reply replyTo(const std::string& sql, const QueryInputs& inputs, const Execution& execution);

    void addControls();
    QToolButton* menuButton(const QString& text, const QString& tip, std::function<QStringList()> queries);
    void runTyped();
    void start(bool lightsResult);
    void cancel();
    void showReply(Reply reply, bool lightsResult);
    void showFault(const QString& text);
    void showTable(const LongTablePtr& table);
    void sortBy(std::size_t column);
    bool ownsHighlight() const;
    void updateButtons();

    SqlEditor* m_editor;
    QLabel* m_fault;
    LongTableView* m_table;
    ResultChartView* m_chart;
    QLabel* m_status;
    QToolButton* m_run;
    QToolButton* m_light;
    QToolButton* m_pin;
    QToolButton* m_showChart;
    QToolButton* m_save;
    // Not the panel's own, which would be called off whenever the panel is hidden or a rank comes into memory.
    LatestJob m_query;
    LatestJob m_sorting;
    QTimer m_progress;

    QStringList m_history;
    std::string m_lastRun;                   // empty once it has failed or was cancelled
    std::optional<std::uint64_t> m_revision; // of the selection, when it was started
    HighlightState m_seenHighlight;
    Reply m_reply;
    QueryTrack m_answered;
    QString m_subtitle;
    std::optional<std::pair<std::size_t, bool>> m_order; // a column, and whether it descends
};

} // namespace traceloom
