#pragma once

#include "core/base/parallel.h"
#include "core/model/loaded_file.h"

namespace traceloom {

struct AssemblyOptions {
    // A job in mid-load shows one capture of each rank, and does not speak of ranks that may yet come.
    bool isFinal = true;
    bool withLayouts = false;
    Execution execution;
    JobSettings settings;
    // Makes one of the captures of a rank. Unset, it takes all of them to be in memory.
    std::function<LoadedFile(std::span<const LoadedFile* const>)> join;
};

// Numbers the ranks, joins the captures of each, and gathers the diagnostics under their files' names.
Job assembleJob(std::string title, std::span<const LoadedFile> loaded, const AssemblyOptions& options);

} // namespace traceloom
