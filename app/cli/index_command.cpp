#include "app/cli/commands.h"
#include "app/cli/job_options.h"
#include "app/cli/launcher.h"
#include "app/cli/remote_options.h"
#include "app/cli/terminal.h"
#include "app/settings/settings.h"
#include "core/base/format.h"
#include "core/base/text.h"
#include "core/explorer/remote/job_hosts.h"
#include "core/explorer/residency.h"
#include "core/storage/index/cache.h"
#include "widgets/support/qt_text.h"

namespace traceloom {

void runIndex(const Arguments& arguments)
{
    JobRequest request{inputPaths(arguments.positional())};
    applyLoadOptions(arguments, request);
    const std::optional<QString> shardText = arguments.value("shard");
    const std::optional<Shard> shard =
        shardText ? parseShard(*shardText) : shardOfLauncher(QProcessEnvironment::systemEnvironment());
    if (!shard)
        arguments.reject("shard", "a task number from 0 and the number of tasks, such as 2/8");
    if (arguments.positional().isEmpty())
        throw WrongCall("Give at least one trace file or folder.");
    const std::optional<QString> output = arguments.value("output");
    if (output && output->isEmpty())
        arguments.reject("output", "a folder");

    LoadOptions& options = request.options;
    options.shard = *shard;
    options.indexFolder = output ? toPaths({*output}).front() : cacheFolderFor(Settings::cacheFolder(), request.inputs);
    options.isIndexInCache = !output;
    options.storesSlices = arguments.has("slices");
    if (!output && options.storesSlices) {
        options.cache = Settings::cacheFolder();
        options.cacheBytes = Settings().cacheBytes();
    }
    applyRemoteOptions(arguments, request.inputs, options);
    Explorer explorer(request);
    const LoadCounts counts = applyWithProgress(explorer).counts;
    const JobPtr job = explorer.job();
    if (counts.isWhole && job->ranks.empty())
        throw Failure("Nothing could be read.");
    if (remoteFailureOf(*job) != nullptr || isOffline(*job))
        throw Failure("The remote host has not sent the whole job, so no index was written.");
    if (const std::string notice = peakOverBudgetNotice(*job); !notice.empty())
        printProblem("warning", notice);

    if (arguments.has("quiet"))
        return;
    if (!job->connections.empty()) {
        printResult(printable(output ? pathText(options.indexFolder) : "The cache") + " holds " +
                    counted(std::ssize(job->ranks), "rank") + " from " + job->connections.front()->host() + ".\n");
        return;
    }
    std::string line = shard->count > 1
                           ? "Task " + std::to_string(shard->index) + " of " + std::to_string(shard->count) + " read "
                           : "Read ";
    line += counted(counts.read, "file") + "; " + formatCount(counts.owned - counts.read) + " needed no reading. " +
            printable(pathText(options.indexFolder));
    printResult(line + (counts.isWhole ? " holds " + counted(std::ssize(job->ranks), "rank") + ".\n"
                                       : " is incomplete until the other tasks finish.\n"));
}

} // namespace traceloom
