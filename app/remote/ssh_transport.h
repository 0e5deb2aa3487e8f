#pragma once

#include "core/explorer/remote/connection.h"

#include <QStringList>

namespace traceloom {

constexpr const char* serveOption = "--serve";
// Set for ssh, and so for this program when ssh runs it to ask a question.
constexpr const char* askpassVariable = "TRACELOOM_ASKPASS";

struct SshOptions {
    QStringList command{"ssh"};
    QString program; // on the host; empty for the usual places
    QString launcher;
    RemoteLimits limits;
    QString askpass; // the program that asks ssh's questions; empty leaves them to the terminal
    // Hears, on any thread, what ssh prints while it keeps the user waiting, and an empty text once that is over.
    std::function<void(const std::string&)> onNotice;
};

Dial sshDial(const SshOptions& options);
std::shared_ptr<RemoteHosts> hostsOverSsh(const SshOptions& options, Dial dial = {});

} // namespace traceloom
