#pragma once

#include <QString>
#include <utility>
#include <vector>

namespace traceloom {

using TooltipFacts = std::vector<std::pair<QString, QString>>;
// All arguments are plain text.
QString tooltipHtml(const QString& heading, const TooltipFacts& facts, const QString& footnote = {});

} // namespace traceloom
