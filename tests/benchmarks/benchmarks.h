#pragma once

#include <QElapsedTimer>
#include <QJsonObject>

#include <cmath>
#include <functional>

// docs/performance.md gives the method of each.
namespace traceloom::bench {

// A synthetic job with the mix of events and bytes of a real convolutional training trace.
void generateJob(const QString& folder, int ranks, std::int64_t slices, bool compresses);

// A simulated memory snapshot of 1 GB, with a million allocations.
void generateSnapshot(const QString& path);

// One of the files that measureFormats() imports, for a profiler.
void keepFormatSample(const QString& folder, const QString& format, int slices);

// The CPU seconds that simdjson needs to visit every field of every event, from memory, keeping nothing.
double parseFloorSeconds(const std::string& json);

QJsonObject measureLoad(const QString& path, const QString& program);
QJsonObject measureAnalyses(const QString& path);
QJsonObject measureQueries(const QString& path);
QJsonObject measureMemory(const QString& path);
QJsonObject measureFormats(int slices);
// The bytes by which importing a file raises the peak memory of this process.
double importAndMeasurePeak(const QString& path);
QJsonObject measureFrames(const QString& path, std::uint64_t memory);
// Indexes the job, and opens it over a slow link.
QJsonObject measureRemote(const QString& path, const QString& program);
// Writes an index, and reports from it.
QJsonObject measureIndex(const QString& path, const QString& program);

inline double bestSeconds(const std::function<void()>& work)
{
    double best = 1e9;
    for (int run = 0; run < 3; ++run) {
        QElapsedTimer clock;
        clock.start();
        work();
        best = std::min(best, double(clock.nsecsElapsed()) / 1e9);
    }
    return best;
}

inline double rounded(double value)
{
    return std::round(value * 100) / 100;
}

} // namespace traceloom::bench
