#pragma once

#include "core/model/loaded_file.h"

namespace traceloom {

// The folders just below the traces' common one, if they hold different runs: the same rank twice, or, where
// no rank is named, recordings that do not meet in time. Otherwise none.
std::vector<Run> findRuns(std::span<const LoadedFile> files);

} // namespace traceloom
