#pragma once

#include "app/cli/arguments.h"

// Each takes the words after its name, and throws Failure or WrongCall.
namespace traceloom {

void runReport(const QStringList& words);
void runStacks(const QStringList& words);
void runIndex(const QStringList& words);
void runExport(const QStringList& words, char* programName);
// Returns the exit status.
int runWindow(const QStringList& words, char* programName);

} // namespace traceloom
