#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

namespace traceloom {

using StringId = std::uint32_t;

// Holds each distinct string once. Ids count up from 0, which is the empty string.
// Views stay valid for the life of the pool, also across a move.
class StringPool {
public:
    StringPool();
    // A copy shares the bytes that are there, and stores new ones elsewhere.
    StringPool(const StringPool& other) : m_slots(other.m_slots), m_strings(other.m_strings), m_blocks(other.m_blocks)
    {
    }
    StringPool(StringPool&&) noexcept = default;
    StringPool& operator=(StringPool&&) noexcept = default;

    StringId intern(std::string_view text);
    std::optional<StringId> find(std::string_view text) const;
    std::string_view operator[](StringId id) const { return m_strings[id]; }
    std::size_t size() const { return m_strings.size(); }
    std::size_t bytes() const;

private:
    struct Slot {
        std::uint32_t hash = 0;
        StringId id = 0; // 0 marks a free slot
    };

    std::size_t slotOf(std::string_view text, std::uint32_t hash) const;
    std::string_view store(std::string_view text);
    void growTable();

    std::vector<Slot> m_slots;
    std::vector<std::string_view> m_strings;
    std::vector<std::shared_ptr<char[]>> m_blocks;
    char* m_free = nullptr;
    std::size_t m_freeBytes = 0;
};

} // namespace traceloom
