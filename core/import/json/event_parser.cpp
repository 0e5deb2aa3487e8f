#include "core/import/json/event_parser.h"

#include "core/import/json/byte_search.h"
#include "core/import/json/json_check.h"
#include "core/import/json/json_scan.h"
#include "core/support/text.h"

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

// Args whose value is nearly unique to an event. Missing one costs memory, never correctness.
[[gnu::always_inline]] inline bool isIdKey(const char* key)
{
    switch (key[0]) {
    case 'A': return isKey(key, "Addr\"");
    case 'E': return isKey(key, "External id\"") || isKey(key, "Ev Idx\"");
    case 'P': return isKey(key, "Python id\"") || isKey(key, "Python parent id\"");
    case 'R': return isKey(key, "Record function id\"");
    case 'S': return isKey(key, "Sequence number\"") || isKey(key, "Seq\"");
    case 'T': return isKey(key, "Total Allocated\"") || isKey(key, "Total Reserved\"");
    case 'c': return isKey(key, "correlation\"");
    case 'e': return isKey(key, "external id\"") || isKey(key, "external ts\"");
    case 's': return isKey(key, "seq_num\"");
    case 'w': return isKey(key, "wait_on_cuda_event_record_corr_id\"");
    default: return false;
    }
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

// Of 1 to 8 digits. It reads 8 bytes.
[[gnu::always_inline]] inline std::uint64_t valueOfFewDigits(const char* digits, std::ptrdiff_t count)
{
    std::uint64_t word = 0;
    if constexpr (std::endian::native != std::endian::little) {
        for (std::ptrdiff_t i = 0; i < count; ++i)
            word = word * 10 + unsigned(digits[i] - '0');
        return word;
    }
    std::memcpy(&word, digits, sizeof word);
    word = (word & 0x0F0F0F0F0F0F0F0F) << (64 - 8 * count);
    word = (word * 10 + (word >> 8)) & 0x00FF00FF00FF00FF;
    word = (word * 100 + (word >> 16)) & 0x0000FFFF0000FFFF;
    return (word * 10'000 + (word >> 32)) & 0xFFFFFFFF;
}

// Of 1 to 19 digits.
[[gnu::always_inline]] inline std::uint64_t valueOfDigits(const char* first, const char* end)
{
    const std::ptrdiff_t head = (end - first - 1) % 8 + 1;
    std::uint64_t value = valueOfFewDigits(first, head);
    for (first += head; first < end; first += 8)
        value = value * 100'000'000 + valueOfFewDigits(first, 8);
    return value;
}

// Walks one chunk. A trace repeats few names and arg sets, so those are only delimited here, and checked once, when
// they are first interned.
class ChunkScanner {
public:
    ChunkScanner(std::span<const char> text, bool isPyTorch, EventBatch& batch, std::vector<char>& isSoundText,
                 char* argText)
        : m_begin(text.data()), m_end(text.data() + text.size()), m_isPyTorch(isPyTorch), m_batch(batch),
          m_isSoundText(isSoundText), m_argText(argText)
    {
    }

    void readEvents()
    {
        for (const char* at = afterSpace(m_begin); *at == '{'; at = afterSpace(at + 1)) {
            at = afterSpace(readEvent(at));
            if (at == m_end)
                return;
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

    [[gnu::always_inline]] std::optional<Nanos> takeMicros(const char*& at, std::string_view& token) const
    {
        const char* const point = endOfDigits(at, m_end);
        const bool hasDecimals = *point == '.' && isDigit(point[1]) && isDigit(point[2]) && isDigit(point[3]);
        const char* const end = hasDecimals ? point + 4 : point;
        if (point > at && point - at <= 16 && endsToken(*end)) {
            const std::uint64_t nanos =
                valueOfDigits(at, point) * 1000 + (hasDecimals ? valueOfFewDigits(point + 1, 3) : 0);
            token = {std::exchange(at, end), end};
            return nanos <= std::uint64_t(maxTime) ? std::optional(Nanos(nanos)) : std::nullopt;
        }
        token = takeToken(at);
        return parseDecimal(withoutQuotes(token), 3);
    }

    [[gnu::always_inline]] StringId takeText(const char*& at)
    {
        const char* const first = at;
        if (*first != '"')
            return internSound(takeToken(at));
        at = endOfUncheckedString(first);
        // Most events have one of a few short names and categories, which need no hash.
        const auto size = std::size_t(at - first);
        if (size < 4 || size > 16)
            return internSound({first, size});
        ShortText text{.size = size};
        std::memcpy(&text.head, first, sizeof text.head);
        if (size >= 8)
            std::memcpy(&text.tail, at - 8, sizeof text.tail);
        else
            text.head = std::endian::native == std::endian::little ? text.head << (64 - 8 * size)
                                                                   : text.head >> (64 - 8 * size);
        ShortText& known = m_shortTexts[(text.head ^ text.tail * 31) * 0x9E3779B97F4A7C15 >> 57];
        if (known.head != text.head || known.tail != text.tail || known.size != size) {
            text.id = internSound({first, size});
            known = text;
        }
        return known.id;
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
        if (number > std::uint64_t(std::numeric_limits<std::int64_t>::max()) || !(m_isPyTorch || readsTheSameAgain))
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
        event.idsBegin = std::uint32_t(m_batch.argIds.size());
        for (std::size_t depth = 1; depth > 0;) {
            at = findAnyOf<'"', '{', '}'>(at, m_end);
            if (at >= m_end)
                refuseChunk();
            if (*at != '"') {
                *at++ == '{' ? ++depth : --depth;
                continue;
            }
            const char* const key = at + 1;
            at = endOfUncheckedString(at);
            if (depth > 1 || (m_isPyTorch && !isIdKey(key)) || *afterSpace(at) != ':')
                continue;
            const char* const value = afterSpace(afterSpace(at) + 1);
            std::int64_t id = 0;
            if (const char* const end = readId(value, id)) {
                out = copyPadded(copiedUpTo, value, out);
                *out++ = idPlaceholder.front();
                at = copiedUpTo = end;
                m_batch.argIds.push_back(id);
                if (key[0] == 'c' && (isKey(key, "correlation\"") || isKey(key, "correlation_id\"")))
                    event.correlation = id;
            }
        }
        event.args = internSound({m_argText, copyPadded(copiedUpTo, at, out)});
        event.idsEnd = std::uint32_t(m_batch.argIds.size());
        return at;
    }

    [[gnu::noinline]] const char* readRareField(const char* key, RawEvent& event) const
    {
        const char* const value = valueAfter(endOfSoundString(key - 1));
        const char* at = value;
        const std::string_view token = takeToken(at);
        event.scope = isKey(key, "s\"") ? token : event.scope;
        if (m_isPyTorch)
            return at;
        event.bindId = isKey(key, "bind_id\"") ? token : event.bindId;
        event.bindsEnclosing |= isKey(key, "bp\"") && token == "\"e\"";
        event.hasFlowIn |= isKey(key, "flow_in\"") && token == "true";
        event.hasFlowOut |= isKey(key, "flow_out\"") && token == "true";
        if (isKey(key, "id2\"") && event.id.empty()) {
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

    [[gnu::always_inline]] const char* readField(const char* key, RawEvent& event)
    {
        const char* at = nullptr;
        const auto is = [&]<std::size_t Size>(const char(&name)[Size]) {
            at = isKey(key, name) ? valueAfter(key + Size - 1) : nullptr;
            return at != nullptr;
        };
        if (is("ph\"")) {
            const std::string_view token = takeToken(at);
            event.phase = token.size() == 3 || (!m_isPyTorch && token.size() > 3 && token[0] == '"') ? token[1] : '\0';
        } else if (is("cat\"")) {
            event.category = takeText(at);
        } else if (is("name\"")) {
            event.name = takeText(at);
        } else if (is("pid\"")) {
            event.process = takeToken(at);
        } else if (is("tid\"")) {
            event.thread = takeToken(at);
        } else if (is("ts\"")) {
            event.start = takeMicros(at, event.time);
        } else if (is("dur\"")) {
            event.length = takeMicros(at, event.duration);
        } else if (is("args\"")) {
            at = *at == '{' ? readArgs(at, event) : endOfAnyValue(at);
        } else if (is("id\"")) {
            event.id = takeToken(at);
        } else {
            at = readRareField(key, event);
        }
        return at;
    }

    const char* readEvent(const char* brace)
    {
        static constexpr RawEvent blank; // copying it beats clearing, for which compilers take a slow instruction
        RawEvent& event = m_batch.events.emplace_back(blank);
        const char* at = afterSpace(brace + 1);
        if (*at == '}')
            return at + 1;
        event.offset = std::uint32_t(at + 2 - m_begin);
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

    struct ShortText {
        std::uint64_t head = 0;
        std::uint64_t tail = 0;
        std::size_t size = 0;
        StringId id = 0;
    };

    const char* const m_begin;
    const char* const m_end;
    const bool m_isPyTorch;
    EventBatch& m_batch;
    std::vector<char>& m_isSoundText;
    char* const m_argText;
    std::array<ShortText, 128> m_shortTexts{};
};

} // namespace

EventBatch* EventParser::parse(std::span<char> text, std::uint64_t offset)
{
    // A raw placeholder would pass for an id.
    if (std::memchr(text.data(), idPlaceholder.front(), text.size()) != nullptr)
        return nullptr;
    m_batch.offset = offset;
    m_batch.events.clear();
    m_batch.argIds.clear();
    m_argText.resize(std::max(m_argText.size(), text.size() + 32)); // cutting out ids only shortens the text
    char& after = *std::to_address(text.end());
    const char saved = std::exchange(after, ']');
    bool isSound = true;
    try {
        ChunkScanner(text, m_dialect == Dialect::PyTorch, m_batch, m_isSoundText, m_argText.data()).readEvents();
    } catch (const Refusal&) {
        isSound = false;
    }
    after = saved;
    return isSound ? &m_batch : nullptr;
}

const EventBatch& EventParser::adopt(EventBatch& other, std::vector<StringId>& ownIds)
{
    while (ownIds.size() < other.texts.size())
        ownIds.push_back(m_batch.texts.intern(other.texts[StringId(ownIds.size())]));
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
