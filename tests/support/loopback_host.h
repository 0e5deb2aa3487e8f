#pragma once

#include "core/explorer/remote/connection.h"
#include "tests/support/traces.h"

#include <condition_variable>
#include <deque>
#include <thread>

namespace traceloom::test {

// Hands what is sent to a function, on a thread of its own. That first gets nothing, to greet.
class ThreadTransport final : public Transport {
public:
    explicit ThreadTransport(std::function<void(std::string_view)> take);

    void send(std::string bytes) override;
    void close() override { m_thread.request_stop(); }

private:
    std::mutex m_mutex;
    std::condition_variable_any m_hasSent;
    std::deque<std::string> m_sent{""};
    std::jthread m_thread;
};

// A host whose server runs in this process, whatever its name. It must outlive the jobs that were opened on it.
class LoopbackHost {
public:
    // With a cache of the client's own, unless that is turned off.
    LoadOptions options(LoadOptions others = {});
    JobPtr open(const QString& path, LoadOptions others = {});

    // Sees each message on its way to the client, with the request as it was sent, and may change it.
    std::function<void(const std::string& request, std::string& message)> onMessage;
    std::string banner;
    std::atomic<bool> isDown = false; // so a connection ends at its next message
    bool clientHasCache = true;
    std::atomic<int> dialCount = 0;
    std::atomic<int> slicesRequestCount = 0;
    std::atomic<int> taskRequestCount = 0;
    Folder clientCache;
    Folder serverCache;

private:
    class Session;
};

} // namespace traceloom::test
