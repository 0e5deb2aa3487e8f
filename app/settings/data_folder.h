#pragma once

#include <QString>

namespace traceloom {

// Of a file under share/traceloom, wherever the program is installed. Needs no application object.
QString dataFilePath(const QString& name);

// The libraries of the self-contained archive look for their data where they were built. This points them at the
// archive's fonts and the system's keyboards. It has to come before the application object.
void useBundledData();

} // namespace traceloom
