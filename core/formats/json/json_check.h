#pragma once

#include <cstdint>
#include <string_view>

// simdjson On-Demand checks only what it is asked to decode. These check all of a value.
namespace traceloom::json {

constexpr int deepestNesting = 256;

// Stands for a number that was cut out of the text; see EventBatch.
constexpr std::string_view idPlaceholder = "\x01";

struct Verdict {
    enum Kind : std::uint8_t { Sound, Damaged, Incomplete };

    Kind kind = Damaged;
    std::size_t end = 0; // of a sound value

    bool isSound() const { return kind == Sound; }
};

// Whether the value at the front of `text` is valid JSON in valid UTF-8, within the nesting limit.
Verdict checkValue(std::string_view text, bool allowsPlaceholders = false);

bool isNumberOrKeyword(std::string_view token);
// The length of the valid escape at the front of `text`, or 0.
std::size_t escapeLength(std::string_view text);

} // namespace traceloom::json
