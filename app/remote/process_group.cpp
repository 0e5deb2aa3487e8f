#include "app/remote/process_group.h"

#ifndef _WIN32
#include <csignal>
#include <unistd.h>
#endif
#ifdef __linux__
#include <sys/prctl.h>
#endif

namespace traceloom {

void endWithParent()
{
#ifdef __linux__
    prctl(PR_SET_PDEATHSIG, SIGTERM);
#endif
}

#ifdef _WIN32

void startInOwnGroup(QProcess&) {}

void endProcess(QProcess& process, bool)
{
    process.kill();
    process.waitForFinished();
}

void endOwnGroup() {}

#else

void startInOwnGroup(QProcess& process)
{
    process.setChildProcessModifier([] {
        setsid();
        endWithParent();
    });
}

void endProcess(QProcess& process, bool hasOwnGroup)
{
    const auto id = pid_t(process.processId());
    for (const int signal : {SIGTERM, SIGKILL}) {
        if (id <= 0 || kill(hasOwnGroup ? -id : id, signal) != 0 || process.waitForFinished(1500))
            return;
    }
}

void endOwnGroup()
{
    // Only such a group is a session of its own. A shell's job is not.
    if (getpgrp() == getsid(0))
        kill(0, SIGTERM);
}

#endif

} // namespace traceloom
