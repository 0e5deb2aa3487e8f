#pragma once

#include "core/base/packed_column.h"
#include "core/base/string_pool.h"
#include "core/base/time.h"

#include <array>
#include <bit>
#include <map>
#include <span>
#include <stdexcept>
#include <string>
#include <tuple>
#include <variant>
#include <vector>

namespace traceloom {

// A compact binary form that is the same on every machine. Integers are varints, signed ones zigzagged, and a range is
// relative to the one before. Tuples and arrays go by position. A struct takes part through a function beside it:
//
//     auto fieldsOf(MaybeConst<Step> auto& it) { return std::tuple(Field{1, it.number}, Field{2, it.marked}); }
//
// A reader skips the tags that it does not know, and leaves the fields that it does not find as they are. So fields may
// come and go, as long as no tag gets another type or meaning. A vector of structs is stored field by field. A
// class gives its private members, by position, through a static function `members`.
template <class T>
struct Field {
    std::uint32_t tag; // from 1
    T& value;
};
template <class T>
Field(int, T&) -> Field<T>;

template <class T>
concept HasFields = requires(T& value)
{
    std::get<0>(fieldsOf(value)).tag;
};

template <class T>
concept IsMap = requires
{
    typename T::mapped_type;
};

template <class T, class Plain>
concept MaybeConst = std::same_as<std::remove_const_t<T>, Plain>;

struct BadEncoding : std::runtime_error {
    BadEncoding() : std::runtime_error("its content is malformed") {}
};

// Arrays that are stored as they lie in memory, one after the other, each at a multiple of `alignment`.
struct RawArrays {
    static constexpr std::size_t alignment = 32;

    std::vector<SharedArray<char>> arrays;
    std::uint64_t bytes = 0;

    static std::uint64_t aligned(std::uint64_t size) { return (size + alignment - 1) / alignment * alignment; }
};

class Encoder {
public:
    // With a pool, texts go there and only their ids are written. With `raw`, packed columns go there and only their
    // places are written; else they are written like vectors.
    explicit Encoder(StringPool* texts = nullptr, RawArrays* raw = nullptr) : m_texts(texts), m_raw(raw) {}

    std::string bytes;

    template <class T>
    void put(const T& value)
    {
        if constexpr (std::is_enum_v<T> || std::is_unsigned_v<T>)
            putVarint(std::uint64_t(value));
        else if constexpr (std::is_integral_v<T>)
            putVarint(std::uint64_t(value) << 1 ^ std::uint64_t(std::int64_t(value) >> 63));
        else if constexpr (std::is_floating_point_v<T>)
            putVarint(std::bit_cast<std::uint64_t>(value));
        else if constexpr (HasFields<const T>)
            putFields(std::span(&value, 1));
        else if constexpr (requires { fieldsOf(value); })
            put(fieldsOf(value));
        else if constexpr (requires { T::members(value); })
            put(T::members(value));
        else
            std::apply([this](const auto&... part) { (this->put(part), ...); }, value);
    }

    void put(std::monostate) {}
    void put(TimeRange range);
    void put(const std::string& text);
    void put(const StringPool& pool);

    template <class T>
    void put(const std::optional<T>& value)
    {
        put(value.has_value());
        if (value)
            put(*value);
    }

    template <class T>
    void put(const std::vector<T>& values)
    {
        if constexpr (HasFields<const T>) {
            put(values.size());
            if (!values.empty())
                putFields(std::span(values));
        } else {
            putEach(values);
        }
    }

    template <class T>
    void put(const PackedColumn<T>& values)
    {
        if (m_raw != nullptr)
            put(values.parts);
        else
            put(std::vector<T>(values.begin(), values.end()));
    }

    // These two take raw arrays.
    void put(const PackedIntegers& integers);
    template <class T>
    void put(const SharedArray<T>& array)
    {
        putRaw({{reinterpret_cast<const char*>(array.values.data()), array.values.size_bytes()}, array.owner});
    }

    template <IsMap Map>
    void put(const Map& values)
    {
        putEach(values);
    }

    template <class... Ts>
    void put(const std::variant<Ts...>& value)
    {
        put(value.index());
        std::visit([this](const auto& held) { this->put(held); }, value);
    }

private:
    template <class Values>
    void putEach(const Values& values)
    {
        put(values.size());
        for (const auto& value : values)
            put(value);
    }
    template <class T, std::size_t Position = 0>
    void putFields(std::span<const T> values)
    {
        if constexpr (Position == std::tuple_size_v<decltype(fieldsOf(values.front()))>) {
            putVarint(0);
        } else {
            Encoder column(m_texts, m_raw);
            for (const T& value : values)
                column.put(std::get<Position>(fieldsOf(value)).value);
            putVarint(std::get<Position>(fieldsOf(values.front())).tag);
            putVarint(column.bytes.size());
            bytes += column.bytes;
            putFields<T, Position + 1>(values);
        }
    }
    void putVarint(std::uint64_t value);
    void putRaw(SharedArray<char> array);

    StringPool* m_texts;
    RawArrays* m_raw;
    Nanos m_lastStart = 0;
};

// Throws BadEncoding.
class Decoder {
public:
    // What it takes from `raw` is not copied.
    explicit Decoder(std::string_view bytes, const StringPool* texts = nullptr, const SharedArray<char>* raw = nullptr)
        : m_rest(bytes), m_texts(texts), m_raw(raw)
    {
    }

    template <class T>
    T take()
    {
        T value{};
        get(value);
        return value;
    }

    template <class T>
    void get(T& value)
    {
        if constexpr (std::is_enum_v<T> || std::is_unsigned_v<T>) {
            value = T(takeVarint());
        } else if constexpr (std::is_integral_v<T>) {
            const std::uint64_t zigzag = takeVarint();
            value = T(zigzag >> 1 ^ (0 - (zigzag & 1)));
        } else if constexpr (std::is_floating_point_v<T>) {
            value = std::bit_cast<T>(takeVarint());
        } else if constexpr (HasFields<T>) {
            getFields(std::span(&value, 1));
        } else if constexpr (requires { fieldsOf(value); }) {
            auto fields = fieldsOf(value);
            get(fields);
        } else if constexpr (requires { T::members(value); }) {
            auto members = T::members(value);
            get(members);
        } else {
            std::apply([this](auto&... part) { (this->get(part), ...); }, value);
        }
    }

    void get(std::monostate&) {}
    void get(TimeRange& range);
    void get(std::string& text) { text = takeText(); }
    void get(StringPool& pool);

    template <class T>
    void get(std::optional<T>& value)
    {
        if (take<bool>())
            value = take<T>();
    }

    template <class T>
    void get(std::vector<T>& values)
    {
        values.resize(takeCount());
        if constexpr (HasFields<T>) {
            if (!values.empty())
                getFields(std::span(values));
        } else {
            for (T& value : values)
                get(value);
        }
    }

    template <class T>
    void get(PackedColumn<T>& values)
    {
        if (m_raw == nullptr)
            values = PackedColumn<T>(take<std::vector<T>>());
        else
            get(values.parts);
        if (std::ranges::any_of(values.parts, [&](const PackedIntegers& part) { return part.size() != values.size(); }))
            throw BadEncoding();
    }

    void get(PackedIntegers& integers);
    template <class T>
    void get(SharedArray<T>& array)
    {
        const std::span<const char> bytes = takeRaw();
        array = {{reinterpret_cast<const T*>(bytes.data()), bytes.size() / sizeof(T)}, m_raw->owner};
    }

    template <IsMap Map>
    void get(Map& values)
    {
        for (std::size_t left = takeCount(); left > 0; --left)
            get(values[take<typename Map::key_type>()]);
    }

    template <class... Ts>
    void get(std::variant<Ts...>& value)
    {
        std::uint64_t skipped = takeVarint();
        if (!((skipped-- == 0 ? (get(value.template emplace<Ts>()), true) : false) || ...))
            throw BadEncoding();
    }

    bool isAtEnd() const { return m_rest.empty(); }
    // The size of a list, which cannot be more than the bytes that are left.
    std::size_t takeCount();
    // What lies between this decoder and a copy of it that has gone on.
    std::string_view bytesUpTo(const Decoder& later) const { return {m_rest.data(), later.m_rest.data()}; }

private:
    template <class T>
    void getFields(std::span<T> values)
    {
        for (std::uint64_t tag = takeVarint(); tag != 0; tag = takeVarint()) {
            Decoder column(takeBytes(), m_texts, m_raw);
            const auto getIfTagged = [&](auto... fields) {
                return ((fields.tag == tag ? (column.get(fields.value), true) : false) || ...);
            };
            for (T& value : values) {
                if (!std::apply(getIfTagged, fieldsOf(value)))
                    break;
            }
        }
    }
    std::uint64_t takeVarint()
    {
        if (m_rest.empty() || (m_rest.front() & 0x80) != 0)
            return takeLongVarint();
        const auto value = std::uint8_t(m_rest.front());
        m_rest.remove_prefix(1);
        return value;
    }
    std::uint64_t takeLongVarint();
    std::string_view takeBytes();
    std::string_view takeText();
    std::span<const char> takeRaw();

    std::string_view m_rest;
    const StringPool* m_texts;
    const SharedArray<char>* m_raw;
    Nanos m_lastStart = 0;
};

template <class T>
std::string encoded(const T& value, StringPool* texts = nullptr)
{
    Encoder encoder(texts);
    encoder.put(value);
    return std::move(encoder.bytes);
}

// FNV-1a. Stored files depend on it.
std::uint64_t stableHash(std::string_view bytes);

} // namespace traceloom
