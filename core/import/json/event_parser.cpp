#include "core/import/json/event_parser.h"

#include "core/import/input_window.h"
#include "core/import/json/json_scan.h"

#include <simdjson.h>

#include <array>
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
    while (size > 1 && static_cast<unsigned char>(token[size - 1]) <= ' ')
        --size;
    return {token.data(), size};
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

std::string_view* fieldFor(RawEvent& event, const char* key)
{
    switch (key[0]) {
    case 'c': return isKey(key, "cat\"") ? &event.category : nullptr;
    case 'd': return isKey(key, "dur\"") ? &event.duration : nullptr;
    case 'i': return isKey(key, "id\"") ? &event.id : nullptr;
    case 'n': return isKey(key, "name\"") ? &event.name : nullptr;
    case 'p': return isKey(key, "pid\"") ? &event.process : nullptr;
    case 's': return isKey(key, "s\"") ? &event.scope : nullptr;
    case 't': return isKey(key, "ts\"") ? &event.time : isKey(key, "tid\"") ? &event.thread : nullptr;
    default: return nullptr;
    }
}

} // namespace

struct EventParser::State {
    ondemand::parser parser;
    EventBatch batch;
    std::uint32_t argTextSize = 0;

    void appendArgText(const char* from, const char* to)
    {
        std::memcpy(batch.argText.data() + argTextSize, from, std::size_t(to - from));
        argTextSize += std::uint32_t(to - from);
    }

    void readArgs(ondemand::document& document, ondemand::value& args, RawEvent& event)
    {
        const char* copiedUpTo = args.raw_json_token().data();
        if (*copiedUpTo != '{')
            return;
        event.argsBegin = argTextSize;
        event.idsBegin = std::uint32_t(batch.argIds.size());
        for (ondemand::field field : args.get_object()) {
            const char* key = field.key().raw();
            if (!isIdKey(key))
                continue;
            const std::string_view token = tokenOf(field.value());
            std::int64_t id = 0;
            if (!parseId(token, id))
                continue;
            appendArgText(copiedUpTo, token.data());
            batch.argText[argTextSize++] = idPlaceholder.front();
            copiedUpTo = token.data() + token.size();
            batch.argIds.push_back(id);
            if (key[0] == 'c')
                event.correlation = id;
        }
        appendArgText(copiedUpTo, document.current_location().value());
        event.argsEnd = argTextSize;
        event.idsEnd = std::uint32_t(batch.argIds.size());
    }

    void readEvent(ondemand::document& document, ondemand::object object)
    {
        RawEvent& event = batch.events.emplace_back();
        for (ondemand::field field : object) {
            const char* key = field.key().raw();
            if (std::string_view* token = fieldFor(event, key)) {
                *token = tokenOf(field.value());
            } else if (isKey(key, "ph\"")) {
                const std::string_view phase = tokenOf(field.value());
                event.phase = phase.size() == 3 ? phase[1] : '\0';
            } else if (isKey(key, "args\"")) {
                readArgs(document, field.value(), event);
            }
        }
    }

    bool readArray(const char* text, std::size_t size)
    {
        batch.events.clear();
        batch.argIds.clear();
        batch.argText.resize(std::max(batch.argText.size(), size)); // cutting out ids only shortens the text
        argTextSize = 0;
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

EventParser::EventParser() : m_state(std::make_unique<State>()) {}

EventParser::~EventParser() = default;

const EventBatch* EventParser::parse(std::span<char> text)
{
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
