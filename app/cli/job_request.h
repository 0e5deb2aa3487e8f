#pragma once

#include "app/cli/arguments.h"
#include "app/storage/saved_view.h"
#include "core/analysis/engine/parameters.h"
#include "core/explorer/loading/load_options.h"

namespace traceloom {

inline const QStringList jobOptions{"ranks", "steps", "range",   "threads",   "memory",
                                    "rules", "set",   "against", "align-step"};

// The job that a command works on, and the part of it.
struct RequestedJob {
    JobPtr job; // may have no ranks; its diagnostics have been printed
    Scope scope;
    Execution execution;
    Parameters parameters;
    std::optional<SavedView> view; // if the path was a saved view
};

WorkRules rulesOption(const Arguments& arguments);
std::uint64_t memoryOption(const Arguments& arguments); // 0 if it is not given
// From --rules, --set, --threads and --memory, on top of what is passed in.
LoadOptions requestedLoadOptions(const Arguments& arguments, Parameters& parameters, const WorkRules& laterRules = {});
// Tells of the ranks that the execution's work left out.
void warnOfRanksLeftOut(const Execution& execution);

// Checks the options before it reads any trace.
RequestedJob loadRequestedJob(const Arguments& arguments, const QStringList& paths, bool withLayouts);

// Whole or not at all, and never over one of the job's own files. Throws Failure.
void writeOutput(const QString& path, const QByteArray& content, const Job& job);

} // namespace traceloom
