#pragma once

#include "core/explorer/serving/reply.h"
#include "core/explorer/serving/server_setup.h"

namespace traceloom {

// One job on its host, as summaries. Any threads may call it at once. All of it throws Cancelled, and
// std::runtime_error with a sentence.
class ServedJob {
public:
    ServedJob(const ServerSetup& setup, RunAddress address, std::uint64_t memory)
        : m_setup(setup), m_address(std::move(address)), m_memory(memory)
    {
    }

    // Loads it, and sends what the request lacks.
    void open(const OpenRequest& request, Reply& reply);
    // These load it first if need be.
    JobPtr job(std::uint64_t stamp, const JobSettings& settings, const std::stop_token& stop);
    std::string slices(std::uint64_t identity, const std::stop_token& stop);

private:
    class Loading;

    std::unique_lock<std::timed_mutex> lockLoading(const std::stop_token& stop);
    void load(const OpenRequest& request, Reply* reply, const std::stop_token& stop);
    std::optional<JobRank> rankWith(std::uint64_t identity);

    const ServerSetup& m_setup;
    const RunAddress m_address;
    const std::uint64_t m_memory;

    std::timed_mutex m_loading; // held while it loads, and for these two
    JobPtr m_job;
    std::uint64_t m_stamp = 0;

    std::mutex m_mutex;
    std::map<std::uint64_t, JobRank> m_ranks; // as they load, by the identity of their slices
};

} // namespace traceloom
