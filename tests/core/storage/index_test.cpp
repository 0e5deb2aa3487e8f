#include "core/analysis/registry.h"
#include "core/base/text.h"
#include "core/storage/index/code_version.h"
#include "core/storage/index/index_folder.h"
#include "core/structure/steps/rank_digest.h"
#include "tests/support/host_program.h"
#include "tests/support/side_files.h"
#include "tests/support/simulated_job.h"
#include "tests/support/test_registry.h"
#include "tests/support/traces.h"

#include <QDir>
#include <QFile>

#include <future>
#include <random>

namespace traceloom::test {

class IndexTest : public QObject {
    Q_OBJECT

    static std::filesystem::path pathOf(const QString& path) { return pathFromText(path.toStdString()); }

    static std::pair<JobPtr, LoadCounts> index(const Folder& traces, const Folder& into, LoadOptions options = {})
    {
        options.indexFolder = pathOf(into.path());
        JobLoader loader({pathOf(traces.path())}, options);
        const JobPtr job = loader.run();
        return {job, loader.counts()};
    }

    // Older indexes have one row for the host and the device together.
    static std::string sliceStatsOfBothSides(const Job& job)
    {
        std::map<Row, Row> sums;
        for (const Row& row : runAnalysis("slice_stats", job).rows) {
            Row& sum = sums.try_emplace({row[0], row[1]}, Row{row[0], row[1], 0, 0, 0}).first->second;
            for (std::size_t column = 2; column < sum.size(); ++column)
                std::get<std::int64_t>(sum[column]) += std::get<std::int64_t>(row[column]);
        }
        Table table{"slice_stats", {{"rank"}, {"name"}, {"count"}, {"total"}, {"self"}}};
        for (const auto& entry : sums)
            table.rows.push_back(entry.second);
        return rowsOf(table);
    }

    // An index without the graph has the same culprits, but only estimates their savings.
    static std::string tablesOfAnyVersionOf(const Job& job)
    {
        std::string text = sliceStatsOfBothSides(job);
        for (const char* name :
             {"overview", "temporal_breakdown", "kernel_stats", "kernel_type_breakdown", "comm_comp_overlap",
              "step_times", "idle_time_breakdown", "launch_summary", "cpu_annotation_breakdown", "counter_stats",
              "collectives", "clock_offsets", "rank_blame", "stragglers", "peer_diff"})
            text += rowsOf(runAnalysis(name, job));
        return text + columnsOf(job, "culprits", {"kind", "rank", "step", "name"});
    }

    static std::string keptTablesOf(const Job& job)
    {
        std::string text = tablesOfAnyVersionOf(job);
        for (const char* name : {"culprits", "findings", "what_if", "job_critical_path", "pipeline", "rank_matrix"})
            text += rowsOf(runAnalysis(name, job));
        return text;
    }

    static QString messageOf(const Job& job, std::string_view code)
    {
        const auto found = std::ranges::find(job.diagnostics, code, &Diagnostic::code);
        return found != job.diagnostics.end() ? QString::fromStdString(found->message) : QString();
    }

    static QStringList entriesIn(const Folder& folder)
    {
        return QDir(folder.path()).entryList({"*.traceloom-summary"});
    }

    static void copyInto(const Folder& folder, const QString& source, const QString& pattern = "*")
    {
        const auto contents = contentsOf(source);
        for (const QString& name : QDir(source).entryList({pattern}, QDir::Files))
            folder.write(name, contents.at(name).toStdString());
    }

    // As only another program would have written it: with a sound checksum.
    static void rewriteEntry(const QString& path, const std::function<void(IndexEntry&)>& change)
    {
        IndexEntry entry = readEntry(pathOf(path), {}).value();
        change(entry);
        writeSealedFile(pathOf(path), {encodeEntry(entry, {})});
    }

    using SummaryChange = std::function<void(Rank&, RankDigest&)>;
    static void rewriteSummary(const QString& path, const SummaryChange& change)
    {
        rewriteEntry(path, [&](IndexEntry& entry) {
            RankSummary summary = *entry.files.at(0).summary;
            const auto outline = std::make_shared<Rank>(*summary.outline);
            const auto digest = std::make_shared<RankDigest>(*summary.digest);
            change(*outline, *digest);
            summary.outline = outline;
            summary.digest = digest;
            entry.files[0].summary = std::make_shared<const RankSummary>(std::move(summary));
        });
    }

    // Why indexing fails, if it does and leaves the folder as it was.
    static QString refusalOf(const Folder& traces, const Folder& into, const LoadOptions& options = {})
    {
        const auto before = contentsOf(into.path());
        try {
            index(traces, into, options);
        } catch (const IndexNotWritten& refusal) {
            return contentsOf(into.path()) == before ? refusal.what() : "";
        }
        return {};
    }

    const LoadOptions m_ruled{.import = {.userRules = {{.result = WorkClass::Communication, .names = {"gemm"}}}}};
    const Simulation m_simulation{.replicas = 3, .fault = Fault::SlowDevice, .faultyRank = 4, .clockOffset = 900'000};

private slots:
    void opensWithoutItsTraces();
    void findsFetchedTraces();
    void shardsAndConcurrentWritersGiveTheSameFiles();
    void namesWhatIsMissingAndDoesOnlyThat();
    void damageIsNeverBelieved();
    void noticesChangedTracesAndRules();
    void joinsCaptures();
    void theCacheIsUsedAndTrimmed();
    void aFolderThatCannotBeWrittenFails();
    void versionOneOpens();
    void storedIndexesOpenAndAreUpgraded_data();
    void storedIndexesOpenAndAreUpgraded();
    void theCacheServesNothingOfOtherCode();
    void referencesOutOfBoundsAreDamage();
    void aSummaryThatDoesNotFitItsTraceIsNotPairedWithIt();
    void anyContentIsRefusedOrHarmless_data();
    void anyContentIsRefusedOrHarmless();
    void oneTraceDoesNotReplaceEight();
    void anotherJobDoesNotReplaceTheIndex();
    void aTraceThatBrokeKeepsItsSummary();
    void aNewerIndexIsLeftAlone();
};

TRACELOOM_TEST(IndexTest)

void IndexTest::opensWithoutItsTraces()
{
    const Folder out;
    std::string expected;
    {
        const Folder traces;
        m_simulation.write(traces);
        traces.write("notes.txt", "no trace");
        expected = keptTablesOf(*traces.load());
        QCOMPARE(index(traces, out).second.read, 7);
    }
    const JobPtr job = out.load();
    QCOMPARE(keptTablesOf(*job), expected);
    QVERIFY(messageOf(*job, "index-only").contains("ranks 0-5"));
    const Table findings = runAnalysis("findings", *job);
    QCOMPARE(codesOf(findings.notes), "replay-error files-to-fetch");
    QVERIFY(mentions(findings.notes[1].message, job->ranks[4].data->info.files.front()));
    QVERIFY(lacksRanks(runAnalysis("launch_stats", *job)));
}

void IndexTest::findsFetchedTraces()
{
    const Folder out;
    const Folder elsewhere;
    const auto write = [](const Folder& folder, int rank) {
        folder.write(QString("%1/trace.json").arg(rank), randomTrace(unsigned(rank), rank).json());
    };
    std::string expected;
    {
        const Folder traces;
        for (int rank = 0; rank < 3; ++rank)
            write(traces, rank);
        index(traces, out);
        expected = rowsOf(runAnalysis("launch_stats", *traces.load(), {.ranks = NumberSet{1, 2}}));
    }
    write(out, 1);
    write(elsewhere, 2);
    const JobPtr job = JobLoader({pathOf(out.path()), pathOf(elsewhere.path())}, {}).run();
    QCOMPARE(job->ranks.size(), 3);
    QCOMPARE(messageOf(*job, "index-outdated") + messageOf(*job, "several-captures") + messageOf(*job, "several-runs"),
             "");
    const Table table = runAnalysis("launch_stats", *job);
    QCOMPARE(rowsOf(table), expected);
    QVERIFY(mentions(table.notes.at(0).message, "leaves out rank 0"));
}

void IndexTest::shardsAndConcurrentWritersGiveTheSameFiles()
{
    const Folder traces;
    m_simulation.write(traces);
    const std::array<Folder, 3> outs;
    limitThreads(1);
    index(traces, outs[0]);
    limitThreads(0);
    for (const std::size_t shard : {2U, 0U, 3U, 1U})
        QCOMPARE(index(traces, outs[1], {.shard = {shard, 4}}).second.isWhole, shard == 1);
    auto other = std::async(std::launch::async, [&] { return index(traces, outs[2]); });
    index(traces, outs[2]);
    other.get();
    QCOMPARE(contentsOf(outs[0].path()).size(), 7);
    QVERIFY(contentsOf(outs[1].path()) == contentsOf(outs[0].path()));
    QVERIFY(contentsOf(outs[2].path()) == contentsOf(outs[0].path()));
}

void IndexTest::namesWhatIsMissingAndDoesOnlyThat()
{
    const Folder traces;
    const Folder out;
    for (int rank = 0; rank < 6; ++rank)
        traces.write(QString("r%1.json").arg(rank), randomTrace(unsigned(rank), rank).json());
    index(traces, out, {.shard = {0, 3}});
    index(traces, out, {.shard = {2, 3}});
    const JobPtr near = out.load();
    QVERIFY(messageOf(*near, "index-incomplete").contains("r1.json and r4.json. The traces were read instead"));
    QCOMPARE(keptTablesOf(*near), keptTablesOf(*traces.load()));
    QCOMPARE(entriesIn(out).size(), 4);

    QVERIFY(QDir().rename(traces.path(), traces.path() + "-away"));
    const JobPtr far = out.load();
    QVERIFY(QDir().rename(traces.path() + "-away", traces.path()));
    QCOMPARE(far->ranks.size(), 4);
    QVERIFY(messageOf(*far, "index-incomplete").contains("r1.json and r4.json. Totals leave that out"));
    QCOMPARE(index(traces, out).second.read, 2);
    QCOMPARE(index(traces, out).second.read, 0);
}

void IndexTest::damageIsNeverBelieved()
{
    const Folder traces;
    const Folder out;
    Simulation{.replicas = 1, .steps = 2}.write(traces);
    const std::string expected = keptTablesOf(*traces.load());
    index(traces, out);
    const auto sound = contentsOf(out.path());
    std::mt19937 random(4);
    for (int round = 0; round < 12; ++round) {
        const QString name = entriesIn(out).at(round % 2);
        std::string bytes = sound.at(name).toStdString();
        if (round % 3 == 0)
            bytes.resize(round == 0 ? 0 : random() % bytes.size());
        else
            bytes[round < 6 ? std::size_t(3 * round) : random() % bytes.size()] ^= char(1 << random() % 8);
        out.write(name, bytes);
        const JobPtr opened = out.load();
        QVERIFY(messageOf(*opened, "index-damaged").contains("read instead"));
        QCOMPARE(keptTablesOf(*opened), expected);
        QVERIFY(messageOf(*index(traces, out).first, "index-damaged").contains("rebuilt"));
        QVERIFY(contentsOf(out.path()) == sound);
    }
    out.write("job.traceloom-index", "rubbish");
    QVERIFY(out.load()->isEmpty());
    QVERIFY(messageOf(*out.load(), "index-damaged").contains("cannot be used"));
    QCOMPARE(index(traces, out).second.read, 0);
    QVERIFY(contentsOf(out.path()) == sound);
}

void IndexTest::noticesChangedTracesAndRules()
{
    const Folder out;
    {
        const Folder traces;
        traces.write("a.json", Trace().kernel("gemm", 0, 5000).json());
        index(traces, out);
        const QString path = traces.write("a.json", Trace().kernel("gemm", 0, 7000).json());
        QVERIFY(!messageOf(*out.load(), "index-outdated").isEmpty());
        QCOMPARE(rowsOf(runAnalysis("kernel_type_breakdown", *out.load())),
                 rowsOf(runAnalysis("kernel_type_breakdown", *loadPath(path))));
        QCOMPARE(index(traces, out).second.read, 1);
        QVERIFY(rowsOf(runAnalysis("kernel_type_breakdown", *out.load(m_ruled))).starts_with("COMMUNICATION,7"));
    }
    const JobPtr alone = out.load(m_ruled);
    QVERIFY(messageOf(*alone, "index-other-rules").contains("come from the index"));
    QVERIFY(rowsOf(runAnalysis("kernel_type_breakdown", *alone)).starts_with("COMPUTATION,7"));
}

void IndexTest::joinsCaptures()
{
    const Folder out;
    std::string expected;
    {
        const Folder traces;
        for (unsigned capture = 0; capture < 4; ++capture)
            traces.write(QString("capture%1.json").arg(capture), randomTrace(capture, int(capture / 2), 40).json());
        expected = keptTablesOf(*traces.load());
        index(traces, out, {.shard = {0, 2}});
        index(traces, out, {.shard = {1, 2}});
    }
    QCOMPARE(keptTablesOf(*out.load()), expected);
    QCOMPARE(out.load()->files().size(), 4);
    QFile::remove(out.path(entriesIn(out).filter("joined").at(0)));
    QVERIFY(messageOf(*out.load(), "index-incomplete").contains("only the first of those files"));
}

void IndexTest::theCacheIsUsedAndTrimmed()
{
    const Folder cache;
    const std::array<Folder, 3> jobs;
    const auto open = [&](const Folder& job, std::uint64_t cacheBytes) {
        JobLoader loader({pathOf(job.path())},
                         {.withLayouts = true, .cache = pathOf(cache.path()), .cacheBytes = cacheBytes});
        const JobPtr opened = loader.run();
        return opened->ranks.at(0).hasDetail() ? loader.counts().read : -1;
    };
    for (const Folder& job : jobs) {
        job.write("a.json", randomTrace(1).json());
        QCOMPARE(open(job, 1 << 20), 1);
    }
    cache.write("other/keep.txt", "not an index");
    QCOMPARE(open(jobs[0], 1 << 20), 0);
    QCOMPARE(open(jobs[1], 1), 0);
    QCOMPARE(QDir(cache.path()).entryList(QDir::Dirs | QDir::NoDotAndDotDot).size(), 3); // with that of the slices
    QCOMPARE(open(jobs[1], 1), 0);
    QCOMPARE(open(jobs[2], 1), 1);
}

void IndexTest::aFolderThatCannotBeWrittenFails()
{
    const Folder traces;
    const std::filesystem::path belowAFile = pathOf(traces.write("a.json", randomTrace(1).json())) / "index";
    QVERIFY_THROWS_EXCEPTION(IndexNotWritten, traces.load({.indexFolder = belowAFile}));
    const JobPtr job = traces.load({.cache = belowAFile});
    QCOMPARE(job->ranks.size(), 1);
    QVERIFY(!messageOf(*job, "cache-not-written").isEmpty());
}

void IndexTest::versionOneOpens()
{
    const JobPtr stored = loadPath(dataPath("index-version-1"));
    QCOMPARE(stored->ranks.size(), 8);
    QVERIFY(std::ranges::none_of(stored->ranks, &JobRank::hasDetail));
    const JobPtr sample = loadPath(samplePath());
    QCOMPARE(tablesOfAnyVersionOf(*stored), tablesOfAnyVersionOf(*sample));
    QCOMPARE(columnsOf(*stored, "culprits", {"kind", "rank"}), "slow_device,5");
    QCOMPARE(runAnalysis("findings", *stored).notes.at(0).code, "not-replayed");
    const Scope step{.steps = NumberSet{sample->steps.at(1).number}};
    for (const char* name : {"temporal_breakdown", "kernel_stats"})
        QCOMPARE(rowsOf(runAnalysis(name, *stored, step)), rowsOf(runAnalysis(name, *sample, step)));
    QCOMPARE(stored->ranks[5].data->fingerprint(), sample->ranks[5].data->fingerprint());
}

void IndexTest::storedIndexesOpenAndAreUpgraded_data()
{
    QTest::addColumn<QString>("name");
    QTest::newRow("1") << "captures-index-version-1";
    QTest::newRow("2") << "captures-index-version-2";
}

void IndexTest::storedIndexesOpenAndAreUpgraded()
{
    QFETCH(QString, name);
    const Folder traces;
    copyInto(traces, dataPath("captures"));
    const std::string expected = keptTablesOf(*traces.load());
    const std::string ofAnyVersion = tablesOfAnyVersionOf(*traces.load());
    const Folder out;
    copyInto(out, dataPath(name));

    const JobPtr alone = out.load();
    QCOMPARE(codesOf(alone->diagnostics), "several-captures index-other-version index-only");
    QVERIFY(messageOf(*alone, "index-other-version").contains("come from the index"));
    QCOMPARE(tablesOfAnyVersionOf(*alone), ofAnyVersion);
    QCOMPARE(alone->ranks.at(0).data->info.producer, "PyTorch");
    QVERIFY(alone->ranks.at(0).data->info.recordsLaunches);

    copyInto(out, traces.path(), "rank-0-capture-1.json");
    QCOMPARE(tablesOfAnyVersionOf(*out.load()), ofAnyVersion);
    copyInto(out, traces.path());
    QVERIFY(messageOf(*out.load(), "index-other-version").contains("read instead"));
    QCOMPARE(keptTablesOf(*out.load()), expected);

    const Folder upgraded;
    copyInto(upgraded, dataPath(name));
    QCOMPARE(index(traces, upgraded).second.read, 4);
    QCOMPARE(codesOf(upgraded.load()->diagnostics), "several-captures");
    QCOMPARE(keptTablesOf(*upgraded.load()), expected);
}

void IndexTest::theCacheServesNothingOfOtherCode()
{
    const Folder traces;
    const Folder cache;
    copyInto(traces, dataPath("captures"));
    const LoadOptions options{.memory = 1, .cache = pathOf(cache.path())};
    const std::string expected = keptTablesOf(*traces.load(options));
    const QDir folder(QDir(cache.path()).entryInfoList(QDir::Dirs | QDir::NoDotAndDotDot).at(0).filePath());
    const auto sound = contentsOf(folder.path());
    const auto miscount = [](Rank& outline, RankDigest& digest) {
        outline.absentRows->sliceCount += 1;
        digest.steps.at(0).exposed += 1000;
    };
    for (const char* pattern : {"joined-*", "*-summary"}) {
        for (const QString& name : folder.entryList({pattern}))
            rewriteSummary(folder.filePath(name), miscount);
        QVERIFY(keptTablesOf(*traces.load(options)) != expected);
        for (const QString& name : folder.entryList({pattern}))
            rewriteEntry(folder.filePath(name), [](IndexEntry& entry) { entry.key.code = codeVersion() + 1; });
        QCOMPARE(keptTablesOf(*traces.load(options)), expected);
        QVERIFY(contentsOf(folder.path()) == sound);
    }
}

void IndexTest::referencesOutOfBoundsAreDamage()
{
    const Folder traces;
    copyInto(traces, dataPath("captures"), "*capture-0.json");
    const Folder out;
    const std::string expected = keptTablesOf(*index(traces, out).first);
    const std::vector<SummaryChange> changes{
        [](Rank& outline, RankDigest&) { outline.absentRows.reset(); },
        [](Rank& outline, RankDigest&) { outline.tracks.clear(); },
        [](Rank& outline, RankDigest&) { outline.steps.at(0).number = 9; },
        [](Rank&, RankDigest& digest) { digest.steps.pop_back(); },
        [](Rank&, RankDigest& digest) { digest.steps.at(0).number.reset(); },
        [](Rank&, RankDigest& digest) { digest.steps.at(0).kernels.at(0).name = 1000; },
        [](Rank&, RankDigest& digest) { digest.callers[1] = {1000}; },
        [](Rank&, RankDigest& digest) { digest.calls.calls.at(0).step = 2; },
        [](Rank&, RankDigest& digest) { digest.calls.calls.at(0).group = 1000; },
        [](Rank&, RankDigest& digest) { digest.calls.calls.at(0).operation = 1000; },
        [](Rank&, RankDigest& digest) { digest.calls.calls.at(0).kind = CallKind(100); }};
    for (const SummaryChange& change : changes) {
        rewriteSummary(out.path(entriesIn(out).at(0)), change);
        const JobPtr mended = index(traces, out).first;
        QVERIFY(messageOf(*mended, "index-damaged").contains("is malformed"));
        QCOMPARE(keptTablesOf(*mended), expected);
    }
}

void IndexTest::aSummaryThatDoesNotFitItsTraceIsNotPairedWithIt()
{
    const Folder traces;
    copyInto(traces, dataPath("captures"), "rank-0-capture-0.json");
    const std::vector<SummaryChange> changes{
        [](Rank&, RankDigest& digest) { digest.calls.calls.at(0).slice = 1'000'000; },
        [](Rank& outline, RankDigest&) { outline.tracks.emplace_back(); },
        [](Rank& outline, RankDigest& digest) {
            outline.steps.push_back({.number = 9});
            digest.steps.push_back({.number = 9});
        }};
    for (const SummaryChange& change : changes) {
        const Folder out;
        index(traces, out);
        QVERIFY(!lacksRanks(runAnalysis("launch_stats", *out.load())));
        rewriteSummary(out.path(entriesIn(out).at(0)), change);
        QVERIFY(lacksRanks(runAnalysis("launch_stats", *out.load())));
    }
}

void IndexTest::anyContentIsRefusedOrHarmless_data()
{
    storedIndexesOpenAndAreUpgraded_data();
}

// The asan preset makes the most of this one.
void IndexTest::anyContentIsRefusedOrHarmless()
{
    QFETCH(QString, name);
    const Folder out;
    copyInto(out, dataPath(name));
    const std::filesystem::path path = pathOf(out.path(entriesIn(out).filter("joined").at(0)));
    const SealedContent sound = readSealedFile(path).value();
    std::mt19937 random(7);
    int refusedCount = 0;
    const int roundCount = std::max(qEnvironmentVariableIntValue("TRACELOOM_DAMAGE_ROUNDS"), 60);
    for (int round = 0; round < roundCount; ++round) {
        SealedContent content = sound;
        content.bytes[random() % content.bytes.size()] = char(random());
        writeSealedFile(path, content);
        const JobPtr job = out.load({.withLayouts = true});
        QCOMPARE(job->ranks.size(), 2);
        QVERIFY(!allTablesOf(*job, round % 2 == 0 ? Scope() : Scope{.steps = NumberSet{2, 5}}, {}).empty());
        refusedCount += messageOf(*job, "index-incomplete").isEmpty() ? 0 : 1;
    }
    QVERIFY(refusedCount > 0 && refusedCount < roundCount);
}

void IndexTest::oneTraceDoesNotReplaceEight()
{
    const Folder out;
    copyInto(out, dataPath("index-version-1"));
    copyInto(out, samplePath(), "rank-5*");
    for (const LoadOptions& options : {m_ruled, LoadOptions()})
        QVERIFY(
            refusalOf(out, out, options).contains("lose 7 ranks. The given paths do not include its traces rank-0.pt"));
    out.write("job.traceloom-index", "rubbish");
    QVERIFY(refusalOf(out, out).contains(
        "lose 7 ranks. The given paths do not include its traces rank-0.pt.trace.json.gz,"));
}

void IndexTest::anotherJobDoesNotReplaceTheIndex()
{
    const std::array<Folder, 2> jobs;
    const Folder out;
    jobs[0].write("a.json", randomTrace(1).json());
    jobs[1].write("a.json", randomTrace(2).json());
    jobs[0].write("notes.txt", "no trace");
    index(jobs[0], out);
    QVERIFY(refusalOf(jobs[1], out).contains("lose 1 rank. The given paths do not include its trace a.json."));

    // The job may move and grow, and lose what is no trace.
    jobs[1].write("a.json", randomTrace(1).json());
    jobs[1].write("b.json", randomTrace(3, 1).json());
    QCOMPARE(index(jobs[1], out).first->ranks.size(), 2);
    QFile::remove(jobs[1].path("b.json"));
    QVERIFY(refusalOf(jobs[1], out).contains("b.json"));
    QCOMPARE(index(jobs[1], out, {.isIndexInCache = true}).first->ranks.size(), 1);
}

void IndexTest::aTraceThatBrokeKeepsItsSummary()
{
    const Folder out;
    std::string expected;
    {
        const Folder traces;
        traces.write("a.json", randomTrace(1).json());
        expected = keptTablesOf(*index(traces, out).first);
        traces.write("a.json", "");
        QVERIFY_THROWS_EXCEPTION(IndexNotWritten, index(traces, out));
    }
    QCOMPARE(keptTablesOf(*out.load()), expected);
    QVERIFY(messageOf(*out.load(), "index-outdated").contains("come from the index"));
}

void IndexTest::aNewerIndexIsLeftAlone()
{
    const Folder traces;
    const Folder out;
    traces.write("a.json", randomTrace(1).json());
    writeSealedFile(pathOf(out.path("job.traceloom-index")), {"unknown", indexVersion + 1});
    QVERIFY(messageOf(*out.load(), "index-damaged").contains("newer Traceloom"));
    QVERIFY(refusalOf(traces, out).contains("newer Traceloom"));
}

} // namespace traceloom::test

#include "index_test.moc"
