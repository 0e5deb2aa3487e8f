#include "widgets/analysis/analysis_page.h"

#include "core/analysis/findings/finding.h"
#include "core/analysis/memory/memory_chart.h"
#include "core/analysis/registry.h"
#include "core/analysis/what_if/what_if.h"
#include "widgets/charts/board_view.h"
#include "widgets/selection/what_if_menu.h"
#include "widgets/support/qt_text.h"

#include "core/analysis/engine/job_words.h"
#include "widgets/selection/source_menu.h"
#include <QtMath>

namespace traceloom {
namespace {

constexpr std::size_t rowsInFigure = 15;

// A second click clears them. False if the filter names none.
bool chooseSteps(Selection& selection, const RowFilter& filter)
{
    const std::optional<std::string_view> text = filter.text(filter.text("steps") ? "steps" : "step");
    const std::optional<NumberSet> steps = text ? NumberSet::parse(*text) : std::nullopt;
    const auto phase = Phase(std::ranges::find(phaseWords, filter.text("phase")) - phaseWords.begin());
    const Scope before = selection.scope();
    if (phase <= Phase::Mixed)
        selection.setPhase(phase, steps);
    else if (steps)
        selection.setSteps(steps);
    else
        return false;
    if (selection.scope() == before)
        selection.setSteps(std::nullopt);
    return true;
}

// The notes say what the numbers leave out, so each chart keeps them.
std::vector<Figure> chartFigures(const Board& board, const QString& subtitle, const Statements& notes)
{
    std::vector<Figure> figures;
    for (const Board::Entry& entry : board.entries()) {
        Board alone;
        alone.add(entry.picture);
        if (!notes.lines.empty())
            alone.add(pictureOf(notes));
        if (!entry.title.empty())
            figures.push_back(boardFigure(printableText(entry.title), subtitle, std::move(alone)));
    }
    return figures;
}

} // namespace

AnalysisPage pageOf(Answer answer)
{
    AnalysisPage page{answer.analysis};
    page.content = freedInBackground(std::make_shared<const TableContent>(TableContent{std::move(answer.table)}));
    page.board = Board(std::move(answer.charts));
    page.answer = shareAnswer(std::move(answer));
    return page;
}

Figure analysisFigure(const AnalysisPage& page, Inputs inputs)
{
    inputs.highlight.reset(); // it changes nothing here
    const Analysis& analysis = *page.analysis;
    Statements notes;
    for (const Diagnostic& note : page.table().notes)
        notes.lines.push_back({.text = note.message});
    Statements remarks{
        {},
        {{.text = page.table().rows.empty() ? withAdvice(analysis.whenEmpty, *inputs.job)
                                            : withoutClicks(wordedFor(*inputs.job, analysis.howToRead))}}};
    if (page.table().rows.empty() && lacksRanks(page.table()))
        remarks.lines.clear();
    std::ranges::copy(notes.lines, std::back_inserter(remarks.lines));
    Board board;
    board.add(pictureOf(std::move(remarks)));
    for (const Board::Entry& entry : page.board.entries())
        board.add(entry.picture);
    const bool hasCharts = !page.board.entries().empty();
    Board charts = board;
    if (!page.table().rows.empty() && !page.isProse())
        board.add(pictureOfRows(page.table(), rowsInFigure));

    QString subtitle = subtitleFor(inputs);
    for (const Parameter* parameter : analysis.parameters) {
        if (const std::string_view value = inputs.parameters.text(*parameter); value != parameter->standard)
            subtitle += " · " + toQt(parameter->key) + '=' + printableText(value);
    }
    Figure figure = boardFigure(toQt(wordedFor(*inputs.job, analysis.title)), subtitle, std::move(board));
    // Where all of it would shrink to be unreadable, the charts get the table's room.
    if (hasCharts)
        figure.paintBody = [whole = figure, alone = std::move(charts)](QPainter& painter, const QRect& area,
                                                                       const Theme& theme) {
            if (whole.bodyHeight(area.width()) * 4 > area.height() * 5)
                alone.paintInto(painter, area, theme);
            else
                whole.paintBody(painter, area, theme);
        };
    if (!page.table().rows.empty())
        figure.charts = chartFigures(page.board, subtitle, notes);
    return figure;
}

std::string withoutClicks(std::string prose)
{
    prose.resize(std::min(prose.find("Click "), prose.size()));
    return prose;
}

Figure boardFigure(QString title, QString subtitle, Board board)
{
    const auto shared = std::make_shared<const Board>(std::move(board));
    // Sentences cannot stretch, but they wrap well.
    const bool isProse =
        std::ranges::none_of(shared->entries(), [](const Board::Entry& own) { return own.picture->stretches(); });
    return {.title = std::move(title),
            .subtitle = std::move(subtitle),
            .bodyHeight = [shared](int width) { return qCeil(shared->heightFor(width)); },
            .paintBody = [shared](QPainter& painter, const QRect& area,
                                  const Theme& theme) { shared->paintInto(painter, area, theme); },
            .narrowestWidth = isProse ? 480 : Figure().narrowestWidth};
}

void followRows(Selection& selection, const Analysis& analysis, const RowFilter& filter, const std::string& label)
{
    if (analysis.choosesSteps && chooseSteps(selection, filter))
        return;
    if (analysis.topic == Topic::Allocations) {
        showMemory(selection, filter);
        return;
    }
    const bool isFinding = analysis.setsScope && filter.text("kind");
    const std::optional<std::int64_t> rank = !isFinding ? std::nullopt : rankToShow(filter);
    const std::optional<std::int64_t> step = isFinding ? filter.number("shown_step") : std::nullopt;
    // The legend of the summary's bar has parts that are no finding.
    if (analysis.setsScope && filter == RowFilter())
        return;
    if (rank || step)
        selection.setScope({rank && selection.job()->ranks.size() > 1
                                ? std::optional(NumberSet{*rank, filter.number("peer").value_or(*rank)})
                                : std::nullopt,
                            step ? std::optional(NumberSet{*step}) : std::nullopt});
    highlightRows(selection, analysis, filter, label, rank ? Showing::SideBySide : Showing::Matches);
}

void highlightRows(Selection& selection, const Analysis& analysis, const RowFilter& filter, const std::string& label,
                   Showing showing)
{
    std::vector<int> needed;
    for (const char* column : {"rank", "peer", "shown_rank"}) {
        if (const std::optional<std::int64_t> number = filter.number(column))
            needed.push_back(int(*number));
    }
    selection.whenDetailed(
        needed, [&selection, showing, query = rowQuery(analysis, selection.inputs().parameters, filter, label)] {
            selection.showHighlight(query, showing);
        });
}

void showMemory(Selection& selection, const RowFilter& filter)
{
    const std::optional<GpuChoice> gpu = gpuOfFilter(filter);
    if (!gpu)
        return;
    Parameters parameters = selection.inputs().parameters;
    parameters.set(memoryGpu, gpu->text());
    parameters.set(memoryAt, filter.text("at").value_or("peak"));
    selection.setParameters(std::move(parameters));
    emit selection.memoryRequested();
}

void linkToSelection(BoardView& view, Selection& selection)
{
    QObject::connect(&view, &BoardView::chosen, &selection,
                     [&selection](const Analysis& analysis, const RowFilter& filter, const std::string& label) {
                         followRows(selection, analysis, filter, label);
                     });
    QObject::connect(&view, &BoardView::menuOpening, &selection, [&selection](QMenu& menu, const RowFilter& filter) {
        addWhatIfMenu(menu, selection, questionsAbout(*selection.job(), filter));
        addSourceMenu(
            menu, selection,
            Row{std::string(filter.text("where").value_or("")), std::string(filter.text("name").value_or(""))});
    });
    QObject::connect(&selection, &Selection::queryChanged, &view, [&view, &selection] {
        const RowChoice rows = selection.chosenRows();
        view.setChosen(rows.analysis, rows.filter);
    });
}

} // namespace traceloom
