#pragma once

#include <memory>
#include <mutex>

namespace traceloom {

// A place in an immutable object for one value that higher layers derive from it. A copy is empty.
class Memo {
public:
    Memo() = default;
    Memo(const Memo&) {}
    Memo& operator=(const Memo&) = delete;

    // Always with the same type. Null until there is one.
    template <class Value>
    std::shared_ptr<const Value> get() const
    {
        const std::scoped_lock lock(m_mutex);
        return std::static_pointer_cast<const Value>(m_value);
    }

    // No lock is held while a value is made, since that work is parallel. So two threads may both make it.
    void set(std::shared_ptr<const void> value) const
    {
        const std::scoped_lock lock(m_mutex);
        m_value.swap(value);
    }

private:
    mutable std::mutex m_mutex;
    mutable std::shared_ptr<const void> m_value;
};

} // namespace traceloom
