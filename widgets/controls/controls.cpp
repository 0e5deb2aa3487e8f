#include "widgets/controls/controls.h"

#include "widgets/theme/icons.h"

#include <QAction>
#include <QBoxLayout>
#include <QKeyEvent>
#include <QStyle>

namespace traceloom {
namespace {

// Enter and Esc are the window's shortcuts too, but here they belong to the text.
class FilterField final : public QLineEdit {
protected:
    bool event(QEvent* event) override
    {
        const bool isKey = event->type() == QEvent::ShortcutOverride || event->type() == QEvent::KeyPress;
        const int key = isKey ? static_cast<QKeyEvent*>(event)->key() : 0;
        const bool clears = key == Qt::Key_Escape && !text().isEmpty();
        if (event->type() == QEvent::ShortcutOverride && (clears || key == Qt::Key_Return || key == Qt::Key_Enter)) {
            event->accept();
            return true;
        }
        if (!clears)
            return QLineEdit::event(event);
        selectAll();
        del(); // as an edit, which clear() is not
        return true;
    }
};

} // namespace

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

QToolButton* chipButton(const QString& name)
{
    QToolButton* chip = iconButton("close", name);
    chip->setObjectName("chip");
    chip->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    return chip;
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
    auto* field = new FilterField;
    field->setPlaceholderText(placeholder);
    field->setAccessibleName(placeholder);
    field->setClearButtonEnabled(true);
    field->setMinimumWidth(90);
    field->setMaximumWidth(220);
    return field;
}

QSplitter* sideBySide(const QWidgetList& widgets, const QList<int>& sizes)
{
    auto* splitter = new QSplitter;
    splitter->setHandleWidth(1);
    for (QWidget* widget : widgets)
        splitter->addWidget(widget);
    splitter->setSizes(sizes);
    return splitter;
}

QWidget* oneAboveAnother(const QWidgetList& widgets, const QWidget* stretching, int spacing)
{
    auto* column = new QWidget;
    auto* layout = new QVBoxLayout(column);
    layout->setContentsMargins({});
    layout->setSpacing(spacing);
    for (QWidget* widget : widgets)
        layout->addWidget(widget, widget == stretching ? 1 : 0);
    return column;
}

void markInvalid(QLineEdit* field, bool isInvalid)
{
    if (field->property("invalid").toBool() == isInvalid)
        return;
    field->setProperty("invalid", isInvalid);
    field->style()->polish(field);
}

void popUpMenu(QWidget& parent, QPoint position, const std::function<void(QMenu&)>& fill)
{
    auto* menu = new QMenu(&parent);
    menu->setAttribute(Qt::WA_DeleteOnClose);
    fill(*menu);
    if (menu->isEmpty())
        menu->deleteLater();
    else
        menu->popup(position);
}

} // namespace traceloom
