#pragma once

#include "tests/support/traces.h"

#include <QProcess>

namespace traceloom::test {

// OpenSSH's server on a loopback port, for this user, with keys, a cache and settings of its own. The client's config
// knows it as "cluster", as "stranger" with a key that it refuses, and as "guarded" with an unknown host key and a key
// whose passphrase is "open sesame".
class SshServer {
public:
    SshServer();
    ~SshServer();

    QStringList command() const { return {"ssh", "-F", m_folder.path("ssh_config")}; }
    // For traceloom. `program` is the one on the host.
    QStringList options(const QString& program = TRACELOOM_PROGRAM) const;
    // An executable of that content, beside the keys.
    QString script(const QString& name, const QString& lines) const;
    QString path(const QString& name) const { return m_folder.path(name); }

    int loginCount() const;
    // The ids of the processes that the logins have started and that still run.
    QList<qint64> remoteProcesses() const;

private:
    void makeKey(const QString& name, const QString& passphrase = {}) const;

    Folder m_folder;
    QProcess m_server;
};

} // namespace traceloom::test
