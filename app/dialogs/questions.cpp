#include "app/dialogs/questions.h"

#include "core/base/text.h"
#include "core/model/rank_source.h"
#include "widgets/support/qt_text.h"

#include <QFileDialog>
#include <QMessageBox>
#include <QPushButton>

namespace traceloom {
namespace {

// Each input by its name in the folder, or the folder itself if they are not all there.
Paths inputsMovedTo(const std::filesystem::path& folder, Paths inputs)
{
    for (std::filesystem::path& input : inputs) {
        input = folder / input.filename();
        if (std::error_code error; !std::filesystem::exists(input, error))
            return {folder};
    }
    return inputs;
}

} // namespace

void askWhereTheTracesAre(QWidget* window, const std::filesystem::path& viewPath, const Paths& inputs,
                          const std::filesystem::path& missingInput, const OpenPaths& open)
{
    auto* question = new QMessageBox(
        QMessageBox::Question, QObject::tr("Where Are the Traces?"),
        QObject::tr("The traces of this view are no longer at\n%1").arg(printableText(pathText(missingInput))),
        QMessageBox::Cancel, window);
    question->setTextFormat(Qt::PlainText);
    question->setAttribute(Qt::WA_DeleteOnClose);
    question->setDefaultButton(question->addButton(QObject::tr("&Choose Their Folder…"), QMessageBox::AcceptRole));
    const auto chooseFolder = [=] {
        const QString folder = QFileDialog::getExistingDirectory(window, QObject::tr("Folder of the Traces"),
                                                                 toQt(pathText(viewPath.parent_path())));
        if (!folder.isEmpty())
            open(inputsMovedTo(toPaths({folder}).front(), inputs));
    };
    QObject::connect(question->defaultButton(), &QPushButton::clicked, window, chooseFolder, Qt::QueuedConnection);
    question->open();
}

void askWhetherToConnect(QWidget* window, const std::vector<std::string>& hosts, std::function<void()> connect)
{
    auto* question =
        new QMessageBox(QMessageBox::Question, QObject::tr("Connect?"),
                        QObject::tr("This view opens a job on %1.\nLog in there with ssh, and run Traceloom?")
                            .arg(printableText(shortList(hosts, hosts.size()))),
                        QMessageBox::Cancel, window);
    question->setTextFormat(Qt::PlainText);
    question->setAttribute(Qt::WA_DeleteOnClose);
    QObject::connect(question->addButton(QObject::tr("C&onnect"), QMessageBox::AcceptRole), &QPushButton::clicked,
                     window, std::move(connect), Qt::QueuedConnection);
    question->setDefaultButton(QMessageBox::Cancel);
    question->open();
}

} // namespace traceloom
