#pragma once

#include <cstdint>
#include <memory>

namespace traceloom {

// The memory that a query may take for its result and its indexes.
class Allowance {
public:
    using Share = std::shared_ptr<void>;

    explicit Allowance(std::uint64_t bytes) : m_left(bytes) {}

    std::uint64_t left() const { return m_left; }
    // For what the query can do without, so it gets no more than half of what is left. Null if it is refused.
    Share tryToSpare(std::uint64_t bytes)
    {
        if (bytes > m_left / 2)
            return nullptr;
        m_left -= bytes;
        return {this, [this, bytes](void*) { m_left += bytes; }};
    }

private:
    std::uint64_t m_left;
};

} // namespace traceloom
