#include "widgets/controls/output_file.h"

#include "core/storage/files/whole_file.h"
#include "widgets/support/latest_job.h"
#include "widgets/support/qt_text.h"

#include <QMessageBox>
#include <QProgressDialog>
#include <QTimer>

namespace traceloom {

void doInBackground(QWidget* parent, std::function<void()> work)
{
    QWidget* window = parent->window();
    auto* job = new LatestJob(window);
    QObject::connect(job, &LatestJob::failed, window,
                     [window](const QString& problem) { showProblem(window, problem); });
    QObject::connect(job, &LatestJob::delivering, job, &QObject::deleteLater);
    job->start(
        [run = std::move(work)](const Execution&) {
            run();
            return true;
        },
        [](bool) {});
}

void doWithProgress(QWidget* parent, const QString& label, std::function<QString(const Execution&)> work,
                    std::function<void(const QString&)> then)
{
    QWidget* window = parent->window();
    auto* dialog = new QProgressDialog(label, QObject::tr("Cancel"), 0, 0, window);
    dialog->setWindowTitle("Traceloom");
    dialog->setMinimumDuration(300);
    dialog->setValue(0);
    auto* job = new LatestJob(dialog);
    job->setReach(Coverage::Reach::Files);
    auto* poll = new QTimer(dialog);
    poll->callOnTimeout(dialog, [dialog, job, label] {
        const std::string reading = job->coverage()->progressText();
        dialog->setLabelText(reading.empty() ? label : toQt(reading));
    });
    poll->start(300);
    QObject::connect(dialog, &QProgressDialog::canceled, dialog, &QObject::deleteLater);
    QObject::connect(job, &LatestJob::delivering, dialog, &QObject::deleteLater);
    QObject::connect(job, &LatestJob::failed, window, [window](const QString& cause) { showProblem(window, cause); });
    job->start(std::move(work), [report = std::move(then)](const QString& text) {
        if (report)
            report(text);
    });
}

void writeInBackground(QWidget* parent, const QString& path, std::function<QByteArray()> makeContent)
{
    doInBackground(parent, [path, make = std::move(makeContent)] {
        const QByteArray content = make();
        writeWholeFile(toPaths({path}).front(), {content.data(), std::size_t(content.size())});
    });
}

void showProblem(QWidget* parent, const QString& text)
{
    auto* box = new QMessageBox(QMessageBox::Warning, "Traceloom", text, QMessageBox::Ok, parent);
    box->setTextFormat(Qt::PlainText);
    box->setAttribute(Qt::WA_DeleteOnClose);
    box->open();
}

} // namespace traceloom
