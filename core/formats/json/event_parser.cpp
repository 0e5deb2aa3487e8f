#include "core/formats/json/event_parser.h"

#include "core/base/text.h"
#include "core/formats/json/byte_search.h"
#include "core/formats/json/json_check.h"
#include "core/formats/json/json_scan.h"

#include <array>
#include <cstring>
#include <limits>
#include <utility>

namespace traceloom::json {
namespace {

// The text is not a sound run of events.
struct Refusal : std::exception {};

[[noreturn]] void refuseChunk()
{
    throw Refusal();
}

// `raw` points into padded text, just after a key's opening quote. Give `key` with its closing quote.
template <std::size_t Size>
[[gnu::always_inline]] inline bool isKey(const char* raw, const char (&key)[Size])
{
    return std::memcmp(raw, key, Size - 1) == 0;
}

// The bracket after the chunk ends the loop.
[[gnu::always_inline]] inline const char* afterSpace(const char* at)
{
    while (static_cast<unsigned char>(*at) <= ' ' && isSpace(*at))
        ++at;
    return at;
}

[[gnu::always_inline]] inline bool endsToken(char next)
{
    return next == ',' || next == '}' || isSpace(next);
}

} // namespace

// Walks one chunk. A trace repeats few names and arg sets, so those are only delimited here, and checked once, when
// they are first interned.
class EventParser::Scanner {
public:
    Scanner(std::span<const char> text, EventParser& parser)
        : m_begin(text.data()), m_end(text.data() + text.size()), m_idKeys(parser.m_dialect.idKeys),
          m_batch(parser.m_batch), m_isSoundText(parser.m_isSoundText), m_argText(parser.m_argText.data()),
          m_shapes(parser.m_shapes)
    {
    }

    void readEvents()
    {
        // The last chunk's events are written over, which saves clearing them.
        std::vector<RawEvent>& events = m_batch.events;
        std::size_t count = 0;
        for (const char* at = afterSpace(m_begin); *at == '{'; at = afterSpace(at + 1)) {
            if (count == events.size())
                events.resize(count + 64);
            at = afterSpace(readEvent(at, events[count++]));
            if (at == m_end) {
                events.resize(count);
                return;
            }
            if (at > m_end || *at != ',')
                break;
        }
        refuseChunk();
    }

private:
    StringId internSound(std::string_view text)
    {
        const StringId id = m_batch.texts.intern(text);
        if (id == m_isSoundText.size()) [[unlikely]] {
            const Verdict verdict = checkValue("[" + std::string(text) + "]", true);
            m_isSoundText.push_back(verdict.isSound() && verdict.end == text.size() + 2 ? 1 : 0);
        }
        if (m_isSoundText[id] == 0)
            refuseChunk();
        return id;
    }

    [[gnu::noinline]] const char* endOfAnyValue(const char* at) const
    {
        const Verdict verdict = at < m_end ? checkValue({at, m_end}) : Verdict();
        if (!verdict.isSound())
            refuseChunk();
        return at + verdict.end;
    }

    [[gnu::always_inline]] const char* endOfSoundString(const char* quote) const
    {
        const char* const stop = endOfPlainText(quote + 1, m_end);
        return stop < m_end && *stop == '"' ? stop + 1 : endOfAnyValue(quote);
    }

    [[gnu::always_inline]] const char* endOfUncheckedString(const char* quote) const
    {
        for (const char* at = quote + 1;; at += 2) {
            at = findAnyOf<'"', '\\'>(at, m_end);
            if (at >= m_end)
                refuseChunk();
            if (*at == '"')
                return at + 1;
        }
    }

    // Each of these reads the value at `at`, and moves that past it. The token of an object or a list is empty.
    [[gnu::always_inline]] std::string_view takeToken(const char*& at) const
    {
        const char* const first = at;
        if (*first == '"') {
            at = endOfSoundString(first);
            return {first, at};
        }
        at = endOfDigits(first, m_end);
        if (at > first && endsToken(*at))
            return {first, at};
        at = endOfAnyValue(first);
        return *first == '{' || *first == '[' ? std::string_view() : std::string_view(first, at);
    }

    [[gnu::always_inline]] std::string_view takeMicros(const char*& at, std::optional<Nanos>& value) const
    {
        const char* const point = endOfDigits(at, m_end);
        const bool hasDecimals = *point == '.' && isDigit(point[1]) && isDigit(point[2]) && isDigit(point[3]);
        const char* const end = hasDecimals ? point + 4 : point;
        if (point > at && point - at <= 16 && endsToken(*end)) {
            const std::uint64_t nanos =
                valueOfDigits(at, point) * 1000 +
                (hasDecimals ? unsigned(point[1] * 100 + point[2] * 10 + point[3] - '0' * 111) : 0);
            nanos <= std::uint64_t(maxTime) ? void(value.emplace(Nanos(nanos))) : value.reset();
            return {std::exchange(at, end), end};
        }
        const std::string_view token = takeToken(at);
        value = parseDecimal(withoutQuotes(token), 3);
        return token;
    }

    [[gnu::always_inline]] StringId takeText(const char*& at)
    {
        const char* const first = at;
        if (*first != '"')
            return internSound(takeToken(at));
        at = endOfUncheckedString(first);
        return internSound({first, at});
    }

    // Returns the end of the id, or null if the value is none.
    [[gnu::always_inline]] const char* readId(const char* value, std::int64_t& id) const
    {
        const char* digits = value + (*value == '"' ? 1 : 0);
        const bool isNegative = *digits == '-';
        digits += isNegative ? 1 : 0;
        const char* const end = endOfDigits(digits, m_end);
        if (end <= digits || end - digits > 19 || !(*value == '"' ? *end == '"' : endsToken(*end)))
            return nullptr;
        const std::uint64_t number = valueOfDigits(digits, end);
        const bool readsTheSameAgain = *digits != '0' || (end - digits == 1 && !isNegative);
        if (number > std::uint64_t(std::numeric_limits<std::int64_t>::max()) || !readsTheSameAgain)
            return nullptr;
        id = isNegative ? -std::int64_t(number) : std::int64_t(number);
        return end + (*value == '"' ? 1 : 0);
    }

    // In pieces of a fixed size, which beats a call for the few bytes between two ids.
    [[gnu::always_inline]] static char* copyPadded(const char* from, const char* end, char* out)
    {
        for (std::ptrdiff_t done = 0; done < end - from; done += 32)
            std::memcpy(out + done, from + done, 32);
        return out + (end - from);
    }

    const char* readArgs(const char* at, RawEvent& event)
    {
        const char* copiedUpTo = at++;
        char* out = m_argText;
        m_hasPlainShape &= event.args == 0;
        event.idsBegin = std::uint32_t(m_batch.argIds.size());
        for (std::size_t depth = 1; depth > 0;) {
            at = findAnyOf<'"', '{', '}', idPlaceholder.front()>(at, m_end);
            if (at >= m_end || *at == idPlaceholder.front()) // a raw one would pass for an id
                refuseChunk();
            if (*at != '"') {
                *at++ == '{' ? ++depth : --depth;
                continue;
            }
            const char* const key = at + 1;
            at = endOfUncheckedString(at);
            if (depth > 1 || (!m_idKeys.empty() && std::ranges::count(m_idKeys, std::string_view(key, at - 1)) == 0) ||
                *afterSpace(at) != ':')
                continue;
            const char* const value = afterSpace(afterSpace(at) + 1);
            std::int64_t id = 0;
            if (const char* const end = readId(value, id)) {
                out = copyPadded(copiedUpTo, value, out);
                *out++ = idPlaceholder.front();
                at = copiedUpTo = end;
                m_batch.argIds.push_back(id);
                const bool correlates = isKey(key, "correlation\"") || isKey(key, "correlation_id\"");
                event.correlation = correlates ? id : event.correlation;
                m_holes.push_back({{value, end}, correlates ? Hole::Correlation : Hole::ArgId});
            }
        }
        event.args = internSound({m_argText, copyPadded(copiedUpTo, at, out)});
        event.idsEnd = std::uint32_t(m_batch.argIds.size());
        return at;
    }

    const char* readRareField(const char* key, RawEvent& event)
    {
        const char* const value = valueAfter(endOfSoundString(key - 1));
        const char* at = value;
        const std::string_view token = takeToken(at);
        event.scope = isKey(key, "s\"") ? token : event.scope;

        event.bindId = isKey(key, "bind_id\"") ? token : event.bindId;
        event.bindsEnclosing |= isKey(key, "bp\"") && token == "\"e\"";
        event.hasFlowIn |= isKey(key, "flow_in\"") && token == "true";
        event.hasFlowOut |= isKey(key, "flow_out\"") && token == "true";
        if (isKey(key, "id2\"") && event.id.empty()) {
            m_hasPlainShape = false;
            event.hasLocalId = !member({value, at}, "local").empty();
            event.id = member({value, at}, event.hasLocalId ? "local" : "global");
        }
        return at;
    }

    [[gnu::always_inline]] static const char* valueAfter(const char* keyEnd)
    {
        if (keyEnd[0] == ':' && keyEnd[1] == ' ' && keyEnd[2] > ' ')
            return keyEnd + 2;
        const char* const colon = afterSpace(keyEnd);
        if (*colon != ':')
            refuseChunk();
        return afterSpace(colon + 1);
    }

    void noteHole(std::string_view token, Hole::Kind kind)
    {
        m_hasPlainShape &= !token.empty();
        m_holes.push_back({token, kind});
    }

    [[gnu::always_inline]] const char* readField(const char* key, RawEvent& event)
    {
        const char* at = nullptr;
        const auto is = [&]<std::size_t Size>(const char(&name)[Size]) {
            at = isKey(key, name) ? valueAfter(key + Size - 1) : nullptr;
            return at != nullptr;
        };
        if (is("ph\"")) {
            const std::string_view token = takeToken(at);
            event.phase = token.size() == 3 || (token.size() > 3 && token[0] == '"') ? token[1] : '\0';
        } else if (is("cat\"")) {
            event.category = takeText(at);
        } else if (is("name\"")) {
            event.name = takeText(at);
        } else if (is("pid\"")) {
            event.process = takeToken(at);
        } else if (is("tid\"")) {
            event.thread = takeToken(at);
        } else if (is("ts\"")) {
            event.hasTime = true;
            noteHole(takeMicros(at, event.start), Hole::Time);
        } else if (is("dur\"")) {
            noteHole(takeMicros(at, event.length), Hole::Duration);
        } else if (is("args\"")) {
            at = *at == '{' ? readArgs(at, event) : endOfAnyValue(at);
        } else if (is("id\"")) {
            event.id = takeToken(at);
            noteHole(event.id, Hole::Id);
        } else {
            at = readRareField(key, event);
        }
        return at;
    }

    // Returns the event's end, or null if it has another shape.
    [[gnu::always_inline]] const char* readAs(const EventShape& shape, const char* brace, RawEvent& event)
    {
        const std::size_t idCount = m_batch.argIds.size();
        const char* at = brace;
        const char* expected = shape.text.data();
        const auto follows = [&](std::size_t size) {
            return std::size_t(m_end - at) >= size && areEqualBytes(at, expected, size);
        };
        const auto mismatch = [&] {
            m_batch.argIds.resize(idCount);
            return nullptr;
        };
        event = shape.event;
        for (const Hole hole : shape.holes) {
            if (!follows(hole.textBefore) || isSpace(at[hole.textBefore]))
                return mismatch();
            at += hole.textBefore;
            expected += hole.textBefore + 1;
            if (hole.kind >= Hole::ArgId) {
                std::int64_t id = 0;
                if (at = readId(at, id); at == nullptr)
                    return mismatch();
                m_batch.argIds.push_back(id);
                event.correlation = hole.kind == Hole::Correlation ? id : event.correlation;
            } else if (hole.kind == Hole::Time) {
                takeMicros(at, event.start);
            } else if (hole.kind == Hole::Duration) {
                takeMicros(at, event.length);
            } else {
                event.id = takeToken(at);
            }
        }
        const auto rest = std::size_t(shape.text.data() + shape.text.size() - expected);
        if (!follows(rest))
            return mismatch();
        event.offset = std::uint32_t(brace - m_begin) + shape.event.offset;
        event.idsBegin = std::uint32_t(idCount);
        event.idsEnd = std::uint32_t(m_batch.argIds.size());
        return at + rest;
    }

    [[gnu::always_inline]] const char* readEvent(const char* brace, RawEvent& event)
    {
        for (int attempt = 0; attempt < ShapeGuesser::guessCount; ++attempt) {
            const EventShape* const shape = m_shapes.guess(attempt);
            if (const char* const end = shape != nullptr ? readAs(*shape, brace, event) : nullptr) {
                m_shapes.sawAsGuessed();
                return end;
            }
        }
        return readNewEvent(brace, event);
    }

    [[gnu::noinline]] const char* readNewEvent(const char* brace, RawEvent& event)
    {
        event = {};
        m_holes.clear();
        m_hasPlainShape = true;
        const char* const end = readFields(brace, event);
        if (m_hasPlainShape)
            m_shapes.saw({brace, end}, m_holes, event);
        event.offset += std::uint32_t(brace - m_begin);
        return end;
    }

    const char* readFields(const char* brace, RawEvent& event)
    {
        const char* at = afterSpace(brace + 1);
        if (*at == '}')
            return at + 1;
        event.offset = std::uint32_t(at + 2 - brace);
        while (at < m_end && *at == '"') {
            at = readField(at + 1, event);
            if (at[0] == ',' && at[1] == ' ' && at[2] == '"') {
                at += 2;
                continue;
            }
            at = afterSpace(at);
            if (*at == '}')
                return at + 1;
            if (*at != ',')
                break;
            at = afterSpace(at + 1);
        }
        refuseChunk();
    }

    const char* const m_begin;
    const char* const m_end;
    const std::span<const std::string> m_idKeys;
    EventBatch& m_batch;
    std::vector<char>& m_isSoundText;
    char* const m_argText;
    ShapeGuesser& m_shapes;
    std::vector<ShapeGuesser::FoundHole> m_holes;
    bool m_hasPlainShape = true;
};

const EventBatch* EventParser::parse(std::span<char> text, std::uint64_t offset)
{
    m_batch.offset = offset;

    m_batch.argIds.clear();
    m_argText.resize(std::max(m_argText.size(), text.size() + 32)); // cutting out ids only shortens the text
    char& after = *std::to_address(text.end());
    const char saved = std::exchange(after, ']');
    bool isSound = true;
    try {
        Scanner(text, *this).readEvents();
    } catch (const Refusal&) {
        isSound = false;
    }
    after = saved;
    return isSound ? &m_batch : nullptr;
}

void EventParser::handOver(HandedEvents& out)
{
    out.offset = m_batch.offset;
    out.events.swap(m_batch.events);
    out.argIds.swap(m_batch.argIds);
    out.newTexts.clear();
    for (; m_handedTexts < m_batch.texts.size(); ++m_handedTexts)
        out.newTexts.push_back(m_batch.texts[m_handedTexts]);
}

const EventBatch& EventParser::adopt(HandedEvents& other, std::vector<StringId>& ownIds)
{
    for (const std::string_view text : other.newTexts)
        ownIds.push_back(m_batch.texts.intern(text));
    m_isSoundText.resize(m_batch.texts.size(), 1);
    m_batch.offset = other.offset;
    m_batch.events.swap(other.events);
    m_batch.argIds.swap(other.argIds);
    for (RawEvent& event : m_batch.events) {
        event.name = ownIds[event.name];
        event.category = ownIds[event.category];
        event.args = ownIds[event.args];
    }
    return m_batch;
}

} // namespace traceloom::json
