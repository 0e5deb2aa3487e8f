#pragma once

#include "core/formats/importer.h"
#include "core/formats/json/event_parser.h"
#include "core/formats/json/repair_log.h"

namespace traceloom::json {

constexpr std::string_view eventsKey = "\"traceEvents\"";

// Ends the reading of a file at the window's offset.
struct BrokenText : ReadError {
    BrokenText(const char* diagnosticCode, const std::string& cause) : ReadError(cause), code(diagnosticCode) {}
    const char* code;
};

// Where the key of the events begins, and the place after their opening bracket.
std::optional<std::pair<std::size_t, std::size_t>> eventsKeyIn(std::string_view text);

// Moves through the text of a trace within the limits, and knows what has been read and mended so far.
class TraceCursor {
public:
    TraceCursor(InputWindow& input, const ImportLimits& limits, Dialect dialect)
        : m_input(input), m_limits(limits), m_dialect(dialect)
    {
    }

    InputWindow& input() { return m_input; }
    const ImportLimits& limits() const { return m_limits; }
    Dialect dialect() const { return m_dialect; }
    RepairLog& repairs() { return m_repairs; }

    // Moves past white space, and past commas if asked to. Returns the next character, or nothing at the end.
    std::optional<char> tryPeek(std::size_t* commas = nullptr);
    char peek(std::size_t* commas = nullptr);
    // Moves to the next item of a container or to its closer, and returns its first character.
    char nextItem(bool isFirst);

    // Widens the window until look(text, isAll) gives an answer. At the limit it has to do with what there is.
    template <class Look>
    auto lookAhead(Look look)
    {
        for (;; m_input.fill(std::min(m_limits.valueBytes, m_input.view().size() * 2 + 1))) {
            if (const auto answer = look(m_input.view(), m_input.holdsTheRest() || isAtLimit()))
                return *answer;
        }
    }

    bool isAtLimit() const { return m_input.view().size() >= m_limits.valueBytes; }

    Place here(std::optional<TimeRange> time = {}) const;
    void noteHere(Fault fault);
    [[noreturn]] void failAtEnd() const;
    [[noreturn]] void failAtLimit() const;

    void beginEvents() { m_hasFoundEvents = true; }
    void count(const EventBatch& batch);
    bool hasFoundEvents() const { return m_hasFoundEvents; }
    std::int64_t eventCount() const { return m_eventCount; }
    // Of the last event that was read.
    std::optional<TimeRange> lastTime() const { return m_lastTime; }

private:
    InputWindow& m_input;
    const ImportLimits& m_limits;
    Dialect m_dialect;
    RepairLog m_repairs;
    bool m_hasFoundEvents = false;
    std::int64_t m_eventCount = 0;
    std::optional<TimeRange> m_lastTime;
};

} // namespace traceloom::json
