#include "app/cli/launcher.h"

namespace traceloom {

std::optional<Shard> parseShard(const QString& text)
{
    bool hasIndex = false;
    bool hasCount = false;
    const Shard shard{text.section('/', 0, 0).toUInt(&hasIndex), text.section('/', 1).toUInt(&hasCount)};
    return hasIndex && hasCount && shard.index < shard.count ? std::optional(shard) : std::nullopt;
}

Shard shardOfLauncher(const QProcessEnvironment& environment)
{
    // MPI's come first, since its tasks inherit Slurm's from the daemon that started them.
    std::vector<std::pair<QString, QString>> names{{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
                                                   {"PMI_RANK", "PMI_SIZE"},
                                                   {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"}};
    // A batch script itself is told that it is task 0 of many, and runs alone.
    if (environment.contains("SLURM_STEP_ID") || !environment.contains("SLURM_JOB_ID"))
        names.emplace_back("SLURM_PROCID", "SLURM_NTASKS");
    for (const auto& [index, count] : names) {
        if (const std::optional<Shard> shard = parseShard(environment.value(index) + '/' + environment.value(count)))
            return *shard;
    }
    return {};
}

} // namespace traceloom
