#include "core/base/packed_integers.h"

#include "core/base/column_memory.h"

#include <algorithm>
#include <limits>

namespace traceloom {
namespace {

// A value is read as a whole word, so one must follow the last.
constexpr std::size_t spareWords = 1;
constexpr std::size_t wordsOfWidth = PackedIntegers::blockSize / 8;

constexpr PackedIntegers::Block openBlock{0, -std::int32_t(PackedIntegers::blockSize), sizeof(std::uint64_t)};

using BlockValues = std::span<const std::uint64_t, PackedIntegers::blockSize>;

std::size_t widthOf(std::uint64_t distances)
{
    return (std::size_t(std::bit_width(distances)) + 7) / 8;
}

// The base and the width. Most blocks ascend or are small, and telling so takes no comparisons, which do not vectorise.
std::pair<std::uint64_t, std::size_t> frameOf(BlockValues values)
{
    std::uint64_t aboveFirst = 0;
    std::uint64_t aboveNone = 0;
    for (const std::uint64_t value : values) {
        aboveFirst |= value - values.front();
        aboveNone |= value + 1;
    }
    if (std::int64_t(aboveFirst) >= 0)
        return {values.front(), widthOf(aboveFirst)};
    if (widthOf(aboveNone) <= 2)
        return {~std::uint64_t(0), widthOf(aboveNone)};
    auto least = std::int64_t(values.front());
    std::int64_t most = least;
#pragma GCC unroll 8
    for (const std::uint64_t value : values) {
        least = std::min(least, std::int64_t(value));
        most = std::max(most, std::int64_t(value));
    }
    return {std::uint64_t(least), widthOf(std::uint64_t(most) - std::uint64_t(least))};
}

// It writes less than a word beyond them.
void putDistances(BlockValues values, std::uint64_t base, std::size_t width, char* out)
{
#pragma GCC unroll 8
    for (const std::uint64_t value : values) {
        const std::uint64_t distance = value - base;
        std::memcpy(out, &distance, sizeof distance);
        out += width;
    }
}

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
    std::size_t word = 0;
    for (std::size_t i = 0; i < blocks.size(); ++i) {
        if (blocks[i].width >= masks.size() || std::size_t(blocks[i].word) != word)
            return std::nullopt;
        word += (std::min(blockSize, stored.size - i * blockSize) * blocks[i].width + 7) / 8;
    }
    if (!blocks.empty() && word + spareWords != stored.words.values.size())
        return std::nullopt;
    PackedIntegers integers;
    integers.m_blocks = blocks.data();
    integers.m_words = stored.words.values.data();
    integers.m_size = stored.size;
    integers.m_wordCount = word;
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
        unseal();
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

void PackedIntegers::unseal()
{
    const auto storage = std::make_shared<Storage>();
    storage->words.makeRoom(0, 2 * blockSize + m_wordCount + spareWords);
    if (m_size > 0) {
        storage->blocks.makeRoom(0, blockCount());
        std::copy_n(m_blocks, blockCount(), storage->blocks.data());
        std::copy_n(m_words, m_wordCount + spareWords, storage->words.data() + blockSize);
        for (std::size_t position = (blockCount() - 1) * blockSize; position < m_size; ++position)
            storage->words.data()[position % blockSize] = std::uint64_t((*this)[position]);
        storage->blocks.data()[blockCount() - 1] = openBlock;
        m_wordCount = std::size_t(m_blocks[blockCount() - 1].word);
    }
    m_owner = storage;
    m_storage = storage.get();
    m_room = blockCount() * blockSize;
    findStorage();
}

void PackedIntegers::makeRoom()
{
    if (m_storage == nullptr)
        unseal();
    if (m_size < m_room)
        return;
    const std::size_t count = blockCount();
    m_storage->blocks.makeRoom(count, count + 1);
    findStorage();
    if (count > 0)
        closeBlock();
    m_storage->blocks.data()[count] = openBlock;
    m_room = m_size + blockSize;
}

void PackedIntegers::closeBlock()
{
    const std::size_t count = (m_size - 1) % blockSize + 1;
    std::fill(m_openBlock + count, m_openBlock + blockSize, m_openBlock[count - 1]);
    const auto [base, width] = frameOf(BlockValues(m_openBlock, blockSize));
    std::fill(m_openBlock + count, m_openBlock + blockSize, base);
    std::uint64_t* const words = takeWords(width * wordsOfWidth);
    if (width > 0)
        putDistances(BlockValues(m_openBlock, blockSize), base, width, reinterpret_cast<char*>(words));
    // What a last block does not need is all zeros.
    m_wordCount -= width * wordsOfWidth - (count * width + 7) / 8;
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
    m_openBlock[used + count] = 0;
    return m_openBlock + used;
}

void PackedIntegers::findStorage()
{
    m_blocks = m_storage->blocks.data();
    m_openBlock = m_storage->words.data();
    m_words = m_openBlock + blockSize;
}

} // namespace traceloom
