#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

// Finding where a value ends, in text that may be cut or damaged, so that simdjson can be asked about it.
namespace traceloom::json {

constexpr std::size_t incomplete = std::string_view::npos;

// The position after the value that starts at `at`, or `incomplete`. Follows quotes and brackets only.
std::size_t endOfValue(std::string_view text, std::size_t at);

// The position after a `}` that is followed by `,{"`, or `incomplete`. It is only likely to
// lie between two elements of the outermost array, since a string or a nested array may look the same.
std::size_t guessNextObjectEnd(std::string_view text, std::size_t from);
std::size_t guessLastObjectEnd(std::string_view text);

struct Verdict {
    enum Kind : std::uint8_t { Sound, Damaged, Incomplete };

    Kind kind = Damaged;
    std::size_t end = 0; // of a sound value

    bool isSound() const { return kind == Sound; }
};

// Whether the value at the front of `text` is valid, or could still become so.
Verdict checkValue(std::string_view text);

// The rest depends only on the text from that place on, so where a chunk was cut never changes it. Nothing is answered
// until `text` reaches far enough, or `isAll` says that no more follows.

// Sound only if what follows the object could follow an event.
Verdict checkEvent(std::string_view text, bool isAll);

// The first place after the front of `text` at which an event begins; the size if there is none.
std::optional<std::size_t> nextEventStart(std::string_view text, bool isAll);

} // namespace traceloom::json
