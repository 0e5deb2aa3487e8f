#pragma once

#include "core/explorer/loading/load_options.h"

#include <QProcessEnvironment>

namespace traceloom {

// "2/8"; unset unless the first is below the second.
std::optional<Shard> parseShard(const QString& text);
// This process's place among those that mpirun or srun started. It is the only one of one if neither did, and where
// Slurm's variables describe a batch script or an interactive shell, whose commands run once.
Shard shardOfLauncher(const QProcessEnvironment& environment);

} // namespace traceloom
