#pragma once

#include "core/base/columns.h"
#include "core/formats/json/raw_event.h"

#include <boost/container/small_vector.hpp>

#include <deque>

namespace traceloom::json {

// A number in an event's text that differs from one such event to the next.
struct Hole {
    enum Kind : std::uint8_t { Time, Duration, Id, ArgId, Correlation };

    std::uint32_t textBefore = 0; // its length, from the previous hole
    Kind kind = Time;
};

// An event's text without its holes, and what that text says.
struct EventShape {
    std::string_view text;
    boost::container::small_vector<Hole, 5> holes;
    RawEvent event; // with its tokens in `text`
    std::uint32_t number = 0;
    EventMemo memo;
};

// Profilers write the same events in the same order, layer after layer and step after step. This guesses the next one
// from those before it, so that it need only be compared, and its holes read.
class ShapeGuesser {
public:
    struct FoundHole {
        std::string_view token;
        Hole::Kind kind;
    };

    static constexpr int guessCount = 3;

    // What followed when the last guess came true, then what followed the same 16 events, then the same 4. May be null.
    const EventShape* guess(int attempt)
    {
        if (attempt > 0)
            m_guessed =
                attempt == 1 ? m_afterLongHistory[slotOf(m_longHistory)] : m_afterShortHistory[slotOf(m_shortHistory)];
        return m_tape[m_guessed];
    }

    void sawAsGuessed()
    {
        m_credit = std::min(m_credit + 2, mostCredit);
        record(*m_tape[m_guessed]);
        // A trace has thousands of shapes, which the text that streams past keeps pushing out of the cache.
        if (const EventShape* next = m_tape[Position(m_guessed + 1)]) {
            for (std::size_t line = 0; line < 3; ++line)
                prefetch(next->text.data() + std::min(64 * line, next->text.size()));
        }
        if (const EventShape* later = m_tape[Position(m_guessed + 3)]) {
            for (std::size_t at = 0; at < sizeof(EventShape); at += 64)
                prefetch(reinterpret_cast<const char*>(later) + at);
        }
    }

    // For an event that was not guessed. Its tokens and its holes lie within `text`.
    void saw(std::string_view text, std::span<const FoundHole> holes, const RawEvent& event);

private:
    using Position = std::uint16_t; // on the tape, which is a ring

    static constexpr int slotBits = 14;
    static constexpr int mostCredit = 1 << 16;

    static std::size_t slotOf(std::uint64_t history) { return history * 0x9E3779B97F4A7C15 >> (64 - slotBits); }

    void record(const EventShape& shape)
    {
        m_afterLongHistory[slotOf(m_longHistory)] = m_afterShortHistory[slotOf(m_shortHistory)] = m_end;
        m_tape[m_end++] = &shape;
        ++m_guessed;
        m_longHistory = (m_longHistory << 4) + shape.number * 0x9E3779B1ULL;
        m_shortHistory = (m_shortHistory << 16) + shape.number;
    }

    StringPool m_texts;
    std::deque<EventShape> m_shapes; // by the id of their text, from 1
    std::vector<const EventShape*> m_tape = std::vector<const EventShape*>(1 << 16);
    std::vector<Position> m_afterLongHistory = std::vector<Position>(1 << slotBits);
    std::vector<Position> m_afterShortHistory = std::vector<Position>(1 << slotBits);
    Position m_end = 0;
    Position m_guessed = 0;
    std::uint64_t m_longHistory = 0;
    std::uint64_t m_shortHistory = 0;
    std::string m_text;
    std::size_t m_textBytes = 0;
    int m_credit = mostCredit; // runs out in a trace that does not repeat itself, where learning is a waste
};

} // namespace traceloom::json
