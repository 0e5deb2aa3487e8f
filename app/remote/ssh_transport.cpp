#include "app/remote/ssh_transport.h"

#include "app/remote/process_group.h"
#include "core/explorer/remote/wire.h"
#include "generated/build_info.h"

#include <QElapsedTimer>

#include <condition_variable>
#include <thread>

namespace traceloom {
namespace {

// One word for sh, bash, zsh, csh and fish.
QString shellWord(QString text)
{
    return '\'' + text.replace('\'', R"('"'"')") + '\'';
}

// No path is in it: those travel in the protocol.
QString remoteCommandFor(const QString& program)
{
    // A command's shell reads no profile, and so its PATH often lacks the folder in which the installer puts the link.
    if (program.isEmpty())
        return "sh -c " + shellWord(QString("PATH=$PATH:$HOME/.local/bin; exec traceloom ") + serveOption);
    const QString word = program.startsWith("~/")  ? "~/" + shellWord(program.mid(2))
                         : program.startsWith('-') ? shellWord("./" + program)
                                                   : shellWord(program);
    return word + ' ' + serveOption;
}

QStringList sshArgumentsFor(const SshOptions& options, QString host)
{
    // As scp does, it opens none of the ports that the user's config forwards for a login.
    const QStringList own{"-T", "-x", "-oClearAllForwardings=yes", "-oRemoteCommand=none", "-oServerAliveInterval=15"};
    return options.command.mid(1) + own + QStringList{host.remove('[').remove(']'), remoteCommandFor(options.program)};
}

// A QProcess belongs to one thread, and the commands have no event loop. So it has a thread of its own, which polls.
class SshTransport final : public Transport {
public:
    SshTransport(SshOptions options, const std::string& host, TransportEvents events)
        : m_options(std::move(options)), m_host(QString::fromStdString(host)), m_events(std::move(events)),
          m_thread([this](const std::stop_token& stop) { run(stop); })
    {
    }

    void send(std::string bytes) override
    {
        const std::lock_guard lock(m_mutex);
        m_outgoing += bytes;
        m_hasOutgoing.notify_one();
    }

    void close() override { m_thread.request_stop(); }

private:
    void run(const std::stop_token& stop)
    {
        QProcess ssh;
        if (!m_options.askpass.isEmpty())
            leaveQuestionsToAskpass(ssh);
        ssh.start(m_options.command.front(), sshArgumentsFor(m_options, m_host));
        if (!ssh.waitForStarted(-1)) {
            m_events.ended({.wasStarted = false,
                            .errors = QString("“%1” could not be started: %2.")
                                          .arg(m_options.command.front(), ssh.errorString())
                                          .toStdString()});
            return;
        }
        m_sinceTraffic.start();
        m_sinceSignOfLife.start();
        while (!stop.stop_requested() && ssh.state() == QProcess::Running)
            exchangeBytes(ssh, stop);
        if (stop.stop_requested()) {
            // The host's program ends with its input, and takes a launcher with it.
            ssh.closeWriteChannel();
            if (constexpr int graceMilliseconds = 200; !ssh.waitForFinished(graceMilliseconds))
                endProcess(ssh, !m_options.askpass.isEmpty());
            return;
        }
        takeOutput(ssh);
        m_events.ended(
            {.status = ssh.exitStatus() == QProcess::NormalExit ? std::optional(ssh.exitCode()) : std::nullopt,
             .errors = m_errors.toStdString()});
    }

    void leaveQuestionsToAskpass(QProcess& ssh) const
    {
        QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
        environment.insert("SSH_ASKPASS", m_options.askpass);
        environment.insert("SSH_ASKPASS_REQUIRE", "force");
        environment.insert(askpassVariable, m_host);
        ssh.setProcessEnvironment(environment);
        startInOwnGroup(ssh); // without a terminal, also an ssh before 8.4 uses the dialog
    }

    void exchangeBytes(QProcess& ssh, const std::stop_token& stop)
    {
        using namespace std::chrono_literals;
        const bool isIdle = m_sinceTraffic.hasExpired(500);
        std::unique_lock lock(m_mutex);
        if (isIdle)
            m_hasOutgoing.wait_for(lock, stop, 100ms, [this] { return !m_outgoing.empty(); });
        std::string outgoing = std::exchange(m_outgoing, {});
        lock.unlock();
        if (m_hasOutput && m_sinceSignOfLife.hasExpired(std::chrono::milliseconds(longestSilence).count() / 10)) {
            outgoing += signOfLife();
            m_sinceSignOfLife.start();
        }
        if (!outgoing.empty()) {
            ssh.write(outgoing.data(), std::ssize(outgoing));
            m_sinceTraffic.start();
        }
        if (!ssh.waitForReadyRead(3) && ssh.error() != QProcess::Timedout)
            ssh.waitForFinished(3);
        takeOutput(ssh);
    }

    void takeOutput(QProcess& ssh)
    {
        constexpr qsizetype mostErrorBytes = 4096;
        if (const QByteArray bytes = ssh.readAllStandardOutput(); !bytes.isEmpty()) {
            m_hasOutput = true;
            if (std::exchange(m_hasTold, false))
                m_options.onNotice({});
            m_errors.clear(); // such as a message of the day
            m_sinceTraffic.start();
            m_events.received({bytes.data(), std::size_t(bytes.size())});
        }
        if (const QByteArray errors = ssh.readAllStandardError(); !errors.isEmpty()) {
            m_errors = (m_errors + errors).right(mostErrorBytes);
            m_untold = (m_untold + errors).right(mostErrorBytes);
            m_sinceErrors.start();
        }
        // It may be an address at which to confirm the login.
        if (!m_hasOutput && !m_untold.isEmpty() && m_sinceErrors.hasExpired(2000) && m_options.onNotice) {
            m_options.onNotice(std::exchange(m_untold, {}).simplified().toStdString());
            m_hasTold = true;
        }
    }

    const SshOptions m_options;
    const QString m_host;
    const TransportEvents m_events;
    QElapsedTimer m_sinceTraffic;
    QElapsedTimer m_sinceSignOfLife;
    QElapsedTimer m_sinceErrors;
    QByteArray m_errors;
    QByteArray m_untold;
    bool m_hasOutput = false;
    bool m_hasTold = false;

    std::mutex m_mutex;
    std::condition_variable_any m_hasOutgoing;
    std::string m_outgoing;
    std::jthread m_thread;
};

} // namespace

Dial sshDial(const SshOptions& options)
{
    return [options](const std::string& host, TransportEvents events) {
        return std::make_unique<SshTransport>(options, host, std::move(events));
    };
}

std::shared_ptr<RemoteHosts> hostsOverSsh(const SshOptions& options, Dial dial)
{
    return std::make_shared<RemoteHosts>(RemoteSetup{dial ? std::move(dial) : sshDial(options), programVersion,
                                                     options.program.toStdString(), options.launcher.toStdString(),
                                                     options.limits});
}

} // namespace traceloom
