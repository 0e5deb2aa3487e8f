#include "core/analysis/highlight/highlight_queries.h"
#include "core/analysis/highlight/highlight_search.h"
#include "core/base/text.h"
#include "core/explorer/loading/job_loader.h"
#include "core/storage/views/saved_view.h"
#include "tests/app/program_runner.h"
#include "tests/app/window_driver.h"
#include "tests/support/test_registry.h"
#include "tests/support/traces.h"
#include "widgets/selection/query_recipe.h"
#include "widgets/selection/text_search.h"

#include <QJsonDocument>

namespace traceloom::test {

class SavedViewTest : public QObject {
    Q_OBJECT

    static std::string problemWith(const QString& path)
    {
        try {
            readSavedView(path.toStdString());
        } catch (const std::runtime_error& problem) {
            return problem.what();
        }
        return {};
    }

    static QJsonDocument asVersionThree(QByteArray text)
    {
        return QJsonDocument::fromJson(
            text.replace("\"version\": 2", "\"version\": 3")
                .replace("\"colour_by_name\": false", "\"colour_by\": \"class\", \"host_ranges\": false")
                .replace("\"hide_python\"", "\"backward_apart\": true, \"hide_python\""));
    }

private slots:
    void readsVersionOneWhole();
    void readsVersionTwoWhole();
    void everyKindOfHighlightCanBeSaved();
    void namesWhatIsWrongWithAFile();
    void readsAViewAsAnEditorSavesIt();
    void keepsAllThatAViewCanHold();
    void warnsOfWhatItIgnores();
};

TRACELOOM_TEST(SavedViewTest)

void SavedViewTest::readsVersionOneWhole()
{
    const QString path = dataPath("view-v1.traceloom");
    const SavedView view = readSavedView(path.toStdString());
    QVERIFY(!view.parameters.flag(alignClocks));
    const JobPtr job = JobLoader(view.inputs, {.withLayouts = true, .settings = {.alignsClocks = false}}).run();
    QCOMPARE(view.scope, (Scope{NumberSet{4, 5}, NumberSet{11}}));
    QCOMPARE(view.timeline.arrangement.expandedRanks, std::set{5});
    QCOMPARE(view.timeline.arrangement.pinned, (std::vector<RowKey>{{4, "track 0/20"}}));
    QCOMPARE(view.timeline.marks.front().note, "Rank 5 is late");
    QVERIFY(job->extent.contains(view.timeline.viewport->start));
    QVERIFY(findSlice(*job, *view.current));
    QVERIFY(resolveHighlight(*queryFromRecipe(view.highlight), *job, view.scope)->count > 0);
    QVERIFY(view.kernels.groupings.isOnly(KernelGrouping::Operator));
    QCOMPARE(view.flameZoom, FramePath{"ProfilerStep"});

    // The file of version 3 is this view, saved again.
    QFile file(dataPath("view-v3.traceloom"));
    QVERIFY(file.open(QIODevice::ReadOnly));
    QCOMPARE(QJsonDocument::fromJson(encodeSavedView(view, path.toStdString()).c_str()),
             QJsonDocument::fromJson(file.readAll()));
}

void SavedViewTest::readsVersionTwoWhole()
{
    for (const char* name : {"view-v2.traceloom", "view-v2-comparison.traceloom"}) {
        const std::string path = dataPath(name).toStdString();
        const SavedView view = readSavedView(path);
        QVERIFY(view.warnings.empty());
        QFile file(dataPath(name));
        QVERIFY(file.open(QIODevice::ReadOnly));
        QCOMPARE(QJsonDocument::fromJson(encodeSavedView(view, path).c_str()), asVersionThree(file.readAll()));
    }

    // Then a module was an instance.
    const Folder folder;
    const SavedView view = readSavedView(folder
                                             .write("old.traceloom", R"({"format": "traceloom-view", "version": 2,
        "inputs": ["."], "kernels": {"group_by": "module"}, "timeline": {"colour_by_name": true}})")
                                             .toStdString());
    QVERIFY(view.warnings.empty() && view.kernels.groupings.isOnly(KernelGrouping::ModuleInstance));
    QCOMPARE(view.timeline.arrangement.coloring, Coloring::Name);
}

void SavedViewTest::everyKindOfHighlightCanBeSaved()
{
    const JobPtr job = jobOf({randomTrace(1, 0), randomTrace(2, 1)});
    const FlameGraph graph = buildFlameGraph(*job, {}, {.hidesPython = true, .focus = "host1"});
    for (const HighlightQuery& query :
         {nameQuery("relu", "label"), *queryForText("h.st[12]", {true, false}),
          frameQuery(graph, graph.frames[1].children.front()),
          classQuery("exposed", {communicationBit, computationBit}, communicationBit),
          kernelGroupQuery(KernelGrouping::Operator, WorkClass::Communication, "host2", 1)}) {
        const HighlightPtr before = resolveHighlight(query, *job, {});
        const HighlightPtr after = resolveHighlight(*queryFromRecipe(query.recipe), *job, {});
        QVERIFY(before->count > 0);
        QCOMPARE(after->label, before->label);
        QCOMPARE(after->count, before->count);
        QCOMPARE(after->ranks.at(1).matches, before->ranks.at(1).matches);
    }
}

void SavedViewTest::namesWhatIsWrongWithAFile()
{
    const Folder folder;
    const std::pair<const char*, const char*> cases[] = {
        {R"({"format": "traceloom-view", "version": 4})", "needs a newer Traceloom"},
        {"{\"format\": \"traceloom-view\", \"version\": 1, \"inpu", "not valid JSON (line 1)"},
        {R"({"format": "traceloom-view", "version": 1, "inputs": []})", "names no traces"},
        {R"({"format": "traceloom-view", "version": 1, "inputs": ["."], "scope": {"range": {"start_ns": "x"}}})",
         "time range"},
        {"[]", "not a saved view"}};
    for (const auto& [content, cause] : cases) {
        const std::string problem = problemWith(folder.write("bad.traceloom", content));
        QVERIFY2(problem.find("bad.traceloom") != std::string::npos && problem.find(cause) != std::string::npos, cause);
    }
}

void SavedViewTest::readsAViewAsAnEditorSavesIt()
{
    const Folder folder;
    for (const char* name : {"view-v1.traceloom", "view-v2-comparison.traceloom"}) {
        QFile file(dataPath(name));
        QVERIFY(file.open(QIODevice::ReadOnly));
        QByteArray text = file.readAll();
        const std::string plain = folder.write("plain.json", text.toStdString()).toStdString();
        text.replace("\n", "\r\n").replace("\"rank\": 5", "\"rank\": 5.0").prepend("\xEF\xBB\xBF");
        const std::string edited = folder.write("edited.json", text.toStdString()).toStdString();
        QVERIFY(isSavedView(edited) && readSavedView(edited).warnings.empty());
        QCOMPARE(encodeSavedView(readSavedView(edited), plain), encodeSavedView(readSavedView(plain), plain));
    }
}

void SavedViewTest::keepsAllThatAViewCanHold()
{
    const Folder folder;
    const std::string path = folder.path("all.traceloom").toStdString();
    const SavedView view{
        .inputs = {folder.path().toStdString()},
        .scope = {.range = TimeRange{-5, 7}},
        .timeline = {.arrangement = {{1}, {{2, "a"}}, {}, "\"é\"\n", true, true, Coloring::Family, true, true, "host"}},
        .kernels = {{KernelGrouping::Pass, KernelGrouping::Module}},
        .flame = {FlameMetric::CpuTime, true, true, ""},
        .rules = {{.result = WorkClass::Memory, .namePatterns = {"a*"}, .origin = path}},
        .rangeTracks = {{3, "b"}},
        .kernelFilter = "gemm"};
    folder.write("all.traceloom", encodeSavedView(view, path));
    const SavedView read = readSavedView(path);
    QVERIFY(read.warnings.empty());
    QVERIFY(std::filesystem::equivalent(read.inputs.at(0), view.inputs[0]));
    QVERIFY(read.scope == view.scope && read.timeline == view.timeline && read.flame == view.flame);
    QVERIFY(read.kernels.groupings == view.kernels.groupings);
    QVERIFY(read.rules == view.rules && read.rangeTracks == view.rangeTracks && read.kernelFilter == "gemm");
}

void SavedViewTest::warnsOfWhatItIgnores()
{
    const Folder folder;
    writeSmallJob(folder);
    const QString path = folder.write("typo.traceloom", "{\"format\": \"traceloom-view\", \"version\": 2,\n"
                                                        "\"inputs\": [\"rank0.json\"], \"scpoe\": {\"ranks\": \"1\"},\n"
                                                        "\"settings\": {\"align_clock\": \"false\"},\n"
                                                        "\"timeline\": {\"gpu_only\": \"yes\",\n"
                                                        "\"pinned\": [{\"rnak\": 1, \"row\": \"\"}]}}");
    const ProgramOutcome outcome = runTraceloom({"report", "overview", path});
    QCOMPARE(outcome.status, 0);
    for (const char* text :
         {"typo.traceloom: Ignored “scpoe” (line 2): there is no such key.", "“settings.align_clock” (line 3)",
          "“timeline.gpu_only” (line 4): it is not true or false.", "“timeline.pinned[0].rnak” (line 5)"})
        QVERIFY2(outcome.err.contains(text), text);
    Window window(path);
    QCOMPARE(std::ranges::count(window.selection().job()->diagnostics, "view-key-ignored", &Diagnostic::code), 4);
}

} // namespace traceloom::test

#include "saved_view_test.moc"
