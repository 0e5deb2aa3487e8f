#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace traceloom::json {

enum class Fault : std::uint8_t {
    UnescapedQuote,
    InvalidEscape,
    ControlCharacter,
    InvalidUtf8,
    MissingValue,
    BareWord,
    NotANumber,
    StrayComma,
    BrokenStructure, // a bracket, quote, colon or comma is missing or stray
    StrayBytes,      // between two events
    TooDeep,
};

constexpr std::size_t faultKinds = std::size_t(Fault::TooDeep) + 1;

struct Repair {
    std::string json;    // a valid object, unless the fault is TooDeep
    std::size_t end = 0; // of the text that it was made from
    bool isClosed = false;
    std::array<std::optional<std::size_t>, faultKinds> firstFault; // by Fault

    bool has(Fault fault) const { return firstFault[std::size_t(fault)].has_value(); }
};

enum class RepairTarget : std::uint8_t { Event, Header };

// Rewrites an object as valid JSON, keeping as much as can be made out. The text may begin after its opening
// brace. It never looks past `text`, so an event that is given only its own bytes cannot harm another.
Repair repairObject(std::string_view text, RepairTarget target);

// simdjson refuses a number with leading zeros or beyond its range, and half a surrogate pair. Neither harms a token,
// so they pass without a word: this makes such a number 0 and such a half U+FFFD, in a copy for simdjson to judge.
std::string tamed(std::string text);

// The first quote from there that is not escaped, or the size.
std::size_t closingQuote(std::string_view text, std::size_t from);
// Whether this is a key that only events have at their top level.
bool isEventKey(std::string_view key);
// Whether the text begins with a bracket that the rest of a trace's object could follow.
bool endsAllEvents(std::string_view text);
// The key if a quoted key and its colon begin at `at`.
std::optional<std::string_view> keyAt(std::string_view text, std::size_t at);

} // namespace traceloom::json
