#pragma once

#include "core/explorer/remote/requests.h"
#include "core/explorer/remote/transport.h"

#include <mutex>

namespace traceloom {

// Each has sentences that name the host.
struct RemoteFailure : std::runtime_error {
    using std::runtime_error::runtime_error;
};
// There is no connection, or no longer.
struct Unreachable : RemoteFailure {
    using RemoteFailure::RemoteFailure;
};

// What the user has said of how to reach hosts.
struct RemoteSetup {
    Dial dial;
    std::string ownVersion;
    std::string program; // empty for the usual places
    std::string launcher;
    RemoteLimits limits;
};

struct ReplyReader {
    std::uint64_t mostBytes = 0; // of a message
    std::function<void(std::string_view message, std::string_view packed)> onMessage;
    std::function<void(const RemoteProgress&)> onProgress;
};

// To one host, for any number of requests from any threads.
class Connection {
public:
    Connection(std::string host, RemoteSetup setup) : m_host(std::move(host)), m_setup(std::move(setup)) {}

    const std::string& host() const { return m_host; }
    const RemoteSetup& setup() const { return m_setup; }

    // Connects unless it is connected. Nothing else does, so a password is asked only when the user opens something.
    // Throws Unreachable and Cancelled.
    void open(const std::stop_token& stop);
    // Returns once the reply is whole. Throws RemoteFailure, also for a BadEncoding from the reader, and Cancelled.
    void ask(const std::string& question, const ReplyReader& reader, const std::stop_token& stop);
    void close();

    // These do not wait. Why it is not connected; empty if it is, or if that has not been tried to the end.
    std::string problem() const;
    // Of what was unusual as it connected.
    std::vector<Diagnostic> remarks() const;
    std::uint64_t bytesReceived() const;

private:
    class Link;

    std::shared_ptr<Link> link() const;

    const std::string m_host;
    const RemoteSetup m_setup;
    mutable std::mutex m_mutex;
    std::shared_ptr<Link> m_link;
    int m_openerCount = 0;
};

// Shares one connection among all that use a host at the same time.
class RemoteHosts {
public:
    explicit RemoteHosts(RemoteSetup setup) : m_setup(std::move(setup)) {}

    std::shared_ptr<Connection> connectionTo(const std::string& host);
    // Old results may refer to a connection long after its job was closed.
    void closeAllBut(std::span<const std::shared_ptr<const Connection>> kept);

private:
    const RemoteSetup m_setup;
    std::mutex m_mutex;
    std::map<std::string, std::weak_ptr<Connection>> m_connections;
};

// Connects if need be. Throws RemoteFailure and Cancelled.
RemoteFolder listRemoteFolder(Connection& connection, const std::string& path, const std::stop_token& stop);

} // namespace traceloom
