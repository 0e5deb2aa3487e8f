#pragma once

#include "widgets/selection/selection.h"

#include <QTimer>
#include <QToolBar>

class QLabel;
class QLineEdit;
class QToolButton;

namespace traceloom {

class NumberPicker;

// Always says what the scope and the highlight are, sets them, and clears each with one click.
class SelectionBar : public QToolBar {
    Q_OBJECT

public:
    explicit SelectionBar(Selection& selection);

    // Other controls go before all of this bar's own, or after them.
    void addLeading(QWidget* control);
    void focusSearch();
    void chooseRanks();
    void chooseSteps();

signals:
    // The user is done typing, and keys should act on the timeline again.
    void searchLeft();

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    void addScopeControls();
    void addSearchControls();
    void showScope();
    void showHighlight();
    void showQuery();
    void search();

    Selection& m_selection;
    QAction* m_first;
    NumberPicker* m_ranks;
    NumberPicker* m_steps;
    QToolButton* m_scopeChip;
    QAction* m_scopeChipSlot = nullptr;
    QToolButton* m_highlightChip;
    QAction* m_highlightChipSlot = nullptr;
    QLineEdit* m_search;
    QToolButton* m_isExpression;
    QLabel* m_count;
    QToolButton* m_previous;
    QToolButton* m_next;
    QTimer m_typingPause;
    QTimer m_progressPoll;
    QString m_searchProblem;
    bool m_isSearching = false;
};

} // namespace traceloom
