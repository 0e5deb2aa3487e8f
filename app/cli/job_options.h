#pragma once

#include "app/cli/arguments.h"
#include "core/analysis/engine/table_writer.h"
#include "core/explorer/explorer.h"
#include "core/model/scope.h"

// The options that several commands share.
namespace traceloom {

TableFormat tableFormatOption(const Arguments& arguments);
WorkRules rulesOption(const Arguments& arguments);
unsigned threadsOption(const Arguments& arguments, const QString& option = "threads");
std::uint64_t memoryOption(const Arguments& arguments, const QString& option = "memory"); // 0 if it is not given
// From --ranks, --steps and --range, whose times count from the job's start.
Scope scopeOptions(const Arguments& arguments);
// Puts --rules, --set and --memory on top of the request, and obeys --threads.
void applyLoadOptions(const Arguments& arguments, JobRequest& request);
// The same for --against, or --baseline, and --align-step.
void applyComparisonOptions(const Arguments& arguments, JobRequest& request);

} // namespace traceloom
