#include "tests/support/loopback_host.h"

#include "core/analysis/highlight/highlight_queries.h"
#include "core/analysis/registry.h"
#include "core/base/text.h"
#include "core/explorer/serving/server.h"

#include <utility>

namespace traceloom::test {

ThreadTransport::ThreadTransport(std::function<void(std::string_view)> take)
    : m_thread([this, take = std::move(take)](const std::stop_token& stop) {
          for (std::unique_lock lock(m_mutex); m_hasSent.wait(lock, stop, [this] { return !m_sent.empty(); });) {
              const std::string bytes = std::move(m_sent.front());
              m_sent.pop_front();
              lock.unlock();
              take(bytes);
              lock.lock();
          }
      })
{
}

void ThreadTransport::send(std::string bytes)
{
    const std::lock_guard lock(m_mutex);
    m_sent.push_back(std::move(bytes));
    m_hasSent.notify_one();
}

class LoopbackHost::Session {
public:
    Session(LoopbackHost& host, TransportEvents events) : m_host(host), m_events(std::move(events)) {}

    void take(std::string_view bytes)
    {
        if (endsHere())
            return;
        if (!m_server) {
            m_events.received(m_host.banner);
            m_server.emplace(ServerSetup{"1.0", [this](std::string_view own) { passOn(own); },
                                         pathFromText(m_host.serverCache.path().toStdString()), defaultCacheBytes,
                                         queryOf});
            return;
        }
        noteRequest(bytes);
        m_server->receive(bytes);
    }

private:
    static std::optional<HighlightQuery> queryOf(const QueryRecipe& recipe, const Parameters&)
    {
        const RowChoice rows = rowChoiceOf(recipe);
        return rows.analysis != nullptr ? rowQuery(*rows.analysis, rows.parameters, rows.filter, recipe.at(2))
                                        : nameQuery(recipe.at(1), recipe.at(2));
    }

    static Packet packetIn(std::string_view bytes)
    {
        PacketReader reader;
        reader.add(bytes);
        return reader.next().value();
    }

    bool endsHere()
    {
        if (m_host.isDown && !m_hasEnded.exchange(true))
            m_events.ended({.status = 255, .errors = "Network is unreachable"});
        return m_hasEnded;
    }

    void noteRequest(std::string_view bytes)
    {
        const Packet packet = packetIn(bytes);
        if (packet.kind != PacketKind::LastPiece)
            return;
        const std::string message = unpackMessage(packet.content, 1 << 20).value();
        Decoder in(message);
        in.take<RemoteLimits>();
        const RemoteQuestion question = decodeQuestion(in);
        m_host.slicesRequestCount += std::holds_alternative<SlicesRequest>(question) ? 1 : 0;
        m_host.taskRequestCount += std::holds_alternative<TaskRequest>(question) ? 1 : 0;
        const std::lock_guard lock(m_mutex);
        m_requests[packet.request] = packet.content;
    }

    void passOn(std::string_view bytes)
    {
        if (endsHere())
            return;
        if (bytes.starts_with(greetingStart) || !m_host.onMessage || packetIn(bytes).kind > PacketKind::LastPiece) {
            m_events.received(bytes);
            return;
        }
        const Packet packet = packetIn(bytes);
        const std::lock_guard lock(m_mutex);
        m_pieces[packet.request] += packet.content;
        if (packet.kind == PacketKind::Piece)
            return;
        std::string message = unpackMessage(std::exchange(m_pieces[packet.request], {}), 1 << 30).value();
        m_host.onMessage(m_requests.at(packet.request), message);
        sendInPieces(packet.request, packMessage(message), m_events.received);
    }

    LoopbackHost& m_host;
    const TransportEvents m_events;
    std::atomic<bool> m_hasEnded = false;
    std::mutex m_mutex;
    std::map<std::uint32_t, std::string> m_requests;
    std::map<std::uint32_t, std::string> m_pieces;
    std::optional<Server> m_server;
};

LoadOptions LoopbackHost::options(LoadOptions others)
{
    const auto dial = [this](const std::string&, TransportEvents events) {
        ++dialCount;
        return std::make_unique<ThreadTransport>([session = std::make_shared<Session>(*this, std::move(events))](
                                                     std::string_view bytes) { session->take(bytes); });
    };
    others.hosts = std::make_shared<RemoteHosts>(RemoteSetup{dial, "1.0"});
    others.remoteCache = pathFromText(clientHasCache ? clientCache.path().toStdString() : "");
    return others;
}

JobPtr LoopbackHost::open(const QString& path, LoadOptions others)
{
    return loadPath("cluster:" + path, options(std::move(others)));
}

} // namespace traceloom::test
