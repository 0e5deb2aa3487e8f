#include "core/analysis/registry.h"
#include "core/analysis/stacks/flame_graph.h"
#include "core/analysis/stacks/folded_stacks.h"
#include "core/explorer/residency.h"
#include "core/explorer/sql/query.h"
#include "core/storage/index/cache.h"
#include "core/storage/index/stored_rank.h"
#include "tests/support/format_samples.h"
#include "tests/support/side_files.h"
#include "tests/support/simulated_job.h"
#include "tests/support/snapshots.h"
#include "tests/support/test_registry.h"

#include <QDir>
#include <QFile>

#include <random>

namespace traceloom::test {

class SlicesTest : public QObject {
    Q_OBJECT

    static std::filesystem::path pathOf(const QString& path) { return pathFromText(path.toStdString()); }

    static LoadCounts index(const Folder& traces, const Folder& into, bool storesSlices = true)
    {
        JobLoader loader({pathOf(traces.path())}, {.indexFolder = pathOf(into.path()), .storesSlices = storesSlices});
        loader.run();
        return loader.counts();
    }

    static void removeTraces(const Folder& traces) { QDir(traces.path()).removeRecursively(); }
    static QFileInfoList slicesIn(const QString& folder) { return QDir(folder).entryInfoList({"*.traceloom-slices"}); }

    static std::string layoutBytes(const RankLayout& layout)
    {
        RawArrays raw;
        std::string bytes = encodeLayout(layout, raw);
        for (const SharedArray<char>& array : raw.arrays)
            bytes.append(array.values.begin(), array.values.end());
        return bytes;
    }

    static std::string answersOf(const JobPtr& job)
    {
        const TimeRange middle{job->extent.start + job->extent.length() / 3, job->extent.end};
        std::string text = foldedStacks(buildFlameGraph(*job, {}, {}));
        for (const Scope& scope : {Scope(), {.steps = NumberSet{2}}, {.range = middle}})
            text += allTablesOf(*job, scope, {});
        for (const char* table : {"slice", "args", "counter", "work"})
            text += rowsOf(runQuery(std::string("SELECT * FROM ") + table, {job})->page(0, 1'000'000));
        return text;
    }

    // Why the first rank's slices cannot be had; empty if they can.
    static QString refusalOf(const Job& job)
    {
        const Execution execution{.coverage = std::make_shared<Coverage>()};
        const JobPtr read = withDetailOf(job, std::array{0}, execution);
        return QString::fromStdString(execution.coverage->isWhole() ? damagedSlicesNotice(*read)
                                                                    : execution.coverage->description());
    }

private slots:
    void anIndexWithSlicesNeedsNoTraces_data();
    void anIndexWithSlicesNeedsNoTraces();
    void versionThreeOpens();
    void damageIsNeverBelieved();
    void theTraceStandsInForDamagedSlices();
    void anyContentIsRefusedOrHarmless();
    void aSecondRunAddsAndReplacesSlices();
    void laterRunsKeepAnIndexWhole();
    void aDamagedCopyIsNotBelieved();
    void aFullCacheIsNamed();
    void anEvictedRankComesBackFromTheCache();
    void theCacheKeepsItsSize();
};

TRACELOOM_TEST(SlicesTest)

void SlicesTest::anIndexWithSlicesNeedsNoTraces_data()
{
    QTest::addColumn<QString>("kind");
    for (const char* kind :
         {"simulated", "captures", "nsight", "xplane", "perfetto", "otf2", "folded", "snapshot", "side files"})
        QTest::newRow(kind) << kind;
}

void SlicesTest::anIndexWithSlicesNeedsNoTraces()
{
    QFETCH(QString, kind);
    const Folder traces;
    if (kind == "simulated")
        Simulation{.replicas = 2, .fault = Fault::SlowKernel, .faultyRank = 3}.write(traces);
    for (unsigned capture = 0; kind == "captures" && capture < 3; ++capture)
        traces.write(QString("capture%1.json").arg(capture), randomTrace(capture, int(capture / 2), 40).json());
    if (kind == "nsight")
        writeNsightSample(traces.path("two-ranks.sqlite"), 5);
    if (kind == "otf2" && writeOtf2Sample(traces.path("run"), 5).isEmpty())
        QSKIP("This build lacks libotf2.");
    if (kind == "xplane" || kind == "perfetto" || kind == "folded")
        traces.write(kind == "xplane" ? "host.xplane.pb" : "trace." + kind, (kind == "xplane"     ? xplaneSample
                                                                             : kind == "perfetto" ? perfettoSample
                                                                                                  : foldedSample)(30));
    if (kind == "side files") {
        traces.write("rank0.json", traceOfThoseOperators().json());
        traces.write("more/rank0_et.json", executionTraceText(true));
    }
    if (kind == "snapshot")
        traces.write("rank0.pickle", MemoryTraining{.leak = 5'000'000, .runsOut = true}.snapshot().pickle());

    const JobPtr direct = traces.load({.withLayouts = true});
    const Folder out;
    index(traces, out);
    removeTraces(traces);
    const JobPtr mapped = out.load({.withLayouts = true});
    QCOMPARE(codesOf(mapped->diagnostics), codesOf(direct->diagnostics));
    QCOMPARE(mapped->ranks.size(), direct->ranks.size());
    for (std::size_t i = 0; i < direct->ranks.size(); ++i) {
        QCOMPARE(dump(*mapped->ranks[i].data), dump(*direct->ranks[i].data));
        QCOMPARE(hexOf(layoutBytes(*mapped->ranks[i].layout)), hexOf(layoutBytes(*direct->ranks[i].layout)));
    }
    const std::string expected = answersOf(direct);
    QCOMPARE(answersOf(mapped), expected);
    QCOMPARE(answersOf(out.load({.memory = 1})), expected);
}

void SlicesTest::versionThreeOpens()
{
    const Folder alone;
    for (const auto& [name, content] : contentsOf(dataPath("captures-index-version-3")))
        alone.write("index/" + name, content.toStdString());
    const JobPtr stored = loadPath(alone.path("index"));
    const JobPtr direct = loadPath(dataPath("captures"));
    QCOMPARE(stored->ranks.size(), direct->ranks.size());
    QVERIFY(std::ranges::all_of(stored->ranks, &JobRank::hasDetail));
    const auto slicesOf = [](const JobPtr& job) {
        return rowsOf(runQuery("SELECT rank, ts, dur, name, step, parent_id FROM slice", {job})->page(0, 1'000'000));
    };
    QCOMPARE(slicesOf(stored), slicesOf(direct));
    QCOMPARE(damagedSlicesNotice(*stored), "");
}

void SlicesTest::damageIsNeverBelieved()
{
    const Folder traces;
    for (int rank = 0; rank < 2; ++rank)
        traces.write(QString("%1.json").arg(rank), randomTrace(unsigned(rank), rank, 30).json());
    const Folder out;
    index(traces, out);
    removeTraces(traces);
    const QString name = slicesIn(out.path()).at(0).fileName();
    const auto contents = contentsOf(out.path());
    const std::string sound = contents.at(name).toStdString();
    const auto refusalWith = [&](const std::string& bytes) {
        out.write(name, bytes);
        return refusalOf(*out.load());
    };
    QCOMPARE(refusalWith(sound), "");
    std::mt19937 random(1);
    for (std::size_t round = 0; round < 200; ++round) {
        constexpr std::size_t usedBytesOfHeader = 72;
        std::string changed = sound;
        changed[round < usedBytesOfHeader ? round : 96 + random() % (sound.size() - 96)] ^= char(1 << random() % 8);
        QVERIFY2(refusalWith(changed).contains(name), QTest::toString(round));
    }
    QVERIFY(refusalWith(sound.substr(0, sound.size() - 32)).contains("its size is wrong"));
    QVERIFY(refusalWith({}).contains("does not begin like"));
    QVERIFY(refusalWith(contents.at(slicesIn(out.path()).at(1).fileName()).toStdString()).contains("another trace"));
    QVERIFY(refusalWith(std::string(sound).replace(8, 1, 1, char(indexVersion + 1))).contains("a newer Traceloom"));
}

void SlicesTest::theTraceStandsInForDamagedSlices()
{
    const Folder traces;
    traces.write("a.json", randomTrace(1).json());
    const Folder out;
    index(traces, out);
    const auto sound = contentsOf(out.path());
    out.write(slicesIn(out.path()).at(0).fileName(), "something else");
    const JobPtr job = out.load();
    QCOMPARE(answersOf(job), answersOf(traces.load({.withLayouts = true})));
    QVERIFY(QString::fromStdString(damagedSlicesNotice(*job)).contains("The index is damaged for rank 0"));
    QCOMPARE(index(traces, out).read, 1);
    QVERIFY(contentsOf(out.path()) == sound);
}

// As only another program would have written it: past the checksum.
void SlicesTest::anyContentIsRefusedOrHarmless()
{
    const std::shared_ptr<const Rank> rank =
        importText(Simulation{.replicas = 1, .steps = 2}.traces().front().json()).rank;
    const std::shared_ptr<const RankLayout> layout = layOutRank(*rank);
    std::array<RawArrays, 2> arrays;
    const std::array fields{encodeRank(*rank, arrays[0]), encodeLayout(*layout, arrays[1])};
    std::mt19937 random(7);
    int refusals = 0;
    constexpr int rounds = 1500;
    for (int round = 0; round < rounds; ++round) {
        std::array<std::string, 2> ownFields = fields;
        std::array<std::string, 2> raw;
        for (std::size_t section = 0; section < raw.size(); ++section) {
            for (const SharedArray<char>& array : arrays[section].arrays) {
                raw[section].append(array.values.begin(), array.values.end());
                raw[section].resize(RawArrays::aligned(raw[section].size()));
            }
        }
        std::string& changed = (round % 2 == 0 ? raw : ownFields)[random() % 2];
        changed[random() % changed.size()] = char(random() % 2 == 0 ? random() : random() % 4);
        try {
            const auto own = std::make_shared<Rank>(decodeRank(ownFields[0], {raw[0]}));
            own->info.files = {"a.json"};
            const auto drawn = std::make_shared<const RankLayout>(decodeLayout(ownFields[1], {raw[1]}, *own));
            const Job job = assembleJob("job", std::array{LoadedFile{"a.json", 0, own, drawn}}, {.withLayouts = true});
            allTablesOf(job, {}, {});
            buildFlameGraph(job, {}, {});
            for (const LaneGroup& group : drawn->lanes.groups) {
                for (const Lane& lane : group.lanes)
                    lane.sliceNear(*own, own->extent.start, own->extent.length());
            }
        } catch (const BadEncoding&) {
            ++refusals;
        }
    }
    QVERIFY(refusals > rounds / 10 && refusals < rounds);
}

void SlicesTest::aSecondRunAddsAndReplacesSlices()
{
    const Folder traces;
    for (int rank = 0; rank < 2; ++rank)
        traces.write(QString("%1.json").arg(rank), randomTrace(1, rank).json());
    const Folder out;
    index(traces, out, false);
    QCOMPARE(slicesIn(out.path()).size(), 0);
    QCOMPARE(index(traces, out).read, 2);
    QCOMPARE(index(traces, out).read, 0);

    traces.write("1.json", randomTrace(2, 1).json());
    QCOMPARE(index(traces, out, false).read, 1);
    QCOMPARE(slicesIn(out.path()).size(), 2);
    const std::string expected = answersOf(traces.load({.withLayouts = true}));
    removeTraces(traces);
    QCOMPARE(answersOf(out.load()), expected);
}

void SlicesTest::laterRunsKeepAnIndexWhole()
{
    const Folder traces;
    const Folder out;
    traces.write("0.json", randomTrace(1, 0).json());
    traces.write("1.json", randomTrace(1, 1).json());
    index(traces, out);
    out.write(slicesIn(out.path()).at(0).fileName(), "spoilt");
    out.write(QDir(out.path()).entryList({"1.json*-summary"}).at(0), "spoilt");
    traces.write("1.json", randomTrace(2, 1).json());
    traces.write("2.json", randomTrace(3, 2).json());
    QCOMPARE(index(traces, out, false).read, 3);
    QCOMPARE(slicesIn(out.path()).size(), 3);
    const auto slicesOf = [](const JobPtr& job) {
        return rowsOf(runQuery("SELECT * FROM slice", {job})->page(0, 9999));
    };
    const std::string expected = slicesOf(traces.load());

    traces.write("2.json", randomTrace(3, 2).json().substr(0, 5000));
    QVERIFY_THROWS_EXCEPTION(IndexNotWritten, index(traces, out, false));
    QCOMPARE(slicesIn(out.path()).size(), 3);
    removeTraces(traces);
    QCOMPARE(slicesOf(out.load()), expected);
}

void SlicesTest::aDamagedCopyIsNotBelieved()
{
    const Folder traces;
    const std::string padding(5000, ' ');
    std::string text = padding + executionTraceText(true) + padding;
    traces.write("rank0.json", traceOfThoseOperators().json());
    traces.write("et.json", text);
    const Folder out;
    index(traces, out);
    removeTraces(traces);
    QCOMPARE(out.load()->executionFiles.size(), 1);
    text.replace(text.find("relu"), 4, "gelu");
    out.write(QDir(out.path()).entryList({"*-copy"}).at(0) + "/et.json", text);
    const JobPtr job = out.load();
    QVERIFY(job->executionFiles.empty());
    QVERIFY(mentions(codesOf(job->diagnostics), "index-damaged"));
}

void SlicesTest::aFullCacheIsNamed()
{
    const Folder traces;
    traces.write("a.json", randomTrace(1).json());
    const Folder cache;
    LoadOptions options{.cache = pathOf(cache.path()),
                        .cacheBytes = 1000,
                        .indexFolder = pathOf(cache.path("job")),
                        .isIndexInCache = true,
                        .storesSlices = true};
    QVERIFY(mentions(codesOf(traces.load(options)->diagnostics), "cache-full"));
    options.cacheBytes = defaultCacheBytes;
    QVERIFY(!mentions(codesOf(traces.load(options)->diagnostics), "cache-full"));
}

void SlicesTest::anEvictedRankComesBackFromTheCache()
{
    const Folder traces;
    traces.write("a.json", randomTrace(1).json());
    const std::string expected = dump(*traces.load()->ranks.at(0).data);
    const Folder cache;
    const JobPtr job = traces.load({.withLayouts = true, .memory = 1, .cache = pathOf(cache.path())});
    const auto readAgain = [&] { return dump(*withDetailOf(*job, std::array{0}, {})->ranks.at(0).data); };
    const QString file = "slices/" + slicesIn(cache.path("slices")).at(0).fileName();
    cache.write(file, "spoilt");
    QCOMPARE(readAgain(), expected);
    traces.write("a.json", "no trace any more");
    QCOMPARE(readAgain(), expected);
    QCOMPARE(damagedSlicesNotice(*job), "");
}

void SlicesTest::theCacheKeepsItsSize()
{
    std::array<Folder, 2> jobs;
    for (int rank = 0; rank < 8; ++rank) {
        jobs[0].write(QString("first-%1.json").arg(rank), randomTrace(1, rank, 1500).json());
        jobs[1].write(QString("second-%1.json").arg(rank), randomTrace(1, rank, 1500).json());
    }
    const Folder roomy;
    jobs[0].load({.withLayouts = true, .cache = pathOf(roomy.path())});
    const auto bytesOf = [](const QString& folder) {
        std::uint64_t bytes = 0;
        for (const auto& entry : std::filesystem::recursive_directory_iterator(pathOf(folder)))
            bytes += entry.is_regular_file() ? entry.file_size() : 0;
        return bytes;
    };
    const Folder cache;
    const std::uint64_t size = bytesOf(roomy.path()) * 2 / 3;
    for (const Folder& job : jobs) {
        job.load({.withLayouts = true, .cache = pathOf(cache.path()), .cacheBytes = size});
        QVERIFY(bytesOf(cache.path()) <= size);
        const QFileInfoList files = slicesIn(cache.path("slices"));
        QVERIFY(files.size() >= 3);
        for (const QFileInfo& file : files)
            QVERIFY(file.fileName().startsWith(&job == jobs.data() ? "first" : "second"));
    }
}

} // namespace traceloom::test

#include "core/base/text.h"
#include "slices_test.moc"
