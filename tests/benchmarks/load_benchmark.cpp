#include "core/base/mapping.h"
#include "core/base/parallel.h"
#include "core/base/system.h"
#include "core/base/text.h"
#include "core/explorer/loading/job_loader.h"
#include "tests/benchmarks/benchmarks.h"

#include <QDirIterator>
#include <QElapsedTimer>
#include <QProcess>
#include <QTemporaryDir>

#include <sys/resource.h>

namespace traceloom::bench {
namespace {

struct ProgramRun {
    double cpuSeconds = 0;
    double wallSeconds = 0;
};

// The share of the work that, if it ran on one core alone, would give the speed-up that all cores give (Karp and
// Flatt).
double serialShareOf(const ProgramRun& onAll, const ProgramRun& onOne)
{
    const double cores = threadLimit();
    return cores > 1 ? (cores * onAll.wallSeconds / onOne.wallSeconds - 1) / (cores - 1) : 1;
}

rusage usageOfChildren()
{
    rusage usage{};
    getrusage(RUSAGE_CHILDREN, &usage);
    return usage;
}

ProgramRun runOnce(const QString& program, const QStringList& arguments)
{
    const auto cpuSeconds = [] {
        const rusage used = usageOfChildren();
        return double(used.ru_utime.tv_sec + used.ru_stime.tv_sec) +
               double(used.ru_utime.tv_usec + used.ru_stime.tv_usec) / 1e6;
    };
    const double before = cpuSeconds();
    QElapsedTimer clock;
    clock.start();
    QProcess process;
    process.setStandardOutputFile(QProcess::nullDevice());
    process.start(program, arguments);
    if (!process.waitForFinished(-1) || process.exitStatus() != QProcess::NormalExit || process.exitCode() != 0)
        throw std::runtime_error("the program failed: " + process.readAllStandardError().toStdString());
    return {cpuSeconds() - before, double(clock.nsecsElapsed()) / 1e9};
}

ProgramRun bestRun(const QString& program, const QStringList& arguments)
{
    std::array<ProgramRun, 7> runs;
    std::ranges::generate(runs, [&] { return runOnce(program, arguments); });
    return std::ranges::min(runs, {}, &ProgramRun::cpuSeconds);
}

double bytesIn(const QString& folder)
{
    qint64 bytes = 0;
    for (QDirIterator file(folder, QDir::Files, QDirIterator::Subdirectories); file.hasNext();)
        bytes += file.nextFileInfo().size();
    return double(bytes);
}

std::string contentOf(const std::string& file)
{
    const auto source = decoded(openFile(pathFromText(file)));
    std::string content;
    std::vector<char> buffer(1 << 20);
    while (const std::size_t count = source->read(buffer))
        content.append(buffer.data(), count);
    return content;
}

} // namespace

QJsonObject measureLoad(const QString& path, const QString& program)
{
    // The program runs first: a child's peak memory starts from that of its parent.
    const QString tables = "slice_stats,temporal_breakdown";
    const ProgramRun best = bestRun(program, {"report", tables, path});
    const double peakBytes = double(usageOfChildren().ru_maxrss) * 1024;

    const ProgramRun onOneCore = bestRun(program, {"report", tables, path, "--threads", "1"});

    const QTemporaryDir index;
    runOnce(program, {"index", path, "--slices", "-o", index.path()});
    // No summary answers for a time range.
    const ProgramRun mapped = bestRun(program, {"report", tables, index.path(), "--range", "1ns:1000s"});

    const std::uint64_t bytesBefore = residentBytes();
    const JobPtr job = JobLoader({pathFromText(path.toStdString())}, {.withLayouts = true}).run();
    returnFreedMemory();
    const double bytesOfJob = double(residentBytes() - bytesBefore);
    double floorSeconds = 0;
    double jsonBytes = 0;
    for (const JobRank& rank : job->ranks) {
        for (const std::string& file : rank.data->info.files) {
            const std::string json = contentOf(file);
            jsonBytes += double(json.size());
            floorSeconds += parseFloorSeconds(json);
        }
    }
    return {{"slices", qint64(job->sliceCount())},
            {"json_mb", std::round(jsonBytes / 1e6)},
            {"floor_cpu_s", rounded(floorSeconds)},
            {"cpu_s", rounded(best.cpuSeconds)},
            {"wall_s", rounded(best.wallSeconds)},
            {"cpu_over_floor", rounded(best.cpuSeconds / floorSeconds)},
            {"cores_busy", rounded(best.cpuSeconds / best.wallSeconds)},
            {"serial_share", rounded(serialShareOf(best, onOneCore))},
            {"from_index_with_slices_over_floor", rounded(mapped.cpuSeconds / floorSeconds)},
            {"bytes_per_slice_in_index", std::round(bytesIn(index.path()) / double(job->sliceCount()))},
            {"bytes_per_slice_in_memory", std::round(bytesOfJob / double(job->sliceCount()))},
            {"peak_mb", std::round(peakBytes / 1e6)}};
}

QJsonObject measureIndex(const QString& path, const QString& program)
{
    const QTemporaryDir index;
    const ProgramRun writing = runOnce(program, {"index", path, "-o", index.path()});
    const double peakBytes = double(usageOfChildren().ru_maxrss) * 1024;
    const ProgramRun onOneCore = runOnce(program, {"index", path, "-o", QTemporaryDir().path(), "--threads", "1"});
    const ProgramRun report = runOnce(program, {"report", "temporal_breakdown", index.path()});
    const ProgramRun findings = runOnce(program, {"report", "findings", index.path()});
    return {{"findings_s", rounded(findings.wallSeconds)},
            {"peak_with_findings_mb", std::round(double(usageOfChildren().ru_maxrss) * 1024 / 1e6)},
            {"input_mb", rounded(bytesIn(path) / 1e6)},
            {"index_mb", rounded(bytesIn(index.path()) / 1e6)},
            {"index_s", rounded(writing.wallSeconds)},
            {"cores_busy", rounded(writing.cpuSeconds / writing.wallSeconds)},
            {"serial_share", rounded(serialShareOf(writing, onOneCore))},
            {"peak_mb", std::round(peakBytes / 1e6)},
            {"report_s", rounded(report.wallSeconds)}};
}

} // namespace traceloom::bench
