#include "tests/app/program_runner.h"
#include "tests/support/host_program.h"
#include "tests/support/snapshots.h"
#include "tests/support/test_registry.h"
#include "tests/support/traces.h"

#include <QDir>
#include <QRegularExpression>

namespace traceloom::test {

class ManualCommandsTest : public QObject {
    Q_OBJECT

    static QString textOf(const QString& page)
    {
        QFile file(QDir(TRACELOOM_SOURCE_DIR).filePath(page));
        return file.open(QIODevice::ReadOnly) ? QString::fromUtf8(file.readAll()) : QString();
    }

    // The lines of its shell blocks that call the program, with those that continue them.
    static QStringList commandsIn(const QString& page)
    {
        const QString text = textOf(page);
        QStringList commands;
        for (const auto& block :
             QRegularExpression("```sh\n(.*?)```", QRegularExpression::DotMatchesEverythingOption).globalMatch(text))
            commands << block.captured(1).remove("\\\n").split('\n').filter(
                QRegularExpression("^\\s*([a-z]+ [^#]*|[a-z]+ )?traceloom "));
        return commands;
    }

    static void writeInputs(const Folder& folder)
    {
        for (const char* name : {"traces", "before", "after", "runs/41/traces", "runs/42/traces"}) {
            for (const auto& [file, content] : contentsOf(samplePath()))
                folder.write(name + ('/' + file), content.toStdString());
        }
        HostProgram server;
        for (int step = 0; step < 6; ++step)
            server.range(step == 0 ? "step[EXTEND bs=8 toks=512]" : "step[DECODE bs=8]", [&] { server.pass(); })
                .idle(100);
        folder.write("server/rank0.json", server.json());
        folder.write("memory/rank0.pickle", MemoryTraining{.runsOut = true}.snapshot().pickle());
        // The cluster is this folder, and a launcher starts one task.
        const std::pair<const char*, const char*> standIns[]{
            {"ssh", R"(for word; do :; done; exec sh -c "$word")"},
            {"srun", R"(while [ "${1##*/}" != traceloom ]; do shift; done; exec "$@")"},
            {"mpirun", R"(exec srun "$@")"},
            {"traceloom", "exec '" TRACELOOM_PROGRAM R"(' "$@")"}};
        for (const auto& [name, script] : standIns)
            QFile::setPermissions(folder.write(QString("bin/") + name, std::string("#!/bin/sh\n") + script + '\n'),
                                  QFile::ReadOwner | QFile::ExeOwner);
    }

private slots:
    void everyCommandOfTheManualWorks();
    void theReadmeQuotesWhatTheProgramSays();
};

TRACELOOM_TEST(ManualCommandsTest)

void ManualCommandsTest::everyCommandOfTheManualWorks()
{
    if (QSysInfo::kernelType() == "winnt")
        QSKIP("The manual's commands are for a Unix shell.");
    QStringList pages = QDir(TRACELOOM_SOURCE_DIR "/docs").entryList({"*.md"});
    pages.replaceInStrings(QRegularExpression("^"), "docs/") << "README.md";
    int count = 0;
    for (const QString& page : pages) {
        const Folder folder;
        writeInputs(folder);
        for (const QString& command : commandsIn(page)) {
            const ProgramOutcome outcome = runToEnd(
                "sh", {"-c", R"(cd "$0"; export HOME="$0" XDG_CACHE_HOME="$0/cache" PATH="$0/bin:$PATH"; )" + command,
                       folder.path()});
            // The window gets as far as the display, and a check may find what it looks for.
            const bool isAsExpected = outcome.status == 0 || outcome.err.contains("no display for the window") ||
                                      (command.contains("traceloom check") && outcome.status == 3);
            QVERIFY2(isAsExpected, qPrintable(page + ": " + command + '\n' + outcome.err));
            ++count;
        }
    }
    QVERIFY(count > 50);
}

void ManualCommandsTest::theReadmeQuotesWhatTheProgramSays()
{
    const QStringList quoted = textOf("README.md").split('\n').filter(QRegularExpression("^> "));
    const QString finding = quoted.join(' ').remove(QRegularExpression(R"((?<!\\)> |\\)"));
    QVERIFY(finding.size() > 80);
    QVERIFY2(
        runTraceloom({"report", "findings", dataPath("gloo-slow-function"), "--format", "csv"}).out.contains(finding),
        qPrintable(finding));
}

} // namespace traceloom::test

#include "manual_commands_test.moc"
