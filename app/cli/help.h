#pragma once

#include "app/cli/command_specs.h"

#include <string>

// All of these fit the terminal's width.
namespace traceloom {

std::string helpText(const CommandSpec& command);
// For --list. Without a terminal, each entry is one line.
std::string tableList();
std::string viewList();
std::string sqlTableList();

QStringList tableNames();
QStringList viewNames();

} // namespace traceloom
