#include "app/remote/ssh_transport.h"
#include "core/analysis/registry.h"
#include "core/explorer/residency.h"
#include "tests/benchmarks/benchmarks.h"
#include "tests/support/loopback_host.h"

#include <QDirIterator>
#include <QProcess>

namespace traceloom::bench {
namespace {

// 10 MB/s towards the client, and 50 ms for a round trip.
class SlowLink final : public Transport {
public:
    SlowLink(const Dial& dial, const std::string& host, const TransportEvents& events)
        : m_down([events](std::string_view stamped) { deliver(stamped, events.received); }),
          m_fast(dial(host, {[this](std::string_view bytes) { receive(bytes); }, events.ended})),
          m_up([this](std::string_view stamped) {
              deliver(stamped, [this](std::string_view bytes) { m_fast->send(std::string(bytes)); });
          })
    {
    }

    void send(std::string bytes) override { m_up.send(stampedWith(Clock::now(), bytes)); }
    void close() override { m_fast->close(); }

private:
    using Clock = std::chrono::steady_clock;

    static std::string stampedWith(Clock::time_point sent, std::string_view bytes)
    {
        return encoded(std::tuple(sent.time_since_epoch().count(), std::string(bytes)));
    }

    static void deliver(std::string_view stamped, const std::function<void(std::string_view)>& take)
    {
        if (stamped.empty())
            return;
        const auto [sent, bytes] = Decoder(stamped).take<std::pair<Clock::rep, std::string>>();
        std::this_thread::sleep_until(Clock::time_point(Clock::duration(sent)) + std::chrono::milliseconds(25));
        take(bytes);
    }

    void receive(std::string_view bytes)
    {
        m_isBusyUntil = std::max(m_isBusyUntil, Clock::now()) + std::chrono::nanoseconds(100 * bytes.size());
        m_down.send(stampedWith(m_isBusyUntil, bytes));
    }

    Clock::time_point m_isBusyUntil;
    test::ThreadTransport m_down;
    std::unique_ptr<Transport> m_fast;
    test::ThreadTransport m_up;
};

double secondsOf(const std::function<void()>& work)
{
    QElapsedTimer clock;
    clock.start();
    work();
    return rounded(double(clock.nsecsElapsed()) / 1e9);
}

} // namespace

QJsonObject measureRemote(const QString& path, const QString& program)
{
    QProcess indexing;
    indexing.start(program, {"index", path});
    if (!indexing.waitForFinished(-1) || indexing.exitCode() != 0)
        throw std::runtime_error("the program failed: " + indexing.readAllStandardError().toStdString());
    double traceBytes = 0;
    for (QDirIterator file(path, QDir::Files, QDirIterator::Subdirectories); file.hasNext();)
        traceBytes += double(file.nextFileInfo().size());

    // A shell stands in for ssh, so the login is not timed.
    const SshOptions ssh{.command = {"sh", "-c", R"(for last; do :; done; exec sh -c "$last")", "ssh"},
                         .program = program};
    const auto slowly = [dial = sshDial(ssh)](const std::string& host, const TransportEvents& events) {
        return std::make_unique<SlowLink>(dial, host, events);
    };
    const test::Folder cache;
    const Execution execution{{}, std::make_shared<Coverage>()};
    JobPtr job;
    const auto showFindings = [&](bool isForWindow) {
        job.reset();
        return secondsOf([&] {
            job = test::loadPath("host:" + path,
                                 {.withLayouts = isForWindow,
                                  .hosts = hostsOverSsh(ssh, slowly),
                                  .remoteCache = cache.path(isForWindow ? "window" : "report").toStdString(),
                                  .needsOnlyTables = !isForWindow});
            if (!job->remote)
                throw std::runtime_error(job->diagnostics.at(0).message);
            runAnalysis("findings", *job, {}, execution);
        });
    };
    const auto bytesSoFar = [&] { return double(job->connections.front()->bytesReceived()); };

    QJsonObject result{{"report_findings_s", showFindings(false)}, {"traces_mb", rounded(traceBytes / 1e6)}};
    runAnalysis("kernel_stats", *job, {}, execution);
    result["report_pct_of_traces"] = rounded(100 * bytesSoFar() / traceBytes);
    result["window_findings_s"] = showFindings(true);
    result["window_pct_of_traces"] = rounded(100 * bytesSoFar() / traceBytes);
    result["ranks"] = qint64(job->ranks.size());
    result["one_rank_s"] = secondsOf([&] { withDetailOf(*job, std::array{job->ranks.back().number}, execution); });
    result["window_findings_again_s"] = showFindings(true);
    if (!execution.coverage->isWhole())
        throw std::runtime_error(execution.coverage->description());
    return result;
}

} // namespace traceloom::bench
