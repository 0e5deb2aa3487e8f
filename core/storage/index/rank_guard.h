#pragma once

#include "core/storage/index/index_folder.h"

// A user's index may be all that is left of a rank. These two throw IndexNotWritten before it would lose one.
namespace traceloom {

// Each rank in the folder must have its trace among the inputs: at the place where it lay, or as a copy. `former` is
// unset if the folder has no sound manifest, and `root` is that of the new one.
void requireTracesOfRanks(const std::filesystem::path& folder, const std::optional<IndexFolder>& former,
                          std::span<const InputFile> inputs, std::span<const FileStamp> knownStamps,
                          const std::string& root);

// For an entry that is about to replace the one at `path`.
void requireSameRanks(const std::filesystem::path& path, const IndexEntry& entry, const std::string& inputPath);

} // namespace traceloom
