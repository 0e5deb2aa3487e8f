#include "app/dialogs/questions.h"

#include "app/settings/settings.h"
#include "widgets/controls/controls.h"

#include <QDialog>
#include <QDialogButtonBox>
#include <QDir>
#include <QFileDialog>
#include <QFormLayout>
#include <QPlainTextEdit>
#include <QPushButton>

namespace traceloom {
namespace {

QComboBox* editorBox(const QString& chosen)
{
    QComboBox* box = choiceBox(QObject::tr("Editor"),
                               {"code --goto {file}:{line}", "cursor --goto {file}:{line}",
                                "pycharm --line {line} {file}", "zed {file}:{line}", "subl {file}:{line}",
                                "gvim +{line} {file}", "emacsclient -n +{line} {file}", "xterm -e vim +{line} {file}"});
    box->setEditable(true);
    box->lineEdit()->setAccessibleName(QObject::tr("Editor command"));
    if (!chosen.isEmpty())
        box->setCurrentText(chosen);
    return box;
}

// As they were typed or pasted.
QStringList foldersIn(const QString& text)
{
    QStringList folders;
    for (const QString& line : text.split('\n')) {
        QString folder = line.trimmed();
        if (folder.size() > 1 && folder.startsWith('"') && folder.endsWith('"'))
            folder = folder.sliced(1).chopped(1);
        if (folder == "~" || folder.startsWith("~/"))
            folder.replace(0, 1, QDir::homePath());
        if (!folder.isEmpty())
            folders << QDir(folder).absolutePath();
    }
    return folders;
}

} // namespace

void askForSources(QWidget* window, const SourceSettings& before, std::function<void(const SourceSettings&)> accept)
{
    auto* dialog = new QDialog(window);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle(QObject::tr("Source Code"));
    auto* folders = new QPlainTextEdit(before.folders.join('\n'));
    folders->setAccessibleName(QObject::tr("Source folders"));
    folders->setPlaceholderText(QObject::tr("One folder on each line"));
    folders->setTabChangesFocus(true);
    folders->setLineWrapMode(QPlainTextEdit::NoWrap);
    folders->setFixedHeight(96);
    QComboBox* editor = editorBox(before.editor);
    QLabel* explanation = plainLabel(
        QObject::tr(
            "Choose the root of your project, and site-packages if you want to see libraries too. The paths in the "
            "trace may begin differently: files are matched by the end of their path.\n\nIn the editor's "
            "command, {file} and {line} stand for the place in the code."),
        true);
    explanation->setWordWrap(true);
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
    QPushButton* browse = buttons->addButton(QObject::tr("&Add Folder…"), QDialogButtonBox::ActionRole);
    auto* layout = new QFormLayout(dialog);
    layout->addRow(QObject::tr("Source &folders"), folders);
    layout->addRow(QObject::tr("&Editor"), editor);
    layout->addRow(explanation);
    layout->addRow(buttons);
    dialog->resize(540, layout->totalHeightForWidth(540));

    QObject::connect(browse, &QPushButton::clicked, dialog, [dialog, folders] {
        if (const QString folder = QFileDialog::getExistingDirectory(dialog, QObject::tr("Source Folder"));
            !folder.isEmpty())
            folders->appendPlainText(folder);
    });
    QObject::connect(buttons, &QDialogButtonBox::rejected, dialog, &QDialog::reject);
    QObject::connect(buttons, &QDialogButtonBox::accepted, dialog, &QDialog::accept);
    QObject::connect(dialog, &QDialog::accepted, dialog, [folders, editor, then = std::move(accept)] {
        then({foldersIn(folders->toPlainText()), editor->currentText().trimmed()});
    });
    dialog->open();
}

} // namespace traceloom
