#pragma once

#include "core/formats/importer.h"
#include "core/formats/sources/input_file.h"
#include "core/model/loaded_file.h"

namespace traceloom {

// What tells that a file has changed.
struct FileStamp {
    std::uint64_t bytes = 0;
    std::int64_t modified = 0; // in nanoseconds of Unix time
    std::uint64_t edges = 0;   // a hash of its first and last bytes, which in gzip are a checksum of all

    bool operator==(const FileStamp&) const = default;
    bool seemsACopyOf(const FileStamp& other) const { return bytes == other.bytes && edges == other.edges; }
};

FileStamp stampOf(const InputFile& file);
// Of all its bytes; 0 if it cannot be read.
std::uint64_t checksumOfFile(const std::filesystem::path& path);

// What the user chose that decides what a file is read as.
struct ReadingSettings {
    std::string rules; // as their file would hold them; empty if there are none
    bool hasRankPerProcess = false;
    std::optional<bool> isLeafFirst;
    bool keepsFilesWhole = false;
    std::string stepMarker;

    bool operator==(const ReadingSettings&) const = default;
};

// All but the trace that decides a summary. One with another key never stands in for a trace that is there.
struct SummaryKey {
    std::uint64_t code = 0; // see codeVersion(); 0 in version 1
    ReadingSettings settings;

    bool operator==(const SummaryKey&) const = default;
};

// For what this program reads under these options.
SummaryKey summaryKeyFor(const ImportOptions& options);

// What came of one input, or of the joined captures of a rank: usually one rank, without its slices.
struct IndexEntry {
    FileStamp stamp;
    SummaryKey key;
    std::vector<LoadedFile> files;
    bool hasSideFiles = false;            // those are not kept
    std::vector<FileStamp> captureStamps; // where captures are joined: of the input of each
    std::uint64_t copyChecksum = 0;       // of a side file that the index holds a copy of

    std::int64_t rankCount() const;
};

// What names and marks the file with the slices of one of an entry's ranks.
struct SlicesKey {
    std::uint64_t identity = 0;
    std::string fileName;
};

// For the nth rank that has the path of `file`, which must have its summary.
SlicesKey slicesKeyOf(const IndexEntry& entry, const LoadedFile& file, std::size_t nth, const std::string& inputPath);
// For all its ranks, in their order.
std::vector<SlicesKey> slicesKeysOf(const IndexEntry& entry, const std::string& inputPath);

// The start of a name in an index: the name of that file, safe on every system, and a hash.
std::string nameInIndex(const std::string& path, std::uint64_t hash);
std::string hashName(std::uint64_t hash);

// Paths are stored relative to `inputPath`, so that an entry does not depend on where its input lay.
std::string encodeEntry(const IndexEntry& entry, const std::string& inputPath);
// Throws BadEncoding.
IndexEntry decodeEntry(std::string_view bytes, const std::string& inputPath);

} // namespace traceloom
