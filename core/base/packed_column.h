#pragma once

#include "core/base/columns.h"
#include "core/base/packed_integers.h"

#include <functional>
#include <iterator>
#include <tuple>

namespace traceloom {

// How a value becomes integers. A struct takes part through a function that lists its members:
//
//     static constexpr auto packedMembers() { return std::tuple(&Flow::from, &Flow::to); }
//
// Files of slices depend on that list.
namespace packing {

// A whole number as a double has only its first bytes set, so turned round it is small.
constexpr std::uint64_t reversed(std::uint64_t bits)
{
    bits = (bits & 0x00FF00FF00FF00FF) << 8 | (bits >> 8 & 0x00FF00FF00FF00FF);
    return std::rotl((bits & 0x0000FFFF0000FFFF) << 16 | (bits >> 16 & 0x0000FFFF0000FFFF), 32);
}

template <class Value>
constexpr std::size_t memberCount = std::tuple_size_v<decltype(Value::packedMembers())>;

// `out` moves on through the value's integers.
template <class Value>
[[gnu::always_inline]] constexpr void split(const Value& value, std::int64_t*& out);

template <class Value, std::size_t... Nth>
[[gnu::always_inline]] constexpr void splitMembers(const Value& value, std::int64_t*& out, std::index_sequence<Nth...>)
{
    constexpr auto members = Value::packedMembers();
    (split(value.*std::get<Nth>(members), out), ...);
}

template <class Value>
[[gnu::always_inline]] constexpr void split(const Value& value, std::int64_t*& out)
{
    if constexpr (std::is_same_v<Value, double>) {
        *out++ = std::int64_t(reversed(std::bit_cast<std::uint64_t>(value)));
    } else if constexpr (std::is_same_v<Value, std::uint32_t>) {
        *out++ = std::int32_t(value); // so that the id which means none is next to 0
    } else if constexpr (std::is_same_v<Value, char>) {
        *out++ = static_cast<unsigned char>(value);
    } else if constexpr (std::is_scalar_v<Value>) {
        *out++ = std::int64_t(value);
    } else if constexpr (requires { value.has_value(); }) {
        *out++ = value.has_value() ? 1 : 0;
        split(value.value_or(0), out);
    } else {
        splitMembers(value, out, std::make_index_sequence<memberCount<Value>>());
    }
}

// `part` moves on through the integers, or readers of their blocks.
template <class Value, class Part>
[[gnu::always_inline]] inline Value joined(const Part*& part, std::size_t position);

template <class Value, class Part, std::size_t... Nth>
[[gnu::always_inline]] inline Value joinedMembers(const Part*& part, std::size_t position, std::index_sequence<Nth...>)
{
    constexpr auto members = Value::packedMembers();
    Value value{};
    ((value.*std::get<Nth>(members) =
          joined<std::remove_cvref_t<decltype(value.*std::get<Nth>(members))>>(part, position)),
     ...);
    return value;
}

template <class Value, class Part>
[[gnu::always_inline]] inline Value joined(const Part*& part, std::size_t position)
{
    if constexpr (std::is_same_v<Value, double>) {
        return std::bit_cast<double>(reversed(std::uint64_t((*part++)[position])));
    } else if constexpr (std::is_scalar_v<Value>) {
        return Value((*part++)[position]);
    } else if constexpr (requires(Value value) { value.has_value(); }) {
        const bool isSet = (*part++)[position] != 0;
        const auto held = joined<typename Value::value_type>(part, position);
        return isSet ? Value(held) : Value();
    } else {
        return joinedMembers<Value>(part, position, std::make_index_sequence<memberCount<Value>>());
    }
}

template <class Value, class Part, std::size_t Count>
[[gnu::always_inline]] inline Value valueAt(const std::array<Part, Count>& parts, std::size_t position)
{
    const Part* part = parts.data();
    return joined<Value>(part, position);
}

template <class Value>
constexpr std::size_t partCount()
{
    std::array<std::int64_t, 32> integers{};
    std::int64_t* end = integers.data();
    split(Value{}, end);
    return std::size_t(end - integers.data());
}

template <class Value>
[[gnu::always_inline]] inline auto integersOf(const Value& value)
{
    std::array<std::int64_t, partCount<Value>()> integers{};
    std::int64_t* out = integers.data();
    split(value, out);
    return integers;
}

} // namespace packing

// A list of numbers or small structs in a few bytes each. It hands out values, not references.
template <class Value>
class PackedColumn {
public:
    using value_type = Value;
    // Constant, so that assigning to one does not compile.
    using Read = std::conditional_t<std::is_class_v<Value>, const Value, Value>;

    class Iterator {
    public:
        using iterator_category = std::random_access_iterator_tag;
        using value_type = Value;
        using difference_type = std::ptrdiff_t;
        using reference = Value;
        using pointer = void;

        Iterator() = default;
        Iterator(const PackedColumn* column, std::size_t position) : m_position(position), m_column(column) {}

        [[gnu::always_inline]] Value operator*() const { return (*m_column)[m_position]; }
        Value operator[](difference_type offset) const { return *(*this + offset); }
        Iterator& operator+=(difference_type offset)
        {
            m_position += std::size_t(offset);
            return *this;
        }
        Iterator& operator-=(difference_type offset) { return *this += -offset; }
        Iterator& operator++() { return *this += 1; }
        Iterator& operator--() { return *this -= 1; }
        Iterator operator++(int) { return ++*this - 1; }
        Iterator operator--(int) { return --*this + 1; }
        Iterator operator+(difference_type offset) const { return {m_column, m_position + std::size_t(offset)}; }
        Iterator operator-(difference_type offset) const { return *this + -offset; }
        friend Iterator operator+(difference_type offset, Iterator own) { return own + offset; }
        difference_type operator-(Iterator other) const { return difference_type(m_position - other.m_position); }
        bool operator==(Iterator other) const { return m_position == other.m_position; }
        auto operator<=>(Iterator other) const { return m_position <=> other.m_position; }

    private:
        std::size_t m_position = 0;
        const PackedColumn* m_column = nullptr;
    };

    // Some values in a row.
    struct Run {
        Iterator first;
        Iterator last;

        Iterator begin() const { return first; }
        Iterator end() const { return last; }
        std::size_t size() const { return std::size_t(last - first); }
        bool empty() const { return first == last; }
        Read operator[](std::size_t place) const { return first[std::ptrdiff_t(place)]; }
    };

    PackedColumn() = default;
    // These two seal it.
    PackedColumn(std::initializer_list<Value> values) : PackedColumn(std::span(values)) {}
    explicit PackedColumn(std::span<const Value> values)
    {
        for (const Value& value : values)
            push_back(value);
        seal();
    }

    [[gnu::always_inline]] std::size_t size() const { return parts.front().size(); }
    bool empty() const { return size() == 0; }
    Iterator begin() const { return {this, 0}; }
    Iterator end() const { return {this, size()}; }
    Run run(std::size_t first, std::size_t count) const { return {{this, first}, {this, first + count}}; }
    Read front() const { return (*this)[0]; }
    Read back() const { return (*this)[size() - 1]; }
    [[gnu::always_inline]] Read operator[](std::size_t position) const
    {
        return packing::valueAt<Value>(parts, position);
    }
    bool operator==(const PackedColumn& other) const { return std::equal(begin(), end(), other.begin(), other.end()); }

    [[gnu::always_inline]] void push_back(const Value& value)
    {
        const auto integers = packing::integersOf(value);
        for (std::size_t part = 0; part < parts.size(); ++part)
            parts[part].append(integers[part]);
    }
    void set(std::size_t position, const Value& value)
    {
        const auto integers = packing::integersOf(value);
        for (std::size_t part = 0; part < parts.size(); ++part)
            parts[part].set(position, integers[part]);
    }
    void fillUpTo(std::size_t count, const Value& value)
    {
        while (size() < count)
            push_back(value);
    }
    // Calls change(value) with a reference to each, and seals it.
    template <class Change>
    void changeEach(Change change)
    {
        PackedColumn changed;
        for (Value value : *this) {
            change(value);
            changed.push_back(value);
        }
        changed.seal();
        *this = std::move(changed);
    }
    // A stable sort, which costs no memory where the values are in order.
    template <class Key>
    void sortBy(Key key)
    {
        if (std::ranges::is_sorted(*this, {}, key))
            return;
        PlainColumn<std::pair<std::decay_t<std::invoke_result_t<Key&, Value>>, std::size_t>> order;
        order.reserve(size());
        for (const Value& value : *this)
            order.emplace_back(std::invoke(key, value), order.size());
        std::ranges::stable_sort(order, {}, [](const auto& entry) { return entry.first; });
        for (PackedIntegers& part : parts) {
            PackedIntegers sorted;
            for (const auto& entry : order)
                sorted.append(part[entry.second]);
            sorted.seal();
            part = std::move(sorted);
        }
    }
    // See PackedIntegers.
    void seal()
    {
        for (PackedIntegers& part : parts)
            part.seal();
    }

    // One for each integer of a value, and all of one size.
    std::array<PackedIntegers, packing::partCount<Value>()> parts;
};

template <class Value>
std::size_t bytesOf(const PackedColumn<Value>& column)
{
    std::size_t bytes = 0;
    for (const PackedIntegers& part : column.parts)
        bytes += part.bytes();
    return bytes;
}

namespace packing {

template <std::size_t Count>
[[gnu::always_inline]] inline auto blocksAt(const std::array<PackedIntegers, Count>& parts, std::size_t position)
{
    std::array<PackedIntegers::BlockReader, Count> blocks;
    for (std::size_t part = 0; part < Count; ++part)
        blocks[part] = parts[part].blockOf(position);
    return blocks;
}

template <class Position, class... Values, class Visit, class... Blocks>
[[gnu::always_inline]] inline void scanBlock(std::size_t from, std::size_t to, Visit& visit, const Blocks... blocks)
{
    for (std::size_t place = from % PackedIntegers::blockSize; from < to; ++from, ++place)
        visit(Position(from), valueAt<Values>(blocks, place)...);
}

} // namespace packing

// visit(position, the value of each column), in order. Quicker than looking each one up. `visit` must not change them.
template <class Position, class Visit, class... Values>
[[gnu::always_inline]] inline void scanColumns(Position first, Position end, Visit visit,
                                               const PackedColumn<Values>&... columns)
{
    constexpr std::size_t blockSize = PackedIntegers::blockSize;
    for (std::size_t from = first, to = 0; from < end; from = to) {
        to = std::min<std::size_t>(end, (from / blockSize + 1) * blockSize);
        packing::scanBlock<Position, Values...>(from, to, visit, packing::blocksAt(columns.parts, from)...);
    }
}

} // namespace traceloom
