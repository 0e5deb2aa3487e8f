#pragma once

#include <QStringList>

#include <string>

namespace traceloom {

// For a shell: a line for each word that the last of these could become. None leaves it to the names of files.
std::string completionsOf(const QStringList& words);

} // namespace traceloom
