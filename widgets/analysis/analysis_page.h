#pragma once

#include "widgets/charts/board.h"
#include "widgets/figures/figure.h"
#include "widgets/selection/answers.h"
#include "widgets/tables/table_model.h"

namespace traceloom {

class BoardView;

// All that one analysis has to show for some inputs.
struct AnalysisPage {
    const Analysis* analysis = nullptr;
    AnswerPtr answer; // its table and charts have gone into the two below
    TableContentPtr content;
    Board board;

    const Table& table() const { return content->table; }
    // Its rows are sentences, and its chart says them better than a table.
    bool isProse() const { return analysis->setsScope; }
};

AnalysisPage pageOf(Answer answer);

// Its charts, and the first rows of its table.
Figure analysisFigure(const AnalysisPage& page, Inputs inputs);

// How to read a view, without its last sentences on what to click: a file cannot be clicked.
std::string withoutClicks(std::string prose);

Figure boardFigure(QString title, QString subtitle, Board board);

// Highlights the slices behind some rows, and brings them into view.
void followRows(Selection& selection, const Analysis& analysis, const RowFilter& filter, const std::string& label);
// The same, with no change of the scope or of the Memory panel.
void highlightRows(Selection& selection, const Analysis& analysis, const RowFilter& filter, const std::string& label,
                   Showing showing = Showing::Matches);
// Turns the Memory panel to the GPU of a filter, at its "at" or else at its peak.
void showMemory(Selection& selection, const RowFilter& filter);
// A click on the board follows its rows, and the board dims what the followed rows leave out.
void linkToSelection(BoardView& view, Selection& selection);

} // namespace traceloom
