#pragma once

#include "core/explorer/sql/job_rows.h"

#include <filesystem>

namespace traceloom {

enum class ExtractKind : std::uint8_t { Json, GzippedJson, Folder, Sqlite };

// By its ending, or as a folder. Unset if it tells none.
std::optional<ExtractKind> extractKindOf(const std::filesystem::path& path);

struct ExtractOutcome {
    std::int64_t rankCount = 0;
    std::int64_t sliceCount = 0;
    std::vector<Diagnostic> notes; // on what it lacks
};

// Writes the scope whole or not at all, going through the ranks one at a time. A folder that is there is replaced only
// if it holds nothing but an earlier extract. Throws std::runtime_error with a sentence, and Cancelled.
ExtractOutcome writeExtract(const std::filesystem::path& path, ExtractKind kind, const QueryInputs& inputs,
                            const Execution& execution);

// Throws std::runtime_error if the path is one of the job's own files, or an archive that holds one.
void refuseInput(const std::filesystem::path& path, const Job& job);

} // namespace traceloom
