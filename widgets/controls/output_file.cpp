#include "widgets/controls/output_file.h"

#include "widgets/support/latest_job.h"

#include <QDir>
#include <QMessageBox>
#include <QSaveFile>

namespace traceloom {

QString writeWholeFile(const QString& path, const QByteArray& content)
{
    QSaveFile file(path);
    // Qt 6.4's commit() does not notice if the last, buffered bytes cannot be written.
    if (file.open(QIODevice::WriteOnly) && file.write(content) == content.size() && file.flush() && file.commit())
        return {};
    return QObject::tr("%1: Could not be written: %2.").arg(QDir::toNativeSeparators(path), file.errorString());
}

void writeInBackground(QWidget* parent, const QString& path, std::function<QByteArray()> makeContent)
{
    QWidget* window = parent->window();
    auto* job = new LatestJob(window);
    const auto finish = [window, job](const QString& problem) {
        if (!problem.isEmpty())
            showProblem(window, problem);
        job->deleteLater();
    };
    QObject::connect(job, &LatestJob::failed, window, finish);
    job->start([path, make = std::move(makeContent)](const Execution&) { return writeWholeFile(path, make()); },
               finish);
}

void showProblem(QWidget* parent, const QString& text)
{
    auto* box = new QMessageBox(QMessageBox::Warning, "Traceloom", text, QMessageBox::Ok, parent);
    box->setTextFormat(Qt::PlainText);
    box->setAttribute(Qt::WA_DeleteOnClose);
    box->open();
}

} // namespace traceloom
