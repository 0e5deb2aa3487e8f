#pragma once

#include "core/explorer/serving/served_job.h"
#include "core/explorer/serving/served_tasks.h"

#include <list>

namespace traceloom {

// A login node is shared, so these hold unless the client asks for more.
constexpr unsigned mostThreadsByDefault = 4;
constexpr std::uint64_t mostMemoryByDefault = 2'000'000'000;

// Answers one client, each request on a thread of its own. It writes nothing but its cache.
class Server {
public:
    // Greets the client.
    explicit Server(ServerSetup setup);
    // Calls off what is under way, and waits for that.
    ~Server();

    // On one thread. Throws BadEncoding.
    void receive(std::string_view bytes);

private:
    struct Running {
        std::shared_ptr<std::atomic<bool>> isDone = std::make_shared<std::atomic<bool>>();
        std::jthread thread;
    };

    void start(std::uint32_t request, std::string_view packed);
    void answer(const RemoteQuestion& question, std::uint64_t memory, Reply& reply);
    std::shared_ptr<ServedJob> jobAt(const RunAddress& address, std::uint64_t memory, bool isOpenedAnew = false);

    const ServerSetup m_setup;
    std::mutex m_sending;
    ServedTasks m_tasks{m_setup};
    std::mutex m_mutex;
    std::list<std::pair<std::string, std::shared_ptr<ServedJob>>> m_jobs; // by address, the last used first
    PacketReader m_packets;
    std::string m_pieces;
    std::map<std::uint32_t, Running> m_running;
};

} // namespace traceloom
