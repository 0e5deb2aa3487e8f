#pragma once

#include <QByteArray>
#include <QString>

#include <functional>

class QWidget;

namespace traceloom {

// Does the work off the GUI thread, and tells the user if it throws.
void doInBackground(QWidget* parent, std::function<void()> work);

// Makes the content and writes it off the GUI thread, and tells the user if that fails.
void writeInBackground(QWidget* parent, const QString& path, std::function<QByteArray()> makeContent);

// A message box that does not block, and takes its text as plain.
void showProblem(QWidget* parent, const QString& text);

} // namespace traceloom
