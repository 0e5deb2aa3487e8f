#include "app/cli/commands.h"
#include "app/cli/help.h"
#include "app/cli/job_request.h"
#include "app/cli/terminal.h"
#include "widgets/flame/flame_scene.h"
#include "widgets/kernels/kernel_charts.h"
#include "widgets/overlap/overlap_charts.h"
#include "widgets/selection/query_recipe.h"
#include "widgets/selection/text_search.h"
#include "widgets/support/output_file.h"
#include "widgets/timeline/timeline_figure.h"

#include <QApplication>
#include <QFileInfo>
#include <QRegularExpression>

namespace traceloom {
namespace {

// What the options ask for beyond the scope. Unset leaves it to the saved view, or to the default.
struct ViewChoices {
    std::optional<int> metric;
    std::optional<int> grouping;
    bool expands = false;
};

struct Drawing {
    const RequestedJob& requested;
    ViewChoices choices;
    Inputs inputs;
};

Figure drawTimeline(const Drawing& drawing)
{
    const std::optional<SavedView>& view = drawing.requested.view;
    const Inputs& inputs = drawing.inputs;
    TimelineState state =
        view ? view->timeline : TimelineState{.arrangement = defaultArrangement(*inputs.job, inputs.scope)};
    for (const JobRank& rank : drawing.choices.expands ? std::span(inputs.job->ranks) : std::span<const JobRank>())
        state.arrangement.expandedRanks.insert(rank.number);
    TimelineOverlay overlay{.marks = state.marks};
    if (view && view->scope.steps == inputs.scope.steps && view->scope.range == inputs.scope.range) {
        state.viewport = state.viewport.value_or(wholeViewport(inputs.job->extent));
        overlay.scope = veiledOutside(inputs.scope, *inputs.job);
        overlay.current = view->current ? findSlice(*inputs.job, *view->current) : std::nullopt;
    } else {
        state.viewport = inputs.scope.range ? std::optional(Viewport::showing(*inputs.scope.range)) : std::nullopt;
    }
    return timelineFigure(inputs, state, overlay);
}

Figure drawKernels(const Drawing& drawing)
{
    const auto& [job, scope, highlight] = drawing.inputs;
    KernelBreakdownOptions options =
        drawing.requested.view ? drawing.requested.view->kernels : KernelBreakdownOptions();
    options.grouping = KernelGrouping(drawing.choices.grouping.value_or(int(options.grouping)));
    return kernelFigure(drawing.inputs,
                        kernelBreakdown(*job, scope, options, highlight.get(), drawing.requested.execution),
                        drawing.requested.view ? drawing.requested.view->kernelFilter : QString());
}

Figure drawOverlap(const Drawing& drawing)
{
    const auto& [job, scope, highlight] = drawing.inputs;
    return overlapFigure(drawing.inputs, overlapBreakdown(*job, scope, highlight.get(), drawing.requested.execution));
}

Figure drawFlame(const Drawing& drawing)
{
    const auto& [job, scope, highlight] = drawing.inputs;
    const std::optional<SavedView>& view = drawing.requested.view;
    FlameOptions options = view ? view->flame : FlameOptions{defaultFlameMetric(*job)};
    options.metric = FlameMetric(drawing.choices.metric.value_or(int(options.metric)));
    const auto graph = std::make_shared<const FlameGraph>(
        buildFlameGraph(*job, scope, options, highlight.get(), drawing.requested.execution));
    return flameFigure(drawing.inputs, graph, view ? graph->deepestOn(view->flameZoom) : 0);
}

using Draw = Figure (*)(const Drawing&);

Draw drawerNamed(const QString& name)
{
    const std::map<QString, Draw> drawers{
        {"timeline", drawTimeline}, {"kernels", drawKernels}, {"overlap", drawOverlap}, {"flame", drawFlame}};
    const auto found = drawers.find(name);
    if (found == drawers.end())
        throw WrongCall(
            QString("There is no view “%1”. The views are timeline, kernels, overlap and flame.").arg(name));
    return found->second;
}

FigureFormat formatOption(const Arguments& arguments)
{
    FigureFormat format;
    if (const auto scale = arguments.value("scale")) {
        format.scale = scale->toDouble();
        if (!(format.scale >= 0.25 && format.scale <= 16))
            arguments.reject("scale", "a number from 0.25 to 16");
    }
    format.size = {qRound(1400 * format.scale), 0};
    if (const auto size = arguments.value("size")) {
        const auto match = QRegularExpression(R"(^(\d{1,5})[xX](\d{1,5})$)").match(*size);
        format.size = {match.captured(1).toInt(), match.captured(2).toInt()};
        if (format.size.isEmpty() || std::max(format.size.width(), format.size.height()) > largestFigureSide)
            arguments.reject(
                "size", QString("a width and a height of up to %1 pixels, such as 1600x900").arg(largestFigureSide));
        if (!arguments.has("scale"))
            format.scale = suitableScale(format.size);
    }
    format.theme = arguments.choice("theme", {"light", "dark"}) == 1 ? &Theme::dark() : &Theme::light();
    return format;
}

HighlightPtr highlightFor(const Arguments& arguments, const RequestedJob& requested)
{
    const std::optional<QString> text = arguments.value("highlight");
    const std::optional<HighlightQuery> query = text             ? queryForText(*text, {.includesArgs = false})
                                                : requested.view ? queryFromRecipe(requested.view->highlight)
                                                                 : std::nullopt;
    return query ? resolveHighlight(*query, *requested.job, requested.scope, requested.execution) : nullptr;
}

void refuseToOverwriteInput(const QString& output, const Job& job)
{
    for (const JobRank& rank : job.ranks) {
        for (const std::string& file : rank.data->info.files) {
            if (QFileInfo::exists(output) && QFileInfo(QString::fromStdString(file)) == QFileInfo(output))
                throw Failure(output + ": This is one of the traces, and is not overwritten.");
        }
    }
}

QByteArray renderFile(const Figure& figure, const FigureFormat& format, bool isSvg)
{
    if (isSvg)
        return renderSvg(figure, format);
    const QImage image = renderImage(figure, format);
    if (image.isNull())
        throw Failure("There is not enough memory for a picture of this size.");
    return encodePng(image);
}

} // namespace

void runExport(const QStringList& words, char* programName)
{
    const Arguments arguments(
        words, jobOptions + QStringList{"output", "size", "scale", "theme", "metric", "group-by", "highlight"},
        {"list", "expand"});
    if (arguments.has("list")) {
        printResult(viewList());
        return;
    }
    if (arguments.positional().isEmpty())
        throw WrongCall("Name a view and a path, as in “traceloom export timeline traces/ -o timeline.svg”.");
    const Draw draw = drawerNamed(arguments.positional().front());
    const FigureFormat format = formatOption(arguments);
    const ViewChoices choices{arguments.choice("metric", flameMetricNames),
                              arguments.choice("group-by", kernelGroupingNames), arguments.has("expand")};
    const QString output = arguments.value("output").value_or("");
    const bool isSvg = output.endsWith(".svg", Qt::CaseInsensitive);
    if (!isSvg && !output.endsWith(".png", Qt::CaseInsensitive))
        throw WrongCall("Name the file to write with -o FILE.svg or -o FILE.png.");

    const RequestedJob requested = loadRequestedJob(arguments, arguments.positional().mid(1), true);
    if (requested.job->ranks.empty())
        throw Failure("Nothing could be read.");
    refuseToOverwriteInput(output, *requested.job);

    // Drawing text and charts takes an application, but no display and nothing of the desktop's.
    qputenv("QT_QPA_PLATFORM", "offscreen");
    qunsetenv("QT_QPA_PLATFORMTHEME");
    qInstallMessageHandler([](QtMsgType type, const QMessageLogContext&, const QString& message) {
        if (type == QtCriticalMsg || type == QtFatalMsg) // the rest is about the desktop that is not there
            printProblem("error", message.toStdString());
    });
    int count = 1;
    const QApplication application(count, &programName);
    applyTheme(ThemeChoice::Light);
    const Figure figure =
        draw({requested, choices, {requested.job, requested.scope, highlightFor(arguments, requested)}});
    if (const QString problem = writeWholeFile(output, renderFile(figure, format, isSvg)); !problem.isEmpty())
        throw Failure(problem);
}

} // namespace traceloom
