#pragma once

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
// come and go, as long as no tag gets another type or meaning. A vector of structs is stored field by field.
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

template <class T, class Plain>
concept MaybeConst = std::same_as<std::remove_const_t<T>, Plain>;

struct BadEncoding : std::runtime_error {
    BadEncoding() : std::runtime_error("its content makes no sense") {}
};

class Encoder {
public:
    // With a pool, texts go there and only their ids are written.
    explicit Encoder(StringPool* texts = nullptr) : m_texts(texts) {}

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

    template <class Key, class T, class Less>
    void put(const std::map<Key, T, Less>& values)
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
            Encoder column(m_texts);
            for (const T& value : values)
                column.put(std::get<Position>(fieldsOf(value)).value);
            putVarint(std::get<Position>(fieldsOf(values.front())).tag);
            putVarint(column.bytes.size());
            bytes += column.bytes;
            putFields<T, Position + 1>(values);
        }
    }
    void putVarint(std::uint64_t value);

    StringPool* m_texts;
    Nanos m_lastStart = 0;
};

// Throws BadEncoding.
class Decoder {
public:
    explicit Decoder(std::string_view bytes, const StringPool* texts = nullptr) : m_rest(bytes), m_texts(texts) {}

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

    template <class Key, class T, class Less>
    void get(std::map<Key, T, Less>& values)
    {
        for (std::size_t left = takeCount(); left > 0; --left)
            get(values[take<Key>()]);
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
            Decoder column(takeBytes(), m_texts);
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

    std::string_view m_rest;
    const StringPool* m_texts;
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
