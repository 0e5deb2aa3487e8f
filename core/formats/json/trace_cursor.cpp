#include "core/formats/json/trace_cursor.h"

#include "core/base/format.h"
#include "core/formats/json/json_text.h"

namespace traceloom::json {

std::optional<std::pair<std::size_t, std::size_t>> eventsKeyIn(std::string_view text)
{
    for (std::size_t at = text.find(eventsKey); at != std::string_view::npos; at = text.find(eventsKey, at + 1)) {
        const std::size_t colon = skipSpace(text, at + eventsKey.size());
        const std::size_t opener = colon < text.size() && text[colon] == ':' ? skipSpace(text, colon + 1) : colon;
        if (opener < text.size() && text[opener] == '[')
            return std::pair(at, opener + 1);
    }
    return std::nullopt;
}

std::optional<char> TraceCursor::tryPeek(std::size_t* commas)
{
    for (const std::uint64_t from = m_input.offset();; m_input.fill(m_limits.chunkBytes)) {
        const std::string_view text = m_input.view();
        std::size_t at = skipSpace(text, 0);
        for (; commas != nullptr && at < text.size() && text[at] == ','; at = skipSpace(text, at + 1))
            ++*commas;
        m_input.consume(at);
        if (at < text.size())
            return text[at];
        if (m_input.holdsTheRest())
            return std::nullopt;
        if (m_input.offset() - from > m_limits.valueBytes)
            failAtLimit();
    }
}

char TraceCursor::peek(std::size_t* commas)
{
    if (const auto next = tryPeek(commas))
        return *next;
    failAtEnd();
}

char TraceCursor::nextItem(bool isFirst)
{
    std::size_t commas = 0;
    const char next = peek(&commas);
    const std::size_t expected = isFirst || next == ']' || next == '}' ? 0 : 1;
    if ((m_dialect.idKeys.empty() && commas == 1 && next == ']') || (m_dialect.hasLinePerEvent && commas == 0))
        return next;
    if (commas > expected)
        noteHere(Fault::StrayComma);
    else if (commas < expected && (next == '{' || next == '"'))
        noteHere(Fault::BrokenStructure);
    return next;
}

Place TraceCursor::here(std::optional<TimeRange> time) const
{
    return {m_input.offset(), time, excerptAround(m_input.view(), 0)};
}

void TraceCursor::noteHere(Fault fault)
{
    Repair repair;
    repair.firstFault[std::size_t(fault)] = 0;
    m_repairs.add(repair, m_input.view(), m_input.offset(), m_lastTime);
}

void TraceCursor::failAtEnd() const
{
    throw BrokenText("truncated-file", m_input.fault().empty() ? "the file ends early" : m_input.fault());
}

void TraceCursor::failAtLimit() const
{
    const std::string limit = formatBytes(double(m_limits.valueBytes));
    if (!m_hasFoundEvents)
        throw NotATrace("it has no “traceEvents” within the limit of " + limit);
    throw BrokenText("value-too-large", "an event or a value is over the limit of " + limit);
}

void TraceCursor::count(const EventBatch& batch)
{
    m_eventCount += std::ssize(batch.events);
    const auto last = std::find_if(batch.events.rbegin(), batch.events.rend(),
                                   [](const RawEvent& event) { return event.start.has_value(); });
    if (const auto start = last != batch.events.rend() ? last->start : std::nullopt)
        m_lastTime = TimeRange{*start, *start + std::clamp<Nanos>(last->length.value_or(0), 0, maxDuration)};
}

} // namespace traceloom::json
