#pragma once

#include "core/storage/files/whole_file.h"

#include <cstdint>

namespace traceloom {

// The container of an index's manifest and summaries: a signature, the format's version, a checksum and a zstd frame.

constexpr std::uint32_t indexVersion = 3;
constexpr std::string_view manifestName = "job.traceloom-index";
constexpr std::string_view summaryEnding = ".traceloom-summary";
constexpr std::string_view slicesEnding = ".traceloom-slices";
constexpr std::string_view copyEnding = ".traceloom-copy"; // of a folder

// The text is a phrase without the file's name.
struct DamagedIndex : std::runtime_error {
    using std::runtime_error::runtime_error;
};

// A later Traceloom wrote it.
struct NewerIndex : DamagedIndex {
    NewerIndex() : DamagedIndex("its format needs a newer Traceloom") {}
};

// The text is a sentence that names the file.
struct IndexNotWritten : std::runtime_error {
    using std::runtime_error::runtime_error;
};

struct SealedContent {
    std::string bytes;
    std::uint32_t version = indexVersion;

    bool operator==(const SealedContent&) const = default;
};

// Unset if there is no such file. Throws DamagedIndex.
std::optional<SealedContent> readSealedFile(const std::filesystem::path& path);
// Whole or not at all, whoever else writes the same file. Throws IndexNotWritten.
void writeSealedFile(const std::filesystem::path& path, const SealedContent& content);
// The same for any file of an index.
void writeIndexFile(const std::filesystem::path& path, const std::function<void(const ByteSink&)>& write);
// Removes what killed writers left. A writer that is still at work begins its file again.
void removeUnfinishedFiles(const std::filesystem::path& folder);

} // namespace traceloom
