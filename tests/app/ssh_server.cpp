#include "tests/app/ssh_server.h"

#include "tests/app/program_runner.h"

#include <QDir>
#include <QTest>

#include <netinet/in.h>
#include <unistd.h>

namespace traceloom::test {
namespace {

QByteArray bytesOfFile(const QString& path)
{
    QFile file(path);
    return file.open(QIODevice::ReadOnly) ? file.readAll() : QByteArray();
}

int freeLoopbackPort()
{
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    const int probe = socket(AF_INET, SOCK_STREAM, 0);
    const bool isBound = bind(probe, reinterpret_cast<sockaddr*>(&address), size) == 0 &&
                         getsockname(probe, reinterpret_cast<sockaddr*>(&address), &size) == 0;
    close(probe);
    if (!isBound)
        throw std::runtime_error("there is no free port");
    return ntohs(address.sin_port);
}

} // namespace

SshServer::SshServer()
{
    for (const char* name : {"host_key", "key", "other_key"})
        makeKey(name);
    makeKey("guarded_key", "open sesame");
    m_folder.write("authorized", (bytesOfFile(path("key.pub")) + bytesOfFile(path("guarded_key.pub"))).toStdString());
    m_folder.write("known", "loopback " + bytesOfFile(path("host_key.pub")).toStdString());
    const QString port = QString::number(freeLoopbackPort());
    m_folder.write("sshd_config", QString("ListenAddress 127.0.0.1:%2\nHostKey %1/host_key\nPidFile none\n"
                                          "AuthorizedKeysFile %1/authorized\nAuthenticationMethods publickey\n"
                                          "StrictModes no\nUsePAM no\nPermitRootLogin yes\nPermitUserRC no\n"
                                          "SetEnv HOME=%1 XDG_CACHE_HOME=%1/cache XDG_CONFIG_HOME=%1/config\n")
                                      .arg(m_folder.path(), port)
                                      .toStdString());
    m_folder.write("ssh_config", QString("Host cluster\n IdentityFile %1/key\n"
                                         "Host stranger\n IdentityFile %1/other_key\n"
                                         "Host guarded\n IdentityFile %1/guarded_key\n UserKnownHostsFile %1/unknown\n"
                                         "Host *\n HostName 127.0.0.1\n Port %2\n HostKeyAlias loopback\n"
                                         " UserKnownHostsFile %1/known\n GlobalKnownHostsFile /dev/null\n"
                                         " IdentitiesOnly yes\n IdentityAgent none\n KexAlgorithms curve25519-sha256\n")
                                     .arg(m_folder.path(), port)
                                     .toStdString());
    if (geteuid() == 0)
        QDir().mkpath("/run/sshd"); // which a server that root runs insists on
    m_server.start("/usr/sbin/sshd", {"-D", "-f", path("sshd_config"), "-E", path("log")});
    if (!QTest::qWaitFor([this] { return bytesOfFile(path("log")).contains("Server listening"); }, 20'000))
        throw std::runtime_error("sshd did not start: " + bytesOfFile(path("log")).toStdString());
}

SshServer::~SshServer()
{
    m_server.terminate();
    m_server.waitForFinished();
}

void SshServer::makeKey(const QString& name, const QString& passphrase) const
{
    if (runToEnd("ssh-keygen", {"-q", "-t", "ed25519", "-a", "1", "-N", passphrase, "-f", path(name)}).status != 0)
        throw std::runtime_error("ssh-keygen failed");
}

QStringList SshServer::options(const QString& program) const
{
    const QStringList own{"--ssh", '"' + command().join("\" \"") + '"'};
    return program.isEmpty() ? own : own + QStringList{"--remote-program", program};
}

QString SshServer::script(const QString& name, const QString& lines) const
{
    QString file = m_folder.write(name, "#!/bin/sh\n" + lines.toStdString() + "\n");
    QFile::setPermissions(file, QFile::ReadOwner | QFile::WriteOwner | QFile::ExeOwner);
    return file;
}

int SshServer::loginCount() const
{
    return int(bytesOfFile(path("log")).count("Accepted publickey"));
}

QList<qint64> SshServer::remoteProcesses() const
{
    QList<qint64> ids;
    for (const QString& name : QDir("/proc").entryList({"[0-9]*"}, QDir::Dirs)) {
        if (bytesOfFile("/proc/" + name + "/environ").contains(("XDG_CACHE_HOME=" + path("cache")).toUtf8()))
            ids << name.toLongLong();
    }
    return ids;
}

} // namespace traceloom::test
