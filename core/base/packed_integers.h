#pragma once

#include "core/base/mapping.h"

#include <array>
#include <bit>
#include <cstring>
#include <optional>

namespace traceloom {

static_assert(std::endian::native == std::endian::little);

// Integers in blocks of 64. A block has a base once, and each value's distance above that in as many bytes as
// the greatest needs. Neighbouring slices are much alike, so that is 2 or 3, and any value is still two loads away.
// Files of slices hold the blocks and the words as they are.
class PackedIntegers {
public:
    static constexpr std::size_t blockSize = 64;

    struct Block {
        std::int64_t base;
        std::int32_t word; // at which its distances begin
        std::uint32_t width;
    };

    // Reads the values of one block, by their places in it.
    struct BlockReader {
        std::uint64_t base;
        const char* distances;
        std::size_t width;
        std::uint64_t mask;

        [[gnu::always_inline]] std::int64_t operator[](std::size_t place) const
        {
            std::uint64_t word = 0;
            std::memcpy(&word, distances + place * width, sizeof word);
            return std::int64_t(base + (word & mask));
        }
    };

    struct Stored {
        std::size_t size = 0;
        SharedArray<Block> blocks;
        SharedArray<std::uint64_t> words;
    };

    PackedIntegers() = default;
    PackedIntegers(const PackedIntegers& other);
    PackedIntegers(PackedIntegers&& other) noexcept { swap(other); }
    PackedIntegers& operator=(PackedIntegers other) noexcept
    {
        swap(other);
        return *this;
    }

    // Unset unless the blocks share out the words, in their order. Both arrays must have one owner.
    static std::optional<PackedIntegers> of(const Stored& stored);
    Stored stored() const;

    std::size_t size() const { return m_size; }
    std::size_t bytes() const { return blockCount() * sizeof(Block) + m_wordCount * sizeof(std::uint64_t); }

    [[gnu::always_inline]] BlockReader blockOf(std::size_t position) const
    {
        const Block& block = m_blocks[position / blockSize];
        return {std::uint64_t(block.base), reinterpret_cast<const char*>(m_words + block.word), block.width,
                masks[block.width]};
    }
    [[gnu::always_inline]] std::int64_t operator[](std::size_t position) const
    {
        return blockOf(position)[position % blockSize];
    }
    // For prefetching: first the one, and later the other.
    const void* blockAddress(std::size_t position) const { return m_blocks + position / blockSize; }
    const void* valueAddress(std::size_t position) const
    {
        const BlockReader block = blockOf(position);
        return block.distances + position % blockSize * block.width;
    }

    [[gnu::always_inline]] void append(std::int64_t value)
    {
        if (m_size >= m_room) [[unlikely]]
            makeRoom();
        m_openBlock[m_size++ % blockSize] = std::uint64_t(value);
    }
    void set(std::size_t position, std::int64_t value);
    // Gives up the room for changes. Copies then share the memory, and a later change makes a copy first.
    void seal();

private:
    struct Storage;

    static constexpr std::array<std::uint64_t, 9> masks{
        0, 0xFF, 0xFFFF, 0xFFFFFF, 0xFFFFFFFF, 0xFFFFFFFFFF, 0xFFFFFFFFFFFF, 0xFFFFFFFFFFFFFF, 0xFFFFFFFFFFFFFFFF};

    std::size_t blockCount() const { return (m_size + blockSize - 1) / blockSize; }
    void swap(PackedIntegers& other) noexcept;
    PackedIntegers repacked() const;
    void unseal();
    void makeRoom();
    void closeBlock();
    std::uint64_t* takeWords(std::size_t count);
    void findStorage();

    const Block* m_blocks = nullptr;
    const std::uint64_t* m_words = nullptr;
    std::size_t m_size = 0;
    std::size_t m_wordCount = 0;
    std::shared_ptr<const void> m_owner;
    // These three are unset while it is sealed.
    Storage* m_storage = nullptr;
    std::uint64_t* m_openBlock = nullptr; // the last, which has its values whole, just before the words
    std::size_t m_room = 0;
};

} // namespace traceloom
