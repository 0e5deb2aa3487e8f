#include "tests/app/program_runner.h"

namespace traceloom::test {

ProgramOutcome runToEnd(const QString& program, const QStringList& arguments)
{
    QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
    for (const char* name : {"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"})
        environment.remove(name);
    QProcess process;
    process.setProcessEnvironment(environment);
    process.start(program, arguments);
    const bool hasExited = process.waitForFinished(120'000) && process.exitStatus() == QProcess::NormalExit;
    return {hasExited ? process.exitCode() : -1, process.readAllStandardOutput(), process.readAllStandardError()};
}

ProgramOutcome runTraceloom(const QStringList& arguments)
{
    return runToEnd(TRACELOOM_PROGRAM, arguments);
}

} // namespace traceloom::test
