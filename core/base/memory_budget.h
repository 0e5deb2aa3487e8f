#pragma once

#include <condition_variable>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string_view>

namespace traceloom {

// Shares out the memory that a job may take: nearly half for what is kept, a third for ranks that are being read, and
// the rest for the program, its results and the allocator's waste.
class MemoryBudget {
public:
    using Reservation = std::shared_ptr<void>;

    // 0 means half of the machine's.
    explicit MemoryBudget(std::uint64_t bytes);

    std::uint64_t total() const { return m_total; }
    std::uint64_t roomToKeep() const { return m_total / 20 * 9; }
    // Waits until there is room for reading that much, or nothing else is being read. Throws Cancelled.
    Reservation reserve(std::uint64_t bytes, const std::stop_token& stop);

private:
    const std::uint64_t m_total;
    std::mutex m_mutex;
    std::condition_variable_any m_released;
    std::uint64_t m_reserved = 0;
    unsigned m_readers = 0;
};

// "2G", "512MB", "1.5 GiB" or a number of bytes. As for Slurm, G alone is 2^30; GB is 10^9.
std::optional<std::uint64_t> parseBytes(std::string_view text);

} // namespace traceloom
