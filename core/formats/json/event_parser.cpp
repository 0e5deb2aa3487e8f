#include "core/formats/json/event_parser.h"

#include "core/base/parallel.h"
#include "core/base/text.h"
#include "core/formats/json/event_borders.h"
#include "core/formats/json/json_text.h"

#include <simdjson.h>

namespace traceloom::json {
namespace {

namespace ondemand = simdjson::ondemand;

// Only an integer that prints the same again can be kept as a number.
std::optional<std::int64_t> argIdIn(std::string_view text)
{
    const auto id = parseInteger(text);
    const bool hasZeroFirst = text.starts_with("-0") || (text.starts_with('0') && text.size() > 1);
    return hasZeroFirst || id == std::numeric_limits<std::int64_t>::min() ? std::nullopt : id;
}

// simdjson's DOM parser checks all of a text but keeps no tokens, and On-Demand does the reverse. So a run of events
// goes through both, as a copy in brackets.
class RunReader {
public:
    RunReader(std::string_view chunk, Dialect dialect, EventBatch& batch, std::optional<EventShortcut>& shortcut)
        : m_chunk(chunk), m_idKeys(dialect.idKeys), m_batch(batch), m_shortcut(shortcut)
    {
    }

    bool read(std::size_t from, std::size_t to)
    {
        thread_local ondemand::parser parser;
        m_from = from;
        if (!areValid(m_chunk.substr(from, to - from), m_list))
            return false;
        if (parser.iterate(m_list.data(), m_list.size(), m_list.capacity()).get(m_document) != simdjson::SUCCESS)
            throw std::bad_alloc();
        for (ondemand::value value : m_document.get_array()) {
            if (!isObject(value))
                return false;
            readEvent(value);
        }
        return true;
    }

private:
    static bool isObject(ondemand::value& value) { return value.raw_json_token().front() == '{'; }
    std::size_t placeOf(const char* inList) const { return m_from + std::size_t(inList - m_list.data()) - 1; }
    std::size_t startOf(ondemand::value& value) const { return placeOf(value.raw_json_token().data()); }

    // Up to the end of the object that was just read.
    std::string_view textFrom(std::size_t start)
    {
        return withoutSpaceAtEnd(m_chunk.substr(start, placeOf(m_document.current_location()) - start));
    }

    std::string_view keyOf(ondemand::field& field) const
    {
        const std::size_t start = placeOf(field.key().raw());
        const std::string_view text = m_chunk.substr(start, startOf(field.value()) - start);
        return text.substr(0, text.rfind('"'));
    }

    // That of an object or a list is empty.
    std::string_view tokenOf(ondemand::value& value) const
    {
        const std::string_view raw = withoutSpaceAtEnd(value.raw_json_token());
        return m_chunk.substr(placeOf(raw.data()), raw == "{" || raw == "[" ? 0 : raw.size());
    }

    std::string_view asHole(std::string_view token, Hole::Kind kind)
    {
        const std::string_view value = withoutQuotes(token);
        const auto begin = std::uint32_t(value.data() - &m_chunk[m_start]);
        const bool isQuotedId = kind == Hole::Id && token.starts_with('"');
        m_holes.push_back({begin, begin + std::uint32_t(value.size()), isQuotedId ? Hole::QuotedId : kind});
        return token;
    }

    void readEvent(ondemand::value& value)
    {
        m_start = startOf(value);
        m_holes.clear();
        m_argObjects = 0;
        m_batch.firstSights.push_back(std::uint32_t(m_batch.events.size()));
        RawEvent& event = m_batch.events.emplace_back();
        event.idsBegin = event.idsEnd = std::uint32_t(m_batch.argIds.size());
        for (ondemand::field field : value.get_object()) {
            if (event.offset == 0)
                event.offset = std::uint32_t(placeOf(field.key().raw()) + 1 - m_start);
            readField(keyOf(field), field.value(), event);
        }
        // A second args object replaces the ids of the first, which holes cannot express.
        if (m_shortcut && m_argObjects < 2) {
            const std::string_view text = textFrom(m_start);
            if (const std::optional<Hole> thread = threadHoleOf(text, event))
                m_holes.insert(std::ranges::upper_bound(m_holes, thread->begin, {}, &Hole::begin), *thread);
            m_shortcut->learn(text, m_holes, event);
        }
        event.offset += std::uint32_t(m_start);
    }

    void readField(std::string_view key, ondemand::value& value, RawEvent& event)
    {
        const std::string_view token = tokenOf(value);
        if (key == "ph") {
            event.phase = token.size() == 3 || (token.size() > 3 && token[0] == '"') ? token[1] : '\0';
        } else if (key == "cat" || key == "name") {
            (key == "cat" ? event.category : event.name) = m_batch.texts.intern(token);
        } else if (key == "pid" || key == "tid") {
            (key == "pid" ? event.process : event.thread) = token;
        } else if (key == "ts") {
            event.hasTime = true;
            event.start = parseDecimal(withoutQuotes(asHole(token, Hole::Time)), 3);
        } else if (key == "dur") {
            event.length = parseDecimal(withoutQuotes(asHole(token, Hole::Duration)), 3);
        } else if (key == "args" && isObject(value)) {
            readArgs(value, event);
        } else if (key == "id") {
            event.id = asHole(token, Hole::Id);
            event.hasLocalId = false;
        } else if (key == "id2" && event.id.empty() && isObject(value)) {
            readSecondId(value, event);
        } else if (key == "scope") {
            event.idScope = m_batch.texts.intern(token);
        } else if (key == "s" || key == "bind_id") {
            (key == "s" ? event.scope : event.bindId) = token;
        } else if (key == "tts" || key == "tdur") {
            asHole(token, Hole::Unread);
        } else {
            event.bindsEnclosing |= key == "bp" && token == "\"e\"";
            event.hasFlowIn |= key == "flow_in" && token == "true";
            event.hasFlowOut |= key == "flow_out" && token == "true";
        }
    }

    void readSecondId(ondemand::value& value, RawEvent& event)
    {
        event.hasLocalId = false;
        for (ondemand::field field : value.get_object()) {
            const std::string_view key = keyOf(field);
            event.hasLocalId |= key == "local";
            if (key == (event.hasLocalId ? "local" : "global"))
                event.id = asHole(tokenOf(field.value()), Hole::Id);
        }
    }

    void readArgs(ondemand::value& value, RawEvent& event)
    {
        ++m_argObjects;
        const char* copiedUpTo = &m_chunk[startOf(value)];
        m_argText.clear();
        event.idsBegin = std::uint32_t(m_batch.argIds.size());
        for (ondemand::field field : value.get_object()) {
            const std::string_view key = keyOf(field);
            const std::string_view token = tokenOf(field.value());
            const auto id = argIdIn(withoutQuotes(token));
            if (!id || (!m_idKeys.empty() && std::ranges::count(m_idKeys, key) == 0))
                continue;
            const bool correlates = key == "correlation" || key == "correlation_id";
            asHole(token, correlates ? Hole::Correlation : Hole::ArgId);
            event.correlation = correlates ? *id : event.correlation;
            m_batch.argIds.push_back(*id);
            m_argText.append(copiedUpTo, token.data()).append(idPlaceholder);
            copiedUpTo = token.data() + token.size();
        }
        event.args = m_batch.texts.intern(m_argText.append(textFrom(std::size_t(copiedUpTo - m_chunk.data()))));
        event.idsEnd = std::uint32_t(m_batch.argIds.size());
    }

    std::string_view m_chunk;
    std::span<const std::string> m_idKeys;
    EventBatch& m_batch;
    std::optional<EventShortcut>& m_shortcut;
    std::string m_list;
    ondemand::document m_document;
    std::size_t m_from = 0;  // of the run, in the chunk
    std::size_t m_start = 0; // of the event
    std::vector<Hole> m_holes;
    int m_argObjects = 0;
    std::string m_argText;
};

} // namespace

EventParser::EventParser(Dialect dialect, bool hasShortcut) : m_dialect(dialect)
{
    if (hasShortcut)
        m_shortcut.emplace();
}

const EventBatch* EventParser::parse(std::string_view text, std::uint64_t offset)
{
    m_batch.offset = offset;
    m_batch.events.clear();
    m_batch.argIds.clear();
    m_batch.firstSights.clear();
    RunReader simdjson(text, m_dialect, m_batch, m_shortcut);
    if (!m_shortcut)
        return simdjson.read(0, text.size()) ? &m_batch : nullptr;
    // The longer the shortcut knows no event, the more simdjson is given at once.
    for (std::size_t at = skipSpace(text, 0), unknownFrom = at;; at = skipSpace(text, at + 1)) {
        std::size_t end = m_shortcut->read(text, m_batch, at);
        if (end > at) {
            unknownFrom = end;
        } else {
            end = std::min(guessNextObjectEnd(text, at + (at - unknownFrom) / 2), text.size());
            // The guess may lie within an event.
            if (!simdjson.read(at, end))
                return end < text.size() && simdjson.read(at, text.size()) ? &m_batch : nullptr;
        }
        at = skipSpace(text, end);
        if (at == text.size() || text[at] != ',')
            return at == text.size() ? &m_batch : nullptr;
    }
}

void EventParser::handOver(HandedEvents& handed)
{
    handed.offset = m_batch.offset;
    handed.events.swap(m_batch.events);
    handed.argIds.swap(m_batch.argIds);
    handed.newTexts.clear();
    for (const std::uint32_t place : m_batch.firstSights) {
        const RawEvent& event = handed.events[place];
        for (const StringId id : {event.name, event.category, event.args, event.idScope}) {
            if (id != 0)
                handed.newTexts.emplace_back(id, m_batch.texts[id]);
        }
    }
}

const EventBatch& EventParser::adopt(HandedEvents& handed, std::vector<StringId>& ownIds)
{
    ownIds.resize(std::max<std::size_t>(ownIds.size(), 1));
    for (const auto& [id, text] : handed.newTexts) {
        ownIds.resize(std::max<std::size_t>(ownIds.size(), id + 1));
        if (ownIds[id] == 0)
            ownIds[id] = m_batch.texts.intern(text);
    }
    m_batch.offset = handed.offset;
    m_batch.events.swap(handed.events);
    m_batch.argIds.swap(handed.argIds);
    for (RawEvent& event : m_batch.events) {
        event.name = ownIds[event.name];
        event.category = ownIds[event.category];
        event.args = ownIds[event.args];
        event.idScope = ownIds[event.idScope];
    }
    return m_batch;
}

bool EventParser::beginFile(Dialect dialect)
{
    if (!m_shortcut || !std::ranges::equal(dialect.idKeys, m_dialect.idKeys))
        return false;
    m_dialect = dialect;
    m_shortcut->beginFile();
    return true;
}

bool EventParser::isWorthKeeping() const
{
    constexpr std::size_t mostTextBytes = 4 << 20;
    return m_shortcut && !m_shortcut->isFull() && m_batch.texts.bytes() < mostTextBytes;
}

std::unique_ptr<EventParser> ParserPool::take(Dialect dialect)
{
    const std::lock_guard lock(m_mutex);
    for (; !m_idle.empty(); m_idle.pop_back()) {
        if (m_idle.back()->beginFile(dialect)) {
            std::unique_ptr<EventParser> parser = std::move(m_idle.back());
            m_idle.pop_back();
            return parser;
        }
    }
    return std::make_unique<EventParser>(dialect, true);
}

void ParserPool::putBack(std::unique_ptr<EventParser> parser)
{
    if (const std::lock_guard lock(m_mutex); parser->isWorthKeeping() && m_idle.size() < threadLimit())
        m_idle.push_back(std::move(parser));
}

} // namespace traceloom::json
