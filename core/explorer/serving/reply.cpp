#include "core/explorer/serving/reply.h"

#include <condition_variable>
#include <utility>

namespace traceloom {

void Reply::send(std::string_view message)
{
    const std::string packed = packMessage(message);
    const std::lock_guard lock(m_mutex);
    sendInPieces(m_request, packed, [this](const std::string& packet) {
        if (!m_hasEnded && !m_stop.stop_requested())
            m_sink(packet);
    });
}

void Reply::tell(const RemoteProgress& progress)
{
    const std::lock_guard lock(m_mutex);
    if (!m_hasEnded)
        m_sink(packetBytes(m_request, PacketKind::Progress, encoded(progress)));
}

void Reply::end(PacketKind kind, std::string_view content)
{
    const std::lock_guard lock(m_mutex);
    if (!std::exchange(m_hasEnded, true))
        m_sink(packetBytes(m_request, kind, content));
}

std::jthread ticking(std::function<void()> tick)
{
    return std::jthread([tick = std::move(tick)](const std::stop_token& stop) {
        std::mutex mutex;
        std::condition_variable_any never;
        std::unique_lock lock(mutex);
        while (!never.wait_until(lock, stop, std::chrono::system_clock::now() + std::chrono::milliseconds(100),
                                 [&] { return stop.stop_requested(); }))
            tick();
    });
}

} // namespace traceloom
