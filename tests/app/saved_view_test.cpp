#include "app/storage/saved_view.h"
#include "core/analysis/highlight/highlight_queries.h"
#include "core/base/text.h"
#include "core/explorer/loading/job_loader.h"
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
            readSavedView(path);
        } catch (const std::runtime_error& problem) {
            return problem.what();
        }
        return {};
    }

private slots:
    void readsVersionOneWhole();
    void readsVersionTwoWhole();
    void everyKindOfHighlightCanBeSaved();
    void namesWhatIsWrongWithAFile();
};

TRACELOOM_TEST(SavedViewTest)

void SavedViewTest::readsVersionOneWhole()
{
    const QString path = dataPath("view-v1.traceloom");
    const SavedView view = readSavedView(path);
    QVERIFY(!view.parameters.flag(alignClocks));
    const JobPtr job =
        JobLoader({pathFromText(view.inputs.front().toStdString())}, {.withLayouts = true, .alignsClocks = false})
            .run();
    QCOMPARE(view.scope, (Scope{NumberSet{4, 5}, NumberSet{11}}));
    QCOMPARE(view.timeline.arrangement.expandedRanks, std::set{5});
    QCOMPARE(view.timeline.arrangement.pinned, (std::vector<RowKey>{{4, "track 0/20"}}));
    QCOMPARE(view.timeline.marks.front().note, "Rank 5 is late");
    QVERIFY(job->extent.contains(view.timeline.viewport->start));
    QVERIFY(findSlice(*job, *view.current));
    QVERIFY(resolveHighlight(*queryFromRecipe(view.highlight), *job, view.scope)->count > 0);
    QCOMPARE(view.kernels.grouping, KernelGrouping::Operator);
    QCOMPARE(view.flameZoom, FramePath{"ProfilerStep"});

    // The file of version 2 is this view, saved again.
    QFile file(dataPath("view-v2.traceloom"));
    QVERIFY(file.open(QIODevice::ReadOnly));
    QCOMPARE(QJsonDocument::fromJson(encodeSavedView(view, path)), QJsonDocument::fromJson(file.readAll()));
}

void SavedViewTest::readsVersionTwoWhole()
{
    for (const char* name : {"view-v2.traceloom", "view-v2-comparison.traceloom"}) {
        QFile file(dataPath(name));
        QVERIFY(file.open(QIODevice::ReadOnly));
        QCOMPARE(QJsonDocument::fromJson(encodeSavedView(readSavedView(dataPath(name)), dataPath(name))),
                 QJsonDocument::fromJson(file.readAll()));
    }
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
        {R"({"format": "traceloom-view", "version": 3})", "takes a newer Traceloom"},
        {"{\"format\": \"traceloom-view\", \"version\": 1, \"inpu", "at byte"},
        {R"({"format": "traceloom-view", "version": 1, "inputs": []})", "names no traces"},
        {R"({"format": "traceloom-view", "version": 1, "inputs": ["."], "scope": {"range": {"start_ns": "x"}}})",
         "time range"},
        {"[]", "not a saved view"}};
    for (const auto& [content, cause] : cases) {
        const std::string problem = problemWith(folder.write("bad.traceloom", content));
        QVERIFY2(problem.find("bad.traceloom") != std::string::npos && problem.find(cause) != std::string::npos, cause);
    }
}

} // namespace traceloom::test

#include "saved_view_test.moc"
