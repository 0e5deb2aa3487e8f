#include "app/window/main_window.h"
#include "app/workspace/workspace.h"
#include "tests/benchmarks/benchmarks.h"
#include "widgets/timeline/timeline_view.h"

#include <QApplication>
#include <QDockWidget>
#include <QElapsedTimer>
#include <QWheelEvent>

#include <cstring>
#include <sys/resource.h>

namespace traceloom::bench {
namespace {

constexpr QSize screenSize(1920, 1080);

double millisecondsOn(const QElapsedTimer& clock)
{
    return double(clock.nsecsElapsed()) / 1e6;
}

double percentile(std::vector<double> values, double share)
{
    std::ranges::sort(values);
    return rounded(values[std::min(std::size_t(share * double(values.size())), values.size() - 1)]);
}

// The yardstick for a frame: the median time to copy one picture of the screen into another.
double pictureCopyMilliseconds()
{
    QImage from(screenSize, QImage::Format_RGB32);
    QImage to(screenSize, QImage::Format_RGB32);
    from.fill(Qt::white);
    std::vector<double> times(201);
    for (double& time : times) {
        QElapsedTimer clock;
        clock.start();
        std::memcpy(to.bits(), from.constBits(), std::size_t(from.sizeInBytes()));
        time = millisecondsOn(clock);
    }
    std::ranges::sort(times);
    return times[times.size() / 2];
}

// The longest time for which the event loop did not come round.
class StallWatch {
public:
    StallWatch()
    {
        m_timer.setTimerType(Qt::PreciseTimer);
        m_timer.callOnTimeout([this] {
            m_longest = std::max(m_longest, millisecondsOn(m_clock));
            m_clock.start();
        });
        m_clock.start();
        m_timer.start(1);
    }

    double longest() const { return rounded(std::max(m_longest, millisecondsOn(m_clock))); }

private:
    QTimer m_timer;
    QElapsedTimer m_clock;
    double m_longest = 0;
};

void runUntilPainted()
{
    do {
        while (LatestJob::isAnyRunning())
            QCoreApplication::processEvents(QEventLoop::WaitForMoreEvents);
        QCoreApplication::processEvents();
        QCoreApplication::processEvents();
    } while (LatestJob::isAnyRunning());
}

// From a new range until all that is visible has been recomputed and painted, for ranges from 5 to 100 % of the job.
std::vector<double> refreshTimes(MainWindow& window)
{
    runUntilPainted();
    const TimeRange extent = window.selection().job()->extent;
    std::vector<double> times;
    for (Nanos twentieths = 1; twentieths <= 20; ++twentieths) {
        const Nanos margin = extent.length() / 40 * (20 - twentieths);
        QElapsedTimer clock;
        clock.start();
        window.selection().setRange(TimeRange{extent.start + margin, extent.end - margin});
        runUntilPainted();
        times.push_back(millisecondsOn(clock));
    }
    return times;
}

std::vector<double> frameTimes(const JobPtr& job, bool isDense, std::vector<double>* ofScrolling = nullptr)
{
    Selection selection;
    TimelineModel model(selection);
    TimelineView view(model);
    selection.updateJob(job);
    model.setAllExpanded(!isDense);
    model.rearrange([&](Arrangement& arrangement) { arrangement.isDense = isDense; });
    view.resize(screenSize);
    view.show();
    runUntilPainted();

    std::vector<double> times;
    const auto turnWheel = [&](int frames, int eighths, Qt::KeyboardModifiers modifiers, qreal x) {
        for (int frame = 0; frame < frames; ++frame) {
            QElapsedTimer clock;
            clock.start();
            QWheelEvent wheel({x, 500}, {}, {}, {0, eighths}, Qt::NoButton, modifiers, Qt::NoScrollPhase, false);
            QCoreApplication::sendEvent(view.viewport(), &wheel);
            view.invalidatePicture();
            view.viewport()->repaint();
            times.push_back(millisecondsOn(clock));
            if (ofScrolling != nullptr && modifiers == Qt::NoModifier)
                ofScrolling->push_back(times.back());
        }
    };
    // Each round zooms in by about 100,000 in six stages, pans and scrolls at each, and zooms out again.
    for (const qreal x : {600.0, 1100.0, 1650.0}) {
        for (int stage = 0; stage < 6; ++stage) {
            turnWheel(16, -90, Qt::NoModifier, x);
            turnWheel(16, stage % 2 == 0 ? -60 : 60, Qt::ShiftModifier, x);
            turnWheel(16, 90, Qt::NoModifier, x);
            turnWheel(16, 48, Qt::ControlModifier, x);
        }
        turnWheel(48, -96, Qt::ControlModifier, x);
    }
    return times;
}

} // namespace

QJsonObject measureFrames(const QString& path, std::uint64_t memory)
{
    MainWindow window;
    window.setMemory(memory);
    window.resize(screenSize);
    window.show();
    runUntilPainted();

    QJsonObject result;
    {
        const StallWatch stalls;
        QElapsedTimer clock;
        clock.start();
        QObject watcher;
        QObject::connect(&window.selection(), &Selection::jobChanged, &watcher, [&] {
            if (!window.selection().job()->ranks.empty() && !result.contains("first_ranks_s"))
                result["first_ranks_s"] = rounded(millisecondsOn(clock) / 1000);
        });
        window.open({path});
        runUntilPainted();
        if (window.selection().job()->ranks.empty())
            throw std::runtime_error("found no trace in " + path.toStdString());
        result["load_s"] = rounded(millisecondsOn(clock) / 1000);
        result["load_stall_ms"] = stalls.longest();
    }
    Workspace& workspace = window.workspace();
    workspace.showPanel("kernels");
    // Side by side, so that all panels are visible at once.
    for (QDockWidget* dock : workspace.docks()) {
        if (dock->objectName() == "overlap" || dock->objectName() == "flame")
            workspace.addDockWidget(Qt::BottomDockWidgetArea, dock, Qt::Horizontal);
    }
    runUntilPainted();
    {
        const StallWatch stalls;
        const std::vector<double> times = refreshTimes(window);
        result["refresh_p50_ms"] = percentile(times, 0.5);
        result["refresh_max_ms"] = percentile(times, 1);
        result["refresh_stall_ms"] = stalls.longest();
    }
    window.hide();
    const std::vector<double> times = frameTimes(window.selection().job(), false);
    std::vector<double> scrollTimes;
    const std::vector<double> denseTimes = frameTimes(window.selection().job(), true, &scrollTimes);
    result["dense_scroll_p99_ms"] = percentile(scrollTimes, 0.99);
    result["dense_p50_ms"] = percentile(denseTimes, 0.5);
    result["dense_p99_ms"] = percentile(denseTimes, 0.99);
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    result["peak_mb"] = std::round(double(usage.ru_maxrss) * 1024 / 1e6);
    result["frames"] = qint64(times.size());
    result["p50_ms"] = percentile(times, 0.5);
    result["p99_ms"] = percentile(times, 0.99);
    const double copy = pictureCopyMilliseconds();
    result["picture_copy_ms"] = rounded(copy);
    result["p99_over_copy"] = rounded(percentile(times, 0.99) / copy);
    result["dense_p99_over_copy"] = rounded(percentile(denseTimes, 0.99) / copy);
    result["slices"] = qint64(window.selection().job()->sliceCount());
    return result;
}

} // namespace traceloom::bench
