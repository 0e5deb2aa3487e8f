#include "core/explorer/serving/server.h"

#include "core/explorer/serving/host_files.h"

#include <utility>

namespace traceloom {

Server::Server(ServerSetup setup) : m_setup(std::move(setup))
{
    m_setup.send(greetingOf(m_setup.version));
}

Server::~Server()
{
    for (auto& [request, running] : m_running)
        running.thread.request_stop();
    m_running.clear();
}

void Server::receive(std::string_view bytes)
{
    m_packets.add(bytes);
    while (const std::optional<Packet> packet = m_packets.next()) {
        if (packet->kind == PacketKind::Cancel) {
            if (const auto running = m_running.find(packet->request); running != m_running.end())
                running->second.thread.request_stop();
            continue;
        }
        requireSense(packet->kind <= PacketKind::LastPiece);
        m_pieces += packet->content;
        if (packet->kind == PacketKind::LastPiece)
            start(packet->request, std::exchange(m_pieces, {}));
    }
}

void Server::start(std::uint32_t request, std::string_view packed)
{
    constexpr std::uint64_t mostRequestBytes = 64 << 20;
    const std::string message = unpackMessage(packed, mostRequestBytes).value_or("");
    Decoder in(message);
    const auto limits = in.take<RemoteLimits>();
    if (limits.threads != 0 && limits.threads != threadLimit())
        limitThreads(limits.threads);
    const std::uint64_t memory = limits.memory != 0 ? limits.memory : std::min(mostMemoryByDefault, usableMemory() / 4);

    std::erase_if(m_running, [](const auto& entry) { return entry.second.isDone->load(); });
    Running& running = m_running[request];
    running.thread = std::jthread(
        [this, request, memory, question = decodeQuestion(in), isDone = running.isDone](const std::stop_token& stop) {
            const auto sink = [this](std::string_view packet) {
                const std::lock_guard lock(m_sending);
                m_setup.send(packet);
            };
            Reply reply(request, sink, stop);
            try {
                answer(question, memory, reply);
                reply.finish();
            } catch (const std::bad_alloc&) {
                reply.fail("There is not enough memory.");
            } catch (const std::exception& failure) {
                reply.fail(failure.what());
            }
            *isDone = true;
        });
}

void Server::answer(const RemoteQuestion& question, std::uint64_t memory, Reply& reply)
{
    if (const auto* open = std::get_if<OpenRequest>(&question)) {
        jobAt(open->known.address, memory, true)->open(*open, reply);
    } else if (const auto* slices = std::get_if<SlicesRequest>(&question)) {
        reply.send(jobAt(slices->run, memory)->slices(slices->identity, reply.stop()));
    } else if (const auto* task = std::get_if<TaskRequest>(&question)) {
        const auto jobOf = [&](const StampedRun& run) {
            return jobAt(run.address, memory)->job(run.stamp, task->call.ofJob, reply.stop());
        };
        m_tasks.run(task->call, jobOf(task->run), task->compared ? jobOf(*task->compared) : nullptr, reply);
    } else if (const auto* view = std::get_if<ViewRequest>(&question)) {
        reply.send(encoded(readViewOnHost(view->path)));
    } else {
        reply.send(encoded(listFolderOnHost(std::get<FolderRequest>(question).path, reply.stop())));
    }
}

std::shared_ptr<ServedJob> Server::jobAt(const RunAddress& address, std::uint64_t memory, bool isOpenedAnew)
{
    constexpr std::size_t mostJobs = 2; // one, and the run that it is compared with
    const std::string key = encoded(address);
    const std::lock_guard lock(m_mutex);
    const auto known = std::ranges::find(m_jobs, key, [](const auto& entry) { return entry.first; });
    std::shared_ptr<ServedJob> job =
        known != m_jobs.end() && !isOpenedAnew ? known->second : std::make_shared<ServedJob>(m_setup, address, memory);
    if (known != m_jobs.end())
        m_jobs.erase(known);
    m_jobs.emplace_front(key, job);
    m_jobs.resize(std::min(m_jobs.size(), mostJobs));
    return job;
}

} // namespace traceloom
