#pragma once

#include "core/model/job.h"

#include <QStringList>

#include <functional>

class QWidget;

// Neither blocks. `open` is called with the paths that the user chose, if any.
namespace traceloom {

using OpenPaths = std::function<void(const QStringList&)>;

void askWhichRun(QWidget* window, const std::vector<Run>& runs, const OpenPaths& open);
void askWhereTheTracesAre(QWidget* window, const QString& viewPath, const QStringList& inputs,
                          const QString& missingInput, const OpenPaths& open);

// The worst of its diagnostics, as a few lines of plain text.
QString whyNothingLoaded(const Job& job);

} // namespace traceloom
