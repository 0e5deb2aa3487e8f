#include "app/cli/remote_options.h"

#include "app/cli/job_options.h"
#include "app/cli/terminal.h"
#include "app/settings/settings.h"
#include "core/base/text.h"
#include "core/explorer/loading/remote_loader.h"
#include "widgets/support/qt_text.h"

#include <QProcess>

#include <iostream>

namespace traceloom {

SshOptions sshOptions(const Arguments& arguments)
{
    SshOptions options{
        .command = QProcess::splitCommand(arguments.value("ssh").value_or("ssh")),
        .program = arguments.value("remote-program").value_or(""),
        .launcher = arguments.value("remote-launcher").value_or("").trimmed(),
        .limits = {threadsOption(arguments, "remote-threads"), memoryOption(arguments, "remote-memory")}};
    if (options.command.isEmpty())
        arguments.reject("ssh", "a command, such as “ssh -p 2222”");
    if (arguments.has("remote-launcher") && QProcess::splitCommand(options.launcher).isEmpty())
        arguments.reject("remote-launcher", "a command, such as “srun -n 16”");
    return options;
}

void applyRemoteOptions(const Arguments& arguments, const Paths& paths, LoadOptions& load)
{
    SshOptions options = sshOptions(arguments);
    if (load.hosts || hostsAmong(paths).empty())
        return;
    options.onNotice = [](const std::string& text) {
        if (!text.empty())
            printProblem("note", "ssh says: " + text);
    };
    const LoadOptions ofWindow = Settings().loadOptions();
    load.hosts = hostsOverSsh(options);
    load.remoteCache = ofWindow.remoteCache;
    load.cacheBytes = ofWindow.cacheBytes;
}

void requireConsent(const Arguments& arguments, const std::vector<std::string>& hosts)
{
    for (const std::string& host : hosts) {
        if (arguments.values("allow-host").contains(toQt(host)))
            continue;
        std::string answer;
        if (isTerminal(stdin) && isTerminal(stderr)) {
            std::cerr << "This view opens a job on " << printable(host) << ". Connect to it with ssh? [y/N] ";
            std::getline(std::cin, answer);
        }
        if (const std::string word = toLower(trimmed(answer)); word != "y" && word != "yes")
            throw Failure(
                QString("This view opens a job on %1. To let it connect, add --allow-host %1.").arg(toQt(host)));
    }
}

} // namespace traceloom
