#include "app/cli/launcher.h"

#include <QCoreApplication>
#include <QFile>

#include <filesystem>

namespace traceloom {
namespace {

// The ids above are of a batch script, salloc's shell and the like. Slurm prints them with a sign or without.
constexpr unsigned highestOrdinaryStep = 0xFFFFFFF0;

bool isInOrdinaryStep(const QProcessEnvironment& environment)
{
    if (!environment.contains("SLURM_STEP_ID"))
        return environment.contains("SLURM_STEP_NUM_TASKS") || !environment.contains("SLURM_JOB_ID");
    bool isUnsigned = false;
    return environment.value("SLURM_STEP_ID").toUInt(&isUnsigned) <= highestOrdinaryStep && isUnsigned;
}

// A batch script keeps the variables of the step from which it was submitted.
bool isBatchScript(const QString& process)
{
    QFile command("/proc/" + process + "/cmdline");
    return command.open(QIODevice::ReadOnly) && command.readAll().contains("/slurm_script");
}

// The shell of `srun --pty` is task 0 of many, and the others have ended. Steps that start from it keep its
// SLURM_PTY_PORT, but their tasks read from pipes. In doubt it is that shell: to read all files is only slower.
bool isInteractiveShell(const QString& process)
{
    std::error_code error;
    const std::string input = std::filesystem::read_symlink("/proc/" + process.toStdString() + "/fd/0", error).string();
    return process.toLongLong() != QCoreApplication::applicationPid() && !input.starts_with("pipe:");
}

// Whether this command runs once, whatever number of tasks Slurm's variables give.
bool slurmRunsItOnce(const QProcessEnvironment& environment)
{
    if (!isInOrdinaryStep(environment))
        return true;
    const QString task = environment.value("SLURM_TASK_PID");
    return environment.value("SLURM_PROCID") == "0" &&
           (isBatchScript(task) || (environment.contains("SLURM_PTY_PORT") && isInteractiveShell(task)));
}

// `srun --mpi=pmi2` repeats its numbers in PMI's variables. MPICH's mpiexec sets them too, and one more.
bool isPmiOfSlurm(const QProcessEnvironment& environment)
{
    return environment.value("PMI_RANK") == environment.value("SLURM_PROCID") &&
           environment.value("PMI_SIZE") == environment.value("SLURM_STEP_NUM_TASKS") &&
           !environment.contains("MPI_LOCALRANKID");
}

} // namespace

std::optional<Shard> parseShard(const QString& text)
{
    bool hasIndex = false;
    bool hasCount = false;
    const Shard shard{text.section('/', 0, 0).toUInt(&hasIndex), text.section('/', 1).toUInt(&hasCount)};
    return hasIndex && hasCount && shard.index < shard.count ? std::optional(shard) : std::nullopt;
}

Shard shardOfLauncher(const QProcessEnvironment& environment)
{
    const auto shardIn = [&](const char* index, const char* count) {
        return parseShard(environment.value(index) + '/' + environment.value(count));
    };
    // MPI's come first, since its tasks inherit Slurm's from the daemon that started them.
    if (const std::optional<Shard> shard = shardIn("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"))
        return *shard;
    const bool runsOnce = slurmRunsItOnce(environment);
    if (const std::optional<Shard> shard = shardIn("PMI_RANK", "PMI_SIZE");
        shard && !(runsOnce && isPmiOfSlurm(environment)))
        return *shard;
    if (runsOnce)
        return {};
    if (const std::optional<Shard> shard = shardIn("SLURM_PROCID", "SLURM_STEP_NUM_TASKS"))
        return *shard;
    return shardIn("SLURM_PROCID", "SLURM_NTASKS").value_or(Shard());
}

} // namespace traceloom
