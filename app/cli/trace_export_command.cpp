#include "app/cli/commands.h"
#include "app/cli/open_job.h"
#include "app/cli/terminal.h"
#include "core/explorer/extract/extract.h"
#include "widgets/support/qt_text.h"

#include <csignal>
#include <future>

namespace traceloom {
namespace {

std::atomic<int> pendingSignal = 0;

// Ctrl+C would leave a large unfinished file behind, so the work is called off first.
void finishOrCallOff(const std::function<void(const std::stop_token&)>& work)
{
    std::vector<int> endings{SIGINT, SIGTERM};
#ifndef _WIN32
    endings.push_back(SIGHUP);
    std::signal(SIGXFSZ, SIG_IGN); // the write fails instead
#endif
    for (const int number : endings) {
        if (std::signal(number, [](int own) { pendingSignal = own; }) == SIG_IGN)
            std::signal(number, SIG_IGN);
    }
    std::stop_source stop;
    std::future<void> done = std::async(std::launch::async, work, stop.get_token());
    while (done.wait_for(std::chrono::milliseconds(50)) != std::future_status::ready) {
        if (pendingSignal != 0)
            stop.request_stop();
    }
    if (const int number = pendingSignal; number != 0) {
        std::signal(number, SIG_DFL);
        std::raise(number);
    }
    done.get();
}

} // namespace

void runTraceExport(const Arguments& arguments)
{
    const std::filesystem::path output = toPaths({arguments.value("output").value_or("")}).front();
    const std::optional<ExtractKind> kind = extractKindOf(output);
    if (!kind)
        throw WrongCall("Name what to write with -o FILE.json.gz, -o FOLDER/ or -o FILE.sqlite.");
    for (const std::filesystem::path& input : toPaths(arguments.positional().mid(1))) {
        if (std::error_code error; std::filesystem::equivalent(input, output, error))
            throw Failure(arguments.value("output").value_or("") + ": This is an input, and is not overwritten.");
    }
    const OpenJob opened(arguments, arguments.positional().mid(1), OpenJob::Purpose::Other);
    if (opened.job->isEmpty())
        throw Failure("Nothing could be read.");
    opened.warnOfUnusedComparison("An extract");
    ExtractOutcome outcome;
    opened.compute([&] {
        finishOrCallOff([&](const std::stop_token& stop) {
            outcome = writeExtract(output, *kind, {opened.job, opened.scope, opened.parameters},
                                   {stop, opened.execution.coverage});
        });
    });
    printDiagnostics(outcome.notes);
}

} // namespace traceloom
