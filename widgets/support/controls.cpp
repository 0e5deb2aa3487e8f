#include "widgets/support/controls.h"

#include "widgets/theme/icons.h"

#include <QAction>
#include <QStyle>

namespace traceloom {

QLabel* plainLabel(const QString& text, bool isMuted)
{
    auto* label = new QLabel;
    label->setTextFormat(Qt::PlainText);
    label->setText(text);
    if (isMuted)
        label->setObjectName("muted");
    return label;
}

QToolButton* textButton(const QString& text, const QString& tip, bool isCheckable)
{
    auto* button = new QToolButton;
    button->setText(text);
    button->setAccessibleName(text);
    button->setToolTip(tip);
    button->setCheckable(isCheckable);
    return button;
}

QToolButton* iconButton(const QString& icon, const QString& name)
{
    QToolButton* button = textButton(name, name);
    button->setIcon(themedIcon(icon));
    return button;
}

QToolButton* actionButton(QAction* action)
{
    auto* button = new QToolButton;
    button->setDefaultAction(action);
    button->setAccessibleName(action->iconText());
    return button;
}

QComboBox* choiceBox(const QString& name, const QStringList& choices)
{
    auto* box = new QComboBox;
    box->addItems(choices);
    box->setAccessibleName(name);
    box->setToolTip(name);
    return box;
}

QLineEdit* filterField(const QString& placeholder)
{
    auto* field = new QLineEdit;
    field->setPlaceholderText(placeholder);
    field->setAccessibleName(placeholder);
    field->setClearButtonEnabled(true);
    field->setMinimumWidth(90);
    field->setMaximumWidth(220);
    return field;
}

void markInvalid(QLineEdit* field, bool isInvalid)
{
    if (field->property("invalid").toBool() == isInvalid)
        return;
    field->setProperty("invalid", isInvalid);
    field->style()->polish(field);
}

} // namespace traceloom
