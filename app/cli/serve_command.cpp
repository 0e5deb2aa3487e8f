#include "app/cli/commands.h"
#include "app/remote/process_group.h"
#include "app/settings/settings.h"
#include "core/base/text.h"
#include "core/explorer/serving/server.h"
#include "generated/build_info.h"
#include "widgets/selection/query_recipe.h"
#include "widgets/support/qt_text.h"

#include <csignal>
#include <future>

namespace traceloom {
namespace {

void launch(const std::string& launcher, const std::vector<std::string>& arguments, const std::stop_token& stop)
{
    const QStringList words =
        QProcess::splitCommand(toQt(launcher)) + QStringList(toQt(pathText(programPath()))) + toQtList(arguments);
    QProcess process;
    process.setStandardInputFile(QProcess::nullDevice());
    process.setProcessChannelMode(QProcess::MergedChannels);
    startInOwnGroup(process);
    process.start(words.front(), words.mid(1));
    const std::string name = "The launcher “" + launcher + "”";
    if (!process.waitForStarted(-1))
        throw std::runtime_error(
            name + " could not be started: " + process.errorString().toStdString() +
            ". A non-interactive shell may have a shorter PATH than a login shell, so give the launcher's full path.");
    QByteArray output;
    while (process.state() == QProcess::Running && !stop.stop_requested()) {
        process.waitForFinished(100);
        output = (output + process.readAll()).right(600);
    }
    endProcess(process, true);
    throwIfStopped(stop);
    if (process.exitStatus() != QProcess::NormalExit || process.exitCode() != 0)
        throw std::runtime_error(name + " ended with status " + std::to_string(process.exitCode()) +
                                 (output.trimmed().isEmpty() ? "." : ": " + output.simplified().toStdString()));
}

void writeToClient(std::string_view bytes)
{
    // Once the client is gone, the end of the input stops the work.
    std::fwrite(bytes.data(), 1, bytes.size(), stdout);
    std::fflush(stdout);
}

} // namespace

void runServer()
{
    if (isTerminal(stdin))
        throw WrongCall("--serve is for another Traceloom, which starts it through ssh. Open HOST:PATH there.");
#ifdef SIGPIPE
    std::signal(SIGPIPE, SIG_IGN);
#endif
    lowerThreadPriority();
    limitThreads(std::min(usableCores(), mostThreadsByDefault));
    auto server = std::make_unique<Server>(ServerSetup{programVersion, writeToClient, Settings::cacheFolder(),
                                                       Settings().cacheBytes(), queryFromRecipe, launch});
    std::mutex receiving;
    std::atomic<bool> hasHeard = false;
    const std::future<void> listening = std::async(std::launch::async, [&] {
        // Requests are short, and reading more than a byte could wait for the next.
        for (int read = 0; (read = std::getchar()) != EOF; hasHeard = true) {
            const auto byte = char(read);
            const std::lock_guard lock(receiving);
            server->receive({&byte, 1});
        }
    });
    while (listening.wait_for(longestSilence) == std::future_status::timeout && hasHeard.exchange(false)) {
    }
    const std::lock_guard noMore(receiving);
    // Work that hangs in a file system must not keep the program on a login node.
    const std::future<void> stopping = std::async(std::launch::async, [&] { server.reset(); });
    stopping.wait_for(std::chrono::seconds(4));
    std::_Exit(0);
}

} // namespace traceloom
