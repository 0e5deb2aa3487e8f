#include "core/analysis/answer_codec.h"
#include "core/analysis/highlight/highlight_queries.h"
#include "core/analysis/highlight/highlight_search.h"
#include "core/analysis/overview/slice_facts.h"
#include "core/analysis/registry.h"
#include "core/analysis/time/slice_totals.h"
#include "core/base/remote_path.h"
#include "core/base/text.h"
#include "core/explorer/job_changes.h"
#include "core/explorer/remote/job_hosts.h"
#include "core/explorer/remote/run_messages.h"
#include "core/explorer/remote/wire.h"
#include "core/explorer/residency.h"
#include "core/explorer/sql/query.h"
#include "core/explorer/sql/slice_list.h"
#include "core/storage/rules/rules_file.h"
#include "core/storage/views/saved_view.h"
#include "tests/fuzz/fuzz_checks.h"
#include "tests/support/format_samples.h"
#include "tests/support/loopback_host.h"
#include "tests/support/side_files.h"
#include "tests/support/simulated_job.h"
#include "tests/support/snapshots.h"
#include "tests/support/test_registry.h"

#include <QDir>

#include <random>

namespace traceloom::test {

class RemoteTest : public QObject {
    Q_OBJECT

    static std::filesystem::path pathOf(const QString& path) { return pathFromText(path.toStdString()); }
    static Execution reading() { return {{}, std::make_shared<Coverage>()}; }
    static Scope laterPartOf(const Job& job)
    {
        return {.range = TimeRange{job.extent.start + job.extent.length() / 3, job.extent.end}};
    }

    static std::string rowsOfQuery(const JobPtr& job, const std::string& sql = "SELECT * FROM slice")
    {
        return rowsOf(runQuery(sql, {job}, reading())->page(0, 1'000'000));
    }

    static std::string tablesOf(const JobPtr& job)
    {
        std::string text = job->title + rowsOfQuery(job);
        for (const Scope& scope : {Scope(), {.steps = NumberSet{2}}, laterPartOf(*job)})
            text += allTablesOf(*job, scope, reading());
        return text;
    }

    // Every view as it would travel, and which of its rows are lit.
    static std::string viewsOf(const JobPtr& job, const Scope& scope, const HighlightQuery& query)
    {
        const HighlightPtr highlight = resolveHighlight(query, *job, scope, reading());
        Encoder out;
        out.put(std::tie(highlight->count, highlight->extent, highlight->unsearchedRanks));
        for (const Analysis* view : views()) {
            Answer answer = answerOf(*view, {*job, scope, {}, reading(), highlight.get()});
            const std::vector<char> isLit = answer.litRows(highlight.get());
            out.put(std::string(isLit.begin(), isLit.end()));
            putAnswer(out, answer);
        }
        return hexOf(out.bytes);
    }

    static QString messagesOf(const Job& job)
    {
        QString text;
        for (const Diagnostic& diagnostic : job.diagnostics)
            text += QString::fromStdString(diagnostic.code + ": " + diagnostic.message + '\n');
        return text;
    }

    Folder m_job;

private slots:
    void initTestCase() { Simulation{.replicas = 2, .fault = Fault::SlowKernel, .faultyRank = 3}.write(m_job); }

    void whatIsARemotePath();
    void tablesAreThoseOfTheFolder_data();
    void tablesAreThoseOfTheFolder();
    void viewsAreComputedOnTheHost();
    void aModelWithoutBackwardWorkHasItsTree();
    void slicesComeOnlyWhenWanted();
    void tablesAloneMoveFewerBytes();
    void twoRunsAreCompared();
    void rulesAndSettingsTravel();
    void whatWasSeenOpensWithoutTheHost();
    void aChangedTraceIsNoticed();
    void aDroppedConnectionKeepsWhatHasArrived();
    void anIndexOnTheHostIsUsed();
    void aLocalIndexIsWrittenOfARemoteJob();
    void failuresNameTheirCause();
    void namesFromTheHostStayInTheirFolders();
    void aViewNamesItsHostApart();
    void anyReplyIsRefusedOrHarmless();
};

TRACELOOM_TEST(RemoteTest)

void RemoteTest::whatIsARemotePath()
{
    const auto partsOf = [](const char* text) {
        const std::optional<RemotePath> remote = RemotePath::parse(text);
        return remote ? remote->host + " | " + remote->path : "local";
    };
    QCOMPARE(partsOf("me@cluster:runs/4:2"), "me@cluster | runs/4:2");
    QCOMPARE(partsOf("cluster:"), "cluster | ");
    QCOMPARE(partsOf("me@[::1]:/a b"), "me@[::1] | /a b");
    for (const char* local : {"runs", "./a:b", "/a:b", "runs/12:30", ":a", "[a"})
        QCOMPARE(partsOf(local), "local");
    for (const char* host :
         {"-oProxyCommand=x", "me@-x", "a b", "a;b", "$(a)", "a'b", "me@", "", "a\nb", "[-x]", "[]-V", "[", "[]"})
        QVERIFY2(!isPlainHostName(host), host);
    QVERIFY(isPlainHostName("first.last@login-1.example.org") && isPlainHostName("me@[::1]"));
}

void RemoteTest::tablesAreThoseOfTheFolder_data()
{
    QTest::addColumn<QString>("kind");
    for (const char* kind : {"simulated", "captures", "nsight", "xplane", "side files", "snapshot", "damaged"})
        QTest::newRow(kind) << kind;
}

void RemoteTest::tablesAreThoseOfTheFolder()
{
    QFETCH(QString, kind);
    const Folder traces;
    if (kind == "simulated")
        Simulation{.replicas = 2, .fault = Fault::SlowHost, .faultyRank = 1}.write(traces);
    for (unsigned capture = 0; kind == "captures" && capture < 3; ++capture)
        traces.write(QString("capture%1.json").arg(capture), randomTrace(capture, int(capture / 2), 40).json());
    if (kind == "nsight")
        writeNsightSample(traces.path("two-ranks.sqlite"), 5);
    if (kind == "xplane")
        traces.write("host.xplane.pb", xplaneSample(30));
    if (kind == "side files") {
        traces.write("rank0.json", traceOfThoseOperators().json());
        traces.write("more/rank0_et.json", executionTraceText(true));
    }
    if (kind == "snapshot")
        traces.write("rank0.pickle", MemoryTraining{.leak = 5'000'000, .runsOut = true}.snapshot().pickle());
    if (kind == "damaged") {
        traces.write("a.json", randomTrace(1).json().substr(0, 9000));
        traces.write("b.json", "{\"traceEvents\": 5}");
        traces.write("notes.md", "no trace");
    }
    const std::string expected = tablesOf(traces.load());
    LoopbackHost host;
    QCOMPARE(tablesOf(host.open(traces.path(), {.needsOnlyTables = true})), expected);
    QCOMPARE(tablesOf(host.open(traces.path())), expected);
    QCOMPARE(host.slicesRequestCount, kind == "side files" ? 1 : 0);
    QCOMPARE(tablesOf(host.open(traces.path())), expected);
    host.clientHasCache = false; // so that the host's own cache answers
    QCOMPARE(tablesOf(host.open(traces.path())), expected);
}

void RemoteTest::viewsAreComputedOnTheHost()
{
    LoopbackHost host;
    const JobPtr local = m_job.load({.withLayouts = true});
    const JobPtr remote = host.open(m_job.path(), {.withLayouts = true});
    const std::string kernel(local->ranks[0].data->name(local->ranks[0].data->work[0]));
    QVERIFY(viewsOf(remote, {}, nameQuery(kernel, kernel)) == viewsOf(local, {}, nameQuery(kernel, kernel)));
    const HighlightQuery path = rowQuery(*findAnalysis("critical_path"), {}, {}, "path");
    QVERIFY(viewsOf(remote, laterPartOf(*local), path) == viewsOf(local, laterPartOf(*local), path));

    const auto restOf = [](const JobPtr& job) {
        const SliceList list = listSlices({.sortColumn = "dur", .isDescending = true}, {job}, reading());
        std::string text = rowsOf(list.table->page(0, 50)) + std::to_string(list.rowCount);
        for (const SliceTotal& total : sliceTotalsIn(*job, laterPartOf(*job), {}, reading()))
            text += total.name + std::to_string(total.self.low);
        return text;
    };
    QCOMPARE(restOf(remote), restOf(local));
    QCOMPARE(host.slicesRequestCount, 0);
    try {
        rowsOfQuery(remote, "SELECT nme FROM slice");
        QFAIL("a wrong query was answered");
    } catch (const WrongQuery& wrong) {
        QCOMPARE(wrong.byte, 7U);
    }
}

void RemoteTest::aModelWithoutBackwardWorkHasItsTree()
{
    const Folder traces;
    traces.write("a.json", Trace()
                               .host("python_function", "nn.Module: Linear_0", 0, 9000)
                               .op("aten::mm", 1000, 5000)
                               .launch(1, 2000, 1000)
                               .kernel("gemm", 4000, 8000, 1)
                               .json());
    LoopbackHost host;
    const JobPtr job = host.open(traces.path());
    const Answer answer = answerOf(*findView("module_breakdown"), {*job, laterPartOf(*job), {}, reading()});
    QCOMPARE(host.taskRequestCount, 1);
    QCOMPARE(std::get<Tree>(answer.charts.at(0).chart).branches.at(0).bar.values.size(), 1U);
}

void RemoteTest::slicesComeOnlyWhenWanted()
{
    LoopbackHost host;
    const JobPtr local = m_job.load({.withLayouts = true});
    JobPtr remote = host.open(m_job.path(), {.withLayouts = true});
    QCOMPARE(rowsOf(runAnalysis("findings", *remote, {}, reading())), rowsOf(runAnalysis("findings", *local)));
    QCOMPARE(host.slicesRequestCount + host.taskRequestCount, 0);
    QVERIFY(ranksWantedFor({}, *remote).empty());

    remote = withDetailOf(*remote, std::array{2}, reading());
    QCOMPARE(dump(*remote->ranks[2].data), dump(*local->ranks[2].data));
    const auto callsOf = [](const JobPtr& job) {
        const CallDistribution calls = sliceFacts(*job, {}, {2, job->ranks[2].data->work[0]}, reading(), {}).calls;
        return encoded(std::tie(calls.bins, calls.stats.total, calls.longerCalls, calls.slowest.rank));
    };
    QCOMPARE(callsOf(remote), callsOf(local));
    Parameters ofRankTwo;
    ofRankTwo.set(*findParameter("peer_rank"), "2");
    answerOf(*findView("flame_peers"), {*remote, {NumberSet{2}}, ofRankTwo, reading()});
    withDetailOf(*withDetailOnlyOf(*remote, {}), std::array{2}, reading());
    QCOMPARE(host.slicesRequestCount, 1);
}

void RemoteTest::tablesAloneMoveFewerBytes()
{
    LoopbackHost host;
    const auto bytesForFindings = [&](bool needsOnlyTables) {
        const JobPtr job = host.open(m_job.path(), {.needsOnlyTables = needsOnlyTables});
        runAnalysis("findings", *job, {}, reading());
        return job->connections.at(0)->bytesReceived();
    };
    const std::uint64_t lean = bytesForFindings(true);
    QVERIFY(lean < bytesForFindings(false) / 2);
    QVERIFY(!host.open(m_job.path(), {.needsOnlyTables = true})->remote->isLean());
}

void RemoteTest::twoRunsAreCompared()
{
    const Folder other;
    Simulation{.seed = 2, .replicas = 2}.write(other);
    const std::string expected = tablesOf(comparedWith(*m_job.load(), other.load(), StepPair(1, 2)));
    LoopbackHost host;
    const LoadOptions options = host.options();
    const JobPtr remote = loadPath("cluster:" + m_job.path(), options);
    QCOMPARE(tablesOf(comparedWith(*remote, loadPath("cluster:" + other.path(), options), StepPair(1, 2))), expected);
    QCOMPARE(host.dialCount, 1);
    QCOMPARE(host.slicesRequestCount, 0);
    QCOMPARE(tablesOf(comparedWith(*remote, other.load(), StepPair(1, 2))), expected);
    QCOMPARE(tablesOf(comparedWith(*m_job.load(), host.open(other.path()), StepPair(1, 2))), expected);
}

void RemoteTest::rulesAndSettingsTravel()
{
    const Folder traces;
    Simulation{.replicas = 2, .clockOffset = 3'000'000}.write(traces);
    Parameters parameters;
    parameters.set(stepMarker, "none");
    const LoadOptions options = loadOptionsFor(parameters, readRulesFile(pathOf(dataPath("rules-v3.json"))));
    LoopbackHost host;
    const JobPtr remote = host.open(traces.path(), options);
    QCOMPARE(tablesOf(remote), tablesOf(traces.load(options)));
    const JobSettings unaligned{.alignsClocks = false};
    QCOMPARE(rowsOfQuery(withSettings(*remote, unaligned)),
             rowsOfQuery(withSettings(*traces.load(options), unaligned)));
    QVERIFY(rowsOfQuery(withSettings(*remote, unaligned)) != rowsOfQuery(remote));
}

void RemoteTest::whatWasSeenOpensWithoutTheHost()
{
    LoopbackHost host;
    const auto seenOf = [](const JobPtr& job) {
        return rowsOf(runAnalysis("launch_stats", *job, {}, reading())) + rowsOfQuery(job) +
               dump(*withDetailOf(*job, std::array{1}, reading())->ranks[1].data);
    };
    const std::string expected = seenOf(host.open(m_job.path(), {.withLayouts = true}));
    const std::uint64_t bytesOfAGreeting = 200;
    QVERIFY(host.open(m_job.path())->connections.at(0)->bytesReceived() < bytesOfAGreeting);

    host.isDown = true;
    const JobPtr offline = host.open(m_job.path(), {.withLayouts = true});
    QVERIFY(messagesOf(*offline).contains("remote-offline"));
    QVERIFY(mentions(connectionProblemOf(*offline), "Network is unreachable"));
    QCOMPARE(seenOf(offline), expected);
    const Table unseen = runAnalysis("aten_op_delay", *offline, {}, reading());
    QVERIFY(mentions(unseen.notes.at(0).message, "leaves out ranks 0,2-3. Could not connect to cluster"));

    for (const QFileInfo& file : QDir(host.clientCache.path("slices")).entryInfoList(QDir::Files))
        host.clientCache.write("slices/" + file.fileName(), "spoilt");
    QVERIFY(host.open(m_job.path())->isEmpty());
    host.isDown = false;
    QCOMPARE(seenOf(host.open(m_job.path(), {.withLayouts = true})), expected);
}

void RemoteTest::aChangedTraceIsNoticed()
{
    const Folder traces;
    traces.write("a.json", randomTrace(1).json());
    LoopbackHost host;
    const LoadOptions options = host.options();
    const JobPtr before = loadPath("cluster:" + traces.path(), options);
    tablesOf(before);
    traces.write("a.json", randomTrace(2).json());
    QCOMPARE(tablesOf(loadPath("cluster:" + traces.path(), options)), tablesOf(traces.load()));
    QVERIFY_THROWS_EXCEPTION(RemoteFailure, rowsOfQuery(before, "SELECT 1"));
}

void RemoteTest::aDroppedConnectionKeepsWhatHasArrived()
{
    LoopbackHost host;
    host.onMessage = [&](const std::string&, const std::string& message) {
        host.isDown = RunPart(message.front()) == RunPart::Inputs;
    };
    const LoadOptions options = host.options();
    const JobPtr part = loadPath("cluster:" + m_job.path(), options);
    QVERIFY(!part->ranks.empty() && !part->remote);
    QVERIFY(mentions(remoteFailureOf(*part)->message, "of 4 files have arrived. The connection to cluster was lost"));
    QCOMPARE(loadPath("cluster:" + m_job.path(), options)->ranks.size(), part->ranks.size());

    host.onMessage = nullptr;
    host.isDown = false;
    const JobPtr whole = loadPath("cluster:" + m_job.path(), options);
    QCOMPARE(messagesOf(*whole), messagesOf(*m_job.load()));
    QCOMPARE(connectionProblemOf(*part), "");
}

void RemoteTest::anIndexOnTheHostIsUsed()
{
    const Folder run;
    std::filesystem::copy(pathOf(m_job.path()), pathOf(run.path("traces")));
    loadPath(run.path("traces"), {.indexFolder = pathOf(run.path("job.index"))});
    LoopbackHost host;
    const std::string expected = tablesOf(loadPath(run.path("traces"), {}));
    const JobPtr job = host.open(run.path("traces"));
    QVERIFY(QDir(host.serverCache.path()).isEmpty());
    QCOMPARE(tablesOf(job), expected);
    LoadOptions withOtherSteps;
    withOtherSteps.import.stepMarker = "none";
    QVERIFY(!messagesOf(*host.open(run.path("traces"), withOtherSteps)).contains("index-"));
    QVERIFY(!QDir(host.serverCache.path()).isEmpty());

    QDir(run.path("traces")).removeRecursively();
    QCOMPARE(tablesOf(host.open(run.path("job.index"))).find("index-only") != std::string::npos, true);
}

void RemoteTest::aLocalIndexIsWrittenOfARemoteJob()
{
    const Folder traces;
    for (unsigned capture = 0; capture < 3; ++capture)
        traces.write(QString("capture%1.json").arg(capture), randomTrace(capture, int(capture / 2), 40).json());
    const std::string expected = tablesOf(traces.load());
    LoopbackHost host;
    const Folder out;
    for (const bool storesSlices : {false, true})
        host.open(traces.path(), {.indexFolder = pathOf(out.path()), .storesSlices = storesSlices});
    QDir(traces.path()).removeRecursively();
    QCOMPARE(tablesOf(out.load()), expected);
}

void RemoteTest::failuresNameTheirCause()
{
    LoopbackHost host;
    QVERIFY(messagesOf(*host.open("/no/such/folder")).contains("cluster:/no/such/folder: Could not be read: No such"));
    QVERIFY(messagesOf(*host.open("/dev/null")).contains("not a pipe or a device"));
    QVERIFY(messagesOf(*loadPath("-oProxyCommand=x:a", host.options())).contains("is not a valid host name"));
    QCOMPARE(host.dialCount, 2);

    host.banner = "Welcome\x1B[2J\n";
    const JobPtr greeted = host.open(m_job.path());
    QCOMPARE(greeted->ranks.size(), 4);
    QVERIFY(messagesOf(*greeted).contains("printed a banner") && !messagesOf(*greeted).contains('\x1B'));
    host.clientHasCache = false;
    host.banner = std::string(greetingStart) + "0 0.0.1\n";
    QVERIFY(messagesOf(*host.open(m_job.path())).contains("0.0.1 on cluster is too old"));
    host.banner = std::string(greetingStart) + "99 9.0\n";
    QVERIFY(messagesOf(*host.open(m_job.path())).contains("too new"));
    host.banner = greetingOf("1.0") + "a job in the background prints";
    QVERIFY(messagesOf(*host.open(m_job.path())).contains("bytes that are not Traceloom's"));
    host.banner.clear();
    host.clientHasCache = true;
    QVERIFY(messagesOf(*host.open(dataPath("captures"), {.cacheBytes = 100})).contains("The cache is full"));
}

void RemoteTest::namesFromTheHostStayInTheirFolders()
{
    const Folder around;
    LoopbackHost host;
    host.onMessage = [&](const std::string&, std::string& message) {
        Decoder in(message);
        if (host.slicesRequestCount > 0 || in.take<RunPart>() != RunPart::Inputs)
            return;
        auto batch = in.take<std::vector<std::string>>();
        for (std::string& bytes : batch) {
            SentInput input = decodeSentInput(bytes);
            input.name = "../../" + pathText(input.file.path.filename());
            input.file.path = pathFromText(input.name);
            input.entry.files.at(0).path = input.name;
            bytes = encodeSentInput(input);
        }
        message = encoded(RunPart::Inputs) + encoded(batch);
    };
    LoadOptions options = host.options({.indexFolder = pathOf(around.path("a/b/index")), .storesSlices = true});
    options.remoteCache = pathOf(around.path("a/b/cache"));
    QCOMPARE(loadPath("cluster:" + m_job.path(), options)->ranks.size(), 4);
    std::set<std::string> folders;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(pathOf(around.path()))) {
        if (entry.is_regular_file())
            folders.insert(portableText(entry.path().parent_path().lexically_relative(pathOf(around.path()))));
    }
    QCOMPARE(folders, (std::set<std::string>{"a/b/cache/slices", "a/b/index"}));
}

void RemoteTest::aViewNamesItsHostApart()
{
    const Folder out;
    const std::filesystem::path file = pathOf(out.path("a.traceloom"));
    const SavedView view{.inputs = {"me@cluster:runs/$(a) \"b\"", pathOf(out.path("a:b"))},
                         .comparedInputs = {"other:"}};
    std::string text = encodeSavedView(view, file);
    out.write("a.traceloom", text);
    QVERIFY(readSavedView(file).inputs == view.inputs && readSavedView(file).comparedInputs == view.comparedInputs);
    out.write("a.traceloom", text.replace(text.find("me@cluster"), 2, "-o"));
    QVERIFY_THROWS_EXCEPTION(std::runtime_error, readSavedView(file));
}

void RemoteTest::anyReplyIsRefusedOrHarmless()
{
    for (char work = 0; work < 9; ++work)
        QVERIFY(fuzz::checkRemoteReplies(std::string{work, 0}));
    std::mt19937 random(5);
    int refusals = 0;
    constexpr int rounds = 400;
    for (int round = 0; round < rounds; ++round) {
        std::string bytes(2 + 4 * (1 + random() % 3), '\0');
        std::ranges::generate(bytes, [&] { return char(random()); });
        refusals += fuzz::checkRemoteReplies(bytes) ? 0 : 1;
    }
    QVERIFY(refusals > rounds / 10 && refusals < rounds);
    for (const auto& [name, bytes] : contentsOf(dataPath("../fuzz/inputs/remote")))
        fuzz::checkRemoteReplies(bytes.toStdString());
}

} // namespace traceloom::test

#include "remote_test.moc"
