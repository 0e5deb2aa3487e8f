#pragma once

#include "core/model/diagnostic.h"

#include <filesystem>
#include <stop_token>
#include <vector>

namespace traceloom {

struct InputFile {
    std::filesystem::path path;
    std::uint64_t bytes = 0;
    bool wasNamed = false; // by the user, and not found in a folder
    // If the user's path went on into the file, as in "traces.zip/run1": that rest.
    std::filesystem::path inside;
    std::int64_t modified = 0; // in nanoseconds of Unix time
    bool isStream = false;
};

struct Discovery {
    std::vector<InputFile> files; // each once, in natural order of their paths
    std::vector<Diagnostic> diagnostics;
    std::vector<std::filesystem::path> indexes; // folders; their own files are not among the others
};

// Whether the path exists, or goes on into a file that may be an archive.
bool isPresent(const std::filesystem::path& path);

// Lists the files at and below `paths`. Links are followed, but no folder is entered twice.
Discovery discoverFiles(const std::vector<std::filesystem::path>& paths, const std::stop_token& stop = {},
                        unsigned threads = 0);

std::optional<InputFile> regularFileAt(const std::filesystem::path& path);
// Normalised, and with no separator at its end.
std::filesystem::path absolutePath(const std::filesystem::path& path);
// Takes absolute paths, at least one.
std::filesystem::path commonFolder(const std::vector<std::filesystem::path>& files);

} // namespace traceloom
