#include "core/base/packed_integers.h"

#include "core/base/column_memory.h"

#include <algorithm>
#include <limits>

namespace traceloom {
namespace {

// A value is read as a whole word, so one must follow the last.
constexpr std::size_t spareWords = 1;

} // namespace

struct PackedIntegers::Storage {
    template <class Value>
    class GrowingArray {
    public:
        GrowingArray() = default;
        GrowingArray(const GrowingArray&) = delete;
        GrowingArray& operator=(const GrowingArray&) = delete;
        ~GrowingArray() { freeColumnMemory(m_values); }

        Value* data() const { return m_values; }
        void makeRoom(std::size_t used, std::size_t needed)
        {
            if (needed > m_capacity)
                resize(used, std::max(needed, m_capacity * (m_capacity * sizeof(Value) < (64 << 10) ? 4 : 2)));
        }
        void resize(std::size_t used, std::size_t capacity)
        {
            m_values =
                static_cast<Value*>(resizeColumnMemory(m_values, used * sizeof(Value), capacity * sizeof(Value)));
            m_capacity = capacity;
        }

    private:
        Value* m_values = nullptr;
        std::size_t m_capacity = 0;
    };

    GrowingArray<Block> blocks;
    GrowingArray<std::uint64_t> words; // begin with the open block
    bool hasWidenedBlocks = false;
};

PackedIntegers::PackedIntegers(const PackedIntegers& other)
    : m_blocks(other.m_blocks), m_words(other.m_words), m_size(other.m_size), m_wordCount(other.m_wordCount),
      m_owner(other.m_owner)
{
    if (other.m_storage != nullptr)
        *this = other.repacked();
}

std::optional<PackedIntegers> PackedIntegers::of(const Stored& stored)
{
    const std::span<const Block> blocks = stored.blocks.values;
    if (stored.size / blockSize + (stored.size % blockSize != 0 ? 1 : 0) != blocks.size())
        return std::nullopt;
    for (std::size_t i = 0; i < blocks.size(); ++i) {
        const std::size_t bytes = std::min(blockSize, stored.size - i * blockSize) * blocks[i].width;
        if (blocks[i].width >= masks.size() || blocks[i].word < 0 ||
            std::size_t(blocks[i].word) + (bytes + 7) / 8 + spareWords > stored.words.values.size())
            return std::nullopt;
    }
    PackedIntegers integers;
    integers.m_blocks = blocks.data();
    integers.m_words = stored.words.values.data();
    integers.m_size = stored.size;
    integers.m_wordCount = blocks.empty() ? 0 : stored.words.values.size() - spareWords;
    integers.m_owner = stored.words.owner;
    return integers;
}

PackedIntegers::Stored PackedIntegers::stored() const
{
    if (m_size == 0)
        return {};
    PackedIntegers sealed = *this;
    sealed.seal();
    return {m_size,
            {{sealed.m_blocks, blockCount()}, sealed.m_owner},
            {{sealed.m_words, sealed.m_wordCount + spareWords}, sealed.m_owner}};
}

void PackedIntegers::set(std::size_t position, std::int64_t value)
{
    if (m_storage == nullptr)
        *this = repacked();
    Block& block = m_storage->blocks.data()[position / blockSize];
    if (std::uint64_t(value) - std::uint64_t(block.base) > masks[block.width]) {
        // To the full width, so that it happens once to a block.
        std::uint64_t* const widened = takeWords(blockSize);
        const BlockReader before = blockOf(position);
        for (std::size_t place = 0; place < blockSize; ++place)
            widened[place] = std::uint64_t(before[place]);
        block = {0, std::int32_t(widened - m_words), sizeof(std::uint64_t)};
        m_storage->hasWidenedBlocks = true;
    }
    const std::uint64_t distance = std::uint64_t(value) - std::uint64_t(block.base);
    std::memcpy(const_cast<void*>(valueAddress(position)), &distance, block.width);
}

void PackedIntegers::seal()
{
    if (m_storage == nullptr)
        return;
    if (m_storage->hasWidenedBlocks)
        *this = repacked();
    closeBlock();
    // The open block is of no more use, and would be most of a short column.
    const bool isShort = m_wordCount < 16 * blockSize;
    const std::size_t wordCount = m_wordCount + spareWords + (isShort ? 0 : blockSize);
    if (isShort)
        std::memmove(m_openBlock, m_words, wordCount * sizeof(std::uint64_t));
    if (spilledBytes() == 0 || isShort) {
        m_storage->words.resize(wordCount, wordCount);
        m_storage->blocks.resize(blockCount(), blockCount());
    }
    m_blocks = m_storage->blocks.data();
    m_words = m_storage->words.data() + (isShort ? 0 : blockSize);
    m_storage = nullptr;
    m_openBlock = nullptr;
    m_room = 0;
}

void PackedIntegers::swap(PackedIntegers& other) noexcept
{
    std::swap(m_blocks, other.m_blocks);
    std::swap(m_words, other.m_words);
    std::swap(m_size, other.m_size);
    std::swap(m_wordCount, other.m_wordCount);
    std::swap(m_owner, other.m_owner);
    std::swap(m_storage, other.m_storage);
    std::swap(m_openBlock, other.m_openBlock);
    std::swap(m_room, other.m_room);
}

PackedIntegers PackedIntegers::repacked() const
{
    PackedIntegers copy;
    for (std::size_t position = 0; position < m_size; ++position)
        copy.append((*this)[position]);
    return copy;
}

void PackedIntegers::makeRoom()
{
    if (m_storage == nullptr && m_size > 0) {
        *this = repacked();
        if (m_size < m_room)
            return;
    }
    if (m_storage == nullptr) {
        const auto storage = std::make_shared<Storage>();
        storage->words.makeRoom(0, 2 * blockSize + spareWords);
        m_owner = storage;
        m_storage = storage.get();
    }
    const std::size_t count = blockCount();
    m_storage->blocks.makeRoom(count, count + 1);
    findStorage();
    if (count > 0)
        closeBlock();
    m_storage->blocks.data()[count] = {0, -std::int32_t(blockSize), sizeof(std::uint64_t)};
    m_room = m_size + blockSize;
}

void PackedIntegers::closeBlock()
{
    const std::size_t count = (m_size - 1) % blockSize + 1;
    // Two of each, so that a comparison need not wait for the one before.
    const auto* const open = reinterpret_cast<const std::int64_t*>(m_openBlock);
    std::array<std::int64_t, 2> least{open[count - 1], open[count - 1]};
    std::array<std::int64_t, 2> most = least;
    for (std::size_t i = 0; i + 1 < count; i += 2) {
        least = {std::min(least[0], open[i]), std::min(least[1], open[i + 1])};
        most = {std::max(most[0], open[i]), std::max(most[1], open[i + 1])};
    }
    const auto base = std::uint64_t(std::min(least[0], least[1]));
    const std::size_t width = (std::size_t(std::bit_width(std::uint64_t(std::max(most[0], most[1])) - base)) + 7) / 8;

    std::uint64_t* const words = takeWords((count * width + 7) / 8);
    const std::uint64_t* const values = m_openBlock;
    char* const distances = reinterpret_cast<char*>(words);
    for (std::size_t i = 0; width > 0 && i < count; ++i) {
        const std::uint64_t distance = values[i] - base;
        std::memcpy(distances + i * width, &distance, sizeof distance);
    }
    m_storage->blocks.data()[blockCount() - 1] = {std::int64_t(base), std::int32_t(words - m_words),
                                                  std::uint32_t(width)};
}

std::uint64_t* PackedIntegers::takeWords(std::size_t count)
{
    if (m_wordCount + count > std::size_t(std::numeric_limits<std::int32_t>::max()))
        throw std::bad_alloc();
    const std::size_t used = blockSize + m_wordCount;
    m_storage->words.makeRoom(used, used + count + spareWords);
    findStorage();
    m_wordCount += count;
    // The last may be filled only in part, and files are to be the same each time.
    std::fill(m_openBlock + used + count - std::min<std::size_t>(count, 1), m_openBlock + used + count + spareWords, 0);
    return m_openBlock + used;
}

void PackedIntegers::findStorage()
{
    m_blocks = m_storage->blocks.data();
    m_openBlock = m_storage->words.data();
    m_words = m_openBlock + blockSize;
}

} // namespace traceloom
