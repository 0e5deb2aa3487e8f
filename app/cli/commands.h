#pragma once

#include "app/cli/arguments.h"

// Each throws Failure or WrongCall. Those that return a number return the exit status.
namespace traceloom {

void runReport(const Arguments& arguments);
void runSql(const Arguments& arguments);
void runStacks(const Arguments& arguments);
void runIndex(const Arguments& arguments);
void runExport(const Arguments& arguments, char* programName);
void runTraceExport(const Arguments& arguments);
int runCheck(const Arguments& arguments);
int runWindow(const Arguments& arguments, char* programName);

} // namespace traceloom
