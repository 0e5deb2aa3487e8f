#pragma once

#include "core/analysis/highlight/highlight.h"

#include <QString>

namespace traceloom {

struct SearchOptions {
    bool isRegularExpression = false;
    bool includesArgs = true;
};

// A search for what the user typed, in any letter case. Nothing for empty text or a faulty expression,
// whose fault is then put in `problem`.
std::optional<HighlightQuery> queryForText(const QString& text, SearchOptions options, QString* problem = nullptr);

} // namespace traceloom
