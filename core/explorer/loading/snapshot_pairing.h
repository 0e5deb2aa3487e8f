#pragma once

#include "core/model/loaded_file.h"

#include <map>

namespace traceloom {

// Moves the memory snapshots out of the files.
std::vector<LoadedFile> takeSnapshots(std::vector<LoadedFile>& files);

// The snapshot of each rank. A snapshot names none, so its path decides, or else the order of the files and of the
// job's ranks. Of several, the latest is taken. The job gets the files' diagnostics.
std::map<int, const LoadedFile*> snapshotsByRank(std::span<const LoadedFile> snapshots, Job& job);

// Reports snapshots that share no time with each other, or with the traces.
void reportSnapshotsOfOtherTimes(Job& job);

} // namespace traceloom
