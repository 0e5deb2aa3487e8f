#include "core/analysis/highlight/highlight_queries.h"
#include "core/analysis/highlight/highlight_search.h"
#include "core/explorer/sql/query.h"
#include "core/explorer/sql/query_examples.h"
#include "core/explorer/sql/slice_list.h"
#include "tests/support/format_samples.h"
#include "tests/support/model_traces.h"
#include "tests/support/test_registry.h"

#include <QFile>

#include <future>
#include <random>

namespace traceloom::test {

class SqlTest : public QObject {
    Q_OBJECT

private slots:
    void slicesHaveTheirPlaceAndTheirTimes();
    void workHasItsPlaceInTheModel();
    void argsKeepTheirTypes();
    void conditionsAgreeWithAPlainScan();
    void joinsAndGroupsAgreeWithAPlainScan();
    void sumsAgreeWithTheReports();
    void ranksOutOfMemoryGiveTheSame();
    void aQueryCanOnlyRead();
    void aFaultHasItsPlace();
    void anEndlessQueryCanBeCancelled();
    void aQueryStaysWithinTheBudget();
    void theTableOfSlicesAgreesWithItsQuery();
    void aLongResultIsSortedAndWritten();
};

} // namespace traceloom::test

namespace traceloom::test {

TRACELOOM_TEST(SqlTest)

namespace {

std::string csvOf(const LongTable& table)
{
    return rowsOf(asFilesHaveIt(table.page(0, table.rowCount())));
}

std::string answerTo(const std::string& sql, const JobPtr& job, const Scope& scope = {})
{
    return csvOf(*runQuery(sql, {job, scope}));
}

JobPtr randomJob(const Folder& folder, LoadOptions options = {.withLayouts = true})
{
    for (const int rank : {0, 1, 3})
        folder.write(QString("rank%1.json").arg(rank), randomTrace(unsigned(rank) + 7, rank, 80).json());
    return folder.load(std::move(options));
}

std::vector<Scope> someScopesOf(const Job& job)
{
    const TimeRange middle{job.extent.start + job.extent.length() / 3, job.extent.end - job.extent.length() / 4};
    return {{}, {.ranks = NumberSet{1, 3}, .steps = NumberSet{2}}, {.range = middle}};
}

// The same query on copies of the tables, of which SQLite knows nothing but their rows.
std::string onPlainCopies(const std::string& sql)
{
    return "WITH slice AS MATERIALIZED (SELECT * FROM main.slice), work AS MATERIALIZED (SELECT * FROM main.work), "
           "args AS MATERIALIZED (SELECT * FROM main.args), track AS MATERIALIZED (SELECT * FROM main.track) " +
           sql;
}

WrongQuery faultOf(const std::string& sql, const JobPtr& job)
{
    try {
        runQuery(sql, {job});
    } catch (const WrongQuery& wrong) {
        return wrong;
    }
    return WrongQuery("it ran");
}

const std::vector<std::string> joinsAndGroups{
    "SELECT name, COUNT(*), SUM(dur) FROM slice GROUP BY name",
    "SELECT rank, category, name, MAX(ts) FROM slice WHERE dur > 5 GROUP BY rank, category, name",
    "SELECT class, rank, COUNT(*) FROM work GROUP BY class, rank ORDER BY class DESC, rank",
    "SELECT DISTINCT category FROM slice ORDER BY category DESC",
    "SELECT MIN(name), MAX(category) FROM slice",
    "SELECT p.id, COUNT(*), SUM(c.dur) FROM slice p CROSS JOIN slice c ON c.parent_id = p.id GROUP BY p.id",
    "SELECT l.id, w.id FROM slice l LEFT JOIN work w ON w.launch_id = l.id ORDER BY 1, 2",
    "SELECT l.id, w.id FROM work w FULL JOIN slice l ON w.launch_id = l.id ORDER BY 1, 2",
    ("SELECT a.id, b.id FROM work a JOIN work b ON a.name = b.name AND a.step = b.step AND b.rank = a.rank + 1 "
     "ORDER BY 1, 2"),
    ("SELECT a.id, COUNT(*) FROM work a JOIN slice b ON b.rank = a.rank AND b.ts BETWEEN a.ts AND a.ts + a.dur "
     "GROUP BY a.id"),
    "SELECT t.id, t.tid, COUNT(*) FROM track t JOIN slice s ON s.track_id = t.id GROUP BY t.id",
    ("SELECT a.arg_set_id, b.arg_set_id FROM args a JOIN args b ON a.key = b.key AND b.int_value = a.int_value + 0.0 "
     "WHERE a.key = 'args.correlation' ORDER BY 1, 2"),
    ("SELECT arg_set_id, key FROM args WHERE arg_set_id = 3 OR arg_set_id = 4294967299 OR key = 'args.stream' "
     "ORDER BY 1, 2"),
    "SELECT id FROM slice WHERE id IN (SELECT launch_id FROM work) AND rank IN (0, 3) ORDER BY id"};

} // namespace

void SqlTest::slicesHaveTheirPlaceAndTheirTimes()
{
    Trace trace(2);
    trace.step(4, 1000, 900).op("outer", 1100, 500).op("inner", 1200, 100).launch(1, 1210, 20);
    trace.slice("Kernel", "gemm", 0, 7, 1500, 300, R"("correlation": 1, "stream": 7)");
    const JobPtr job = jobOf({trace});
    QCOMPARE(
        answerTo("SELECT s.rank, s.name, s.category, s.ts, s.dur, s.self_dur, s.depth, s.step, p.name, l.name, t.tid, "
                 "t.is_device FROM slice s JOIN track t ON t.id = s.track_id LEFT JOIN slice p ON p.id = s.parent_id "
                 "LEFT JOIN slice l ON l.id = s.launch_id ORDER BY s.ts",
                 job),
        "2,ProfilerStep#4,user_annotation,0,900,400,0,4,,,100,0\n"
        "2,outer,cpu_op,100,500,400,1,4,ProfilerStep#4,,100,0\n"
        "2,inner,cpu_op,200,100,80,2,4,outer,,100,0\n"
        "2,cudaLaunchKernel,cuda_runtime,210,20,20,3,4,inner,,100,0\n"
        "2,gemm,Kernel,500,300,300,0,4,,cudaLaunchKernel,7,1\n");
    QCOMPARE(
        answerTo("SELECT a.name FROM work w, ancestor_slice(w.launch_id) a WHERE a.depth = 0 OR a.name LIKE 'I%'", job),
        "ProfilerStep#4\ninner\n");
    QCOMPARE(answerTo("SELECT d.name FROM slice s JOIN descendant_slice(s.id) d WHERE s.name = 'outer'", job),
             "inner\ncudaLaunchKernel\n");
    QCOMPARE(answerTo("SELECT ts, dur FROM work", job, {.range = TimeRange{1600, 1650}}), "600,50\n");
    QVERIFY(runQuery("SELECT launch_id AS id FROM work", {job})->sliceOf(0) == (SliceRef{2, 4}));
    QVERIFY(!runQuery("SELECT id FROM track", {job})->sliceOf(0));
}

void SqlTest::workHasItsPlaceInTheModel()
{
    const JobPtr job = jobOf({Training().trace()});
    QCOMPARE(
        answerTo("SELECT pass, module, class, COUNT(*), SUM(dur) / 1000 FROM work WHERE family = 'gemm' GROUP BY pass",
                 job),
        "backward,Linear,COMPUTATION,4,800\nforward,Linear,COMPUTATION,4,400\n");
    QCOMPARE(answerTo("SELECT DISTINCT module FROM work WHERE pass = 'optimizer'", job), "\n");
    for (const std::string_view example : queryExamples())
        QVERIFY(runQuery(std::string(example), {job})->columns.size() > 1);
    QVERIFY(queryExamples().size() >= 12);
}

void SqlTest::argsKeepTheirTypes()
{
    Trace trace;
    trace.op(
        "a", 10, 5,
        R"("group": "0", "ranks": "[0, 1]", "grid": [4, [2.5, "7"]], "a": {"b": true, "c": null}, "External id": 9)");
    const JobPtr job = jobOf({trace.op("b", 20, 5)});
    QCOMPARE(answerTo("SELECT key, int_value, real_value, string_value FROM args", job),
             "args.group,,,0\nargs.ranks,,,\"[0, 1]\"\nargs.grid[0],4,,\nargs.grid[1][0],,2.5,\nargs.grid[1][1],,,7\n"
             "args.a.b,1,,\nargs.External id,9,,\n");
    QCOMPARE(answerTo("SELECT COUNT(*) FROM args WHERE EXTRACT_ARG(arg_set_id, key) IS NOT "
                      "COALESCE(int_value, real_value, string_value)",
                      job),
             "0\n");
    QCOMPARE(
        answerTo(
            "SELECT typeof(arg_set_id), EXTRACT_ARG(arg_set_id, 'args.a'), EXTRACT_ARG(arg_set_id, 'group') FROM slice",
            job),
        "integer,\"{\"\"b\"\": true, \"\"c\"\": null}\",\nnull,,\n");

    const Folder folder;
    folder.write("a.pftrace", perfettoSample(3));
    QCOMPARE(answerTo("SELECT value FROM counter WHERE ts > 0 ORDER BY ts DESC LIMIT 1", folder.load()), "6\n");
}

void SqlTest::conditionsAgreeWithAPlainScan()
{
    const Folder folder;
    const JobPtr job = randomJob(folder);
    std::mt19937 random(5);
    const auto pick = [&](const auto& list) { return list[random() % list.size()]; };
    const std::map<std::string, std::vector<std::string>> columns{
        {"slice", {"id", "rank", "track_id", "ts", "dur", "name", "category", "parent_id", "step", "launch_id"}},
        {"work", {"id", "rank", "ts", "name", "class", "family", "stream", "launch_id"}}};
    const std::vector<std::string> signs{"=", "=", "<", "<=", ">", ">=", "LIKE", "GLOB"};
    for (int round = 0; round < 400; ++round) {
        const std::string table = round % 3 == 0 ? "work" : "slice";
        std::string sql = "SELECT id, ts FROM " + table + " WHERE ";
        for (unsigned left = random() % 3 + 1; left > 0; --left) {
            const std::string column = pick(columns.at(table));
            const auto values = runQuery(("SELECT " + column).append(" FROM ").append(table), {job});
            const std::string value = sqlLiteral(values->value(random() % values->rowCount(), 0));
            sql += column + " " + pick(signs) + " " +
                   pick(std::vector{value, value, value, value + " + 0.5", "CAST(" + value + " AS TEXT)",
                                    "upper(substr(" + value + ", 1, 4)) || '%'", "upper(" + value + ") COLLATE NOCASE",
                                    std::string("9e99"), std::string("-9223372036854775808")}) +
                   (left == 1           ? " ORDER BY id"
                    : random() % 4 == 0 ? " OR "
                                        : " AND ");
        }
        const Scope scope = pick(someScopesOf(*job));
        QVERIFY2(answerTo(sql, job, scope) == answerTo(onPlainCopies(sql), job, scope), sql.c_str());
    }
}

void SqlTest::joinsAndGroupsAgreeWithAPlainScan()
{
    const Folder folder;
    const JobPtr job = randomJob(folder);
    for (const std::string& sql : joinsAndGroups) {
        QVERIFY2(!answerTo(sql, job).empty(), sql.c_str());
        for (const Scope& scope : someScopesOf(*job))
            QVERIFY2(answerTo(sql, job, scope) == answerTo(onPlainCopies(sql), job, scope), sql.c_str());
    }
}

void SqlTest::sumsAgreeWithTheReports()
{
    const Folder folder;
    const JobPtr job = randomJob(folder);
    for (const Scope& scope : someScopesOf(*job)) {
        QCOMPARE(answerTo("SELECT rank, name, COUNT(*), SUM(dur), SUM(self_dur) FROM slice GROUP BY 1, 2", job, scope),
                 answerTo("SELECT rank, name, SUM(count), CAST(ROUND(SUM(total_us) * 1000) AS INT), "
                          "CAST(ROUND(SUM(self_us) * 1000) AS INT) FROM slice_stats GROUP BY 1, 2",
                          job, scope));
    }
}

void SqlTest::ranksOutOfMemoryGiveTheSame()
{
    const Folder folder;
    const JobPtr roomy = randomJob(folder);
    const JobPtr tight = folder.load({.memory = 1});
    QVERIFY(std::ranges::none_of(tight->ranks, &JobRank::hasDetail));
    for (const std::string& sql : joinsAndGroups)
        QVERIFY2(answerTo(sql, tight) == answerTo(sql, roomy), sql.c_str());

    QVERIFY(QFile::remove(folder.path("rank1.json")));
    for (const auto& [sql, lacking] :
         {std::pair("SELECT id FROM slice WHERE rank = 3", 0U), {"SELECT id FROM slice", 1U}}) {
        const Execution execution{{}, std::make_shared<Coverage>()};
        QVERIFY(runQuery(sql, {tight}, execution)->rowCount() > 0);
        QCOMPARE(execution.coverage->leftOutCount(), lacking);
    }
}

void SqlTest::aQueryCanOnlyRead()
{
    const Folder folder;
    const JobPtr job = jobOf({randomTrace(1)});
    const std::string file = sqlLiteral(std::string_view(folder.path("made.db").toStdString()));
    for (const std::string& sql : std::vector<std::string>{
             "DELETE FROM slice", "UPDATE work SET dur = 0", "DROP TABLE slice", "CREATE TABLE t AS SELECT 1",
             "CREATE TEMP VIEW v AS SELECT 1", "ATTACH " + file + " AS made", "VACUUM INTO " + file,
             "PRAGMA query_only = 0", "PRAGMA hard_heap_limit = 0", "BEGIN", "SELECT load_extension('libm')"})
        QVERIFY2(std::string_view(faultOf(sql, job).what()).ends_with("a query can only read"), sql.c_str());
    QVERIFY(std::string_view(faultOf("SELECT 1; DELETE FROM slice", job).what()) != "it ran");
    QVERIFY(contentsOf(folder.path()).empty());
    QCOMPARE(answerTo("\xEF\xBB\xBF-- a title\r\nSELECT 1e-9, x'ff', 9e999;; -- the end", job), "1e-09,ff,\n");
}

void SqlTest::aFaultHasItsPlace()
{
    const JobPtr job = jobOf({randomTrace(1)});
    const auto describe = [&](const char* sql) {
        const WrongQuery fault = faultOf(sql, job);
        return (fault.byte ? std::to_string(*fault.byte) : "-") + " " + fault.what();
    };
    QCOMPARE(describe("SELECT * FORM slice"), "9 near \"FORM\": syntax error");
    QCOMPARE(describe("SELECT * FROM slices"), "14 no such table: slices. Did you mean “slice”?");
    QCOMPARE(describe("SELECT s.duration FROM slice s"), "7 no such column: s.duration. Did you mean “dur”?");
    QCOMPARE(describe("SELECT 1; SELECT 2"),
             "10 only one statement can be run at a time; use WITH for intermediate results");
    QCOMPARE(describe(" -- nothing"), "- the query is empty");
    QCOMPARE(describe("SELECT SUM(9223372036854775807) FROM slice"), "- integer overflow");
    QCOMPARE(describe("SELECT * FROM trace_diff"), "- trace_diff compares two runs, and there is no second one.");
    QVERIFY_THROWS_EXCEPTION(WrongQuery, checkQuery("SELECT * FROM ancestor_slice", {}));
}

void SqlTest::anEndlessQueryCanBeCancelled()
{
    const JobPtr job = jobOf({randomTrace(1)});
    std::stop_source stop;
    auto answer = std::async(std::launch::async, [&] {
        runQuery("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT MAX(i) FROM n", {job},
                 {stop.get_token()});
    });
    QCOMPARE(answer.wait_for(std::chrono::milliseconds(50)), std::future_status::timeout);
    stop.request_stop();
    QVERIFY_THROWS_EXCEPTION(Cancelled, answer.get());
}

void SqlTest::aQueryStaysWithinTheBudget()
{
    const Folder folder;
    const JobPtr job = randomJob(folder, {.memory = 16 << 20});
    const std::string endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) ";
    for (const char* sql : {"SELECT printf('%.1000d', i) FROM n",
                            "SELECT group_concat(printf('%.1000d', i)) FROM (SELECT i FROM n LIMIT 100000)",
                            "SELECT printf('%.1000d', i) FROM n ORDER BY 1"})
        QVERIFY_THROWS_EXCEPTION(QueryTooLarge, runQuery(endless + sql, {job}));
    // This one is sorted on the disk.
    QCOMPARE(answerTo(endless + "SELECT COUNT(*) FROM (SELECT printf('%.1000d', i) AS text FROM (SELECT i FROM n LIMIT "
                                "15000) GROUP BY text)",
                      job),
             "15000\n");
}

void SqlTest::theTableOfSlicesAgreesWithItsQuery()
{
    using enum SliceFilter::Test;
    const Folder folder;
    const JobPtr job = randomJob(folder);
    const HighlightPtr highlight = resolveHighlight(nameQuery("ProfilerStep#2", ""), *job, {});
    const std::vector<SliceFilter> filters{{"name", Contains, "LAUNCH"},       {"name", Contains, "l_"},
                                           {"dur", AtLeast, std::int64_t(40)}, {"step", IsNot, std::int64_t(2)},
                                           {"args.stream", Is, Cell()},        {"args.correlation", AtMost, 20.5},
                                           {"category", Is, "kernel"},         {"track", Contains, "stream"}};
    std::mt19937 random(9);
    std::size_t rowCount = 0;
    for (int round = 0; round < 100; ++round) {
        SliceListing listing{{"stream", "correlation", "it's \"odd\""}, {}, random() % 4 == 0, {}, random() % 2 == 0};
        listing.sortColumn = listing.columns()[random() % listing.columns().size()].name;
        std::ranges::sample(filters, std::back_inserter(listing.filters), std::ptrdiff_t(random() % 3), random);
        const QueryInputs inputs{job, someScopesOf(*job)[random() % 3], {}, highlight};
        const LongTablePtr listed = listSlices(listing, inputs, {}).table;
        const auto asked = runQuery(listing.query(), inputs);
        Table withoutIds = asked->page(0, asked->rowCount());
        withoutIds.removeColumn("id");
        QVERIFY2(csvOf(*listed) == rowsOf(withoutIds), listing.query().c_str());
        rowCount += listed->rowCount();
    }
    QVERIFY(rowCount > 1000);
    const Column duration{"dur", "Duration", Unit::Time};
    QVERIFY(filterValueOf(" 1.5 ms", duration, AtLeast) == Cell(std::int64_t(1'500'000)));
    QVERIFY(!filterValueOf("15", duration, AtLeast));
}

void SqlTest::aLongResultIsSortedAndWritten()
{
    const std::string rows =
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 300001) SELECT CASE i % 4 "
        "WHEN 0 THEN i * 7919 % 1001 - 500 WHEN 1 THEN i % 977 / -3.0 WHEN 2 THEN 'a' || (i % 13) END, i FROM n";
    const QueryInputs inputs{std::make_shared<const Job>()};
    const LongTablePtr sorted = sortedBy(runQuery(rows, inputs), 0, true, {});
    const auto expected = runQuery(rows + " ORDER BY 1 DESC, 2", inputs);
    for (std::size_t row = 0; row < expected->rowCount(); row += 7)
        QVERIFY(sorted->value(row, 1) == expected->value(row, 1));

    const auto pages = runQuery(rows + " LIMIT 20001", inputs);
    const Table whole = pages->page(0, pages->rowCount());
    for (const TableFormat format : {TableFormat::Json, TableFormat::Csv}) {
        std::string text;
        writeTable(*pages, format, [&](std::string_view piece) { text += piece; });
        QVERIFY(text == (format == TableFormat::Json ? tablesAsJson({&whole, 1}) : tableAsCsv(whole)));
    }
}

} // namespace traceloom::test

#include "sql_test.moc"
