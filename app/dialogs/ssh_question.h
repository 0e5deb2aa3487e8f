#pragma once

#include <QString>

#include <optional>

namespace traceloom {

// What ssh wants: a secret or a yes, or with "confirm" and "none" in SSH_ASKPASS_PROMPT, a permission or nothing.
// Unset if the user refuses.
std::optional<QString> askSshQuestion(const QString& host, const QString& prompt, const QString& kind);

} // namespace traceloom
