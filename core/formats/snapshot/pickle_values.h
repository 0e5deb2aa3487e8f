#pragma once

#include "core/base/string_pool.h"

#include <boost/container/deque.hpp>

#include <deque>
#include <span>

// Python's pickles, as far as they hold plain data. Nothing in one is ever run.
namespace traceloom::pickle {

// It grows without a copy, and in blocks that are large enough to go back to the system when it is dropped.
template <class T>
using Pile = boost::container::deque<T, void, boost::container::deque_options_t<boost::container::block_size<16384>>>;

struct Value {
    enum class Kind : std::uint8_t {
        Missing,
        Other,   // None, a real or a huge number, or a container that nobody needs
        Integer, // also a truth value
        Text,
        List, // also a tuple
        Dict,
        Record, // what a Folder has made of a container
        Open,   // a container that may still be filled; never in a result
    };

    std::int64_t number = 0; // the integer, or the place of the text, the container or the record
    float weight = 1;        // how many values it would be if nothing were shared
    Kind kind = Kind::Missing;
    std::uint8_t recordType = 0;

    bool isContainer() const { return kind >= Kind::List; }
    std::optional<std::int64_t> integer() const { return kind == Kind::Integer ? std::optional(number) : std::nullopt; }
    StringId text() const { return kind == Kind::Text ? StringId(number) : 0; }
};

// Turns containers into records of its own as soon as they are complete, since a tree of plain values would take many
// times the size of the file.
class Folder {
public:
    virtual ~Folder() = default;

    // Unset keeps the container as it is. A dictionary's items are its keys and values in turn.
    virtual std::optional<Value> foldDict(std::span<const Value> items, const StringPool& texts) = 0;
    virtual std::optional<Value> foldList(std::span<const Value> items) = 0;
    virtual std::size_t bytesHeld() const = 0;
};

struct Document {
    StringPool texts;
    std::deque<std::vector<Value>> containers{1}; // the first stands for all that are empty
    Value root;
    bool isCut = false; // the file ends within the last of the root's items

    // Empty if it is no list and no dictionary.
    std::span<const Value> itemsOf(Value value) const
    {
        return containers[value.kind == Value::Kind::List || value.kind == Value::Kind::Dict ? std::size_t(value.number)
                                                                                             : 0];
    }

    Value member(Value dict, std::string_view key) const
    {
        const std::span<const Value> items = itemsOf(dict.kind == Value::Kind::Dict ? dict : Value());
        for (std::size_t i = items.size(); i >= 2; i -= 2) {
            if (texts[items[i - 2].text()] == key)
                return items[i - 1];
        }
        return {};
    }
};

} // namespace traceloom::pickle
