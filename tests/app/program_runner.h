#pragma once

#include <QProcess>

namespace traceloom::test {

struct ProgramOutcome {
    int status = 0; // -1 if it did not exit by itself
    QString out;
    QString err;
};

// With no display.
ProgramOutcome runToEnd(const QString& program, const QStringList& arguments);
ProgramOutcome runTraceloom(const QStringList& arguments);

} // namespace traceloom::test
