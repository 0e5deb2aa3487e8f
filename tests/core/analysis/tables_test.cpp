#include "core/analysis/engine/duration_stats.h"
#include "core/analysis/engine/table_writer.h"
#include "core/analysis/highlight/highlight_queries.h"
#include "core/analysis/highlight/highlight_search.h"
#include "core/analysis/registry.h"
#include "core/analysis/stacks/flame_graph.h"
#include "core/analysis/time/class_times.h"
#include "core/analysis/time/overlap_breakdown.h"
#include "tests/support/test_registry.h"
#include "tests/support/traces.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>

namespace traceloom::test {

class TablesTest : public QObject {
    Q_OBJECT

    // Computation 10-40 and 80-90 µs, communication 30-60, a copy 55-70; the last kernel is launched in step 2.
    static JobPtr workedExample()
    {
        Trace trace;
        trace.step(1, 1000, 4000).step(2, 5000, 4000).launch(1, 2000, 500).launch(2, 3000, 500).launch(3, 6000, 500);
        trace.kernel("gemm", 10'000, 30'000, 1).kernel("ncclKernel", 30'000, 30'000, 2, 20).copy(55'000, 15'000, 9, 21);
        return jobOf({trace.kernel("gemm", 80'000, 10'000, 3), Trace(1).op("cpu only", 1000, 7)});
    }

    static std::vector<Scope> someScopes() { return {{}, {.steps = NumberSet{1, 3}}, {.range = TimeRange{203, 817}}}; }

private slots:
    void matchTheWorkedExample();
    void stepsKeepWholeAndRangesClip();
    void theTimeBetweenCapturesIsNotIdle();
    void classTimesAgreeWithAPlainScan();
    void eachStepEqualsItsOwnScope();
    void selfTimeAgreesWithAPlainScan();
    void writersKeepTextAsText();
    void totalsAreExactBeyond64Bits();
    void noSumTurnsNegative();
    void aRowWithAShortNameIsLitByItsKernels();
    void adviceComesFromTheProducer();
    void storedRowsGoByTheNamesOfTheirColumns();
};

TRACELOOM_TEST(TablesTest)

void TablesTest::matchTheWorkedExample()
{
    const JobPtr job = workedExample();
    QCOMPARE(rowsOf(runAnalysis("overview", *job)), "0,9,3,70,30,2\n1,1,0,0,0,0\n");
    QCOMPARE(rowsOf(runAnalysis("temporal_breakdown", *job)), "0,10,40,30,80,12.5,50,37.5\n");
    QCOMPARE(rowsOf(runAnalysis("comm_comp_overlap", *job)), "0,33.333333,30,20\n1,,0,0\n");
    QCOMPARE(
        rowsOf(runAnalysis("kernel_type_breakdown", *job)),
        "COMPUTATION,30,42.857143\nCOMMUNICATION,15,21.428571\nCOMPUTATION overlapping COMMUNICATION,10,14.285714\n"
        "MEMORY,10,14.285714\nCOMMUNICATION overlapping MEMORY,5,7.142857\n");
    QVERIFY(rowsOf(runAnalysis("kernel_stats", *job))
                .starts_with("0,COMPUTATION,gemm,2,40,10,30,20,14.142136\n"
                             "0,COMMUNICATION,ncclKernel,1,30,30,30,30,0\n"));
}

void TablesTest::stepsKeepWholeAndRangesClip()
{
    const JobPtr job = workedExample();
    QCOMPARE(rowsOf(runAnalysis("overview", *job, {NumberSet{0}, NumberSet{2}})), "0,3,1,10,0,1\n");
    QCOMPARE(rowsOf(runAnalysis("temporal_breakdown", *job, {.range = TimeRange{35'000, 85'000}})),
             "0,10,10,30,50,20,20,60\n");
}

void TablesTest::theTimeBetweenCapturesIsNotIdle()
{
    const JobPtr job =
        jobOf({Trace().kernel("k", 1000, 1000).kernel("k", 3000, 1000), Trace().kernel("k", 900'000, 1000)});
    QCOMPARE(rowsOf(runAnalysis("temporal_breakdown", *job)), "0,1,3,0,4,25,75,0\n");
}

void TablesTest::classTimesAgreeWithAPlainScan()
{
    for (unsigned seed = 0; seed < 8; ++seed) {
        const JobPtr job = jobOf({randomTrace(seed)});
        const Rank& rank = *job->ranks.front().data;
        for (const Scope& scope : someScopes()) {
            const ScopedRank scoped(job->ranks.front(), scope);
            std::vector<ClassSet> running(2000);
            TimeRange span = TimeRange::nothing();
            for (const SliceId slice : rank.work) {
                if (!scoped.contains(slice))
                    continue;
                span = span.united(scoped.clipped(slice));
                for (Nanos time = scoped.clipped(slice).start; time < scoped.clipped(slice).end; ++time)
                    running[std::size_t(time)] |= bitOf(rank.typeOf(slice).workClass);
            }
            ClassTimes expected;
            for (Nanos time = span.start; time < span.end; ++time)
                expected.byCombination[running[std::size_t(time)]] += 1;
            const ClassTimes times = classTimes(scoped);
            QCOMPARE(times.byCombination, expected.byCombination);
            Total stacked;
            for (const OverlapPart& part : overlapParts)
                stacked += times.where(part.condition);
            QCOMPARE(stacked, span.length());
        }
    }
}

void TablesTest::eachStepEqualsItsOwnScope()
{
    const JobPtr job = jobOf({randomTrace(1, 0), randomTrace(2, 1)});
    const auto rowsIn = [&](const Scope& scope, bool areSteps) {
        std::vector<OverlapRow> rows;
        const Answer answer = answerOf(*findView("overlap"), {*job, scope, {}, {}});
        std::ranges::copy_if(answer.rows.as<OverlapRow>(), std::back_inserter(rows),
                             [&](const OverlapRow& row) { return row.step.has_value() == areSteps; });
        return rows;
    };
    QCOMPARE(rowsIn({}, true).size(), 3U);
    for (const OverlapRow& step : rowsIn({}, true)) {
        ClassTimes expected;
        for (const OverlapRow& rank : rowsIn({.steps = NumberSet{step.step.value_or(0)}}, false))
            expected += rank.times;
        QCOMPARE(step.times.byCombination, expected.byCombination);
        QCOMPARE(step.rankCount, 2);
    }
}

void TablesTest::selfTimeAgreesWithAPlainScan()
{
    for (unsigned seed = 0; seed < 5; ++seed) {
        const JobPtr job = jobOf({randomTrace(seed)});
        const Rank& rank = *job->ranks.front().data;
        for (const Scope& scope : someScopes()) {
            const ScopedRank scoped(job->ranks.front(), scope);
            std::map<std::string, Row> expected;
            for (SliceId slice = 0; slice < rank.size(); ++slice) {
                if (!scoped.contains(slice))
                    continue;
                const TimeRange own = scoped.clipped(slice);
                std::vector<bool> isOwn(std::size_t(own.length()), true);
                for (SliceId child = 0; child < rank.size(); ++child) {
                    const TimeRange covered =
                        rank.parent[child] == slice ? rank.range(child).clipped(own) : TimeRange();
                    for (Nanos time = covered.start; time < covered.end; ++time)
                        isOwn[std::size_t(time - own.start)] = false;
                }
                const std::string name(rank.name(slice));
                const std::string side = isOnDevice(rank.role(slice)) ? "device" : "host";
                Row& row = expected.try_emplace(name + side, Row{0, name, 0, 0, 0, side}).first->second;
                std::get<std::int64_t>(row[2]) += 1;
                std::get<std::int64_t>(row[3]) += own.length();
                std::get<std::int64_t>(row[4]) += std::count(isOwn.begin(), isOwn.end(), true);
            }
            const Table table = runAnalysis("slice_stats", *job, scope);
            QCOMPARE(table.rows.size(), expected.size());
            for (const Row& row : table.rows)
                QCOMPARE(row, expected[std::get<std::string>(row[1]) + std::get<std::string>(row[5])]);
        }
    }
}

void TablesTest::writersKeepTextAsText()
{
    const std::string hostile = "=cmd|\"a\",\x1b[2J\xC2\x9B";
    const Table table{"t",
                      {{"name", "", Unit::Name}, {"total_us", "", Unit::Time}},
                      {{hostile, 1712195495505582988}, {"-", -5}, {"x", Cell()}}};
    QCOMPARE(rowsOf(table), "\"'=cmd|\"\"a\"\",\\x1b[2J\\x9b\",1712195495505582.988\n'-,-0.005\nx,\n");
    const std::string json = tablesAsJson({&table, 1});
    for (const std::string& output : {json, tableAsText(table)})
        QCOMPARE(output.find_first_of("\x1b\x9B"), std::string::npos);
    QVERIFY(json.find("1712195495505582.988") != std::string::npos);
    const QJsonValue rows = QJsonDocument::fromJson(QByteArray::fromStdString(json))["tables"]["t"]["rows"];
    QCOMPARE(rows[0][0].toString().toStdString(), hostile);
    QVERIFY(rows[2][1].isNull());
}

void TablesTest::totalsAreExactBeyond64Bits()
{
    Total total;
    DurationStats stats;
    for (int i = 0; i < 1000; ++i) {
        total += maxTime + i;
        stats.add(maxTime + i % 2 * 2);
    }
    QVERIFY(!total.fits() && total > maxTime && Total() - total < -maxTime);
    QCOMPARE(double(total), 4e21);
    QCOMPARE((total / 1000).capped(), maxTime + 499);
    QCOMPARE(((Total() - total) / 1000).capped(), -maxTime - 499);
    QCOMPARE((total + 7 - total).capped(), 7);
    QVERIFY(Total::nearest(-4e21) / 1000 == -maxTime);
    QCOMPARE(stats.mean(), double(maxTime));
    QVERIFY(std::abs(stats.deviation() - 1) < 0.001);
}

void TablesTest::noSumTurnsNegative()
{
    const Folder folder;
    for (const int rank : {0, 1}) {
        Trace trace(rank);
        for (int id = 1; id <= 1100; ++id) {
            trace.slice("cpu_op", "aten::long", Trace::hostProcess, id, id, maxDuration).launch(id, id + 1, 1, id);
            trace.slice("user_annotation", "phase", Trace::hostProcess, id, id, maxDuration);
            trace.kernel(id % 100 == 0 ? "ncclKernel" : "gemm", 2000, maxDuration, id, id);
        }
        folder.write(QString("rank%1.json").arg(rank), trace.json());
    }
    for (const JobPtr& job : {folder.load({.withLayouts = true}), folder.load({.withLayouts = true, .memory = 1})}) {
        const Table stats = runAnalysis("slice_stats", *job);
        QVERIFY(numberIn(stats.rows.front()[stats.columnIndex("total_us")]) > 9.5e18);
        QVERIFY(double(buildFlameGraph(*job, {}, {FlameMetric::CpuTime}).frames.front().total) > 1.9e19);
        for (const Analysis& analysis : analyses()) {
            const Table table = runAnalysis(analysis.name, *job);
            for (const Row& row : table.rows) {
                for (std::size_t i = 0; i < row.size(); ++i)
                    QVERIFY2(numberIn(row[i]) >= 0 || table.columns[i].unit == Unit::TimeChange,
                             (table.name + " " + table.columns[i].name).c_str());
            }
        }
    }
}

void TablesTest::aRowWithAShortNameIsLitByItsKernels()
{
    const Folder control;
    const Folder test;
    control.write("0.json", Trace().kernel("void add<int>(int*)", 1000, 1000).kernel("other", 9000, 1000).json());
    test.write("0.json", Trace().kernel("void add<long>(long*)", 1000, 5000).kernel("other", 9000, 1000).json());
    const JobPtr job = comparedWith(*control.load({.withLayouts = true}), test.load({.withLayouts = true}));
    Parameters parameters;
    parameters.set(*findParameter("short_names"), "true");
    const HighlightPtr highlight = resolveHighlight(nameQuery("void add<long>(long*)", "add"), *job, {});
    const Answer answer = answerOf(*findView("trace_diff"), {*job, {}, parameters, {}});
    QVERIFY(answer.litRows(highlight.get()) == std::vector<char>({1, 0}));
}

void TablesTest::adviceComesFromTheProducer()
{
    const Folder folder;
    folder.write("plain.json", R"([{"ph": "X", "name": "task", "pid": 1, "tid": 1, "ts": 1, "dur": 2}])");
    const JobPtr plain = folder.load();
    QCOMPARE(withAdvice(noDeviceWork, *workedExample()), "There is no GPU work in this scope. To record GPU work, pass "
                                                         "ProfilerActivity.CUDA in the profiler's activities.");
    QCOMPARE(withAdvice(noDeviceWork, *plain), "There is no GPU work in this scope. In this trace format, "
                                               "classification rules decide which slices count as GPU work.");
    for (const Analysis* view : views()) {
        const QString text = QString::fromStdString(withAdvice(view->whenEmpty, *plain));
        QVERIFY2(!text.contains("ProfilerActivity") && !text.contains("torch", Qt::CaseInsensitive),
                 view->name.c_str());
    }
}

void TablesTest::storedRowsGoByTheNamesOfTheirColumns()
{
    const Folder folder;
    folder.write("rank0.json", Trace().op("only", 1000, 1000).json());
    Job job = *folder.load({.memory = 1});
    const auto answerFrom = [&](const Table& stored) {
        auto summary = std::make_shared<RankSummary>(*job.ranks.front().summary);
        storeRows(*summary, stored);
        job.ranks.front().summary = summary;
        return rowsOf(runAnalysis("slice_stats", job));
    };
    Table stored{"slice_stats",
                 {{"self_us"}, {"from_a_later_version"}, {"name"}, {"count"}, {"total_us"}},
                 {{4000, 0.5, "stored", 2, 5000}}};
    QCOMPARE(answerFrom(stored), "0,stored,2,5,4,\n");
    // Nothing is made up for a column that it lacks: the slices answer.
    stored.removeColumn("count");
    QCOMPARE(answerFrom(stored), "0,only,1,1,1,host\n");
}

} // namespace traceloom::test

#include "tables_test.moc"
