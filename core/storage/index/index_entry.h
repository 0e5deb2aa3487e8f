#pragma once

#include "core/formats/sources/input_file.h"
#include "core/model/loaded_file.h"

namespace traceloom {

// What tells that a file has changed.
struct FileStamp {
    std::uint64_t bytes = 0;
    std::int64_t modified = 0; // in nanoseconds of Unix time
    std::uint64_t edges = 0;   // a hash of its first and last bytes, which in gzip are a checksum of all

    bool operator==(const FileStamp&) const = default;
};

FileStamp stampOf(const InputFile& file);

// What came of one input: usually one rank, without its slices.
struct IndexEntry {
    FileStamp stamp;
    std::string settings; // under which it was read
    std::vector<LoadedFile> files;
    bool hasSideFiles = false; // those are not kept
};

// Paths are stored relative to `inputPath`, so that an entry does not depend on where its input lay.
std::string encodeEntry(const IndexEntry& entry, const std::string& inputPath);
// Throws BadEncoding.
IndexEntry decodeEntry(std::string_view bytes, const std::string& inputPath);

} // namespace traceloom
