#include "core/base/mapping.h"
#include "core/base/parallel.h"
#include "core/formats/importer.h"
#include "tests/benchmarks/benchmarks.h"
#include "tests/support/format_samples.h"
#include "tests/support/traces.h"

#include <QCoreApplication>
#include <QDir>
#include <QElapsedTimer>
#include <QProcess>

namespace traceloom::bench {
namespace {

// The path of a simulated file with about that many slices.
QString writeFormatSample(const test::Folder& folder, const QString& format, int slices)
{
    if (format == "kineto") {
        generateJob(folder.path(), 1, slices, false);
        return QDir(folder.path()).entryInfoList(QDir::Files).front().filePath();
    }
    if (format == "nsight") {
        test::writeNsightSample(folder.path("sample"), slices / 12);
        return folder.path("sample");
    }
    if (format == "otf2")
        return test::writeOtf2Sample(folder.path("archive"), slices / 4);
    return folder.write("sample", format == "chrome"     ? test::chromeSample(slices / 2)
                                  : format == "perfetto" ? test::perfettoSample(slices / 3)
                                  : format == "xplane"   ? test::xplaneSample(slices / 5)
                                                         : test::foldedSample(slices));
}

// Begins and ends count apart, as do flows, messages and samples; a line of stacks is one event.
double eventsIn(const QString& path, const QString& format, int slices)
{
    if (QFile file(path); format == "kineto" && file.open(QIODevice::ReadOnly))
        return double(file.readAll().count("\"ph\""));
    return slices * (format == "chrome" ? 1.5 : format == "perfetto" ? 5.0 / 3 : format == "otf2" ? 3.5 : 1);
}

// Of a process of its own, in which nothing else has used memory.
double peakBytesOfImport(const QString& path)
{
    QProcess process;
    process.start(QCoreApplication::applicationFilePath(), {"peak", path});
    process.waitForFinished(-1);
    return process.readAllStandardOutput().toDouble();
}

ImportedFile importPath(const QString& path)
{
    return importFile(openFile(pathFromText(path.toStdString())), path.toStdString());
}

} // namespace

double importAndMeasurePeak(const QString& path)
{
    limitThreads(1);
    const std::uint64_t before = peakResidentBytes();
    importPath(path);
    return double(peakResidentBytes() - before);
}

void keepFormatSample(const QString& folder, const QString& format, int slices)
{
    const test::Folder scratch;
    writeFormatSample(scratch, format, slices);
    std::filesystem::copy(scratch.path().toStdString(), folder.toStdString(), std::filesystem::copy_options::recursive);
}

QJsonObject measureFormats(int slices)
{
    limitThreads(1);
    QJsonObject results;
    for (const char* format : {"kineto", "chrome", "perfetto", "xplane", "nsight", "otf2", "folded"}) {
        for (const int count : {slices / 10, slices}) {
            const test::Folder folder;
            const QString path = writeFormatSample(folder, format, count);
            double seconds = 1e9;
            for (int run = 0; run < 5 && !path.isEmpty(); ++run) {
                QElapsedTimer clock;
                clock.start();
                const ImportedFile file = importPath(path);
                seconds = std::min(seconds, double(clock.nsecsElapsed()) / 1e9);
            }
            if (!path.isEmpty())
                results[QString("%1, %2").arg(format).arg(count)] =
                    QJsonObject{{"million_events_per_s", rounded(eventsIn(path, format, count) / seconds / 1e6)},
                                {"peak_bytes_per_slice", std::round(peakBytesOfImport(path) / count)}};
        }
    }
    return results;
}

} // namespace traceloom::bench
