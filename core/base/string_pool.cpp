#include "core/base/string_pool.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace traceloom {
namespace {

template <class Word>
std::uint64_t loadWord(const char* at)
{
    Word word = 0;
    std::memcpy(&word, at, sizeof word);
    return word;
}

// Two independent chains, since kernel names and arg sets run to hundreds of bytes. Never given empty text.
std::uint32_t hashText(std::string_view text)
{
    constexpr std::uint64_t multiplier = 0x9E3779B97F4A7C15;
    const char* const data = text.data();
    const std::size_t size = text.size();
    std::uint64_t a = size;
    std::uint64_t b = multiplier;
    const auto mix = [&](std::uint64_t x, std::uint64_t y) {
        a = (std::rotl(a, 29) ^ x) * multiplier;
        b = (std::rotl(b, 29) ^ y) * multiplier;
    };
    if (size >= 8) {
        for (std::size_t i = 0; i + 16 < size; i += 16)
            mix(loadWord<std::uint64_t>(data + i), loadWord<std::uint64_t>(data + i + 8));
        mix(loadWord<std::uint64_t>(data + (size < 16 ? 0 : size - 16)), loadWord<std::uint64_t>(data + size - 8));
    } else if (size >= 4) {
        mix(loadWord<std::uint32_t>(data), loadWord<std::uint32_t>(data + size - 4));
    } else {
        mix(loadWord<std::uint8_t>(data) << 8 | loadWord<std::uint8_t>(data + size / 2),
            loadWord<std::uint8_t>(data + size - 1));
    }
    return std::uint32_t((a ^ (a >> 32) ^ std::rotl(b, 23)) * multiplier >> 32);
}

} // namespace

StringPool::StringPool() : m_slots(64), m_strings(1) {}

std::size_t StringPool::slotOf(std::string_view text, std::uint32_t hash) const
{
    const std::size_t mask = m_slots.size() - 1;
    std::size_t at = hash & mask;
    while (m_slots[at].id != 0 && (m_slots[at].hash != hash || m_strings[m_slots[at].id] != text))
        at = (at + 1) & mask;
    return at;
}

StringId StringPool::intern(std::string_view text)
{
    if (text.empty())
        return 0;
    const std::uint32_t hash = hashText(text);
    Slot& slot = m_slots[slotOf(text, hash)];
    if (slot.id != 0)
        return slot.id;
    const auto id = StringId(m_strings.size());
    m_strings.push_back(store(text));
    slot = {hash, id};
    if (m_strings.size() * 2 > m_slots.size())
        growTable();
    return id;
}

std::optional<StringId> StringPool::find(std::string_view text) const
{
    if (text.empty())
        return 0;
    const StringId id = m_slots[slotOf(text, hashText(text))].id;
    return id != 0 ? std::optional(id) : std::nullopt;
}

std::size_t StringPool::bytes() const
{
    std::size_t sum = m_slots.size() * sizeof(Slot) + m_strings.capacity() * sizeof(std::string_view) + m_freeBytes;
    for (const std::string_view text : m_strings)
        sum += text.size();
    return sum;
}

std::string_view StringPool::store(std::string_view text)
{
    if (text.size() > m_freeBytes) {
        const std::size_t usual = std::size_t(1024) << std::min<std::size_t>(m_blocks.size(), 4);
        m_freeBytes = std::max(usual, text.size());
        m_free = m_blocks.emplace_back(std::make_unique<char[]>(m_freeBytes)).get();
    }
    const std::string_view stored(m_free, text.size());
    m_free = std::copy(text.begin(), text.end(), m_free);
    m_freeBytes -= text.size();
    return stored;
}

void StringPool::growTable()
{
    std::vector<Slot> grown(m_slots.size() * 2);
    const std::size_t mask = grown.size() - 1;
    for (const Slot& slot : m_slots) {
        if (slot.id == 0)
            continue;
        std::size_t at = slot.hash & mask;
        while (grown[at].id != 0)
            at = (at + 1) & mask;
        grown[at] = slot;
    }
    m_slots = std::move(grown);
}

} // namespace traceloom
