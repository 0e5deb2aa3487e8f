#include "app/cli/command_specs.h"
#include "core/analysis/engine/table_writer.h"
#include "core/analysis/registry.h"
#include "tests/app/program_runner.h"
#include "tests/app/window_driver.h"
#include "tests/support/model_traces.h"
#include "tests/support/simulated_job.h"
#include "tests/support/test_registry.h"

#include <QStandardPaths>

namespace traceloom::test {

class QueryCommandsTest : public QObject {
    Q_OBJECT

    // In the script, "$0" is the program and "$1" the job.
    ProgramOutcome runInShell(const QString& script, const QString& shell = "bash") const
    {
        return runToEnd(shell, {"-c", script, TRACELOOM_PROGRAM, m_job.path(), m_out.path()});
    }

    static qsizetype widthOf(const QString& text)
    {
        return std::ranges::max(text.split('\n'), {}, &QString::size).size();
    }

    Folder m_job;
    Folder m_out;

private slots:
    void initTestCase();
    void sqlAnswersInThreeFormats();
    void aWrongQueryExitsWithTwo();
    void exportsATrace();
    void checkJudgesASlowdown();
    void checkJudgesFindingsAndWarnings();
    void anExtractKeepsItsRange();
    void aMistypedWordGetsASuggestion();
    void anUnusedComparisonGetsAWarning();
    void readsStandardInput();
    void tablesAndHelpFitTheTerminal();
    void theManPageHasEveryOption();
    void shellsComplete();
};

} // namespace traceloom::test

namespace traceloom::test {

TRACELOOM_TEST(QueryCommandsTest)

void QueryCommandsTest::initTestCase()
{
    writeSmallJob(m_job);
}

void QueryCommandsTest::sqlAnswersInThreeFormats()
{
    const QString sql =
        "-- gemm\nSELECT rank, '=' || name AS name, SUM(dur) / 1e6 AS ms FROM work WHERE name = 'gemm' GROUP BY 1";
    const QStringList call{"sql", sql, m_job.path(), "--steps", "2", "--format"};
    QCOMPARE(runTraceloom(call + QStringList{"table"}).out,
             "rank  name         ms\n   0  =gemm  2.000002\n   1  =gemm  4.000002\n");
    QVERIFY(
        runTraceloom(call + QStringList{"json"})
            .out.contains(
                "\"query\": {\"columns\": [\"rank\", \"name\", \"ms\"], \"rows\": [\n    [0, \"=gemm\", 2.000002],"));
    // As PowerShell saves it.
    const QString marked = QChar(QChar::ByteOrderMark) + QString(sql).replace('\n', "\r\n");
    const QString file =
        m_out.write("a.sql", {reinterpret_cast<const char*>(marked.utf16()), std::size_t(2 * marked.size())});
    QCOMPARE(runTraceloom({"sql", "-f", file, m_job.path(), "--ranks", "1", "--format", "csv"}).out,
             "rank,name,ms\n1,'=gemm,8.000003\n");
    QVERIFY(runTraceloom({"sql", "--list"}).out.contains("descendant_slice(id)"));
}

void QueryCommandsTest::aWrongQueryExitsWithTwo()
{
    // No trace is read for it.
    const ProgramOutcome wrong = runTraceloom({"sql", "SELECT 1,\n\tnme FROM slice", m_out.path("absent")});
    QCOMPARE(wrong.status, 2);
    QCOMPARE(wrong.err,
             "traceloom: error: no such column: nme. Did you mean “name”?\n  2 |  nme FROM slice\n       ^\n");
    QCOMPARE(runTraceloom({"sql", "SELECT 1"}).status, 2);
    const ProgramOutcome large = runTraceloom({"sql", "SELECT zeroblob(1e8) || 'a'", m_job.path(), "--memory", "50M"});
    QVERIFY(large.status == 1 && large.out.isEmpty() && large.err.contains("memory budget"));
}

void QueryCommandsTest::exportsATrace()
{
    const QStringList scope{"--ranks", "1", "--steps", "2"};
    const QStringList report{"report", "overview,temporal_breakdown,step_times"};
    for (const char* name : {"a.json.gz", "a/"}) {
        QCOMPARE(runTraceloom(QStringList{"export", "trace", m_job.path(), "-o", m_out.path(name)} + scope).status, 0);
        QCOMPARE(runTraceloom(report + QStringList{m_out.path(name)}).out,
                 runTraceloom(report + QStringList{m_job.path()} + scope).out);
    }
    QCOMPARE(runTraceloom({"export", "trace", m_job.path(), "-o", m_out.path("a.txt")}).status, 2);
    for (const QString name : {"full.json", "full/", "full.sqlite"}) {
        const ProgramOutcome full = runInShell(R"(trap '' XFSZ; ulimit -f 0; "$0" export trace "$1" -o "$2"/)" + name);
        QVERIFY2(full.status == 1 && full.err.contains(name + ": Could not be written"), qPrintable(full.err));
    }
    QVERIFY(QDir(m_out.path()).entryList({"full*", "*-part"}).isEmpty());
}

void QueryCommandsTest::checkJudgesASlowdown()
{
    const Folder folder;
    const QString fast = folder.write("fast.json", Training().trace().json());
    const QString slow = folder.write("slow.json", Training{.slowdown = 3}.trace().json());
    const ProgramOutcome failed = runTraceloom({"check", slow, "--baseline", fast});
    QCOMPARE(failed.status, 3);
    QVERIFY2(failed.out.startsWith("FAIL     slowdown: ") &&
                 failed.out.contains("+600 µs per step on the GPU: aten::mm"),
             qPrintable(failed.out));
    QCOMPARE(runTraceloom({"check", slow, "--baseline", fast, "--max-slowdown", "200%"}).status, 0);
    QCOMPARE(runTraceloom({"check", fast, "--baseline", slow, "--max-slowdown", "0%"}).status, 0);
    const ProgramOutcome unjudged = runTraceloom({"check", slow, "--baseline", fast, "--steps", "9"});
    QVERIFY(unjudged.status == 1 && unjudged.out == "UNKNOWN  slowdown: No step is in scope.\n");

    const Folder runs;
    for (const char* name : {"a/rank0.json", "b/rank0.json"})
        runs.write(name, Training{.slowdown = name[0] == 'a' ? 1 : 3}.trace().json());
    QCOMPARE(runTraceloom({"check", runs.path(), "--baseline", slow}).status, 1);
    QCOMPARE(runTraceloom({"check", fast, "--baseline", runs.path()}).status, 1);

    QCOMPARE(runTraceloom({"index", fast, "-o", folder.path("kept/fast.index")}).status, 0);
    QVERIFY(QFile::remove(fast));
    const ProgramOutcome indexed = runTraceloom({"check", slow, "--baseline", folder.path("kept/fast.index")});
    QVERIFY(indexed.status == 3 && indexed.out.contains("on the GPU: "));
    for (const QStringList& wrong :
         {QStringList(), {"--max-slowdown", "5%"}, {"--baseline", slow, "--max-slowdown", "0.05"}})
        QCOMPARE(runTraceloom(QStringList{"check", slow} + wrong).status, 2);
}

void QueryCommandsTest::checkJudgesFindingsAndWarnings()
{
    const Folder healthy;
    Simulation().write(healthy);
    const ProgramOutcome passed =
        runTraceloom({"check", healthy.path(), "--fail-on", "culprit,data_loader", "--strict"});
    QCOMPARE(passed.status, 0);
    QCOMPARE(passed.out.count("PASS"), 3);
    QCOMPARE(runTraceloom({"check", healthy.path(), "--fail-on", "culprit", "--steps", "99"}).status, 1);

    const ProgramOutcome failed = runTraceloom({"check", samplePath(), "--fail-on", "culprit,slow_device,slow_link"});
    QVERIFY2(failed.status == 3 && failed.out.count("FAIL") == 2 && failed.out.contains("Rank 5"),
             qPrintable(failed.out));
    QVERIFY(runTraceloom({"check", samplePath(), "--fail-on", "culprit", "--ranks", "0"}).out.contains("ank 5"));
    // The sample's clocks differ.
    const ProgramOutcome strict = runTraceloom({"check", samplePath(), "--strict", "--quiet"});
    QVERIFY(strict.status == 3 && strict.err.isEmpty());
    QCOMPARE(runTraceloom(
                 {"check", samplePath() + "/" + QDir(samplePath()).entryList({"*.gz"}).front(), "--fail-on", "culprit"})
                 .status,
             1);
}

void QueryCommandsTest::anExtractKeepsItsRange()
{
    const QString extract = m_out.path("range.json.gz");
    QCOMPARE(runTraceloom({"export", "trace", samplePath(), "--range", "30ms:35ms", "-o", extract}).status, 0);
    const std::vector<QStringList> calls{{extract}, {extract, "--against", samplePath()}};
    for (const QStringList& call : calls)
        QCOMPARE(runTraceloom(QStringList{"report", "kernel_stats"} + call).out,
                 runTraceloom({"report", "kernel_stats", samplePath(), "--range", "30ms:35ms"}).out);
    QVERIFY(runTraceloom({"report", "overview", extract, "--range", "1s:2s"}).err.contains("outside this extract"));
    QVERIFY(runTraceloom({"export", "trace", extract, samplePath(), "-o", extract}).err.contains("not overwritten"));
}

void QueryCommandsTest::aMistypedWordGetsASuggestion()
{
    const QString job = m_job.path();
    for (const auto& [call, meant] : std::vector<std::pair<QStringList, QString>>{
             {{"reprot", "overview", job}, "report"},
             {{"exprot", "timeline", job, "-o", "a.svg"}, "export"},
             {{"report", "overview,kernel_stat", job}, "kernel_stats"},
             {{"export", "Timelime", job, "-o", "a.svg"}, "timeline"},
             {{"report", "overview", job, "--set", "step_maker=a"}, "step_marker"},
             {{"report", "overview", job, "--rank", "1"}, "--ranks"},
             {{"report", "overview", job, "--format", "jsn"}, "json"},
             {{"check", job, "--fail-on", "culprits"}, "culprit"}})
        QVERIFY2(runTraceloom(call).err.contains("Did you mean “" + meant + "”?"), qPrintable(call.join(' ')));
    QVERIFY(!runTraceloom({"report", "xyzzy", job}).err.contains("Did you mean"));
}

void QueryCommandsTest::anUnusedComparisonGetsAWarning()
{
    const auto warns = [&](const QStringList& call) {
        return runTraceloom(call + QStringList{m_job.path(), "--against", m_job.path()})
            .err.contains("ignores --against");
    };
    QVERIFY(warns({"report", "overview"}) && warns({"stacks"}) && warns({"sql", "SELECT 1"}));
    QVERIFY(warns({"export", "overlap", "-o", m_out.path("a.svg")}));
    QVERIFY(!warns({"report", "trace_diff"}) && !warns({"sql", "SELECT * FROM trace_diff"}));
    QVERIFY(!warns({"export", "flame_diff", "-o", m_out.path("a.svg")}) && !warns({"report", "overview", "-q"}));
}

void QueryCommandsTest::readsStandardInput()
{
    const QString expected = runTraceloom({"report", "overview", m_job.path()}).out;
    QCOMPARE(runInShell(R"(tar -c -C "$1" . | "$0" report overview /dev/stdin)").out, expected);
    QCOMPARE(runInShell(R"(tar -cz -C "$1" . | "$0" report overview -)").out, expected);
    QCOMPARE(runInShell(R"(gzip < "$1"/rank0.json | "$0" report overview - "$1"/rank1.json)").out, expected);
    QCOMPARE(runInShell(R"(echo 'SELECT 7 AS n' | "$0" sql -f - "$1")").out, "n\n7\n");
    const ProgramOutcome cut =
        runInShell(R"(tar -c -C "$1" rank0.json rank1.json | head -c 6000 | "$0" report overview -)");
    QVERIFY2(cut.status == 0 && cut.err.contains("cut short"), qPrintable(cut.err));
}

void QueryCommandsTest::tablesAndHelpFitTheTerminal()
{
    const JobPtr job = loadPath(samplePath());
    for (const char* name : {"kernel_stats", "findings", "operator_efficiency", "collective_summary"}) {
        const Table table = runAnalysis(name, *job);
        for (const std::size_t width : {40U, 80U, 133U}) {
            const QString text = QString::fromStdString(tableAsText(table, width));
            QVERIFY2(std::size_t(widthOf(text)) <= width, qPrintable(text));
            for (const Column& column : table.columns)
                QVERIFY2(text.contains(column.name.c_str()), column.name.c_str());
        }
    }
    const Table sentences{
        "t", {{"n", "", Unit::Id}, {"text"}}, {{std::int64_t(1), "one two three four five six seven eight"}}};
    QCOMPARE(tableAsText(sentences, 36), "n  text\n1  one two three four five six seven\n   eight\n");
    for (const CommandSpec& command : commandSpecs())
        QVERIFY(widthOf(runTraceloom({command.name, "--help"}).out) <= 80);

    if (QStandardPaths::findExecutable("script").isEmpty())
        QSKIP("A terminal takes the program “script”.");
    for (const QString call : {"report --help", "export --list", "report kernel_stats $JOB -q"}) {
        QString text =
            runInShell(R"(export T="$0" JOB="$1"; script -qec 'stty cols 50; "$T" )" + call + "' /dev/null").out;
        QVERIFY2(text.size() > 500 && widthOf(text.remove('\r')) <= 50, qPrintable(text));
    }
}

void QueryCommandsTest::theManPageHasEveryOption()
{
    QFile file(TRACELOOM_SOURCE_DIR "/packaging/linux/traceloom.1");
    QVERIFY(file.open(QIODevice::ReadOnly));
    const QString page = QString::fromUtf8(file.readAll()).replace("\\-", "-");
    for (const CommandSpec& command : commandSpecs()) {
        QVERIFY2(command.name.isEmpty() || page.contains(".SS " + command.name + '\n'), qPrintable(command.name));
        for (const OptionSpec& option : command.options)
            QVERIFY2(page.contains("--" + option.name + "\\fR"), qPrintable(option.name));
    }
}

void QueryCommandsTest::shellsComplete()
{
    const QString scripts = TRACELOOM_SOURCE_DIR "/packaging/linux/traceloom";
    for (const auto& [line, expected] : std::vector<std::pair<QString, QString>>{
             {"s", "sql stacks"},
             {"report --ranks 1 overview,kernel_s", "overview,kernel_stats overview,kernel_sequences"},
             {"export tr", "trace trace_diff trace_diff_summary"},
             {"check x --fail-on cu", "culprit"},
             {"sql --f", "--file --format"},
             {"report overview ov", ""}}) {
        const QString words = R"(("$0" )" + line + ")";
        QCOMPARE(
            runInShell(
                ". " + scripts + ".bash; COMP_WORDS=" + words +
                R"(; COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _traceloom "$0" "${COMP_WORDS[-1]}"; echo "${COMPREPLY[*]}")")
                .out.trimmed(),
            expected);
        if (!QStandardPaths::findExecutable("zsh").isEmpty())
            QCOMPARE(runInShell(R"(compadd() { shift ${@[(i)--]}; print -rn -- "$@"; }; _files() {}; words=)" + words +
                                    "; CURRENT=$#words; . " + scripts + ".zsh",
                                "zsh")
                         .out,
                     expected);
    }
}

} // namespace traceloom::test

#include "query_commands_test.moc"
