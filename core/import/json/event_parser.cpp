#include "core/import/json/event_parser.h"

#include "core/import/input_window.h"
#include "core/import/json/json_scan.h"

#include <simdjson.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

namespace traceloom::json {
namespace {

namespace ondemand = simdjson::ondemand;

static_assert(InputWindow::margin >= simdjson::SIMDJSON_PADDING + 2);

// `raw` points into padded text, just after a key's opening quote. Give `key` with its closing quote.
template <std::size_t Size>
bool isKey(const char* raw, const char (&key)[Size])
{
    return std::memcmp(raw, key, Size - 1) == 0;
}

// Args whose value is nearly unique to an event. Missing one costs memory, never correctness.
bool isIdKey(const char* key)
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

[[gnu::always_inline]] inline std::string_view tokenOf(ondemand::value& value)
{
    const std::string_view token = value.raw_json_token();
    std::size_t size = token.size();
    while (size > 1 && static_cast<unsigned char>(token[size - 1]) <= ' ' && isSpace(token[size - 1]))
        --size;
    return {token.data(), size};
}

// Eight bytes at a time, which may read into the padding after the token.
[[gnu::always_inline]] inline bool isDigitsAndPoints(std::string_view token)
{
    constexpr std::uint64_t eachByte = 0x0101010101010101;
    std::uint64_t outside = std::endian::native == std::endian::little ? 0 : ~0ULL;
    for (std::size_t at = 0; at < token.size(); at += 8) {
        std::uint64_t word = 0;
        std::memcpy(&word, token.data() + at, sizeof word);
        const std::uint64_t own = ~0ULL >> (64 - 8 * std::min<std::size_t>(token.size() - at, 8));
        outside |= (word | ~(word + eachByte * (0x80 - '.')) | (word + eachByte * (0x7F - '9'))) & own;
    }
    return (outside & eachByte * 0x80) == 0;
}

bool parseId(std::string_view token, std::int64_t& id)
{
    token = withoutQuotes(token);
    const bool isNegative = token.starts_with('-');
    token.remove_prefix(isNegative ? 1 : 0);
    if (token.empty() || token.size() > 19)
        return false;
    std::uint64_t value = 0;
    for (const char c : token) {
        if (c < '0' || c > '9')
            return false;
        value = value * 10 + unsigned(c - '0');
    }
    if (value > std::uint64_t(std::numeric_limits<std::int64_t>::max()))
        return false;
    id = isNegative ? -std::int64_t(value) : std::int64_t(value);
    return true;
}

// One that reads the same when it is written again, if its other characters are digits.
bool isPlainInteger(std::string_view token)
{
    token = withoutQuotes(token);
    return token == "0" || !(token.starts_with('0') || token.starts_with("-0"));
}

std::string_view* fieldFor(RawEvent& event, const char* key)
{
    switch (key[0]) {
    case 'd': return isKey(key, "dur\"") ? &event.duration : nullptr;
    case 'i': return isKey(key, "id\"") ? &event.id : nullptr;
    case 'p': return isKey(key, "pid\"") ? &event.process : nullptr;
    case 's': return isKey(key, "s\"") ? &event.scope : nullptr;
    case 't': return isKey(key, "ts\"") ? &event.time : isKey(key, "tid\"") ? &event.thread : nullptr;
    default: return nullptr;
    }
}

[[noreturn]] void refuseChunk()
{
    throw simdjson::simdjson_error(simdjson::TAPE_ERROR);
}

// A copy of the field would stall on its own fresh stores, which costs a sixth of the whole load.
[[gnu::always_inline]] inline ondemand::field&& fieldOf(simdjson::simdjson_result<ondemand::field>& member)
{
    if (member.error() != simdjson::SUCCESS)
        refuseChunk();
    return std::move(member).value_unsafe();
}

} // namespace

struct EventParser::State {
    ondemand::parser parser;
    EventBatch batch;
    std::vector<char> isSoundText{1}; // by id; On-Demand lets much pass, so each distinct text is checked once
    std::vector<char> argText;
    std::string_view chunk;
    bool isPyTorch = true;

    StringId internSound(std::string_view text)
    {
        const StringId id = batch.texts.intern(text);
        if (id == isSoundText.size()) {
            const Verdict verdict = checkValue("[" + std::string(text) + "]", true);
            isSoundText.push_back(verdict.isSound() && verdict.end == text.size() + 2 ? 1 : 0);
        }
        if (isSoundText[id] == 0)
            refuseChunk();
        return id;
    }

    // A scalar's token; empty for an object or a list. Names and categories are checked when they are interned.
    [[gnu::always_inline]] std::string_view soundToken(ondemand::value& value, bool isInterned = false) const
    {
        const std::string_view token = tokenOf(value);
        const std::string_view spaced = value.raw_json_token();
        if (spaced.data()[spaced.size()] == ':')
            refuseChunk(); // On-Demand would skip such a value as if it began an object
        if (token.front() == '"' ? isInterned || std::find(token.begin(), token.end(), '\\') == token.end()
                                 : isDigitsAndPoints(token))
            return token;
        if (!checkValue(chunk.substr(std::size_t(token.data() - chunk.data()))).isSound())
            refuseChunk();
        return token.front() == '{' || token.front() == '[' ? std::string_view() : token;
    }

    void readArgs(ondemand::document& document, ondemand::value& args, RawEvent& event)
    {
        const char* copiedUpTo = args.raw_json_token().data();
        if (*copiedUpTo != '{') {
            soundToken(args);
            return;
        }
        char* out = argText.data();
        event.idsBegin = std::uint32_t(batch.argIds.size());
        for (auto&& member : args.get_object()) {
            ondemand::field&& field = fieldOf(member);
            const char* key = field.key().raw();
            if (isPyTorch && !isIdKey(key))
                continue;
            const std::string_view token = tokenOf(field.value());
            std::int64_t id = 0;
            if (!(isPyTorch || isPlainInteger(token)) || !parseId(token, id))
                continue;
            out = std::copy(copiedUpTo, token.data(), out);
            *out++ = idPlaceholder.front();
            copiedUpTo = token.data() + token.size();
            batch.argIds.push_back(id);
            if (key[0] == 'c' && (isKey(key, "correlation\"") || isKey(key, "correlation_id\"")))
                event.correlation = id;
        }
        out = std::copy(copiedUpTo, document.current_location().value(), out);
        event.args = internSound({argText.data(), std::size_t(out - argText.data())});
        event.idsEnd = std::uint32_t(batch.argIds.size());
    }

    void readRareField(const char* key, std::string_view token, const char* value, RawEvent& event) const
    {
        event.bindId = isKey(key, "bind_id\"") ? token : event.bindId;
        event.bindsEnclosing |= isKey(key, "bp\"") && token == "\"e\"";
        event.hasFlowIn |= isKey(key, "flow_in\"") && token == "true";
        event.hasFlowOut |= isKey(key, "flow_out\"") && token == "true";
        if (isKey(key, "id2\"") && event.id.empty()) {
            const std::string_view object = chunk.substr(std::size_t(value - chunk.data()));
            event.hasLocalId = !member(object, "local").empty();
            event.id = member(object, event.hasLocalId ? "local" : "global");
        }
    }

    void readEvent(ondemand::document& document, ondemand::object object)
    {
        RawEvent& event = batch.events.emplace_back();
        for (auto&& member : object) {
            ondemand::field&& field = fieldOf(member);
            const char* key = field.key().raw();
            event.offset = event.offset != 0 ? event.offset : std::uint32_t(key - chunk.data());
            if (std::string_view* target = fieldFor(event, key)) {
                *target = soundToken(field.value());
            } else if (isKey(key, "name\"")) {
                event.name = internSound(soundToken(field.value(), true));
            } else if (isKey(key, "cat\"")) {
                event.category = internSound(soundToken(field.value(), true));
            } else if (isKey(key, "args\"")) {
                readArgs(document, field.value(), event);
            } else if (const std::string_view token = soundToken(field.value()); isKey(key, "ph\"")) {
                event.phase =
                    token.size() == 3 || (!isPyTorch && token.size() > 3 && token[0] == '"') ? token[1] : '\0';
            } else if (!isPyTorch) {
                readRareField(key, token, field.value().raw_json_token().data(), event);
            }
        }
    }

    bool readArray(const char* text, std::size_t size)
    {
        batch.events.clear();
        batch.argIds.clear();
        argText.resize(std::max(argText.size(), size)); // cutting out ids only shortens the text
        chunk = {text, size};
        try {
            ondemand::document document = parser.iterate(text, size, size + simdjson::SIMDJSON_PADDING);
            for (ondemand::object event : document.get_array())
                readEvent(document, event);
            // Text after the array means that the events ended inside this chunk.
            return document.current_location().error() == simdjson::OUT_OF_BOUNDS;
        } catch (const simdjson::simdjson_error& error) {
            if (error.error() == simdjson::MEMALLOC)
                throw std::bad_alloc();
            return false;
        }
    }
};

EventParser::EventParser(Dialect dialect) : m_state(std::make_unique<State>())
{
    m_state->isPyTorch = dialect == Dialect::PyTorch;
}

EventParser::~EventParser() = default;

const EventBatch* EventParser::parse(std::span<char> text, std::uint64_t offset)
{
    // A raw placeholder would pass for an id.
    if (std::memchr(text.data(), idPlaceholder.front(), text.size()) != nullptr)
        return nullptr;
    m_state->batch.offset = offset;
    char* const before = text.data() - 1;
    char* const after = text.data() + text.size();
    const std::array saved{*before, after[0], after[1]};
    *before = '[';
    after[0] = ']';
    after[1] = ' '; // what simdjson takes for the next token if the brackets do not balance
    const bool isSound = m_state->readArray(before, text.size() + 2);
    *before = saved[0];
    after[0] = saved[1];
    after[1] = saved[2];
    return isSound ? &m_state->batch : nullptr;
}

} // namespace traceloom::json
