#pragma once

#include "core/base/paths.h"
#include "core/formats/sources/input_file.h"
#include "core/model/diagnostic.h"

#include <filesystem>
#include <stop_token>
#include <vector>

namespace traceloom {

struct Discovery {
    std::vector<InputFile> files; // each once, in natural order of their paths
    std::vector<Diagnostic> diagnostics;
    std::vector<std::filesystem::path> indexes; // folders; their own files are not among the others
};

// Whether the path exists, or goes on into a file that may be an archive.
bool isPresent(const std::filesystem::path& path);

// Lists the files at and below `paths`. Links are followed, but no folder is entered twice.
Discovery discoverFiles(const std::vector<std::filesystem::path>& paths, const std::stop_token& stop = {});

std::optional<InputFile> regularFileAt(const std::filesystem::path& path);

} // namespace traceloom
