#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

// JSON text through simdjson. A token is a value as it is written, so that a number keeps all its digits.
namespace traceloom::json {

constexpr int deepestNesting = 256;

constexpr bool isSpace(char c)
{
    return c == ' ' || c == '\n' || c == '\r' || c == '\t';
}

// The first position from `at` that holds no white space, or the size.
constexpr std::size_t skipSpace(std::string_view text, std::size_t at)
{
    while (at < text.size() && isSpace(text[at]))
        ++at;
    return at;
}

constexpr std::string_view withoutSpaceAtEnd(std::string_view text)
{
    while (!text.empty() && isSpace(text.back()))
        text.remove_suffix(1);
    return text;
}

constexpr std::string_view withoutQuotes(std::string_view token)
{
    return token.size() >= 2 && token.front() == '"' ? token.substr(1, token.size() - 2) : token;
}

// Whether simdjson takes these values, separated by commas, as they are or once `tamed`. Then `list` holds them in
// brackets, with room after it for simdjson to read ahead.
bool areValid(std::string_view values, std::string& list);
bool isValid(std::string_view values);
// Whether the text is one number, word, list or object.
bool isOtherThanString(std::string_view text);

// The content of a string token without quotes and escapes; any other token as it is.
std::string textOf(std::string_view token);
// The same, but with a list or an object on one line, spaced alike however the file is laid out.
std::string compactText(std::string_view token);

// These three take one whole token, and do not check the values within it.

// visit(key token, value token) for each member of an object. False if it is malformed.
bool forEachMember(std::string_view object, const std::function<void(std::string_view, std::string_view)>& visit);
// The token of an object's member, or empty.
std::string_view member(std::string_view object, std::string_view key);
// The tokens of an array, as far as it is well-formed.
std::vector<std::string_view> elementsOf(std::string_view array);

} // namespace traceloom::json
