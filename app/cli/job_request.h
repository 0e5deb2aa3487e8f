#pragma once

#include "app/cli/arguments.h"
#include "app/storage/saved_view.h"

namespace traceloom {

inline const QStringList jobOptions{"ranks", "steps", "range", "threads", "rules"};

// The job that a command works on, and the part of it.
struct RequestedJob {
    JobPtr job; // may have no ranks; its diagnostics have been printed
    Scope scope;
    Execution execution;
    std::optional<SavedView> view; // if the path was a saved view
};

WorkRules rulesOption(const Arguments& arguments);

// Checks the options before it reads any trace.
RequestedJob loadRequestedJob(const Arguments& arguments, const QStringList& paths, bool withIndexes);

} // namespace traceloom
