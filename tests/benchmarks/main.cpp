#include "app/cli/arguments.h"
#include "app/cli/job_options.h"
#include "app/cli/terminal.h"
#include "tests/benchmarks/benchmarks.h"
#include "widgets/support/latest_job.h"

#include <QApplication>
#include <QJsonDocument>
#include <QLoggingCategory>
#include <QSettings>
#include <QTemporaryDir>

namespace traceloom::bench {
namespace {

constexpr const char* usage =
    "Usage: traceloom-bench generate FOLDER [--ranks N] [--slices N] [--gzip] | load PATH | "
    "analyses PATH | queries PATH | frames PATH [--memory SIZE] | index PATH | remote PATH | formats "
    "SLICES | sample FOLDER --format NAME [--slices N] | snapshot FILE | memory FILE | peak FILE";

void runBenchmark(const QStringList& words)
{
    const Arguments arguments(
        words, {.options = {{"ranks", "N"}, {"slices", "N"}, {"memory", "SIZE"}, {"format", "NAME"}, {"gzip"}}});
    const QString command = arguments.positional().value(0);
    const QString path = arguments.positional().value(1);
    const QString program = QCoreApplication::applicationDirPath() + "/traceloom";
    if (arguments.positional().size() != 2)
        throw WrongCall(usage);
    if (command == "generate") {
        generateJob(path, std::max(arguments.value("ranks").value_or("8").toInt(), 1),
                    arguments.value("slices").value_or("2900000").toLongLong(), arguments.has("gzip"));
    } else if (command == "load") {
        printResult(QJsonDocument(measureLoad(path, program)).toJson().toStdString());
    } else if (command == "index") {
        printResult(QJsonDocument(measureIndex(path, program)).toJson().toStdString());
    } else if (command == "remote") {
        printResult(QJsonDocument(measureRemote(path, program)).toJson().toStdString());
    } else if (command == "analyses") {
        printResult(QJsonDocument(measureAnalyses(path)).toJson().toStdString());
    } else if (command == "queries") {
        printResult(QJsonDocument(measureQueries(path)).toJson().toStdString());
    } else if (command == "snapshot") {
        generateSnapshot(path);
    } else if (command == "memory") {
        printResult(QJsonDocument(measureMemory(path)).toJson().toStdString());
    } else if (command == "formats") {
        printResult(QJsonDocument(measureFormats(std::max(path.toInt(), 1000))).toJson().toStdString());
    } else if (command == "sample") {
        keepFormatSample(path, arguments.value("format").value_or("chrome"),
                         arguments.value("slices").value_or("2000000").toInt());
    } else if (command == "peak") {
        printResult(std::to_string(importAndMeasurePeak(path)));
    } else if (command == "frames") {
        printResult(QJsonDocument(measureFrames(path, memoryOption(arguments))).toJson().toStdString());
    } else {
        throw WrongCall(usage);
    }
}

} // namespace
} // namespace traceloom::bench

int main(int argc, char** argv)
{
    using namespace traceloom;
    if (qEnvironmentVariableIsEmpty("QT_QPA_PLATFORM"))
        qputenv("QT_QPA_PLATFORM", "offscreen");
    QLoggingCategory::setFilterRules("default.warning=false"); // about what the offscreen platform lacks
    const QApplication application(argc, argv);
    const QTemporaryDir settings;
    qputenv("XDG_CACHE_HOME", settings.filePath("cache").toLocal8Bit());
    QSettings::setPath(QSettings::IniFormat, QSettings::UserScope, settings.path());
    int status = 0;
    try {
        bench::runBenchmark(QApplication::arguments().mid(1));
    } catch (const std::exception& failure) {
        printProblem("error", failure.what());
        status = dynamic_cast<const WrongCall*>(&failure) != nullptr ? 2 : 1;
    }
    waitForBackgroundWork();
    return status;
}
