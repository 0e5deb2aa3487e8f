#include "core/formats/snapshot/pickle_stack.h"

#include "core/base/format.h"
#include "core/formats/sources/byte_source.h"

namespace traceloom::pickle {
namespace {

using Kind = Value::Kind;

// Real snapshots stay far below each of these.
constexpr std::uint64_t memoryOfAnyPickle = 128'000'000;
constexpr std::uint64_t memoryPerByte = 4;
constexpr double weightPerByte = 4096;
constexpr std::size_t widestMemoGap = 256;

[[noreturn]] void refuseMalformed(const char* fault)
{
    throw ReadError(std::string("the pickle is damaged: ") + fault);
}

} // namespace

void Stack::pushText(std::string_view text)
{
    push({.number = m_document.texts.intern(text), .kind = Kind::Text});
}

Value Stack::openContainer(Kind kind)
{
    if (m_unusedOpen.empty()) {
        m_unusedOpen.push_back(m_open.size());
        m_open.emplace_back();
    }
    const std::size_t place = m_unusedOpen.back();
    m_unusedOpen.pop_back();
    m_open[place].kind = kind;
    return {.number = std::int64_t(place), .kind = Kind::Open};
}

void Stack::pushEmpty(Kind kind)
{
    // A dictionary cannot be a key, so one right below it is complete. PyTorch's pickler in C++ leaves all entries of a
    // history on the stack, and they must not wait there unfolded.
    if (kind == Kind::Dict && m_values.size() > floor() && m_values.back().kind == Kind::Open &&
        m_open[std::size_t(m_values.back().number)].kind == Kind::Dict)
        m_values.back() = release(m_values.back());
    push(openContainer(kind));
}

std::size_t Stack::firstOperand(std::optional<std::size_t> count)
{
    if (count ? m_values.size() - floor() < *count : m_marks.empty())
        refuseMalformed("an opcode lacks its operands");
    if (count)
        return m_values.size() - *count;
    const std::size_t first = m_marks.back();
    m_marks.pop_back();
    return first;
}

void Stack::moveInto(Value target, std::size_t first)
{
    Container& container = m_open[std::size_t(target.number)];
    if (container.kind == Kind::Dict && (m_values.size() - first) % 2 != 0)
        refuseMalformed("a key has no value");
    const std::span<Value> items = std::span(m_values).subspan(first);
    for (Value& item : items) {
        if (item.kind == Kind::Open)
            item = release(item);
        container.weight += item.weight;
    }
    if (container.weight > weightPerByte * double(m_bytesRead))
        throw ReadError("the pickle shares its parts so often that it would grow over the limit of " +
                        formatCount(std::int64_t(weightPerByte)) + " values for each of its bytes");
    container.items.insert(container.items.end(), items.begin(), items.end());
    m_itemCount += items.size();
    m_values.resize(first);
}

void Stack::makeContainer(Kind kind, std::optional<std::size_t> count)
{
    const std::size_t first = firstOperand(count);
    const Value container = openContainer(kind);
    moveInto(container, first);
    push(container);
}

void Stack::fillContainer(Kind kind, std::optional<std::size_t> count)
{
    const std::size_t first = firstOperand(count);
    if (first == floor())
        refuseMalformed("an opcode lacks its operands");
    const Value target = m_values[first - 1];
    const Container* container = target.kind == Kind::Open ? &m_open[std::size_t(target.number)] : nullptr;
    if (container != nullptr ? container->sealed.kind != Kind::Missing : target.isContainer())
        throw ReadError("the pickle has a cycle: a list or a dictionary holds itself");
    if (container == nullptr || container->kind != kind)
        refuseMalformed("items are put into something that cannot hold them");
    moveInto(target, first);
}

Value Stack::seal(Container& container)
{
    if (container.sealed.kind != Kind::Missing)
        return container.sealed;
    std::optional<Value> value = container.items.empty()        ? Value{.kind = container.kind}
                                 : container.kind == Kind::Dict ? m_folder.foldDict(container.items, m_document.texts)
                                                                : m_folder.foldList(container.items);
    if (value) {
        m_itemCount -= container.items.size();
    } else {
        value = {.number = std::ssize(m_document.containers), .kind = container.kind};
        m_document.containers.push_back(std::move(container.items));
    }
    container.items.clear();
    value->weight = float(container.weight);
    if (container.memoPlace)
        m_memo[*container.memoPlace] = Memoized(*value);
    // A few bytes can make a long record out of shared texts.
    checkLimits(m_bytesRead);
    return container.sealed = *value;
}

Value Stack::release(Value value)
{
    if (value.kind != Kind::Open)
        return value;
    Container& container = m_open[std::size_t(value.number)];
    const Value sealed = seal(container);
    container = {.items = std::move(container.items)};
    m_unusedOpen.push_back(std::size_t(value.number));
    return sealed;
}

void Stack::memoize(std::optional<std::size_t> place)
{
    const std::size_t at = place.value_or(m_memo.size());
    if (at > m_memo.size() + widestMemoGap)
        refuseMalformed("a place in its memo lies far beyond the others");
    Value value = m_values[firstOperand(1)];
    if (at < m_memo.size() && m_memo[at].kind == Kind::Open)
        m_open[std::size_t(m_memo[at].number)].memoPlace.reset();
    if (value.kind == Kind::Open) {
        Container& container = m_open[std::size_t(value.number)];
        if (container.memoPlace || container.sealed.kind != Kind::Missing)
            value = seal(container);
        else
            container.memoPlace = at;
    }
    if (value.kind == Kind::Integer) {
        m_memoizedIntegers.push_back(value.number);
        value.number = std::ssize(m_memoizedIntegers) - 1;
    }
    if (at == m_memo.size()) {
        m_memo.emplace_back(value);
        return;
    }
    m_memo.resize(std::max(m_memo.size(), at + 1));
    m_memo[at] = Memoized(value);
    checkLimits(m_bytesRead);
}

Value Stack::resolve(Value memoized)
{
    if (memoized.kind == Kind::Missing)
        refuseMalformed("it refers to a value that was never stored");
    if (memoized.kind == Kind::Integer)
        memoized.number = m_memoizedIntegers[std::size_t(memoized.number)];
    return memoized.kind == Kind::Open ? seal(m_open[std::size_t(memoized.number)]) : memoized;
}

std::string_view Stack::textAt(std::size_t depth) const
{
    return m_document.texts[depth < m_values.size() ? m_values[m_values.size() - 1 - depth].text() : 0];
}

void Stack::checkLimits(std::uint64_t bytesRead)
{
    m_bytesRead = bytesRead;
    constexpr std::size_t bytesOfAContainer = 2 * sizeof(Container);
    const std::uint64_t held =
        (m_values.size() + m_marks.size() + m_memo.size() / 2 + m_memoizedIntegers.size() + m_itemCount) *
            sizeof(Value) +
        (m_open.size() + m_document.containers.size()) * bytesOfAContainer +
        m_document.texts.size() * sizeof(Value) * 2 + m_folder.bytesHeld();
    if (held > memoryOfAnyPickle + memoryPerByte * bytesRead)
        throw ReadError("the pickle is over the limit of memory, which is " + formatBytes(double(memoryOfAnyPickle)) +
                        " and " + std::to_string(memoryPerByte) + " times its size");
}

Value Stack::takeResult()
{
    if (m_values.size() != 1 || !m_marks.empty())
        refuseMalformed("it ends with other than one value");
    return release(m_values.front());
}

// Makes whole keys and values of what lies above a dictionary.
void Stack::closeLooseItems(std::size_t first)
{
    // Python adds a list's only item without a mark. That item then stands where a key would.
    const auto isOpenList = [&](Value value) {
        return value.kind == Kind::Open && m_open[std::size_t(value.number)].kind == Kind::List &&
               m_open[std::size_t(value.number)].sealed.kind == Kind::Missing;
    };
    for (std::size_t key = first + 2; key < m_values.size(); key += 2) {
        if (m_values[key].isContainer() && isOpenList(m_values[key - 1])) {
            m_values.resize(key + 1);
            moveInto(m_values[key - 1], key);
        }
    }
    m_values.resize(m_values.size() - (m_values.size() - first) % 2);
}

Value Stack::takeCutResult()
{
    // Only the root may lack some of its members, since a record that does would say what is not true.
    for (; !m_marks.empty() && m_marks.back() > 0; m_marks.pop_back()) {
        const std::size_t first = m_marks.back();
        const Value target = m_values[first - 1];
        const Container* container = target.kind == Kind::Open ? &m_open[std::size_t(target.number)] : nullptr;
        if (container == nullptr || container->sealed.kind != Kind::Missing ||
            (m_marks.size() > 1 && m_marks[m_marks.size() - 2] == first)) {
            m_values.resize(first);
        } else if (container->kind == Kind::Dict && first > 1) {
            m_values.resize(first - 1);
        } else {
            if (container->kind == Kind::Dict)
                closeLooseItems(first);
            moveInto(target, first);
        }
    }
    return m_values.empty() ? Value() : release(m_values.front());
}

} // namespace traceloom::pickle
