#pragma once

#include <QString>

#include <string>

namespace traceloom {

// For "report", for "export", or else for the whole program.
std::string helpText(const QString& command);
std::string tableList();
std::string viewList();

} // namespace traceloom
