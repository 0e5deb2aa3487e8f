#include "core/formats/json/event_list.h"

#include "core/formats/json/chunk_pipeline.h"
#include "core/formats/json/event_borders.h"
#include "core/formats/json/json_text.h"

namespace traceloom::json {
namespace {

// Where a skip of the text should stop so as to leave the comma before the next event, if there is one.
std::size_t commaAtEnd(std::string_view text)
{
    const std::size_t last = text.find_last_not_of(" \t\r\n");
    return last != std::string_view::npos && text[last] == ',' ? last : text.size();
}

class EventListReader {
public:
    EventListReader(TraceCursor& cursor, TraceListener& listener)
        : m_cursor(cursor), m_input(cursor.input()), m_listener(listener), m_parser(cursor.dialect(), false)
    {
    }

    void read(bool hasBracket)
    {
        for (bool isFirst = true;; isFirst = false) {
            if (std::size_t commas = 0; !hasBracket && !m_cursor.tryPeek(&commas))
                return;
            const char next = hasBracket ? m_cursor.nextItem(isFirst) : m_cursor.peek();
            if (next == ']' && !isFollowedByEvent()) {
                m_input.consume(1);
                return;
            }
            if ((next != '{' || !readChunks()) && !readOneEvent())
                return;
        }
    }

private:
    // Only what the pipeline stops at is read event by event.
    bool readChunks()
    {
        const std::uint64_t before = m_input.offset();
        if (before < m_carefulUntil)
            return false;
        m_pipeline.run(m_cursor, m_parser, [this](const EventBatch& batch) { deliver(batch); });
        m_carefulUntil = m_input.offset() + m_cursor.limits().chunkBytes;
        m_isAfterDamage = m_isAfterDamage && m_input.offset() == before;
        return m_input.offset() > before;
    }

    bool isFollowedByEvent()
    {
        m_input.fill(4096);
        const std::string_view text = m_input.view().substr(0, 4096);
        // After damage the bracket may be one of an event's args, of which the first part is lost.
        if (m_isAfterDamage) {
            const std::size_t event = nextEventStart(text, true).value_or(text.size());
            if (event < text.size() && !eventsKeyIn(text.substr(0, event)))
                return true;
        }
        const std::size_t brace = text.find_first_not_of(", \t\r\n", 1);
        const bool opensObject = brace != std::string_view::npos && text[brace] == '{';
        const auto key = keyAt(text, opensObject ? skipSpace(text, brace + 1) : brace);
        return key ? isEventKey(*key) && (opensObject || *key == "ph") : opensObject;
    }

    // Returns false if the events turn out to have ended without their bracket.
    bool readOneEvent()
    {
        const Verdict verdict = m_cursor.lookAhead([](std::string_view text, bool isAll) {
            const Verdict found = checkEvent(text, isAll);
            return found.kind != Verdict::Incomplete || isAll ? std::optional(found) : std::nullopt;
        });
        m_isAfterDamage = !verdict.isSound() || !deliver({m_input.data(), verdict.end});
        if (!m_isAfterDamage) {
            m_input.consume(verdict.end);
            return true;
        }
        const std::size_t border = m_cursor.lookAhead(nextEventStart);
        const std::string_view text = m_input.view().substr(0, border);
        const bool isLast = text.size() == m_input.view().size();
        if (isLast && m_cursor.isAtLimit())
            m_cursor.failAtLimit();
        if (eventsKeyIn(text))
            throw BrokenText("second-trace", "the trace breaks off and another begins, which is ignored,");
        const auto key = keyAt(text, 0);
        if (text.front() == '{' || (key && isEventKey(*key))) {
            readDamagedEvent(text, isLast, verdict.kind == Verdict::Incomplete);
            return true;
        }
        if (isLast && (key || text.front() == '}')) {
            m_cursor.noteHere(Fault::BrokenStructure);
            return false;
        }
        m_cursor.noteHere(Fault::StrayBytes);
        m_input.consume(std::min(isLast ? text.find(']', 1) : commaAtEnd(text), text.size()));
        return true;
    }

    void readDamagedEvent(std::string_view text, bool isLast, bool isSoundSoFar)
    {
        Repair repair = repairObject(text, RepairTarget::Event);
        const bool isTooDeep = repair.has(Fault::TooDeep);
        if (isLast && !isTooDeep && !repair.isClosed && (isSoundSoFar || repair.end == text.size()))
            m_cursor.failAtEnd();
        std::optional<TimeRange> time = m_cursor.lastTime();
        if (!isTooDeep) {
            const std::size_t size = repair.json.size();
            repair.json.append(InputWindow::margin, ' ');
            if (deliver({repair.json.data(), size}))
                time = m_cursor.lastTime();
            else
                repair.firstFault[std::size_t(Fault::StrayBytes)] = 0;
        }
        // What is left before the next event is this one's too, unless it begins another or ends them all.
        const std::string_view rest =
            text.substr(std::min(text.find_first_not_of(", \t\r\n", repair.end), text.size()));
        if (!isLast && !rest.empty() && rest.front() != '{' && !endsAllEvents(rest)) {
            repair.firstFault[std::size_t(Fault::StrayBytes)] = repair.end;
            repair.end = text.size();
        }
        m_cursor.repairs().add(repair, text, m_input.offset(), time);
        m_input.consume(std::max<std::size_t>(commaAtEnd(text.substr(0, repair.end)), 1));
    }

    bool deliver(std::string_view text)
    {
        const EventBatch* batch = m_parser.parse(text, m_input.offset());
        if (batch != nullptr)
            deliver(*batch);
        return batch != nullptr;
    }

    void deliver(const EventBatch& batch)
    {
        m_listener.onEvents(batch);
        m_cursor.count(batch);
    }

    TraceCursor& m_cursor;
    InputWindow& m_input;
    TraceListener& m_listener;
    EventParser m_parser;
    ChunkPipeline m_pipeline;
    std::uint64_t m_carefulUntil = 0;
    bool m_isAfterDamage = false;
};

} // namespace

void readEventList(TraceCursor& cursor, TraceListener& listener, bool hasBracket)
{
    EventListReader(cursor, listener).read(hasBracket);
}

} // namespace traceloom::json
