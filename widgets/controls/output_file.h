#pragma once

#include <QByteArray>
#include <QString>

#include <functional>

class QWidget;

namespace traceloom {

// Writes the file whole, or leaves it as it was. Returns a message that names the file and the cause, or nothing.
QString writeWholeFile(const QString& path, const QByteArray& content);

// Makes the content and writes it off the GUI thread, and tells the user if that fails.
void writeInBackground(QWidget* parent, const QString& path, std::function<QByteArray()> makeContent);

// A message box that does not block, and takes its text as plain.
void showProblem(QWidget* parent, const QString& text);

} // namespace traceloom
