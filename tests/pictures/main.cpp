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

#include "app/dialogs/remote_dialog.h"
#include "tests/support/loopback_host.h"
#include <QApplication>
#include <QDir>
#include <QSettings>

namespace traceloom::test {

// Redraws the manual's pictures, by working the real window on a recorded job and on simulated ones.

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
        auto* dialog = window.findChild<QDialog*>();
        save(name, dialog != nullptr ? *static_cast<QWidget*>(dialog) : window);
    }

    void save(const QString& name, QWidget& widget) const
    {
        const QString path = m_folder.filePath(name + ".png");
        if (!widget.grab().save(path, "PNG", 0))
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
    photographer.take("window", dataPath("gloo-slow-function"), [](Window& window) {
        auto& page = window.named<BoardView>("Summary page");
        click(page, page.boxOfPart("Slow CPU code").center().toPoint());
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
        window.workspace().query().ask("-- The longest matmuls\nSELECT id, rank, operator, dur\nFROM work\n"
                                       "WHERE family = 'gemm'\nORDER BY dur DESC\nLIMIT 12");
        settle();
        window.clickButton("Pin as Track");
        window.clickButton("Chart");
    });
}

void showModelPage(Window& window, const QString& name)
{
    window.showPanel("model");
    for (AnalysisPanel* panel : window.findChildren<AnalysisPanel*>())
        panel->showPage(name);
    settle();
}

void takeModel(const Photographer& photographer)
{
    photographer.take("task-passes", samplePath(), [](Window& window) {
        window.selection().setSteps(NumberSet{12});
        showModelPage(window, "pass_breakdown");
        auto& charts = window.named<BoardView>("Model charts");
        click(charts, charts.boxOfPart("Backward").center().toPoint());
    });
    const Folder folder;
    photographer.take("task-modules", folder.write("simulated-training.json", Training{.slowdown = 2}.trace().json()),
                      [&](Window& window) {
                          window.press(Qt::Key_G, Qt::ShiftModifier);
                          window.press(Qt::Key_B, Qt::ShiftModifier);
                          window.selection().setParameter(*findParameter("by_instance"), "true");
                          showModelPage(window, "module_breakdown");
                      });
    photographer.take("task-roofline", folder.path("simulated-training.json"),
                      [](Window& window) { showModelPage(window, "operator_efficiency"); });
    photographer.take(
        "task-compare", folder.write("simulated-before.json", Training().trace().json()), [&](Window& window) {
            window.compareWith(
                {folder.write("simulated-after.json", Training{.recomputes = true, .slowdown = 2}.trace().json())});
        });
}

void takeServer(const Photographer& photographer)
{
    const Folder folder;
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
        showModelPage(window, "iterations");
    });
    photographer.take("task-decode-step", folder.path("simulated-server.json"), [](Window& window) {
        window.press(Qt::Key_B, Qt::ShiftModifier);
        window.selection().setSteps(NumberSet{20});
        showModelPage(window, "kernel_families");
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

void markTheStraggler(Window& window)
{
    window.selection().setScope({NumberSet{4, 5, 6}, NumberSet{12}});
    const Job& job = *window.selection().job();
    const TimeRange step = extentOf(window.selection().scope(), job);
    TimelineState state = window.model().state();
    state.marks = {{{step.start, step.start + step.length() / 4}, "Rank 5 falls behind here"},
                   {{step.end - step.length() / 3, step.end - step.length() / 3}, "Check its clocks with nvidia-smi"}};
    window.model().restore(state);
}

void takeHandingOver(const Photographer& photographer)
{
    photographer.take("task-marks", samplePath(), markTheStraggler);
    photographer.take("task-export", samplePath(), [](Window& window) {
        markTheStraggler(window);
        window.timeline().setFocus();
        window.askToExport();
        window.chooseInBox("Size", "Paper, full width");
        QTest::qWait(300); // for the preview
    });
}

void takeRemote(const Photographer& photographer)
{
    const Folder folder;
    Simulation().write(folder);
    LoopbackHost cluster;
    RemoteDialog dialog(cluster.options().hosts, {"me@cluster:" + folder.path("traces")}, nullptr);
    dialog.show();
    QTest::keyClick(dialog.focusWidget(), Qt::Key_Return);
    settle();
    for (QLineEdit* field : dialog.findChildren<QLineEdit*>()) {
        if (field->text().startsWith(folder.path()))
            field->setText("runs/42/traces"); // in place of a temporary folder's name
    }
    photographer.save("task-remote", dialog);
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
        test::takeServer(photographer);
        test::takeHandingOver(photographer);
        test::takeRemote(photographer);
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
