#pragma once

#include "core/explorer/sql/job_rows.h"

#include <filesystem>

namespace traceloom {

// Makes a database with the tables of the slices, and returns how many slices it has. Throws std::system_error if it
// cannot be written.
std::int64_t writeSqliteExtract(const std::filesystem::path& file, const QueryInputs& inputs,
                                const Execution& execution);

} // namespace traceloom
