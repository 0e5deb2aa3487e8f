#include "app/window/questions.h"

#include "widgets/support/qt_text.h"

#include <QFileDialog>
#include <QInputDialog>
#include <QMessageBox>
#include <QPushButton>

namespace traceloom {
namespace {

// Each input by its name in the folder, or the folder itself if they are not all there.
QStringList inputsMovedTo(const QString& folder, const QStringList& inputs)
{
    QStringList moved;
    for (const QString& input : inputs)
        moved << QDir(folder).filePath(QFileInfo(input).fileName());
    return std::ranges::all_of(moved, [](const QString& path) { return QFileInfo::exists(path); })
               ? moved
               : QStringList{folder};
}

} // namespace

void askWhichRun(QWidget* window, const std::vector<Run>& runs, const OpenPaths& open)
{
    QStringList entries;
    for (const Run& run : runs)
        entries << (run.name == "." ? QObject::tr("The folder itself") : printableText(run.name)) + " (" +
                       toQt(counted(run.traceCount, "trace")) + ")";
    auto* dialog = new QInputDialog(window);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle(QObject::tr("Several Runs"));
    dialog->setLabelText(QObject::tr("These folders hold different runs. Which one should be shown?"));
    dialog->setComboBoxItems(entries);
    dialog->setOption(QInputDialog::UseListViewForComboBoxItems);
    dialog->setOkButtonText(QObject::tr("&Open This Run"));
    dialog->setCancelButtonText(QObject::tr("Show &All Together"));
    QObject::connect(dialog, &QInputDialog::textValueSelected, window, [runs, entries, open](const QString& entry) {
        QStringList paths;
        for (const std::string& path : runs[std::size_t(std::max<qsizetype>(entries.indexOf(entry), 0))].paths)
            paths << toQt(path);
        open(paths);
    });
    dialog->open();
}

void askWhereTheTracesAre(QWidget* window, const QString& viewPath, const QStringList& inputs,
                          const QString& missingInput, const OpenPaths& open)
{
    auto* question = new QMessageBox(
        QMessageBox::Question, QObject::tr("Where Are the Traces?"),
        QObject::tr("The traces of this view are no longer at\n%1").arg(printableText(missingInput.toStdString())),
        QMessageBox::Cancel, window);
    question->setTextFormat(Qt::PlainText);
    question->setAttribute(Qt::WA_DeleteOnClose);
    question->setDefaultButton(question->addButton(QObject::tr("&Choose Their Folder…"), QMessageBox::AcceptRole));
    const auto chooseFolder = [=] {
        const QString folder =
            QFileDialog::getExistingDirectory(window, QObject::tr("Folder of the Traces"), QFileInfo(viewPath).path());
        if (!folder.isEmpty())
            open(inputsMovedTo(folder, inputs));
    };
    QObject::connect(question->defaultButton(), &QPushButton::clicked, window, chooseFolder, Qt::QueuedConnection);
    question->open();
}

QString whyNothingLoaded(const Job& job)
{
    constexpr qsizetype mostLines = 4;
    std::vector<Diagnostic> worstFirst = job.diagnostics;
    std::ranges::stable_sort(worstFirst, std::greater(), &Diagnostic::severity);
    QStringList lines;
    for (const Diagnostic& diagnostic : worstFirst)
        lines << printableText(diagnostic.message);
    if (lines.size() > mostLines)
        lines = lines.mid(0, mostLines) << QObject::tr("… and %1 more.").arg(lines.size() - mostLines);
    return lines.join('\n');
}

} // namespace traceloom
