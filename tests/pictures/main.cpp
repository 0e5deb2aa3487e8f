#include "app/workspace/workspace.h"
#include "core/structure/calls/collectives.h"
#include "tests/app/window_driver.h"
#include "tests/support/model_traces.h"
#include "tests/support/simulated_job.h"
#include "tests/support/snapshots.h"
#include "widgets/analysis/analysis_panel.h"
#include "widgets/charts/board_view.h"
#include "widgets/query/query_panel.h"
#include "widgets/timeline/timeline_view.h"

#include <QApplication>
#include <QDir>
#include <QSettings>

namespace traceloom::test {

// Redraws the manual's pictures, by working the real window on simulated jobs.

namespace {

class Photographer {
public:
    explicit Photographer(const QString& folder) : m_folder(folder) {}

    // prepare(window) starts from the job as it opens.
    void take(const QString& name, const QString& job, const std::function<void(Window&)>& prepare,
              ThemeChoice theme = ThemeChoice::Light) const
    {
        Window window;
        applyTheme(theme);
        window.resize(1440, 900);
        window.open({job});
        settle();
        window.workspace().resetLayout();
        settle();
        prepare(window);
        settle();
        const QString path = m_folder.filePath(name + ".png");
        if (!window.grab().save(path, "PNG", 0))
            throw std::runtime_error(path.toStdString() + " could not be written");
    }

private:
    QDir m_folder;
};

void scopeToOneStep(Window& window, int rank)
{
    window.selection().setScope({NumberSet{rank}, NumberSet{window.selection().job()->steps.at(1).number}});
    settle();
}

void takeTour(const Photographer& photographer)
{
    photographer.take("window", samplePath(), [](Window& window) {
        auto& page = window.named<BoardView>("Summary page");
        click(page, page.boxOfPart("Slow device").center().toPoint());
    });
    photographer.take("what-if", samplePath(), [](Window& window) {
        window.showPanel("what_if");
        window.clickRow(window.named<TableView>("Questions"), 0);
    });
    photographer.take("kernels", samplePath(), [](Window& window) {
        window.showPanel("kernels");
        window.clickRow(window.kernelTable(), 1);
    });
    photographer.take(
        "flame", samplePath(),
        [](Window& window) {
            scopeToOneStep(window, 5);
            window.showPanel("flame");
        },
        ThemeChoice::Dark);
}

void takeTasks(const Photographer& photographer)
{
    photographer.take("task-late-rank", samplePath(), [](Window& window) {
        const Job& job = *window.selection().job();
        const Collective longest = std::ranges::max(job.collectives->list, {}, &Collective::wait);
        const auto members = job.collectives->membersOf(longest);
        window.selection().reveal(sliceOf(job, members.front() == longest.last ? members.back() : members.front()));
        window.showPanel("collectives");
        window.press(Qt::Key_L);
    });
    photographer.take("task-kernel", samplePath(), [](Window& window) {
        scopeToOneStep(window, 0);
        window.showPanel("kernels");
        window.clickRow(window.kernelTable(), 1);
        window.selection().visitMatch(true);
    });
    photographer.take("task-idle-gap", samplePath(), [](Window& window) {
        window.selection().setRanks(NumberSet{0});
        window.showPanel("overlap");
        window.press(Qt::Key_I);
    });
}

void takeQueries(const Photographer& photographer)
{
    photographer.take("query", samplePath(), [](Window& window) {
        window.selection().setScope({NumberSet{4, 5}, NumberSet{window.selection().job()->steps.at(1).number}});
        window.showPanel("query");
        window.workspace().query().ask("-- Long matrix products\nSELECT id, rank, operator, dur\nFROM work\n"
                                       "WHERE family = 'gemm'\nORDER BY dur DESC\nLIMIT 12");
        settle();
        window.clickButton("Pin as Track");
        window.clickButton("Chart");
    });
}

void takeModel(const Photographer& photographer)
{
    const auto showPage = [](Window& window, const QString& name) {
        window.showPanel("model");
        for (AnalysisPanel* panel : window.findChildren<AnalysisPanel*>())
            panel->showPage(name);
    };
    const Folder folder;
    photographer.take("task-modules", folder.write("simulated-training.json", Training{.slowdown = 2}.trace().json()),
                      [&](Window& window) {
                          window.press(Qt::Key_G, Qt::ShiftModifier);
                          window.press(Qt::Key_B, Qt::ShiftModifier);
                          window.selection().setParameter(*findParameter("by_instance"), "true");
                          showPage(window, "module_breakdown");
                      });
    HostProgram server;
    for (int step = 0; step < 60; ++step) {
        const int requests = 8 * (1 + step / 15);
        const bool isPrefill = step % 15 == 0;
        server
            .range(isPrefill ? "step[EXTEND bs=8 toks=" + std::to_string(128 * requests) + "]"
                             : "step[DECODE bs=" + std::to_string(requests) + "]",
                   [&] { server.pass(8, isPrefill ? 30 * requests : 200 + 4 * requests + step * 7 % 11); })
            .idle(300 + step * 37 % 100);
    }
    photographer.take("task-iterations", folder.write("simulated-server.json", server.json()), [&](Window& window) {
        window.press(Qt::Key_B, Qt::ShiftModifier);
        showPage(window, "iterations");
    });
}

void takeMemory(const Photographer& photographer)
{
    const Folder folder;
    for (const int rank : {0, 1})
        folder.write(QString("simulated-memory/rank%1.pickle").arg(rank),
                     MemoryTraining{.leak = rank == 1 ? 400'000'000 : 0, .marksSteps = true, .runsOut = rank == 1}
                         .snapshot()
                         .pickle());
    photographer.take("memory", folder.path("simulated-memory"), [](Window& window) { window.showPanel("memory"); });
}

void takeLargeJob(const Photographer& photographer)
{
    const Folder folder;
    const std::vector<Trace> traces =
        Simulation{.tensorRanks = 4, .replicas = 80, .fault = Fault::SlowDevice, .faultyRank = 173}.traces();
    for (std::size_t rank = 0; rank < traces.size(); ++rank)
        folder.write(QString("simulated-large-job/rank-%1.json").arg(rank), traces[rank].json());
    photographer.take("large-job", folder.path("simulated-large-job"), [](Window&) {});
}

} // namespace

} // namespace traceloom::test

int main(int argc, char** argv)
{
    using namespace traceloom;
    qputenv("QT_QPA_PLATFORM", "offscreen");
    const QApplication application(argc, argv);
    const QTemporaryDir settings;
    qputenv("XDG_CACHE_HOME", settings.filePath("cache").toLocal8Bit());
    QSettings::setPath(QSettings::IniFormat, QSettings::UserScope, settings.path());
    int status = 0;
    try {
        const test::Photographer photographer(QApplication::arguments().value(1, "."));
        test::takeTour(photographer);
        test::takeTasks(photographer);
        test::takeModel(photographer);
        test::takeQueries(photographer);
        test::takeMemory(photographer);
        test::takeLargeJob(photographer);
    } catch (const std::exception& failure) {
        qCritical("%s", failure.what());
        status = 1;
    }
    waitForBackgroundWork();
    return status;
}
