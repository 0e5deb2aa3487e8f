#pragma once

#include "core/explorer/loading/load_options.h"
#include "core/storage/index/index_folder.h"

namespace traceloom {

struct PlannedInput {
    InputFile file;   // where it is, if it is present
    std::string name; // its path as the job gives it
    bool isPresent = true;
    std::shared_ptr<const IndexFolder> index; // that lists it, if any
    const ListedInput* listed = nullptr;
    bool writesEntry = false; // else the index is one of the inputs, and is left as it is
    bool wasMoved = false;    // since it was indexed
};

struct LoadPlan {
    std::string title;
    std::vector<PlannedInput> inputs;
    std::vector<Diagnostic> diagnostics; // each with its file
};

// Finds the files and the indexes at the paths, and the traces of those indexes. Writes the manifest that the options
// ask for. Throws Cancelled and, for `indexFolder` alone, IndexNotWritten.
LoadPlan planLoad(const std::vector<std::filesystem::path>& paths, const LoadOptions& options,
                  const std::stop_token& stop);

Diagnostic cacheNotWritten(const IndexNotWritten& failure);

} // namespace traceloom
