#include "core/analysis/memory/memory_scope.h"
#include "core/base/format.h"
#include "tests/benchmarks/benchmarks.h"
#include "tests/support/snapshots.h"
#include "widgets/memory/memory_content.h"

#include <QCoreApplication>
#include <QFileInfo>
#include <QImage>
#include <QPainter>
#include <QProcess>

namespace traceloom::bench {
namespace {

constexpr int clickCount = 20;

// A page's work in the background, and then the painting of its chart on the GUI thread.
QJsonObject measureClicks(const JobPtr& job, MemoryPage page)
{
    Inputs inputs{job};
    const MemoryRequest request{page, {}, memoryContentOf({page}, inputs, {}).gpus};
    QImage image(1920, 540, QImage::Format_ARGB32_Premultiplied);
    double slowestAnswer = 0;
    double slowestPaint = 0;
    for (int click = 1; click <= clickCount; ++click) {
        inputs.parameters.set(memoryAt, formatScaled(job->extent.length() / clickCount * click, 3));
        QElapsedTimer clock;
        clock.start();
        const MemoryContent content = memoryContentOf(request, inputs, {});
        slowestAnswer = std::max(slowestAnswer, double(clock.nsecsElapsed()) / 1e6);
        const auto paint = [&] {
            QPainter painter(&image);
            content.chart.paintInto(painter, image.rect(), Theme::light());
        };
        slowestPaint = std::max(slowestPaint, 1000 * bestSeconds(paint));
    }
    return {{"slowest_answer_ms", rounded(slowestAnswer)}, {"slowest_paint_ms", rounded(slowestPaint)}};
}

} // namespace

void generateSnapshot(const QString& path)
{
    QFile file(path);
    const std::string bytes =
        test::MemoryTraining{.steps = 10'400, .layers = 24, .leak = 4096, .extraFrames = 52}.snapshot().pickle();
    if (!file.open(QIODevice::WriteOnly) || file.write(bytes.data(), std::ssize(bytes)) != std::ssize(bytes))
        throw std::runtime_error(file.errorString().toStdString());
}

QJsonObject measureMemory(const QString& path)
{
    JobPtr job;
    const double seconds = bestSeconds([&] {
        job.reset();
        job = test::loadPath(path);
    });
    QProcess process;
    process.start(QCoreApplication::applicationFilePath(), {"peak", path});
    process.waitForFinished(-1);
    const double readSeconds = bestSeconds([&] {
        QFile file(path);
        std::vector<char> block(1 << 17);
        for (bool hasMore = file.open(QIODevice::ReadOnly); hasMore;)
            hasMore = file.read(block.data(), std::ssize(block)) > 0;
    });
    const std::optional<ViewedMemory> viewed = shownMemoryIn({*job, {}, {}, {}});
    if (!viewed)
        throw std::runtime_error("It holds no allocations of GPU memory.");
    const auto bytes = double(QFileInfo(path).size());
    return {{"file_mb", rounded(bytes / 1e6)},
            {"allocations", qint64(viewed->device->allocations.size())},
            {"load_s", rounded(seconds)},
            {"load_over_plain_read", rounded(seconds / readSeconds)},
            {"peak_over_file", rounded(process.readAllStandardOutput().toDouble() / bytes)},
            {"by_code", measureClicks(job, MemoryPage::ByCode)},
            {"allocations_page", measureClicks(job, MemoryPage::Allocations)},
            {"flame_graph", measureClicks(job, MemoryPage::Flame)}};
}

} // namespace traceloom::bench
