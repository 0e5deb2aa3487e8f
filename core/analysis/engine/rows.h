#pragma once

#include "core/analysis/engine/table.h"

#include <cmath>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <typeinfo>

namespace traceloom {

// A list whose type only its analysis knows: its rows, or one rank's partial result. Copies share the values.
class ErasedList {
public:
    ErasedList() = default;
    template <class Value>
    explicit ErasedList(std::vector<Value> values)
        : m_first(values.data()), m_size(values.size()), m_stride(sizeof(Value)), m_type(&typeid(Value)),
          m_owner(static_cast<void*>(new std::vector<Value>(std::move(values))), &destroy<Value>)
    {
    }

    bool isSet() const { return m_type != nullptr; }
    std::size_t size() const { return m_size; }
    void* operator[](std::size_t position) const { return static_cast<char*>(m_first) + position * m_stride; }

    // Throws std::bad_cast if they are of another type.
    template <class Value>
    std::span<Value> as() const
    {
        if (isSet() && *m_type != typeid(Value))
            throw std::bad_cast();
        return {static_cast<Value*>(m_first), m_size};
    }

private:
    template <class Value>
    static void destroy(void* values)
    {
        delete static_cast<std::vector<Value>*>(values);
    }

    void* m_first = nullptr;
    std::size_t m_size = 0;
    std::size_t m_stride = 0;
    const std::type_info* m_type = nullptr;
    std::shared_ptr<void> m_owner;
};

// The reverse of cellOf. False if the cell is of another kind.
template <class Value>
bool takeCell(const Cell& cell, Value& value)
{
    if constexpr (std::is_same_v<Value, Cell>) {
        value = cell;
        return true;
    } else if constexpr (requires { value.has_value(); }) {
        return std::holds_alternative<std::monostate>(cell) || takeCell(cell, value.emplace());
    } else {
        if constexpr (std::is_same_v<Value, Total>) {
            if (const auto* huge = std::get_if<double>(&cell); huge != nullptr && std::abs(*huge) < 0x1p126) {
                value = Total::nearest(*huge);
                return true;
            }
        }
        constexpr bool isWhole = std::is_integral_v<Value> || std::is_same_v<Value, Total>;
        const auto* held = std::get_if<std::conditional_t<isWhole, std::int64_t, Value>>(&cell);
        if (held != nullptr)
            value = Value(*held);
        return held != nullptr;
    }
}

template <class Value>
Cell readAs(const void* value)
{
    return cellOf(*static_cast<const Value*>(value));
}

template <class Value>
bool writeAs(void* value, const Cell& cell)
{
    return takeCell(cell, *static_cast<Value*>(value));
}

// `&RowType::member`, without its type. That is a number, a flag, a Total, a string or a Cell, and may be optional.
template <class RowType>
struct MemberOf : Member {
    MemberOf() = default;
    template <class Value, class Base>
    MemberOf(Value Base::*member) : Member{offsetOf(&(sample.*member)), &readAs<Value>, &writeAs<Value>}
    {
    }

private:
    static std::size_t offsetOf(const void* value)
    {
        return std::size_t(static_cast<const char*>(value) - reinterpret_cast<const char*>(&sample));
    }
    static inline const RowType sample{};
};

template <class RowType>
struct ColumnOf : Column {
    ColumnOf(MemberOf<RowType> own, const Column& like) : Column(like) { member = own; }
    ColumnOf(MemberOf<RowType> own, std::string_view key, std::string_view heading, Unit kind = Unit::Text,
             std::string (*label)(std::string_view) = nullptr, bool isHidden = false)
        : Column{std::string(key), std::string(heading), kind, label, isHidden, own}
    {
    }
};

// The name of the column that is bound to a member.
const std::string& nameOf(const Member& member, const std::vector<Column>& columns);

Table tableOf(std::string name, std::vector<Column> columns, const ErasedList& rows);

// The values of a map, in its order.
template <class Key, class RowType>
std::vector<RowType> rowsIn(std::map<Key, RowType> byKey)
{
    std::vector<RowType> rows;
    rows.reserve(byKey.size());
    for (auto& entry : byKey)
        rows.push_back(std::move(entry.second));
    return rows;
}

// The positions of the keys, the largest first. Equal ones keep their order.
std::vector<std::size_t> largestFirst(const std::vector<Total>& keys);

// By a member, or by what a function makes of a row.
template <class RowType, class Key>
std::vector<RowType> largestFirst(std::vector<RowType> rows, Key key)
{
    std::vector<Total> keys;
    keys.reserve(rows.size());
    for (const RowType& row : rows)
        keys.emplace_back(std::invoke(key, row));
    std::vector<RowType> sorted;
    sorted.reserve(rows.size());
    for (const std::size_t position : largestFirst(keys))
        sorted.push_back(std::move(rows[position]));
    return sorted;
}

} // namespace traceloom
