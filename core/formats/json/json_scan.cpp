#include "core/formats/json/json_scan.h"

#include "core/base/text.h"

#include <charconv>
#include <optional>

namespace traceloom::json {
namespace {

std::size_t endOfString(std::string_view text, std::size_t at)
{
    for (++at; at < text.size(); ++at) {
        if (text[at] == '"')
            return at + 1;
        if (text[at] == '\\')
            ++at;
    }
    return incomplete;
}

std::optional<char32_t> unicodeEscapeAt(std::string_view text, std::size_t at)
{
    if (at + 6 > text.size() || text.substr(at, 2) != "\\u")
        return std::nullopt;
    unsigned code = 0;
    const char* end = text.data() + at + 6;
    return std::from_chars(end - 4, end, code, 16).ptr == end ? std::optional<char32_t>(code) : std::nullopt;
}

// Returns the length of the escape.
std::size_t appendUnescaped(std::string& out, std::string_view text, std::size_t at)
{
    if (const auto code = unicodeEscapeAt(text, at)) {
        const auto low = *code >= 0xD800 && *code < 0xDC00 ? unicodeEscapeAt(text, at + 6) : std::nullopt;
        const bool isPair = low && *low >= 0xDC00 && *low <= 0xDFFF;
        appendUtf8(out, isPair ? 0x10000 + ((*code - 0xD800) << 10) + (*low - 0xDC00) : *code);
        return isPair ? 12 : 6;
    }
    constexpr std::string_view letters = "\"\\/bfnrt";
    constexpr std::string_view meanings = "\"\\/\b\f\n\r\t";
    const std::size_t which = at + 1 < text.size() ? letters.find(text[at + 1]) : std::string_view::npos;
    out += which != std::string_view::npos ? meanings[which] : '\\';
    return which != std::string_view::npos ? 2 : 1;
}

} // namespace

std::size_t skipSpace(std::string_view text, std::size_t at)
{
    while (at < text.size() && isSpace(text[at]))
        ++at;
    return at;
}

std::size_t endOfValue(std::string_view text, std::size_t at)
{
    if (at >= text.size())
        return incomplete;
    if (text[at] == '"')
        return endOfString(text, at);
    if (text[at] != '{' && text[at] != '[')
        return text.find_first_of(",}] \t\r\n", at);
    std::size_t depth = 0;
    while (at < text.size()) {
        const char c = text[at];
        at = c == '"' ? endOfString(text, at) : at + 1;
        if (c == '{' || c == '[')
            ++depth;
        else if ((c == '}' || c == ']') && --depth == 0)
            return at;
    }
    return incomplete;
}

std::size_t guessLastObjectEnd(std::string_view text)
{
    const auto isFollowedBy = [&](std::size_t at, std::string_view tokens) {
        for (const char token : tokens) {
            at = skipSpace(text, at + 1);
            if (at == text.size() || text[at] != token)
                return false;
        }
        return true;
    };
    for (std::size_t at = text.rfind('}'); at != incomplete && at > 0; at = text.rfind('}', at - 1)) {
        if (isFollowedBy(at, ",{\""))
            return at + 1;
    }
    return incomplete;
}

std::string textOf(std::string_view token)
{
    if (!token.starts_with('"'))
        return std::string(token);
    const std::string_view text = withoutQuotes(token);
    std::string out;
    std::size_t at = 0;
    for (std::size_t escape = text.find('\\'); escape != std::string_view::npos; escape = text.find('\\', at)) {
        out += text.substr(at, escape - at);
        at = escape + appendUnescaped(out, text, escape);
    }
    return out.append(text.substr(at));
}

std::string compactText(std::string_view token)
{
    if (!token.starts_with('[') && !token.starts_with('{'))
        return textOf(token);
    std::string out;
    for (std::size_t at = 0; at < token.size(); at = skipSpace(token, at)) {
        const std::size_t end = token[at] == '"' ? std::min(endOfString(token, at), token.size()) : at + 1;
        out.append(token.substr(at, end - at)).append(token[at] == ',' || token[at] == ':' ? " " : "");
        at = end;
    }
    return out;
}

bool forEachMember(std::string_view object, const std::function<void(std::string_view, std::string_view)>& visit)
{
    const auto holds = [&](std::size_t at, char c) { return at < object.size() && object[at] == c; };
    if (!holds(0, '{'))
        return false;
    for (std::size_t at = skipSpace(object, 1); !holds(at, '}');) {
        const std::size_t keyEnd = holds(at, '"') ? endOfValue(object, at) : incomplete;
        const std::size_t colon = skipSpace(object, keyEnd);
        if (!holds(colon, ':'))
            return false;
        const std::size_t value = skipSpace(object, colon + 1);
        const std::size_t valueEnd = endOfValue(object, value);
        if (valueEnd == incomplete)
            return false;
        visit(object.substr(at, keyEnd - at), object.substr(value, valueEnd - value));
        at = skipSpace(object, valueEnd);
        if (holds(at, ','))
            at = skipSpace(object, at + 1);
    }
    return true;
}

std::string_view member(std::string_view object, std::string_view key)
{
    std::string_view found;
    forEachMember(object, [&](std::string_view name, std::string_view value) {
        if (withoutQuotes(name) == key)
            found = value;
    });
    return found;
}

std::vector<std::string_view> elementsOf(std::string_view array)
{
    std::vector<std::string_view> elements;
    for (std::size_t at = 0; at < array.size() && array[at] == (at == 0 ? '[' : ',');) {
        const std::size_t start = skipSpace(array, at + 1);
        const std::size_t end = endOfValue(array, start);
        if (end == incomplete || end == start)
            break;
        elements.push_back(array.substr(start, end - start));
        at = skipSpace(array, end);
    }
    return elements;
}

} // namespace traceloom::json
