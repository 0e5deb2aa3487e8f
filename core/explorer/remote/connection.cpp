#include "core/explorer/remote/connection.h"

#include "core/base/format.h"
#include "core/base/remote_path.h"
#include "core/base/text.h"
#include "core/explorer/remote/failure_text.h"
#include "core/explorer/remote/wire.h"

#include <condition_variable>
#include <deque>
#include <utility>

namespace traceloom {

// One run of the transport. Once it has failed, it stays so.
class Connection::Link {
public:
    Link(const std::string& host, const RemoteSetup& setup) : m_facts{host, setup.ownVersion, setup.program}
    {
        if (!isPlainHostName(host))
            m_problem = "“" + printable(host) +
                        "” is not a valid host name: use letters, digits, dots and hyphens, with no leading hyphen. If "
                        "you mean a file or a folder on this machine, there is none of that name.";
        else
            m_transport = setup.dial(host, {[this](std::string_view bytes) { receive(bytes); },
                                            [this](const TransportEnd& end) { noteEnd(end); }});
    }

    void awaitGreeting(const std::stop_token& stop)
    {
        using namespace std::chrono_literals;
        std::unique_lock lock(m_mutex);
        const auto isSettled = [this] { return m_itsVersion || !m_problem.empty(); };
        // Logging in takes as long as the user does. Once the shell has spoken, Traceloom should follow.
        m_changed.wait(lock, stop, [&] { return isSettled() || !m_facts.banner.empty(); });
        if (!m_changed.wait_until(lock, stop, std::chrono::system_clock::now() + 30s, isSettled) &&
            !stop.stop_requested())
            fail(whyNoGreeting(m_facts));
        throwIfStopped(stop);
        if (!m_problem.empty())
            throwProblem();
    }

    void ask(const std::string& request, const ReplyReader& reader, const std::stop_token& stop)
    {
        awaitGreeting(stop);
        std::unique_lock lock(m_mutex);
        const std::uint32_t id = ++m_lastRequest;
        std::deque<Packet>& arrived = m_arrived[id];
        // In one go, since the host takes the pieces of one request after another.
        sendInPieces(id, request, [this](std::string bytes) { m_transport->send(std::move(bytes)); });
        lock.unlock();
        const std::shared_ptr<void> forget(nullptr, [&](void*) {
            const std::lock_guard again(m_mutex);
            m_arrived.erase(id);
        });
        try {
            for (std::string packed; read(nextPacket(arrived, stop), packed, reader);) {
            }
        } catch (...) {
            m_transport->send(packetBytes(id, PacketKind::Cancel));
            throw;
        }
    }

    void close(bool onlyIfConnecting = false)
    {
        const std::lock_guard lock(m_mutex);
        if (onlyIfConnecting && m_itsVersion)
            return;
        fail(m_itsVersion ? "The connection to " + m_facts.host + " was closed."
                          : "Connecting to " + m_facts.host + " was cancelled.");
        if (m_transport)
            m_transport->close();
    }

    std::string problem() const
    {
        const std::lock_guard lock(m_mutex);
        return m_problem;
    }

    std::vector<Diagnostic> remarks() const
    {
        const std::lock_guard lock(m_mutex);
        std::vector<Diagnostic> all;
        if (m_itsVersion && !trimmed(m_facts.banner).empty())
            all.push_back({Severity::Info, "remote-banner", bannerNotice(m_facts)});
        if (m_itsVersion && m_itsVersion != m_facts.ownVersion)
            all.push_back({Severity::Info, "remote-version",
                           m_facts.host + " has Traceloom " + printable(*m_itsVersion) + ", and this is " +
                               m_facts.ownVersion + ". Results computed there come from that version."});
        return all;
    }

    std::uint64_t bytesReceived() const { return m_bytesReceived; }

private:
    // These four take the lock as held.
    void fail(std::string problem)
    {
        if (m_problem.empty())
            m_problem = std::move(problem);
        m_changed.notify_all();
    }

    [[noreturn]] void throwProblem() const
    {
        if (m_transport)
            m_transport->close();
        throw Unreachable(m_problem);
    }

    void takeGreeting()
    {
        constexpr std::size_t mostBannerBytes = 1 << 16;
        std::string& text = m_facts.banner;
        const std::size_t start = text.find(greetingStart);
        const std::size_t end = text.find('\n', start);
        if (end == std::string::npos) {
            if (text.size() > mostBannerBytes)
                fail(whyNoGreeting(m_facts));
            return;
        }
        const std::string line = text.substr(start + greetingStart.size(), end - start - greetingStart.size());
        const std::string version = line.substr(line.find(' ') + 1).substr(0, 40);
        m_packets.add(std::string_view(text).substr(end + 1));
        text.resize(start);
        if (const auto protocol = parseInteger(line.substr(0, line.find(' '))); protocol == remoteProtocolVersion)
            m_itsVersion = version;
        else
            fail(whyOtherProtocol(m_facts, version, protocol < remoteProtocolVersion));
    }

    void sortPackets()
    {
        try {
            while (std::optional<Packet> packet = m_packets.next()) {
                if (const auto waiting = m_arrived.find(packet->request); waiting != m_arrived.end())
                    waiting->second.push_back(std::move(*packet));
            }
        } catch (const BadEncoding&) {
            fail("The connection to " + m_facts.host +
                 " was ended: it sent bytes that are not Traceloom's. Something that its shell has started may be "
                 "printing.");
        }
    }

    void receive(std::string_view bytes)
    {
        m_bytesReceived += bytes.size();
        const std::lock_guard lock(m_mutex);
        if (!m_problem.empty())
            return;
        if (m_itsVersion) {
            m_packets.add(bytes);
        } else {
            m_facts.banner += bytes;
            takeGreeting();
        }
        if (m_itsVersion)
            sortPackets();
        m_changed.notify_all();
    }

    void noteEnd(const TransportEnd& end)
    {
        const std::lock_guard lock(m_mutex);
        fail(m_itsVersion ? whyLost(m_facts.host, end) : whyNotStarted(m_facts, end));
    }

    Packet nextPacket(std::deque<Packet>& arrived, const std::stop_token& stop)
    {
        std::unique_lock lock(m_mutex);
        m_changed.wait(lock, stop, [&] { return !arrived.empty() || !m_problem.empty(); });
        throwIfStopped(stop);
        if (arrived.empty())
            throwProblem();
        Packet packet = std::move(arrived.front());
        arrived.pop_front();
        return packet;
    }

    // False at the end of the reply.
    bool read(const Packet& packet, std::string& packed, const ReplyReader& reader) const
    {
        if (packet.kind == PacketKind::Failed)
            throw RemoteFailure("On " + m_facts.host + ": " + printable(packet.content));
        if (packet.kind == PacketKind::Progress && reader.onProgress)
            reader.onProgress(Decoder(packet.content).take<RemoteProgress>());
        if (packet.kind > PacketKind::LastPiece)
            return packet.kind != PacketKind::Done;
        packed += packet.content;
        if (packet.kind == PacketKind::Piece && packed.size() <= reader.mostBytes)
            return true;
        const std::optional<std::string> message =
            packed.size() <= reader.mostBytes ? unpackMessage(packed, reader.mostBytes) : std::nullopt;
        if (!message)
            throw RemoteFailure("The reply from " + m_facts.host + " is larger than the limit of " +
                                formatBytes(double(reader.mostBytes)) + ". Narrow the scope, or raise --memory.");
        reader.onMessage(*message, packed);
        packed.clear();
        return true;
    }

    mutable std::mutex m_mutex;
    std::condition_variable_any m_changed;
    FailedHost m_facts;
    std::optional<std::string> m_itsVersion; // once it has greeted
    std::string m_problem;
    PacketReader m_packets;
    std::uint32_t m_lastRequest = 0;
    std::map<std::uint32_t, std::deque<Packet>> m_arrived; // by request
    std::atomic<std::uint64_t> m_bytesReceived = 0;
    std::unique_ptr<Transport> m_transport; // last, so that its events end first
};

std::shared_ptr<Connection::Link> Connection::link() const
{
    const std::lock_guard lock(m_mutex);
    return m_link;
}

void Connection::open(const std::stop_token& stop)
{
    throwIfStopped(stop);
    std::unique_lock lock(m_mutex);
    std::shared_ptr<Link> failed; // ending it waits, so it outlives the lock
    if (!m_link || !m_link->problem().empty())
        failed = std::exchange(m_link, std::make_shared<Link>(m_host, m_setup));
    const std::shared_ptr<Link> own = m_link;
    ++m_openerCount;
    lock.unlock();
    const std::shared_ptr<void> leaving(nullptr, [&](void*) {
        // Its ssh may still be asking for a password that nobody waits for.
        if (const std::lock_guard again(m_mutex); --m_openerCount == 0)
            own->close(true);
    });
    own->awaitGreeting(stop);
}

void Connection::ask(const std::string& question, const ReplyReader& reader, const std::stop_token& stop)
{
    const std::shared_ptr<Link> own = link();
    if (!own)
        throw Unreachable("There is no connection to " + m_host + " yet.");
    try {
        own->ask(packMessage(encoded(m_setup.limits) + question), reader, stop);
    } catch (const BadEncoding&) {
        throw RemoteFailure("The reply from " + m_host +
                            " is malformed. Install the same version of Traceloom on both machines.");
    }
}

void Connection::close()
{
    if (const std::shared_ptr<Link> own = link())
        own->close();
}

std::string Connection::problem() const
{
    const std::lock_guard lock(m_mutex);
    return m_link ? m_link->problem() : std::string();
}

std::vector<Diagnostic> Connection::remarks() const
{
    const std::lock_guard lock(m_mutex);
    return m_link ? m_link->remarks() : std::vector<Diagnostic>();
}

std::uint64_t Connection::bytesReceived() const
{
    const std::lock_guard lock(m_mutex);
    return m_link ? m_link->bytesReceived() : 0;
}

std::shared_ptr<Connection> RemoteHosts::connectionTo(const std::string& host)
{
    const std::lock_guard lock(m_mutex);
    std::shared_ptr<Connection> connection = m_connections[host].lock();
    if (!connection)
        m_connections[host] = connection = std::make_shared<Connection>(host, m_setup);
    return connection;
}

void RemoteHosts::closeAllBut(std::span<const std::shared_ptr<const Connection>> kept)
{
    const std::lock_guard lock(m_mutex);
    for (const auto& [host, known] : m_connections) {
        if (const std::shared_ptr<Connection> connection = known.lock();
            connection && std::ranges::count(kept, connection) == 0)
            connection->close();
    }
}

RemoteFolder listRemoteFolder(Connection& connection, const std::string& path, const std::stop_token& stop)
{
    connection.open(stop);
    RemoteFolder folder;
    const auto read = [&](std::string_view message, std::string_view) {
        Decoder(message).get(folder);
        requireSense(folder.entries.size() <= mostFolderEntries);
    };
    connection.ask(encodeQuestion(FolderRequest{path}), {16 << 20, read}, stop);
    return folder;
}

} // namespace traceloom
