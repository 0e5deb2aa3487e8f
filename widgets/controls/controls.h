#pragma once

#include <QComboBox>
#include <QLabel>
#include <QLineEdit>
#include <QMenu>
#include <QSplitter>
#include <QToolButton>

// Small controls with the house style and an accessible name.
namespace traceloom {

QLabel* plainLabel(const QString& text = {}, bool isMuted = false);
QToolButton* textButton(const QString& text, const QString& tip, bool isCheckable = false);
QToolButton* iconButton(const QString& icon, const QString& name);
// Names something that is in force, and ends it with a click.
QToolButton* chipButton(const QString& name);
QToolButton* actionButton(QAction* action);
QComboBox* choiceBox(const QString& name, const QStringList& choices);
QLineEdit* filterField(const QString& placeholder);
QSplitter* sideBySide(const QWidgetList& widgets, const QList<int>& sizes);
// One above the other, with no margin. The one that is `stretching` takes the spare height.
QWidget* oneAboveAnother(const QWidgetList& widgets, const QWidget* stretching, int spacing);
void markInvalid(QLineEdit* field, bool isInvalid);

// A context menu, unless `fill` leaves it empty.
void popUpMenu(QWidget& parent, QPoint position, const std::function<void(QMenu&)>& fill);

} // namespace traceloom
