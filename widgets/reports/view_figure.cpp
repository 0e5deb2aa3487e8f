#include "widgets/reports/view_figure.h"

#include "widgets/analysis/analysis_page.h"
#include "widgets/figures/stacked_figure.h"
#include "widgets/flame/flame_scene.h"

namespace traceloom {

Figure figureOf(Answer answer, const Inputs& inputs, const FramePath& zoom)
{
    const Analysis& view = *answer.analysis;
    if (view.flame) {
        const auto graph = std::make_shared<const FlameGraph>(std::move(answer.rows.as<FlameGraph>().front()));
        // No highlight has a part in the bytes.
        return flameFigure(graph->bytesTitle ? Inputs{inputs.job, inputs.scope} : inputs, graph,
                           graph->deepestOn(zoom));
    }
    if (view.topic == Topic::Headline)
        return stackedFigure(view, inputs, answer.charts);
    if (view.topic == Topic::Summary)
        return boardFigure(toQt(view.title), subtitleFor(inputs), Board(std::move(answer.charts)));
    if (!view.isTable()) {
        if (answer.charts.empty())
            answer.charts.push_back({Statements{{}, {{.text = withAdvice(view.whenEmpty, *inputs.job)}}}});
        return boardFigure(toQt(view.title), subtitleFor({inputs.job, inputs.scope}), Board(std::move(answer.charts)));
    }
    return analysisFigure(pageOf(std::move(answer)), inputs);
}

Figure figureOf(const Analysis& view, const Inputs& inputs, const Execution& execution, const FramePath& zoom)
{
    return figureOf(answerOf(view, contextOf(inputs, execution)), inputs, zoom);
}

} // namespace traceloom
