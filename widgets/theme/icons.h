#pragma once

#include <QIcon>

namespace traceloom {

// An icon of resources/icons, drawn at any scale in the colours of whichever theme is current.
QIcon themedIcon(const QString& name);

} // namespace traceloom
