#include "core/formats/json/event_shortcut.h"

#include "core/base/columns.h"
#include "core/base/text.h"
#include "core/formats/json/json_text.h"

#include <bit>
#include <cstring>
#include <utility>

namespace traceloom::json {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::array<std::uint64_t, 9> powersOfTen{1,       10,        100,        1000,       10'000,
                                                   100'000, 1'000'000, 10'000'000, 100'000'000};

[[gnu::always_inline]] inline std::uint64_t wordAt(const char* at)
{
    std::uint64_t word = 0;
    std::memcpy(&word, at, sizeof word);
    return word;
}

// Whether `text` stands at `at`. Without a loop, whose end the processor would have to guess.
[[gnu::always_inline]] inline bool follows(const char* at, const char* end, const char* text, std::size_t size)
{
    const auto differences = [&](std::size_t from) { return wordAt(at + from) ^ wordAt(text + from); };
    if (end - at < std::ptrdiff_t(size))
        return false;
    if (size < 8)
        return (differences(0) & ((1ULL << 8 * size) - 1)) == 0;
    if (size > 32)
        return std::memcmp(at, text, size) == 0;
    const std::size_t last = size - 8;
    return (differences(0) | differences(std::min<std::size_t>(8, last)) |
            differences(std::min<std::size_t>(16, last)) | differences(last)) == 0;
}

// Moves past up to eight digits, and appends them to `value`. Returns their number.
[[gnu::always_inline]] inline int takeEight(const char*& at, std::uint64_t& value)
{
    std::uint64_t word = wordAt(at) ^ 0x3030303030303030;
    const int count = std::countr_zero((word | (word + 0x7676767676767676)) & 0x8080808080808080) / 8;
    // Neighbours are summed into pairs, fours and the whole.
    word = word << (32 - 4 * count) << (32 - 4 * count);
    word = (word * (10 << 8 | 1) >> 8) & 0x00FF00FF00FF00FF;
    word = (word * (100 << 16 | 1) >> 16) & 0x0000FFFF0000FFFF;
    value = value * powersOfTen[std::size_t(count)] + (word * (10'000ULL << 32 | 1) >> 32);
    at += count;
    return count;
}

// Returns the end of the hole's value, or null if that is not plain: such a one is for simdjson to judge.
[[gnu::always_inline]] inline const char* fill(Hole::Kind kind, const char* first, const char* end, HoleValues& values,
                                               std::vector<std::int64_t>& ids)
{
    const char* at = first;
    if (kind == Hole::QuotedId) {
        at = std::find_if(at, end, [](unsigned char c) { return c < ' ' || c > '~' || c == '"' || c == '\\'; });
        values.id = {first - 1, at + 1};
        return at;
    }
    const bool isNegative = *at == '-';
    if (isNegative) [[unlikely]]
        ++at;
    const bool hasZeroFirst = *at == '0';
    std::uint64_t value = 0;
    int digits = takeEight(at, value);
    while (isDigit(*at) && digits < 20)
        digits += takeEight(at, value);
    if (digits == 0 || digits > 19 || (hasZeroFirst && (digits > 1 || isNegative)))
        return nullptr;
    if (kind >= Hole::ArgId) {
        if (value >> 63 != 0)
            return nullptr;
        const std::int64_t id = ids.emplace_back(isNegative ? -std::int64_t(value) : std::int64_t(value));
        values.correlation = kind == Hole::Correlation ? id : values.correlation;
        return at;
    }
    const bool hasPoint = *at == '.' && isDigit(at[1]);
    const int decimals = hasPoint ? takeEight(++at, value) : 0;
    while (decimals == 8 && at < end && isDigit(*at))
        ++at;
    if (kind == Hole::Id) {
        values.id = {first, at};
    } else if (kind != Hole::Unread) {
        std::optional<Nanos>& time = kind == Hole::Time ? values.start : values.length;
        value *= powersOfTen[std::size_t(3 - std::min(decimals, 3))];
        if (decimals <= 3 && digits <= 16 && !isNegative && value <= std::uint64_t(maxTime))
            time.emplace(Nanos(value));
        else
            time = parseDecimal({first, at}, 3);
    }
    return at;
}

// Empty unless a plain whole number stands there.
std::string_view numberAt(const char* at, const char* end)
{
    const std::string_view digits(at, std::find_if_not(at, end, isDigit));
    return digits.size() > 18 || (digits.size() > 1 && digits.front() == '0') ? std::string_view() : digits;
}

const char* endOf(std::string_view token)
{
    return token.data() + token.size();
}

// The pid and the tid at `at`, if they stand as those of `like` do. Else the tid is empty.
std::pair<std::string_view, std::string_view> threadAt(const char* at, const char* end, const RawEvent& like)
{
    const std::string_view between(endOf(like.process), like.thread.data());
    const std::string_view process = numberAt(at, end);
    if (process.empty() || !std::string_view(endOf(process), end).starts_with(between))
        return {};
    return {process, numberAt(endOf(process) + between.size(), end)};
}

} // namespace

std::optional<Hole> threadHoleOf(std::string_view text, const RawEvent& event)
{
    const auto isNumber = [](std::string_view token) {
        return !token.empty() && numberAt(token.data(), endOf(token)) == token;
    };
    if (!isNumber(event.process) || !isNumber(event.thread) || event.thread.data() < event.process.data() ||
        std::ranges::count(std::string_view(endOf(event.process), event.thread.data()), '"') != 2)
        return std::nullopt;
    return Hole{std::uint32_t(event.process.data() - text.data()), std::uint32_t(endOf(event.thread) - text.data()),
                Hole::Thread};
}

// Returns the end of the hole, or null.
const char* EventShortcut::moveToThread(RawEvent& event, const char* at, const char* end)
{
    constexpr std::size_t mostThreads = 1 << 16;
    const auto [process, thread] = threadAt(at, end, event);
    if (thread.empty() || m_threads.size() > mostThreads)
        return nullptr;
    event.threadMark = m_threads.intern({at, endOf(thread)});
    const std::string_view kept = m_threads[event.threadMark];
    event.process = kept.substr(0, process.size());
    event.thread = kept.substr(kept.size() - thread.size());
    return endOf(thread);
}

// Returns the end of the event, or null if it has another shape. This alone decides; all else only guesses.
[[gnu::always_inline]] inline const char* EventShortcut::compare(Shape& shape, const char* at, const char* end,
                                                                 HoleValues& values, std::vector<std::int64_t>& ids)
{
    const std::size_t idCount = ids.size();
    const auto mismatch = [&] {
        ids.resize(idCount);
        return nullptr;
    };
    std::uint32_t from = 0;
    values = {};
    for (const Hole& hole : shape.holes) {
        const std::size_t size = hole.begin - from;
        if (!follows(at, end, &shape.text[from], size))
            return mismatch();
        at += size;
        if (hole.kind == Hole::Thread) {
            const std::string_view last(shape.event.process.data(), endOf(shape.event.thread));
            const bool isSame = follows(at, end, last.data(), last.size()) && !isDigit(at[last.size()]);
            at = isSame ? at + last.size() : moveToThread(shape.event, at, end);
        } else {
            at = fill(hole.kind, at, end, values, ids);
        }
        if (at == nullptr)
            return mismatch();
        from = hole.end;
    }
    const std::size_t rest = shape.text.size() - from;
    return follows(at, end, &shape.text[from], rest) ? at + rest : mismatch();
}

// Moves along the shape from its fork for as long as the text agrees, and returns the place in the shape.
std::uint32_t EventShortcut::follow(const Shape& shape, const char*& at, const char* end)
{
    std::uint32_t place = shape.fork;
    const auto reaches = [&](std::size_t upTo) {
        for (; place + 8 <= upTo && end - at >= 8 && wordAt(at) == wordAt(&shape.text[place]); at += 8)
            place += 8;
        for (; place < upTo && at < end && *at == shape.text[place]; ++at)
            ++place;
        return place >= upTo;
    };
    for (const Hole& hole : shape.holes) {
        if ((hole.kind == Hole::Thread ? hole.begin : hole.end) < place)
            continue;
        if (!reaches(hole.begin))
            return place;
        if (hole.kind != Hole::Thread) {
            at = std::find_if_not(at, end, [kind = hole.kind](char c) {
                return kind == Hole::QuotedId ? c != '"' : isDigit(c) || c == '-' || (c == '.' && kind < Hole::ArgId);
            });
        } else if (const std::string_view thread = threadAt(at, end, shape.event).second; !thread.empty()) {
            at = endOf(thread);
        } else {
            return place;
        }
        place = hole.end;
    }
    reaches(shape.text.size());
    return place;
}

// Ends at the shape that the text seems to have, or at the one from which it would branch off.
EventShortcut::Descent EventShortcut::search(const char* text, const char* end)
{
    constexpr int deepestBranch = 64;
    Descent descent{text, text, m_shapes.empty() ? nullptr : &m_shapes.front()};
    for (int depth = 0; descent.shape != nullptr; ++depth) {
        descent.place = follow(*descent.shape, descent.at, end);
        const auto branch = descent.shape->branches.find(descent.branch());
        if (branch == descent.shape->branches.end())
            break;
        descent.shape = depth < deepestBranch ? branch->second : nullptr;
    }
    return descent;
}

[[gnu::always_inline]] inline void EventShortcut::record(Shape& shape)
{
    // After a wrong guess, the next is what followed this shape the last time.
    const Position last = std::exchange(m_lastPositions[shape.number], m_end);
    m_guess = Position((m_tape[m_guess] == &shape || last == m_end ? m_guess : last) + 1);
    m_tape[m_end++] = &shape;
    // A trace has thousands of shapes, which the text that streams past keeps pushing out of the cache.
    if (const Shape* next = m_tape[Position(m_guess + 1)]) {
        for (std::size_t line = 0; line < 3; ++line)
            prefetch(next->text.data() + std::min(64 * line, next->text.size()));
    }
    if (const Shape* later = m_tape[Position(m_guess + 3)]) {
        for (std::size_t at = 0; at < sizeof(Shape); at += 64)
            prefetch(reinterpret_cast<const char*>(later) + at);
    }
}

std::size_t EventShortcut::read(std::string_view text, EventBatch& batch, std::size_t at)
{
    const char* const end = text.data() + text.size();
    const auto idsBegin = std::uint32_t(batch.argIds.size());
    HoleValues values;
    Shape* shape = m_tape[m_guess];
    const char* match = shape != nullptr ? compare(*shape, text.data() + at, end, values, batch.argIds) : nullptr;
    if (match == nullptr) {
        m_lastSearch = search(text.data() + at, end);
        shape = m_lastSearch.shape;
        match = m_lastSearch.seemsKnown() ? compare(*shape, text.data() + at, end, values, batch.argIds) : nullptr;
        if (match == nullptr)
            return at;
        m_lastSearch = {};
    }
    record(*shape);
    if (shape->file != m_file) [[unlikely]] {
        shape->file = m_file;
        shape->memo = {};
        batch.firstSights.push_back(std::uint32_t(batch.events.size()));
    }
    RawEvent& event = batch.events.emplace_back(shape->event);
    event.start = values.start;
    event.length = values.length;
    event.id = values.id;
    event.correlation = values.correlation;
    event.idsBegin = idsBegin;
    event.idsEnd = std::uint32_t(batch.argIds.size());
    event.offset += std::uint32_t(at);
    return std::size_t(match - text.data());
}

// With room after it, since it is compared in whole words.
std::string_view EventShortcut::keep(std::string_view text)
{
    constexpr std::size_t blockBytes = 32 << 10;
    if (m_texts.empty() || m_texts.back().size() + text.size() + 8 > m_texts.back().capacity())
        m_texts.emplace_back().reserve(std::max(blockBytes, text.size() + 8));
    const std::size_t begin = m_texts.back().size();
    return std::string_view(m_texts.back().append(text).append(8, ' ')).substr(begin, text.size());
}

bool EventShortcut::isFull() const
{
    constexpr std::size_t mostBytes = 16 << 20;
    const std::uint64_t limit = residentMemoryLimit();
    return m_bytes > mostBytes || (limit != 0 && m_bytes > std::max<std::uint64_t>(limit / 32, 1 << 20));
}

void EventShortcut::learn(std::string_view text, std::span<const Hole> holes, const RawEvent& event)
{
    if (isFull())
        return;
    const char* const end = text.data() + text.size();
    const Descent last = std::exchange(m_lastSearch, {});
    const Descent descent = last.text == text.data() ? last : search(text.data(), end);
    if (descent.seemsKnown()) {
        record(*descent.shape);
        return;
    }
    HoleValues trial;
    m_trialIds.clear();
    const bool hasPlainHoles = std::ranges::all_of(holes, [&](const Hole& hole) {
        return hole.kind == Hole::Thread ||
               fill(hole.kind, &text[hole.begin], end, trial, m_trialIds) == &text[hole.end];
    });
    if (!hasPlainHoles || descent.at >= end || (descent.shape == nullptr && !m_shapes.empty()))
        return;
    const std::string_view kept = keep(text);
    Shape& shape =
        m_shapes.emplace_back(Shape{kept, {holes.begin(), holes.end()}, event, std::uint32_t(m_shapes.size())});
    shape.fork = std::uint32_t(descent.at - text.data());
    shape.file = m_file;
    shape.event.memo = &shape.memo;
    for (const auto token : {&RawEvent::process, &RawEvent::thread, &RawEvent::scope, &RawEvent::bindId}) {
        if (const std::string_view own = event.*token; !own.empty())
            shape.event.*token = kept.substr(std::size_t(own.data() - text.data()), own.size());
    }
    if (descent.shape != nullptr)
        descent.shape->branches[descent.branch()] = &shape;
    m_lastPositions.push_back(m_end);
    m_bytes += text.size() + sizeof shape;
    record(shape);
}

} // namespace traceloom::json
