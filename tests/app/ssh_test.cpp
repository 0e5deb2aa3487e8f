#include "app/dialogs/remote_dialog.h"
#include "app/dialogs/ssh_question.h"
#include "core/analysis/answer_codec.h"
#include "core/analysis/registry.h"
#include "tests/app/program_runner.h"
#include "tests/app/ssh_server.h"
#include "tests/app/window_driver.h"
#include "tests/support/simulated_job.h"
#include "tests/support/test_registry.h"
#include "widgets/figures/figure.h"
#include "widgets/reports/view_figure.h"
#include "widgets/selection/answers.h"
#include "widgets/selection/text_search.h"
#include "widgets/support/qt_text.h"

#include <QDir>
#include <QMessageBox>
#include <QPushButton>
#include <QTreeWidget>

#include <csignal>
#include <random>

namespace traceloom::test {

class SshTest : public QObject {
    Q_OBJECT

    ProgramOutcome run(const QStringList& arguments, const QString& program = TRACELOOM_PROGRAM) const
    {
        return runTraceloom(arguments + m_server->options(program));
    }

    // Of the job, under a name that no cache knows.
    QString freshCopy(const QString& name = QTest::currentTestFunction()) const
    {
        std::filesystem::copy(m_job.path().toStdString(), m_copies.path(name).toStdString());
        return m_copies.path(name);
    }

    void useServer(Window& window, const QString& askpass = "/bin/false") const
    {
        window.setRemoteOptions({.command = m_server->command(), .program = TRACELOOM_PROGRAM, .askpass = askpass});
    }

    static void pressButton(QWidget& dialog, const QString& text)
    {
        for (QPushButton* button : dialog.findChildren<QPushButton*>()) {
            if (button->text().remove('&') == text)
                QTest::mouseClick(button, Qt::LeftButton);
        }
    }

    std::optional<SshServer> m_server;
    Folder m_job;
    Folder m_copies;

private slots:
    void initTestCase();
    void cleanupTestCase() { m_server.reset(); }

    void everyCommandGivesWhatItGivesLocally();
    void pathsAreOnlyText();
    void aLocalPathWins();
    void failuresNameTheirCause();
    void theInstructionsInstallIt();
    void aLauncherReadsTheTraces();
    void withoutTheHostNothingPassesForCurrent();
    void aViewAsksBeforeItConnects();
    void aViewOnTheHostOpens();
    void theWindowLogsInOnceAndLeavesNothing();
    void aDroppedConnectionCanBeMadeAgain();
    void sshsQuestionsAreAskedInADialog();
    void anyAnswerThatIsAcceptedCanBeDrawn();
};

TRACELOOM_TEST(SshTest)

void SshTest::initTestCase()
{
    if (!QFile::exists("/usr/sbin/sshd"))
        QSKIP("This takes OpenSSH's server.");
    m_server.emplace();
    Simulation{.fault = Fault::SlowDevice, .faultyRank = 5}.write(m_job);
}

void SshTest::everyCommandGivesWhatItGivesLocally()
{
    QStringList tables;
    for (const Analysis& analysis : analyses())
        tables << toQt(analysis.name);
    const Folder out;
    const QString other = freshCopy();
    for (const QStringList& command : {QStringList{"report", tables.join(','), "--format", "json"},
                                       {"report", tables.join(','), "--range", "2ms:9ms", "--against", "@" + other},
                                       {"sql", "SELECT name, COUNT(*), SUM(self_dur) FROM slice GROUP BY name"},
                                       {"sql", "SELECT nothing"},
                                       {"stacks"},
                                       {"check", "--fail-on", "culprit"},
                                       {"export", "timeline", "--highlight", "nccl", "-o", out.path("a.svg")},
                                       {"export", "flame", "-o", out.path("b.svg")},
                                       {"export", "trace", "--ranks", "5", "-o", out.path("c.json")}}) {
        const auto on = [&](const QString& host) {
            const ProgramOutcome outcome = run((command + QStringList("@" + m_job.path())).replaceInStrings("@", host));
            return std::tuple(outcome.status, outcome.out, outcome.err, contentsOf(out.path()));
        };
        const auto local = on("");
        QVERIFY2(on("cluster:") == local, qPrintable(command.join(' ')));
    }
    QVERIFY(run({"index", "cluster:" + m_job.path(), "-o", out.path("index")}).out.contains("8 ranks from cluster"));
    QTRY_VERIFY(m_server->remoteProcesses().isEmpty());
}

void SshTest::pathsAreOnlyText()
{
    const QString path = freshCopy("-a b'\"; touch x; $(touch x) `touch x` *");
    const QString program =
        m_server->script("it's $a; b", QString("cd '%1'; exec '%2' \"$@\"").arg(m_copies.path(), TRACELOOM_PROGRAM));
    const ProgramOutcome outcome = run({"report", "findings", "cluster:" + QFileInfo(path).fileName()}, program);
    QVERIFY2(outcome.out.contains("Rank 5"), qPrintable(outcome.err));
    QVERIFY(!QFile::exists(m_copies.path("x")));

    const QString spy = m_server->script("spy", "touch " + m_copies.path("x"));
    for (const QString host : {"-oProxyCommand=x", "a b", "a;b", "$a", "'a'", "[]-V"}) {
        const ProgramOutcome refused = runTraceloom({"report", "overview", "--ssh", spy, "--", host + ":runs"});
        QVERIFY(refused.status == 1 && refused.err.contains("is not a valid host name"));
    }
    QVERIFY(!QFile::exists(m_copies.path("x")));
}

void SshTest::aLocalPathWins()
{
    freshCopy("cluster:runs");
    const int logins = m_server->loginCount();
    const QString before = QDir::currentPath();
    QDir::setCurrent(m_copies.path());
    const ProgramOutcome outcome = run({"report", "findings", "cluster:runs"});
    QDir::setCurrent(before);
    QVERIFY(outcome.out.contains("Rank 5"));
    QCOMPARE(m_server->loginCount(), logins);
}

void SshTest::failuresNameTheirCause()
{
    int count = 0;
    const auto saying = [&](const QString& host, const QString& lines, int status) {
        const QString program = m_server->script("program", QString(lines).replace("PROGRAM", TRACELOOM_PROGRAM));
        const ProgramOutcome outcome = run({"report", "findings", host + freshCopy(QString::number(++count))}, program);
        return outcome.status == status && outcome.out.contains("Rank 5") == (status == 0) ? outcome.err : QString();
    };
    QVERIFY(saying("stranger:", "", 1).contains("stranger refused your key"));
    QVERIFY(saying("cluster:/absent", "exec PROGRAM $1", 1).contains("No such file or directory"));
    QVERIFY(saying("cluster:", "echo Welcome; exec PROGRAM $1", 0).contains("banner before Traceloom started"));
    QVERIFY(saying("cluster:", "echo This account is closed", 1).contains("printed “This account is closed”"));
    QVERIFY(saying("cluster:", "echo error while loading shared libraries >&2; exit 127", 1).contains("while loading"));
    QVERIFY(saying("cluster:", "exec PROGRAM --unknown-to-it", 1).contains("too old"));
    QVERIFY(saying("cluster:", "trap '' XFSZ; ulimit -f 0; exec PROGRAM $1", 0).contains("File too large"));
    QVERIFY(run({"report", "findings", "cluster:a"}, "/absent").err.contains("names nothing that cluster can run"));
    QVERIFY(runTraceloom({"report", "findings", "cluster:a", "--ssh", "/absent"}).err.contains("could not be started"));
}

void SshTest::theInstructionsInstallIt()
{
    const QStringList command{"report", "findings", "cluster:" + freshCopy()};
    const ProgramOutcome lacking = run(command, {});
    if (lacking.status == 0)
        QSKIP("Traceloom is installed on this machine.");
    const QString instructions = lacking.err.section("and run: ssh ", 1).section('\n', 0, 0);
    const QString archive = instructions.section("< ", 1);
    const Folder stage;
    const QString folder = archive.chopped(7);
    QVERIFY(QDir(stage.path()).mkpath(folder + "/bin") &&
            QFile::link(TRACELOOM_PROGRAM, stage.path(folder + "/bin/traceloom")));
    const QString lines = QString("cd %1 && tar -czf %2 %3 && %4 %5")
                              .arg(stage.path(), archive, folder, m_server->command().join(' '), instructions);
    const ProgramOutcome installing = runToEnd("sh", {"-c", lines});
    QVERIFY2(installing.status == 0, qPrintable(lacking.err + installing.err));
    QVERIFY(run(command, {}).out.contains("Rank 5"));
}

void SshTest::aLauncherReadsTheTraces()
{
    const QString log = m_server->path("launches");
    const QString twoTasks = m_server->script("srun", "echo >>" + log + R"(; "$@" --shard 0/2 && "$@" --shard 1/2)");
    const QString path = freshCopy();
    const QStringList report{"report",  "findings,kernel_stats",  "--set", "step_marker=Profiler",
                             "--rules", dataPath("rules-v3.json")};
    for (int round = 0; round < 2; ++round)
        QCOMPARE(run(report + QStringList{"cluster:" + path, "--remote-launcher", twoTasks}).out,
                 run(report + QStringList(path)).out);
    QCOMPARE(QFileInfo(log).size(), 1);

    const ProgramOutcome refused = run({"report", "findings", "cluster:" + path, "--remote-launcher",
                                        m_server->script("srun", "echo Invalid account >&2; exit 1")});
    QVERIFY(refused.status == 1 && refused.err.contains("Invalid account"));

    run({"index", path + "/" + QDir(path).entryList(QDir::Files).at(0), "-o", path + ".index"});
    QVERIFY(run({"report", "findings", "cluster:" + path, "--remote-launcher", twoTasks})
                .err.contains("launcher is not used"));
    QDir(path + ".index").removeRecursively();
    QDir(m_server->path("cache")).removeRecursively();

    QProcess waiting;
    waiting.start(TRACELOOM_PROGRAM, QStringList{"report", "findings", "cluster:" + path, "--remote-launcher",
                                                 m_server->script("srun", "echo >>" + log + "; sleep 600")} +
                                         m_server->options());
    QTRY_COMPARE_WITH_TIMEOUT(QFileInfo(log).size(), 2, 60'000);
    waiting.kill();
    waiting.waitForFinished();
    QTRY_VERIFY_WITH_TIMEOUT(m_server->remoteProcesses().isEmpty(), 60'000);
}

void SshTest::withoutTheHostNothingPassesForCurrent()
{
    const QString path = "cluster:" + freshCopy();
    const auto offline = [&](const QStringList& command) {
        return runTraceloom(command + QStringList{path + '/', "--ssh", "false", "--quiet"});
    };
    const QString seen = run({"report", "launch_stats", path}).out;
    const ProgramOutcome again = offline({"report", "launch_stats"});
    QVERIFY(again.status == 0 && again.out == seen && again.err.contains("cached copy of this job"));
    for (const QStringList& command : {QStringList{"sql", "SELECT COUNT(*) FROM work"},
                                       {"report", "aten_op_delay"},
                                       {"stacks"},
                                       {"check", "--fail-on", "data_loader"},
                                       {"index"}}) {
        const ProgramOutcome outcome = offline(command);
        QVERIFY2(outcome.status == 1 && outcome.out.isEmpty(), qPrintable(command.front()));
    }
    QCOMPARE(run({"index", "--slices", path}).status, 0);
    QCOMPARE(offline({"stacks"}).out, run({"stacks", m_job.path()}).out);
}

void SshTest::aViewOnTheHostOpens()
{
    const QString view = m_copies.write("on-host.traceloom", R"({"format": "traceloom-view", "version": 2,
        "inputs": ["aViewOnTheHostOpens"], "scope": {"ranks": "2"}})");
    freshCopy();
    const int logins = m_server->loginCount();
    QCOMPARE(run({"report", "overview", "cluster:" + view}).out, run({"report", "overview", view}).out);
    QCOMPARE(m_server->loginCount(), logins + 1);

    Window window;
    useServer(window);
    window.open({"cluster:" + view});
    settle();
    QVERIFY(window.selection().job()->remote && window.selection().scope().ranks == NumberSet{2});
    QCOMPARE(m_server->loginCount(), logins + 2);
    for (const char* panel : {"flame", "memory", "kernels"})
        window.showPanel(panel);
    window.closeJob();
    QTRY_VERIFY_WITH_TIMEOUT(m_server->remoteProcesses().isEmpty(), 60'000);
}

void SshTest::aViewAsksBeforeItConnects()
{
    const Folder out;
    const QString view =
        out.write("a.traceloom", QString(R"({"format": "traceloom-view", "version": 3, "ssh": "touch %2",
        "inputs": [{"host": "cluster", "path": "%1", "ssh": "touch %2"}]})")
                                     .arg(m_job.path(), out.path("x"))
                                     .toStdString());
    const int logins = m_server->loginCount();
    const ProgramOutcome refused = run({"report", "findings", view});
    QVERIFY(refused.status == 1 && refused.err.contains("--allow-host cluster"));
    Window window;
    useServer(window);
    window.open({view});
    settle();
    QVERIFY(window.findChild<QMessageBox*>()->text().contains("on cluster"));
    QCOMPARE(m_server->loginCount(), logins);

    pressButton(*window.findChild<QMessageBox*>(), "Connect");
    QTRY_VERIFY(window.hasJob());
    settle();
    QCOMPARE(window.selection().job()->ranks.size(), 8);
    window.saveView(out.path("b.traceloom"));
    settle();
    QVERIFY(run({"report", "findings", out.path("b.traceloom"), "--allow-host", "cluster"}).out.contains("Rank 5"));
    QVERIFY(!QFile::exists(out.path("x")));
}

void SshTest::theWindowLogsInOnceAndLeavesNothing()
{
    const QString questions = m_server->path("questions");
    const QString path = freshCopy();
    const int logins = m_server->loginCount();
    {
        Window window;
        useServer(window,
                  m_server->script("askpass", "printf ? >>" + questions +
                                                  "\ncase $1 in *yes/no*) echo yes;; *) echo open sesame;; esac"));
        window.clickButton("Open remote…");
        auto* dialog = window.findChild<RemoteDialog*>();
        QLineEdit* host = window.named<QComboBox>("Host").lineEdit();
        host->selectAll();
        QTest::keyClicks(host, "guarded:" + m_copies.path());
        QTest::keyClick(host, Qt::Key_Return);
        settle();
        auto& files = window.named<QTreeWidget>("Remote files");
        QTest::keyClicks(&files, "theWindow");
        QTest::keyClick(&files, Qt::Key_Return);
        settle();
        QCOMPARE(files.topLevelItemCount(), 8);
        pressButton(*dialog, "Open");
        settle();
        QCOMPARE(window.settings().recentJobs().at(0), QStringList("guarded:" + path));

        window.selection().setHighlight(queryForText("nccl", {}));
        for (const char* panel : {"kernels", "overlap", "flame", "slices"})
            window.showPanel(panel);
        QCOMPARE(window.selection().highlight()->unsearchedRanks, 0);
        QVERIFY(std::ranges::none_of(window.selection().job()->ranks, &JobRank::hasDetail));
        window.selection().visitMatch(true);
        settle();
        QVERIFY(window.details().contains("nccl"));
        window.compareWith({"guarded:" + m_job.path()});
        window.reload();
        settle();
        QVERIFY(window.selection().job()->comparison);
        QVERIFY(!m_server->remoteProcesses().isEmpty());
    }
    QCOMPARE(QFileInfo(questions).size(), 2);
    QCOMPARE(m_server->loginCount(), logins + 1);
    QTRY_VERIFY_WITH_TIMEOUT(m_server->remoteProcesses().isEmpty(), 60'000);
}

void SshTest::aDroppedConnectionCanBeMadeAgain()
{
    Window window;
    useServer(window);
    window.open({"cluster:" + freshCopy()});
    settle();
    window.selection().setSteps(NumberSet{2});
    settle();
    for (const qint64 id : m_server->remoteProcesses())
        kill(pid_t(id), SIGKILL);
    const QLabel& problem = window.named<QLabel>("Connection");
    QTRY_VERIFY_WITH_TIMEOUT(problem.isVisible(), 60'000);
    QVERIFY(problem.text().startsWith("The connection to cluster was lost"));
    window.showPanel("flame");
    QVERIFY(window.named<QLabel>("Ranks left out").text().contains("was lost"));
    window.showPanel("kernels");
    QVERIFY(!cellText(window.kernelTable(), 0, 0).isEmpty());

    window.clickButton("Connect Again");
    settle();
    QVERIFY(!problem.isVisible());
    QVERIFY(window.selection().scope().steps == NumberSet{2});
    window.selection().reveal({3, 0});
    settle();
    QVERIFY(window.selection().current());
}

void SshTest::sshsQuestionsAreAskedInADialog()
{
    const auto answerTo = [](const QString& prompt, const QString& typed, const QString& button) {
        QTimer::singleShot(0, [&] {
            QWidget* dialog = QApplication::activeModalWidget();
            QTest::keyClicks(dialog->findChild<QLineEdit*>(), typed);
            button.isEmpty() ? QTest::keyClick(dialog, Qt::Key_Return) : pressButton(*dialog, button);
        });
        return askSshQuestion("cluster", prompt, {}).value_or("refused");
    };
    QCOMPARE(answerTo("me@cluster's password: ", "a secret", {}), "a secret");
    QCOMPARE(answerTo("Verification code: ", "123", "Cancel"), "refused");
    const QString hostKey = "Are you sure you want to continue connecting (yes/no/[fingerprint])? ";
    QCOMPARE(answerTo(hostKey, {}, {}), "refused");
    QCOMPARE(answerTo(hostKey, {}, "Trust and Connect"), "yes");
}

void SshTest::anyAnswerThatIsAcceptedCanBeDrawn()
{
    const Inputs inputs{m_job.load({.withLayouts = true})};
    std::mt19937 random(3);
    int drawn = 0;
    for (const Analysis* view : views()) {
        const Answer answer = answerOf(*view, contextOf(inputs, {}));
        Encoder out;
        putAnswer(out, answer);
        for (int round = 0; answer.rows.size() > 0 && round < 12; ++round) {
            std::string bytes = out.bytes;
            for (int edit = 0; edit < 3; ++edit) // the charts lie behind the table
                bytes[bytes.size() - 1 - random() % (bytes.size() / 2)] ^= char(1 << random() % 7);
            try {
                Decoder in(bytes);
                drawn += renderImage(figureOf(takeAnswer(in, *view, {}, true), inputs), {{500, 300}}).isNull() ? 0 : 1;
            } catch (const BadEncoding&) {
                continue;
            }
        }
    }
    QVERIFY(drawn > 50);
}

} // namespace traceloom::test

#include "ssh_test.moc"
