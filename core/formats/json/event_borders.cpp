#include "core/formats/json/event_borders.h"

#include "core/formats/json/json_repair.h"
#include "core/formats/json/json_scan.h"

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

} // namespace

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
