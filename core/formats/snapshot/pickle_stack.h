#pragma once

#include "core/formats/snapshot/pickle_values.h"

#include <bit>

namespace traceloom::pickle {

// The stack and the memo on which a pickle's opcodes work. A container is sealed once it is put into another or fetched
// from the memo, and cannot be filled after that. So no cycle can be made, and nothing shared is ever copied.
// What breaks the rules or the limits throws ReadError.
class Stack {
public:
    Stack(Document& document, Folder& folder) : m_document(document), m_folder(folder) {}

    void push(Value value) { m_values.push_back(value); }
    void pushText(std::string_view text);
    void pushEmpty(Value::Kind kind);
    void pushMark() { m_marks.push_back(m_values.size()); }

    // Without a count, these take all down to the last mark.
    void makeContainer(Value::Kind kind, std::optional<std::size_t> count);
    void fillContainer(Value::Kind kind, std::optional<std::size_t> count);

    // Without a place, under the next free one.
    void memoize(std::optional<std::size_t> place);
    void fetch(std::size_t place)
    {
        const Value value = place < m_memo.size() ? m_memo[place].value() : Value();
        push(value.kind > Value::Kind::Integer && value.kind != Value::Kind::Open ? value : resolve(value));
    }

    // The text so many values below the top, or nothing.
    std::string_view textAt(std::size_t depth) const;
    // The limits grow with what has been read.
    void checkLimits(std::uint64_t bytesRead);

    Value takeResult();
    // The same where the file ends too early: all containers are closed with what they have.
    Value takeCutResult();

private:
    struct Container {
        Value::Kind kind = Value::Kind::List;
        std::vector<Value> items;
        double weight = 1;
        std::optional<std::size_t> memoPlace;
        Value sealed;
    };

    // The memo has two of these for each event, so they take half of a Value. An integer's number is a place here too.
    struct Memoized {
        Memoized() = default;
        explicit Memoized(Value value)
            : number(std::uint32_t(value.number)),
              weight(std::uint16_t(std::bit_cast<std::uint32_t>(value.weight) >> 16)), kind(value.kind),
              recordType(value.recordType)
        {
        }
        Value value() const { return {number, std::bit_cast<float>(std::uint32_t(weight) << 16), kind, recordType}; }

        std::uint32_t number = 0;
        std::uint16_t weight = 0;
        Value::Kind kind = Value::Kind::Missing;
        std::uint8_t recordType = 0;
    };

    Value openContainer(Value::Kind kind);
    std::size_t floor() const { return m_marks.empty() ? 0 : m_marks.back(); }
    std::size_t firstOperand(std::optional<std::size_t> count);
    void moveInto(Value target, std::size_t first);
    Value seal(Container& container);
    // For a value that leaves the stack or is known to be complete.
    Value release(Value value);
    Value resolve(Value memoized);
    void closeLooseItems(std::size_t first);

    Document& m_document;
    Folder& m_folder;
    std::vector<Value> m_values;
    std::vector<std::size_t> m_marks;
    Pile<Memoized> m_memo;
    std::vector<std::int64_t> m_memoizedIntegers;
    std::deque<Container> m_open;
    std::vector<std::size_t> m_unusedOpen;
    std::size_t m_itemCount = 0; // in all containers
    std::uint64_t m_bytesRead = 0;
};

} // namespace traceloom::pickle
