#include "widgets/reports/views.h"

#include "core/analysis/registry.h"
#include "widgets/analysis/analysis_page.h"
#include "widgets/overlap/overlap_charts.h"
#include "widgets/support/qt_text.h"

namespace traceloom {

const std::vector<PlainView>& plainViews()
{
    static const std::vector<PlainView> all = [] {
        std::vector<PlainView> views{
            {"summary", QObject::tr("Summary"),
             QObject::tr("The findings, the job, its step times, its breakdown and its top kernels."),
             [](const Inputs& inputs, const Execution& execution) {
                 return boardFigure(QObject::tr("Summary"), subtitleFor(inputs), summaryBoard(inputs, execution));
             }},
            {"overlap", QObject::tr("Overlap"),
             QObject::tr("Computation, hidden and exposed communication, copies and idle, by rank and step."),
             [](const Inputs& inputs, const Execution& execution) {
                 return overlapFigure(inputs,
                                      overlapBreakdown(*inputs.job, inputs.scope, inputs.highlight.get(), execution));
             }}};
        for (const Analysis& analysis : analyses()) {
            if (analysis.view.topic != Topic::None)
                views.push_back({toQt(analysis.name), toQt(analysis.title), toQt(analysis.explanation),
                                 [&analysis](const Inputs& inputs, const Execution& execution) {
                                     return analysisFigure(pageOf(analysis, inputs, execution));
                                 }});
        }
        return views;
    }();
    return all;
}

const PlainView* findPlainView(const QString& name)
{
    const auto found = std::ranges::find(plainViews(), name, &PlainView::name);
    return found != plainViews().end() ? &*found : nullptr;
}

} // namespace traceloom
