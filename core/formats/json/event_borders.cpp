#include "core/formats/json/event_borders.h"

#include "core/formats/json/json_repair.h"
#include "core/formats/json/json_text.h"

#include <algorithm>

namespace traceloom::json {
namespace {

// Enough to see a key and its colon whole.
constexpr std::size_t borderLookahead = 1024;

// An opening brace that is no member's value, and that the key of an event follows.
std::size_t nextCandidate(std::string_view text, std::size_t after)
{
    for (std::size_t at = text.find('{', after + 1); at != std::string_view::npos; at = text.find('{', at + 1)) {
        const auto key = keyAt(text, skipSpace(text, at + 1));
        if (!key || !isEventKey(*key))
            continue;
        const std::size_t before = text.find_last_not_of(" \t\r\n", at - 1);
        if (*key == "ph" || before == std::string_view::npos || text[before] != ':')
            return at;
    }
    return text.size();
}

bool isBeforeObject(std::string_view text, std::size_t brace)
{
    return std::ranges::all_of(std::string_view(",{\""), [&](char token) {
        brace = skipSpace(text, brace + 1);
        return brace < text.size() && text[brace] == token;
    });
}

struct Extent {
    std::size_t end = incomplete;
    // Of an incomplete value: the end of its last whole string or bracket, and the closers that it lacks there.
    std::size_t reached = 0;
    std::string closers;
};

Extent extentOf(std::string_view text, std::size_t at)
{
    if (at < text.size() && text[at] != '{' && text[at] != '[' && text[at] != '"')
        return {text.find_first_of(",}] \t\r\n", at)};
    Extent extent;
    for (; at < text.size() && extent.end == incomplete; ++at) {
        const char c = text[at];
        if (c == '{' || c == '[')
            extent.closers += c == '{' ? '}' : ']';
        else if (c == '}' || c == ']')
            extent.closers.pop_back();
        else if (c != '"' || (at = closingQuote(text, at + 1)) == text.size())
            continue;
        extent.reached = at + 1;
        extent.end = extent.closers.empty() ? at + 1 : incomplete;
    }
    std::ranges::reverse(extent.closers);
    return extent;
}

} // namespace

std::size_t endOfValue(std::string_view text, std::size_t at)
{
    return extentOf(text, at).end;
}

std::size_t guessNextObjectEnd(std::string_view text, std::size_t from)
{
    for (std::size_t at = text.find('}', from); at != incomplete; at = text.find('}', at + 1)) {
        if (isBeforeObject(text, at))
            return at + 1;
    }
    return incomplete;
}

std::size_t guessLastObjectEnd(std::string_view text)
{
    for (std::size_t at = text.rfind('}'); at != incomplete && at > 0; at = text.rfind('}', at - 1)) {
        if (isBeforeObject(text, at))
            return at + 1;
    }
    return incomplete;
}

Verdict checkValue(std::string_view text)
{
    // In growing steps, since a value that has lost a quote or a closer seems to go on for ever.
    for (std::size_t size = 1024;; size *= 4) {
        const Extent extent = extentOf(text.substr(0, size), 0);
        if (extent.end != incomplete)
            return isValid(text.substr(0, extent.end)) ? Verdict{Verdict::Sound, extent.end} : Verdict();
        const std::string start(text.substr(0, extent.reached)); // which may end with a key
        if (!start.empty() && !isValid(start + extent.closers) && !isValid(start + ":0" + extent.closers))
            return {};
        if (size >= text.size())
            return {Verdict::Incomplete};
    }
}

Verdict checkEvent(std::string_view text, bool isAll)
{
    const Verdict verdict = text.starts_with('{') ? checkValue(text) : Verdict();
    if (!verdict.isSound())
        return verdict;
    std::size_t at = skipSpace(text, verdict.end);
    if (at < text.size() && text[at] == ',')
        at = skipSpace(text, at + 1);
    if (at + borderLookahead > text.size() && !isAll)
        return {Verdict::Incomplete};
    // With a stray brace in it, the first part of an event passes for a whole one.
    const bool goesOn = at < text.size() && text[at] != '{' && text[at] != ']' &&
                        json::member(text.substr(0, verdict.end), "ts").empty();
    const auto key = keyAt(text, at);
    // A key that it already has is the next event's, which has lost its beginning.
    const bool ownsKey = key && isEventKey(*key) && *key != "ph" && *key != "name" &&
                         json::member(text.substr(0, verdict.end), *key).empty();
    return goesOn || ownsKey ? Verdict() : verdict;
}

std::optional<std::size_t> nextEventStart(std::string_view text, bool isAll)
{
    for (std::size_t at = nextCandidate(text, 0); at < text.size();) {
        const std::size_t following = nextCandidate(text, at);
        const Verdict verdict = checkValue(text.substr(at));
        if (verdict.isSound()) {
            // An object among an event's args can begin like an event, but has no phase.
            if (!member(text.substr(at, verdict.end), "ph").empty())
                return at;
            at = nextCandidate(text, at + verdict.end - 1);
            continue;
        }
        if (keyAt(text, skipSpace(text, at + 1)) == "ph")
            return at;
        if (!isAll && (verdict.kind == Verdict::Incomplete || following == text.size()))
            return std::nullopt;
        if (text.substr(at, following - at).find("\"ph\"") != std::string_view::npos)
            return at;
        at = following;
    }
    return isAll ? std::optional(text.size()) : std::nullopt;
}

} // namespace traceloom::json
