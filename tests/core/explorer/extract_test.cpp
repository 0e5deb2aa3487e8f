#include "core/analysis/registry.h"
#include "core/base/codec.h"
#include "core/base/text.h"
#include "core/explorer/extract/extract.h"
#include "core/explorer/sql/query.h"
#include "tests/support/format_samples.h"
#include "tests/support/model_traces.h"
#include "tests/support/queued_job.h"
#include "tests/support/simulated_job.h"
#include "tests/support/test_registry.h"

#include <QDir>
#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>

#include <sqlite3.h>

#include <random>
#include <set>

namespace traceloom::test {

class ExtractTest : public QObject {
    Q_OBJECT

private slots:
    void givesTheNumbersOfItsScope();
    void knowsWhenItsProfilersStarted();
    void keepsItsScopeAndItsWarnings();
    void isAPlainTraceForOtherTools();
    void anotherProducersRanksBecomePyTorchs();
    void aDatabaseAnswersAsTheJobDoes();
    void aChangedExtractIsReadAsAPlainTrace();
    void aForgedAnnexDoesNoHarm();
    void isWrittenWholeAndNeverOverAnInput();
    void isLeftOutBesideItsTraces();
    void version1Opens();
};

} // namespace traceloom::test

namespace traceloom::test {

TRACELOOM_TEST(ExtractTest)

namespace {

void write(const QString& path, const JobPtr& job, const Scope& scope = {}, const Execution& execution = {})
{
    const std::filesystem::path output = pathFromText(path.toStdString());
    writeExtract(output, extractKindOf(output).value_or(ExtractKind::Folder), {job, scope}, execution);
}

// Without what counts from the job's start.
QStringList measuredTablesOf(const Job& job, const Scope& scope, bool hasAllRanks)
{
    std::vector<const char*> names{"overview",          "temporal_breakdown",  "kernel_stats",
                                   "comm_comp_overlap", "slice_stats",         "pass_breakdown",
                                   "module_breakdown",  "kernel_families",     "step_times",
                                   "counter_stats",     "idle_time_breakdown", "operator_efficiency",
                                   "launch_summary",    "aten_op_delay",       "kernels_by_annotation"};
    if (hasAllRanks)
        names.insert(names.end(), {"collective_summary", "hlo_stats"});
    std::string text;
    for (const char* name : names)
        text += name + ("\n" + rowsOf(runAnalysis(name, job, scope)));
    return QString::fromStdString(text).split('\n');
}

QJsonObject jsonIn(const QString& path)
{
    std::string text;
    const ByteSourcePtr source = decoded(openFile(pathFromText(path.toStdString())));
    std::array<char, 4096> block{};
    for (std::size_t count = source->read(block); count > 0; count = source->read(block))
        text.append(block.data(), count);
    return QJsonDocument::fromJson(QByteArray::fromStdString(text)).object();
}

std::vector<QJsonObject> eventsOf(const QJsonObject& trace, const QString& key, const QString& value)
{
    std::vector<QJsonObject> events;
    for (const QJsonValue event : trace["traceEvents"].toArray()) {
        if (event[key] == value)
            events.push_back(event.toObject());
    }
    return events;
}

std::string textOfExtract(const JobPtr& job)
{
    const Folder folder;
    write(folder.path("a.json"), job);
    return contentsOf(folder.path()).at("a.json").toStdString();
}

} // namespace

void ExtractTest::givesTheNumbersOfItsScope()
{
    std::array<Folder, 8> folders;
    Simulation{.replicas = 2, .stages = 2, .namesGroups = false, .clockOffset = 2'000'000}.write(folders[0]);
    QueuedJob().write(folders[1]);
    for (const int rank : {0, 1}) {
        folders[2].write(QString("rank%1.json").arg(rank), Training{.recomputes = true, .rank = rank}.trace().json());
        folders[3].write(QString("rank%1.json").arg(rank), randomTrace(unsigned(rank), rank).json());
        folders[4].write(QString("cycle%1.json").arg(rank),
                         HostProgram({.start = rank * 50'000}).pass().optimise().pass().optimise().json());
    }
    writeNsightSample(folders[5].path("two-ranks.sqlite"), 5);
    folders[6].write("host.xplane.pb", xplaneSample(3));
    if (writeOtf2Sample(folders[7].path(), 4).isEmpty())
        folders[7].write("a.pftrace", perfettoSample(4));
    for (const Folder& folder : folders) {
        const JobPtr job = folder.load();
        const TimeRange part{job->extent.start + job->extent.length() / 40, job->extent.end - job->extent.length() / 3};
        std::vector<Scope> scopes{{}, {.ranks = NumberSet{job->ranks.back().number}}, {.range = part}};
        if (job->steps.size() > 1)
            scopes.push_back({.steps = NumberSet{job->steps[1].number}});
        for (const Scope& scope : scopes) {
            for (const char* name : {"a.json.gz", "a/"}) {
                const Folder out;
                write(out.path(name), scope.steps ? folder.load({.memory = 1}) : job, scope);
                const JobPtr extract = loadPath(out.path(name));
                QVERIFY(!hasCode(*extract, "extract-changed") && !hasCode(*extract, "clock-skew"));
                QCOMPARE(measuredTablesOf(*extract, ownScopeOf(*extract), !scope.ranks),
                         measuredTablesOf(*job, scope, !scope.ranks));
                for (const char* table : {"findings", "collectives", "rank_blame"}) {
                    if (scope.isEverything())
                        QCOMPARE(rowsOf(runAnalysis(table, *extract)), rowsOf(runAnalysis(table, *job)));
                }
            }
        }
    }
}

void ExtractTest::knowsWhenItsProfilersStarted()
{
    // Rank 1 comes late to the first collective because its profiler did, and to the third by its own fault.
    const Folder folder;
    for (const int rank : {0, 1}) {
        HostProgram program({.rank = rank, .start = rank * Nanos(400'000)});
        for (int step = 0; step < 4; ++step) {
            program.idle(rank == 1 && step == 2 ? 400'000 : 0).range("ProfilerStep#" + std::to_string(step), [&] {
                program.kernel("gemm", 9950).allReduce(Nanos(step < 2 ? 400'000 : 800'000) + Nanos(step + 1) * 10'000);
            });
        }
        folder.write(QString("job/rank%1.json").arg(rank), program.json());
    }
    const JobPtr job = loadPath(folder.path("job"));
    for (const int step : {0, 2}) {
        write(folder.path("a.json"), job, {.steps = NumberSet{step}});
        QCOMPARE(hasCode(*loadPath(folder.path("a.json")), "late-profilers"), step == 0);
    }
}

void ExtractTest::keepsItsScopeAndItsWarnings()
{
    const Folder folder;
    QDir(folder.path()).mkdir("parts");
    const std::string whole = randomTrace(1).json();
    folder.write("job/rank0.json", whole.substr(0, whole.size() - 30));
    folder.write("job/rank1.json", randomTrace(2, 1).json());
    const JobPtr job = loadPath(folder.path("job"));
    QVERIFY(hasCode(*job, "truncated-file"));
    const TimeRange half{job->extent.start, job->extent.start + job->extent.length() / 2};
    write(folder.path("parts/a.json"), job, {.ranks = NumberSet{0}, .range = half});
    write(folder.path("again.json"), loadPath(folder.path("parts")));
    QCOMPARE(std::ranges::count(loadPath(folder.path("again.json"))->diagnostics, "extract-source", &Diagnostic::code),
             1);
    QVERIFY(lostScopeNotice(*loadPath(folder.path("parts"))).empty());
    write(folder.path("parts/b.json"), job, {.ranks = NumberSet{1}});
    QVERIFY(!hasCode(*loadPath(folder.path("parts/b.json")), "extract-source"));
    QVERIFY(!lostScopeNotice(*loadPath(folder.path("parts"))).empty());
}

void ExtractTest::isAPlainTraceForOtherTools()
{
    const Folder folder;
    const JobPtr job = jobOf(Simulation{.replicas = 2, .clockOffset = 2'000'000}.traces());
    const Scope scope{NumberSet{1, 3}, NumberSet{2}};
    write(folder.path("a.json.gz"), job, scope);
    const QJsonObject trace = jsonIn(folder.path("a.json.gz"));
    const std::vector<QJsonObject> steps = eventsOf(trace, "name", "ProfilerStep#2");
    QCOMPARE(steps.size(), 2U);
    QVERIFY(steps[0]["pid"] != steps[1]["pid"] &&
            std::abs(steps[0]["ts"].toDouble() - steps[1]["ts"].toDouble()) < 1000);
    QVERIFY(eventsOf(trace, "name", "ProfilerStep#1").empty());
    const std::vector<QJsonObject> kernels = eventsOf(trace, "cat", "kernel");
    QCOMPARE(SqlValue(std::ssize(kernels)), runQuery("SELECT SUM(kernels) FROM overview", {job, scope})->value(0, 0));
    std::set<std::tuple<int, int, double>> arrowHeads;
    for (const QJsonObject& head : eventsOf(trace, "ph", "f"))
        arrowHeads.emplace(head["pid"].toInt(), head["tid"].toInt(), head["ts"].toDouble());
    for (const QJsonObject& kernel : kernels)
        QVERIFY(arrowHeads.contains({kernel["pid"].toInt(), kernel["tid"].toInt(), kernel["ts"].toDouble()}));

    Trace odd;
    odd.op(R"(\"},\u001b)", 10, 5, R"("text": "[1]", "list": [1, "2"], "word": "true")");
    write(folder.path("odd/"), jobOf({odd}));
    const QJsonObject event = eventsOf(jsonIn(folder.path("odd/rank0.extract.pt.trace.json.gz")), "ph", "X").at(0);
    QCOMPARE(event["name"].toString(), "\"},\x1b");
    QCOMPARE(event["args"].toObject(), (QJsonObject{{"text", "[1]"}, {"list", QJsonArray{1, "2"}}, {"word", "true"}}));
}

void ExtractTest::anotherProducersRanksBecomePyTorchs()
{
    const Folder folder;
    writeNsightSample(folder.path("two-ranks.sqlite"), 2);
    write(folder.path("out/"), loadPath(folder.path("two-ranks.sqlite")));
    const QJsonObject trace = jsonIn(folder.path("out/rank1.extract.pt.trace.json.gz"));
    QCOMPARE(trace["distributedInfo"]["rank"].toInt(), 1);
    const QJsonObject args = eventsOf(trace, "cat", "kernel").at(0)["args"].toObject();
    QVERIFY(args["stream"].isDouble() && args["correlation"].isDouble());
    QVERIFY(std::ranges::any_of(eventsOf(trace, "cat", "cuda_runtime"), [&](const QJsonObject& call) {
        return call["args"]["correlation"] == args["correlation"];
    }));
}

void ExtractTest::aDatabaseAnswersAsTheJobDoes()
{
    const Folder folder;
    const JobPtr job = jobOf({randomTrace(1, 0), randomTrace(2, 1), randomTrace(3, 2)});
    const Scope scope{NumberSet{0, 2}, NumberSet{2}};
    write(folder.path("a.sqlite"), job, scope);
    sqlite3* handle = nullptr;
    sqlite3_open_v2(qPrintable(folder.path("a.sqlite")), &handle, SQLITE_OPEN_READONLY, nullptr);
    const std::shared_ptr<sqlite3> database(handle, sqlite3_close);
    for (const char* table : {"slice", "work", "track", "counter", "args"}) {
        const auto expected = runQuery(std::string("SELECT * FROM ") + table, {job, scope});
        std::string text;
        const auto addRow = [](void* own, int count, char** cells, char**) {
            for (int i = 0; i < count; ++i)
                static_cast<std::string*>(own)
                    ->append(cells[i] != nullptr ? cells[i] : "")
                    .append(i + 1 < count ? "," : "\n");
            return 0;
        };
        QCOMPARE(sqlite3_exec(handle, (std::string("SELECT * FROM ") + table).c_str(), addRow, &text, nullptr),
                 SQLITE_OK);
        QCOMPARE(text, rowsOf(expected->page(0, expected->rowCount())));
    }
}

void ExtractTest::aChangedExtractIsReadAsAPlainTrace()
{
    const std::string text = textOfExtract(jobOf({Training().trace()}));
    QVERIFY(importText(text).diagnostics.empty());
    const auto replaced = [&](std::string_view from, std::string_view to) {
        return std::string(text).replace(text.find(from), from.size(), to);
    };
    for (const std::string& changed :
         {replaced("ProfilerStep#", "ProfilerStep#1"), replaced(R"("data":")", R"("data":"0)"),
          replaced(R"("traceloomExtract": 1)", R"("traceloomExtract": 2)"), replaced(R"("ph":"X")", R"("ph":"?")"),
          replaced(R"("correlation":)", R"("mine":1,"other":2,"correlation":)")}) {
        const ImportedTrace read = importText(changed);
        QVERIFY(read.rank && !read.rank->info.extract && !read.rank->work.empty());
        QVERIFY(mentions(codesOf(read.diagnostics), "extract-changed"));
    }
}

void ExtractTest::aForgedAnnexDoesNoHarm()
{
    const Folder sample;
    sample.write("host.xplane.pb", xplaneSample(1));
    const Folder mpi;
    if (writeOtf2Sample(mpi.path(), 1).isEmpty())
        mpi.write("a.pftrace", perfettoSample(1));
    std::mt19937 random(3);
    std::array<int, 2> outcomes{};
    for (const JobPtr& job : {jobOf({randomTrace(4, 0, 4), randomTrace(5, 1, 4)}), sample.load(), mpi.load()}) {
        const std::string text = textOfExtract(job);
        const std::size_t start = text.find(R"("data":")") + 8;
        const std::size_t size = text.find('"', start) - start;
        const std::string sealed = bytesOfHex(text.substr(start, size)).value_or("");
        for (int round = 0; round < 120; ++round) {
            std::string annex = Decoder(sealed).take<std::pair<std::uint64_t, std::string>>().second;
            char& byte = annex[random() % annex.size()];
            byte = char(byte ^ 1 << random() % 7);
            const Folder folder;
            folder.write("a.json",
                         std::string(text).replace(start, size, hexOf(encoded(std::pair(stableHash(annex), annex)))));
            const JobPtr forged = folder.load({.withLayouts = true});
            QVERIFY(!forged->ranks.empty() && !allTablesOf(*forged, {}, {}).empty());
            ++outcomes[hasCode(*forged, "extract-changed") ? 1 : 0];
        }
    }
    QVERIFY(outcomes[0] > 0 && outcomes[1] > 0);
}

void ExtractTest::isWrittenWholeAndNeverOverAnInput()
{
    const Folder folder;
    folder.write("job/rank0.json", randomTrace(1).json());
    folder.write("job/rank1.json", "{\"traceEvents\": [");
    folder.write("job/config.json", "{}");
    folder.write("notes/plan.txt", "mine");
    folder.write("old.sqlite", "old");
    const JobPtr job = loadPath(folder.path("job"));
    const auto before = contentsOf(folder.path("job"));
    for (const char* name : {"job/config.json", "job/rank0.json", "job/../job/rank1.json", "job/", "notes/",
                             "old.sqlite/", "absent/a.sqlite"})
        QVERIFY_THROWS_EXCEPTION(std::runtime_error, write(folder.path(name), job));
    std::stop_source stop;
    stop.request_stop();
    for (const char* name : {"a.json.gz", "a/", "old.sqlite"}) {
        QVERIFY_THROWS_EXCEPTION(std::runtime_error, write(folder.path(name), job, {.steps = NumberSet{99}}));
        QVERIFY_THROWS_EXCEPTION(Cancelled, write(folder.path(name), job, {}, {stop.get_token()}));
    }
    QCOMPARE(QDir(folder.path()).entryList(QDir::AllEntries | QDir::NoDotAndDotDot),
             (QStringList{"job", "notes", "old.sqlite"}));
    QVERIFY(contentsOf(folder.path("job")) == before && QFileInfo(folder.path("old.sqlite")).size() == 3);

    // An earlier extract is replaced whole, unless it is what is being read.
    write(folder.path("a/"), jobOf({randomTrace(1, 5)}));
    write(folder.path("a/"), job);
    QCOMPARE(QDir(folder.path("a")).entryList(QDir::Files), QStringList{"rank0.extract.pt.trace.json.gz"});
    QVERIFY_THROWS_EXCEPTION(std::runtime_error, write(folder.path("a/"), loadPath(folder.path("a"))));
}

void ExtractTest::isLeftOutBesideItsTraces()
{
    const Folder folder;
    QueuedJob().write(folder);
    const JobPtr job = folder.load();
    for (int again = 0; again < 2; ++again)
        write(folder.path("step.json.gz"), folder.load(), {.steps = NumberSet{2}});
    QVERIFY(hasCode(*folder.load(), "extract-beside-trace"));
    QCOMPARE(folder.load()->sliceCount(), job->sliceCount());
}

// Ranks 4 and 5 of the sample, in step 11.
void ExtractTest::version1Opens()
{
    const JobPtr extract = loadPath(dataPath("extract-v1.json.gz"));
    QVERIFY(!hasCode(*extract, "extract-changed"));
    QCOMPARE(measuredTablesOf(*extract, ownScopeOf(*extract), false),
             measuredTablesOf(*loadPath(samplePath()), {NumberSet{4, 5}, NumberSet{11}}, false));
}

} // namespace traceloom::test

#include "extract_test.moc"
