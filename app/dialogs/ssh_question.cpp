#include "app/dialogs/ssh_question.h"

#include "widgets/controls/controls.h"
#include "widgets/support/qt_text.h"

#include <QBoxLayout>
#include <QDialog>
#include <QDialogButtonBox>
#include <QPushButton>

namespace traceloom {

std::optional<QString> askSshQuestion(const QString& host, const QString& prompt, const QString& kind)
{
    const bool isAboutHostKey = prompt.contains("(yes/no");
    const bool wantsSecret = !isAboutHostKey && kind != "confirm" && kind != "none";
    QStringList lines;
    for (const QString& line : prompt.trimmed().left(2000).remove(" (yes/no/[fingerprint])").split('\n'))
        lines << printableText(line.trimmed().toStdString());

    QDialog dialog;
    dialog.setWindowTitle(QObject::tr("Log In to %1 – Traceloom").arg(host));
    dialog.setMinimumWidth(isAboutHostKey ? 620 : 420);
    auto* layout = new QVBoxLayout(&dialog);
    QLabel* question = plainLabel(lines.join('\n'));
    question->setWordWrap(true);
    question->setTextInteractionFlags(Qt::TextSelectableByMouse);
    layout->addWidget(question);
    auto* secret = new QLineEdit;
    secret->setAccessibleName(QObject::tr("Password or code"));
    secret->setEchoMode(QLineEdit::Password);
    layout->addWidget(secret);
    secret->setVisible(wantsSecret);
    if (wantsSecret)
        layout->addWidget(plainLabel(QObject::tr("Your answer is passed to ssh, and is not stored."), true));

    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Cancel);
    if (kind != "none") // ssh ends that one itself, as when a security key has been touched
        buttons->addButton(isAboutHostKey ? QObject::tr("&Trust and Connect") : QObject::tr("&Continue"),
                           QDialogButtonBox::AcceptRole);
    QObject::connect(buttons, &QDialogButtonBox::accepted, &dialog, &QDialog::accept);
    QObject::connect(buttons, &QDialogButtonBox::rejected, &dialog, &QDialog::reject);
    layout->addWidget(buttons);
    if (!wantsSecret) { // so that a stray Enter trusts nothing
        buttons->button(QDialogButtonBox::Cancel)->setDefault(true);
        buttons->button(QDialogButtonBox::Cancel)->setFocus();
    }
    if (dialog.exec() != QDialog::Accepted)
        return std::nullopt;
    return wantsSecret ? secret->text() : "yes";
}

} // namespace traceloom
