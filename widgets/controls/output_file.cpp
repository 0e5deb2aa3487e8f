#include "widgets/controls/output_file.h"

#include "core/storage/files/whole_file.h"
#include "widgets/support/latest_job.h"
#include "widgets/support/qt_text.h"

#include <QMessageBox>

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
