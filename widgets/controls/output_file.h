#pragma once

#include "core/base/parallel.h"

#include <QByteArray>
#include <QString>

#include <functional>

class QWidget;

namespace traceloom {

// Does the work off the GUI thread, and tells the user if it throws.
void doInBackground(QWidget* parent, std::function<void()> work);

// The same for work that may take long and read ranks again: it shows its progress, and can be cancelled. Once it has
// succeeded, `then` gets the text that it returns.
void doWithProgress(QWidget* parent, const QString& label, std::function<QString(const Execution&)> work,
                    std::function<void(const QString&)> then = {});

// Makes the content and writes it off the GUI thread, and tells the user if that fails.
void writeInBackground(QWidget* parent, const QString& path, std::function<QByteArray()> makeContent);

// A message box that does not block, and takes its text as plain.
void showProblem(QWidget* parent, const QString& text);

} // namespace traceloom
