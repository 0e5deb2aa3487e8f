#pragma once

#include <cstdint>
#include <filesystem>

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

} // namespace traceloom
