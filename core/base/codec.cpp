#include "core/base/codec.h"

namespace traceloom {

void Encoder::putVarint(std::uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        bytes += char(value | 0x80);
    bytes += char(value);
}

void Encoder::put(TimeRange range)
{
    // Wrapping, since the ranges that stand for all and for nothing are further apart than fits.
    put(wrappedDifference(range.start, m_lastStart));
    put(wrappedDifference(range.end, range.start));
    m_lastStart = range.start;
}

void Encoder::put(const std::string& text)
{
    putVarint(m_texts != nullptr ? m_texts->intern(text) : text.size());
    if (m_texts == nullptr)
        bytes += text;
}

void Encoder::put(const StringPool& pool)
{
    put(pool.size() - 1);
    for (StringId id = 1; id < pool.size(); ++id)
        put(std::string(pool[id]));
}

void Encoder::put(const PackedIntegers& integers)
{
    const PackedIntegers::Stored stored = integers.stored();
    put(std::tie(stored.size, stored.blocks, stored.words));
}

void Encoder::putRaw(SharedArray<char> array)
{
    putVarint(m_raw->bytes / RawArrays::alignment);
    putVarint(array.values.size());
    m_raw->bytes += RawArrays::aligned(array.values.size());
    m_raw->arrays.push_back(std::move(array));
}

std::uint64_t Decoder::takeLongVarint()
{
    std::uint64_t value = 0;
    for (std::size_t i = 0; i < std::min<std::size_t>(m_rest.size(), 10); ++i) {
        value |= std::uint64_t(m_rest[i] & 0x7F) << 7 * i;
        if ((m_rest[i] & 0x80) == 0) {
            m_rest.remove_prefix(i + 1);
            return value;
        }
    }
    throw BadEncoding();
}

std::size_t Decoder::takeCount()
{
    const std::uint64_t count = takeVarint();
    if (count > m_rest.size())
        throw BadEncoding();
    return std::size_t(count);
}

std::string_view Decoder::takeBytes()
{
    const std::size_t size = takeCount();
    const std::string_view bytes = m_rest.substr(0, size);
    m_rest.remove_prefix(size);
    return bytes;
}

std::string_view Decoder::takeText()
{
    if (m_texts == nullptr)
        return takeBytes();
    const std::uint64_t id = takeVarint();
    if (id >= m_texts->size())
        throw BadEncoding();
    return (*m_texts)[StringId(id)];
}

std::span<const char> Decoder::takeRaw()
{
    const std::uint64_t place = takeVarint();
    const std::uint64_t size = takeVarint();
    const std::span<const char> all = m_raw->values;
    if (place > all.size() / RawArrays::alignment || size > all.size() - place * RawArrays::alignment)
        throw BadEncoding();
    return all.subspan(place * RawArrays::alignment, size);
}

void Decoder::get(PackedIntegers& integers)
{
    PackedIntegers::Stored stored;
    get(stored.size);
    get(stored.blocks);
    get(stored.words);
    std::optional<PackedIntegers> sound = PackedIntegers::of(stored);
    if (!sound)
        throw BadEncoding();
    integers = std::move(*sound);
}

void Decoder::get(TimeRange& range)
{
    range.start = m_lastStart = wrappedSum(m_lastStart, take<Nanos>());
    range.end = wrappedSum(range.start, take<Nanos>());
}

void Decoder::get(StringPool& pool)
{
    for (std::size_t id = 1, last = takeCount(); id <= last; ++id) {
        if (pool.intern(takeText()) != id)
            throw BadEncoding();
    }
}

std::uint64_t stableHash(std::string_view bytes)
{
    std::uint64_t hash = 0xCBF29CE484222325;
    for (const char c : bytes)
        hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001B3;
    return hash;
}

} // namespace traceloom
