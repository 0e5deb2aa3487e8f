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

// What another Traceloom starts on the host of a job. It ends the process once its input has ended.
[[noreturn]] void runServer();
// What ssh starts to ask the user a question.
int runAskpass(const QString& prompt, char* programName);

} // namespace traceloom
