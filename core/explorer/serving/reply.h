#pragma once

#include "core/base/system.h"
#include "core/explorer/remote/requests.h"
#include "core/explorer/remote/wire.h"

#include <mutex>
#include <thread>

namespace traceloom {

// The way back for one request, from any threads. Whatever comes after its end is dropped.
class Reply {
public:
    // `sink` takes whole packets, from many threads at once.
    Reply(std::uint32_t request, ByteSink sink, std::stop_token stop)
        : m_request(request), m_sink(std::move(sink)), m_stop(std::move(stop))
    {
    }

    const std::stop_token& stop() const { return m_stop; }
    void send(std::string_view message);
    void tell(const RemoteProgress& progress);
    void finish() { end(PacketKind::Done, {}); }
    void fail(std::string_view sentence) { end(PacketKind::Failed, sentence); }

private:
    void end(PacketKind kind, std::string_view content);

    const std::uint32_t m_request;
    const ByteSink m_sink;
    const std::stop_token m_stop;
    std::mutex m_mutex;
    bool m_hasEnded = false;
};

// Calls `tick` ten times a second, for as long as the result lives.
std::jthread ticking(std::function<void()> tick);

} // namespace traceloom
