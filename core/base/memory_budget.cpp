#include "core/base/memory_budget.h"

#include "core/base/parallel.h"
#include "core/base/system.h"
#include "core/base/text.h"

#include <cmath>

namespace traceloom {

MemoryBudget::MemoryBudget(std::uint64_t bytes) : m_total(bytes != 0 ? bytes : usableMemory() / 2) {}

MemoryBudget::Reservation MemoryBudget::reserve(std::uint64_t bytes, const std::stop_token& stop)
{
    {
        std::unique_lock lock(m_mutex);
        if (!m_released.wait(lock, stop, [&] { return m_readers == 0 || m_reserved + bytes <= m_total / 3; }))
            throw Cancelled();
        m_reserved += bytes;
        ++m_readers;
    }
    return {this, [this, bytes](void*) {
                const std::lock_guard lock(m_mutex);
                m_reserved -= bytes;
                --m_readers;
                m_released.notify_all();
            }};
}

std::optional<std::uint64_t> parseBytes(std::string_view text)
{
    const std::size_t numberEnd = std::min(text.find_first_not_of("0123456789."), text.size());
    const std::string unit = toLower(trimmed(text.substr(numberEnd)));
    const std::size_t prefix = unit.empty() ? std::string_view::npos : std::string_view("kmgt").find(unit.front());
    const std::string ending = unit.substr(prefix != std::string_view::npos ? 1 : 0);
    if (!ending.empty() && ending != "b" && (ending != "ib" || prefix == std::string_view::npos))
        return std::nullopt;
    const double bytes =
        parseReal(text.substr(0, numberEnd)).value_or(0) * std::pow(ending == "b" ? 1000 : 1024, double(prefix + 1));
    return bytes >= 1 && bytes < 1e18 ? std::optional(std::uint64_t(bytes)) : std::nullopt;
}

} // namespace traceloom
