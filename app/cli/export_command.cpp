#include "app/cli/commands.h"
#include "app/cli/help.h"
#include "app/cli/open_job.h"
#include "app/cli/terminal.h"
#include "core/analysis/highlight/highlight_search.h"
#include "core/analysis/registry.h"
#include "widgets/reports/html_report.h"
#include "widgets/reports/view_figure.h"
#include "widgets/selection/query_recipe.h"
#include "widgets/selection/text_search.h"
#include "widgets/support/qt_text.h"
#include "widgets/timeline/painting/timeline_figure.h"

#include <QApplication>
#include <QFileInfo>
#include <QRegularExpression>

namespace traceloom {
namespace {

// What the options ask for beyond the scope. Unset leaves it to the saved view, or to the default.
struct ViewChoices {
    std::optional<int> metric;
    std::optional<KernelGroupings> groupings;
    bool expands = false;
    bool isDense = false;
    std::optional<QString> rankOrder;
    std::optional<int> coloring;
    bool showsHostSpans = false;
};

struct Drawing {
    const OpenJob& opened;
    ViewChoices choices;
    Inputs inputs;
};

Figure drawTimeline(const Drawing& drawing)
{
    const std::optional<SavedView>& view = drawing.opened.view;
    const Inputs& inputs = drawing.inputs;
    TimelineState state =
        view ? view->timeline : TimelineState{.arrangement = defaultArrangement(*inputs.job, inputs.scope)};
    for (const JobRank* rank : drawing.choices.expands || drawing.choices.showsHostSpans
                                   ? drawnRanksIn({}, *inputs.job)
                                   : std::vector<const JobRank*>()) {
        state.arrangement.expandedRanks.insert(rank->number);
        if (drawing.choices.expands)
            state.arrangement.collapsedTracks.insert({keyOfCounters(rank->number), keyOfOtherThreads(rank->number)});
    }
    state.arrangement.coloring = Coloring(drawing.choices.coloring.value_or(int(state.arrangement.coloring)));
    state.arrangement.showsHostSpans |= drawing.choices.showsHostSpans;
    state.arrangement.isDense |= drawing.choices.isDense;
    if (const std::optional<QString>& order = drawing.choices.rankOrder) {
        QStringList keys;
        for (const RankOrdering& ordering : rankOrderings(*inputs.job))
            keys << (ordering.key.empty() ? "number" : printableText(ordering.key));
        if (!keys.contains(*order))
            throw WrongCall(
                QString("--order cannot be “%1”. For this job it takes one of “%2”.").arg(*order, keys.join("”, “")));
        state.arrangement.rankOrder = order->toStdString();
    }
    TimelineOverlay overlay{.marks = state.marks};
    if (view && view->scope.steps == inputs.scope.steps && view->scope.range == inputs.scope.range) {
        state.viewport = state.viewport.value_or(wholeViewport(inputs.job->drawnExtent()));
        overlay.scope = veiledOutside(inputs.scope, *inputs.job);
        overlay.current = view->current ? findSlice(*inputs.job, *view->current) : std::nullopt;
    } else {
        state.viewport = inputs.scope.range ? std::optional(Viewport::showing(*inputs.scope.range)) : std::nullopt;
    }
    std::vector<QueryLanesPtr> queries;
    for (const QueryTrack& track : state.queryTracks) {
        queries.push_back(layOutQuery(track, nullptr, inputs.job, inputs.parameters, drawing.opened.execution));
        if (!queries.back()->problem.empty())
            printProblem("warning", "The track “" + queries.back()->title + "” is empty: " + queries.back()->problem);
    }
    return timelineFigure(inputs, state, overlay, std::move(queries));
}

Figure drawView(const Analysis& view, const Drawing& drawing)
{
    const std::optional<SavedView>& saved = drawing.opened.view;
    Inputs inputs = drawing.inputs;
    KernelBreakdownOptions kernels = saved ? saved->kernels : KernelBreakdownOptions();
    if (drawing.choices.groupings)
        inputs.parameters.set(groupWorkBy, drawing.choices.groupings->text());
    // A saved view's own setting is that of its tables, and not of its Kernels panel.
    if (const std::string_view asked = inputs.parameters.text(groupWorkBy);
        drawing.choices.groupings || asked != (saved ? saved->parameters.text(groupWorkBy) : ""))
        kernels.groupings = parseGroupings(asked).value_or(KernelGroupings());
    FlameOptions flame = saved ? saved->flame : FlameOptions{defaultFlameMetric(*inputs.job)};
    flame.metric = FlameMetric(drawing.choices.metric.value_or(int(flame.metric)));
    inputs.parameters =
        withFlameSettings(withKernelSettings(inputs.parameters, kernels, saved ? saved->kernelFilter : ""), flame);
    return figureOf(view, inputs, drawing.opened.execution, saved ? saved->flameZoom : FramePath());
}

using Draw = std::function<Figure(const Drawing&)>;

Draw drawerNamed(const QString& name)
{
    if (name == "timeline")
        return drawTimeline;
    if (const Analysis* view = findView(name.toStdString()))
        return [view](const Drawing& drawing) { return drawView(*view, drawing); };
    const QString hint = suggestionFor(name, viewNames());
    throw WrongCall(QString("There is no view “%1”.%2")
                        .arg(name, !hint.isEmpty() ? hint
                                                   : " The views are timeline, kernels, overlap, flame and those that "
                                                     "“traceloom export --list” names."));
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

std::optional<KernelGroupings> groupingsOption(const Arguments& arguments)
{
    const std::optional<QString> text = arguments.value("group-by");
    const std::optional<KernelGroupings> groupings = text ? parseGroupings(text->toStdString()) : std::nullopt;
    if (text && !groupings)
        arguments.reject("group-by", toQt(groupWorkBy.expectation()));
    return groupings;
}

Paths sourcesOption(const Arguments& arguments)
{
    for (const QString& folder : arguments.values("sources")) {
        if (!QFileInfo(folder).isDir())
            throw WrongCall(QString("--sources needs a folder, and “%1” is none.").arg(folder));
    }
    return toPaths(arguments.values("sources"));
}

HighlightPtr highlightFor(const Arguments& arguments, const OpenJob& opened)
{
    if (const std::optional<QString> name = arguments.value("mark")) {
        const Analysis* analysis = findAnalysis(name->toStdString());
        if (analysis == nullptr || analysis->slicesOf == nullptr)
            arguments.reject("mark", "a table that has a panel, such as critical_path or kernel_sequences",
                             suggestionFor(*name, tableNames()));
        return resolveHighlight(rowQuery(*analysis, opened.parameters, {}, analysis->title), *opened.job, opened.scope,
                                opened.execution);
    }
    const std::optional<QString> text = arguments.value("highlight");
    const std::optional<HighlightQuery> query = text ? queryForText(*text, {.includesArgs = false})
                                                : opened.view
                                                    ? queryFromRecipe(opened.view->highlight, opened.parameters)
                                                    : std::nullopt;
    return query ? resolveHighlight(*query, *opened.job, opened.scope, opened.execution) : nullptr;
}

// The timeline draws slices only of the ranks that are in memory.
void bringScopeIntoMemory(OpenJob& opened)
{
    const std::set<int> expanded = opened.view ? opened.view->timeline.arrangement.expandedRanks : std::set<int>();
    std::vector<int> wanted(expanded.begin(), expanded.end());
    const std::vector<const JobRank*> ranks = drawnRanksIn(opened.scope, *opened.job);
    // Thin rows are not worth fetching a remote job for.
    if (opened.job->connections.empty() || !defaultArrangement(*opened.job, opened.scope).isDense)
        std::ranges::transform(ranks, std::back_inserter(wanted), &JobRank::number);
    opened.bringIntoMemory(std::move(wanted));
}

QByteArray renderFile(const Figure& figure, const FigureFormat& format, FigureFile kind)
{
    if (kind != FigureFile::Png)
        return kind == FigureFile::Svg ? renderSvg(figure, format) : renderPdf(figure, format);
    const QImage image = renderImage(figure, format);
    if (image.isNull())
        throw Failure("There is not enough memory for a picture of this size.");
    return encodePng(image);
}

} // namespace

void runExport(const Arguments& arguments, char* programName)
{
    if (arguments.has("list")) {
        printResult(viewList());
        return;
    }
    if (arguments.positional().isEmpty())
        throw WrongCall("Name a view and a path, as in “traceloom export timeline traces/ -o timeline.svg”.");
    const bool isReport = arguments.positional().front() == "report";
    const Draw draw = isReport ? Draw() : drawerNamed(arguments.positional().front());
    const FigureFormat format = formatOption(arguments);
    const ViewChoices choices{arguments.choice("metric", toQtList(flameMetricNames)),
                              groupingsOption(arguments),
                              arguments.has("expand"),
                              arguments.has("dense"),
                              arguments.value("order"),
                              arguments.choice("colour-by", toQtList(coloringNames)),
                              arguments.has("modules")};
    const QString output = arguments.value("output").value_or("");
    const std::optional<FigureFile> kind = figureFileOf(output);
    const Paths sourceFolders = sourcesOption(arguments);
    if (isReport && !output.endsWith(".html", Qt::CaseInsensitive) && !output.endsWith(".htm", Qt::CaseInsensitive))
        throw WrongCall("Name the file to write with -o FILE.html.");
    if (!isReport && !kind)
        throw WrongCall("Name the file to write with -o FILE.svg, -o FILE.png or -o FILE.pdf.");

    OpenJob opened(arguments, arguments.positional().mid(1), OpenJob::Purpose::Pictures);
    if (opened.job->isEmpty())
        throw Failure("Nothing could be read.");
    if (const Analysis* view = findView(arguments.positional().front().toStdString());
        view != nullptr && view->topic != Topic::Comparison)
        opened.warnOfUnusedComparison(toQt(view->name));
    if (isReport || arguments.positional().front() == "timeline" || arguments.has("highlight") ||
        arguments.has("mark") || opened.view)
        bringScopeIntoMemory(opened);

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
    const Inputs inputs{opened.job, opened.scope, highlightFor(arguments, opened), opened.parameters};
    Figure figure;
    std::vector<ReportPiece> pieces;
    opened.compute([&] {
        if (isReport)
            pieces = composeReport({inputs, opened.view ? opened.view->timeline : TimelineState(), sourceFolders,
                                    arguments.value("title").value_or("")},
                                   *format.theme, opened.execution);
        else
            figure = withCoverage(draw({opened, choices, inputs}), *opened.execution.coverage);
    });
    opened.warnOfRanksLeftOut();
    figure.title = arguments.value("title").value_or(figure.title);
    QByteArray content =
        isReport ? QByteArray()
                 : renderFile(figure, arguments.has("scale") ? format : enlargedToFill(figure, format), *kind);
    for (const ReportPiece& piece : pieces)
        content += renderPiece(piece, *format.theme);
    opened.write(output, {content.data(), std::size_t(content.size())});
}

} // namespace traceloom
