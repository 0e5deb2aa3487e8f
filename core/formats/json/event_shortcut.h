#pragma once

#include "core/formats/json/raw_event.h"

#include <boost/container/flat_map.hpp>
#include <boost/container/small_vector.hpp>

#include <deque>

namespace traceloom::json {

// A value that differs from one event of a shape to the next, and what it is read into.
struct Hole {
    // A Thread reaches from the first digit of the pid to the last of the tid.
    enum Kind : std::uint8_t { Thread, Time, Duration, Unread, Id, QuotedId, ArgId, Correlation };

    std::uint32_t begin = 0, end = 0; // in the event's text, within any quotes
    Kind kind = Time;
};

// What the holes of one event held.
struct HoleValues {
    std::optional<Nanos> start, length;
    std::string_view id;
    std::int64_t correlation = 0;
};

// Unset unless both are plain numbers, and the tid follows closely. The tokens lie in the event's `text`.
std::optional<Hole> threadHoleOf(std::string_view text, const RawEvent& event);

// Reads an event that is, byte for byte, one that simdjson has read, but for plain numbers in its holes. All that is
// guessed is which one to compare it with, so a wrong guess costs time and changes nothing.
class EventShortcut {
public:
    // Adds the event at `at` to the batch and returns its end, or `at` if its shape is new. Reads a little too far.
    std::size_t read(std::string_view text, EventBatch& batch, std::size_t at);
    // The event's tokens lie in `text`, and its offset counts from there.
    void learn(std::string_view text, std::span<const Hole> holes, const RawEvent& event);
    // The shapes stay, and their memos go.
    void beginFile() { ++m_file; }
    bool isFull() const;

private:
    struct Shape {
        std::string_view text; // of the first such event
        boost::container::small_vector<Hole, 5> holes;
        RawEvent event; // with the process and the thread of the last such event
        std::uint32_t number = 0;
        std::uint32_t fork = 0; // where its text leaves the shape that it branches from
        std::uint32_t file = 0; // in which it was last seen
        EventMemo memo;
        // Shapes form a tree. These part from this one, by the place and the byte at which they do.
        boost::container::flat_map<std::uint64_t, Shape*> branches;
    };
    // How far down the tree a text goes. Without a shape, the tree is empty or too deep there.
    struct Descent {
        const char* text = nullptr;
        const char* at = nullptr; // where it differs from the shape
        Shape* shape = nullptr;
        std::uint32_t place = 0; // the same, in the shape's text

        bool seemsKnown() const { return shape != nullptr && place == shape->text.size(); }
        std::uint64_t branch() const { return std::uint64_t(place) << 8 | static_cast<unsigned char>(*at); }
    };
    using Position = std::uint16_t; // on the tape, which is a ring

    const char* compare(Shape& shape, const char* at, const char* end, HoleValues& values,
                        std::vector<std::int64_t>& ids);
    const char* moveToThread(RawEvent& event, const char* at, const char* end);
    static std::uint32_t follow(const Shape& shape, const char*& at, const char* end);
    Descent search(const char* text, const char* end);
    void record(Shape& shape);
    std::string_view keep(std::string_view text);

    std::deque<std::string> m_texts; // of the shapes, in blocks
    std::deque<Shape> m_shapes;
    StringPool m_threads; // what such holes have held
    std::size_t m_bytes = 0;
    std::uint32_t m_file = 0;
    Descent m_lastSearch; // if it was in vain, that event is the next to be learnt
    std::vector<std::int64_t> m_trialIds;
    // Profilers write the same events in the same order, layer after layer and step after step.
    std::vector<Shape*> m_tape = std::vector<Shape*>(1 << 16);
    std::vector<Position> m_lastPositions; // by the number of the shape
    Position m_end = 0;
    Position m_guess = 0;
};

} // namespace traceloom::json
