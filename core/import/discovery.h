#pragma once

#include "core/model/diagnostic.h"

#include <filesystem>
#include <stop_token>
#include <vector>

namespace traceloom {

struct InputFile {
    std::filesystem::path path;
    std::uint64_t bytes = 0;
};

struct Discovery {
    std::vector<InputFile> files; // each once, in natural order of their paths
    std::vector<Diagnostic> diagnostics;
};

// Lists the files at and below `paths`. Links are followed, but no folder is entered twice.
Discovery discoverFiles(const std::vector<std::filesystem::path>& paths, const std::stop_token& stop = {});

} // namespace traceloom
