#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

// Finding the edges of JSON values, where the text may be incomplete and simdjson cannot be asked yet.
namespace traceloom::json {

constexpr std::size_t incomplete = std::string_view::npos;

constexpr bool isSpace(char c)
{
    return c == ' ' || c == '\n' || c == '\r' || c == '\t';
}

// The first position from `at` that holds no white space, or the size.
std::size_t skipSpace(std::string_view text, std::size_t at);

// The position after the value that starts at `at`, or `incomplete`. Follows quotes and brackets only.
std::size_t endOfValue(std::string_view text, std::size_t at);

// The position after the last `}` that is followed by `,{"`, or `incomplete`. It is only likely to
// lie between two elements of the outermost array, since a string or a nested array may look the same.
std::size_t guessLastObjectEnd(std::string_view text);

// The content of a string token without quotes and escapes; any other token as it is.
std::string textOf(std::string_view token);

// The same, but with a list or an object on one line, spaced alike however the file is laid out.
std::string compactText(std::string_view token);

inline std::string_view withoutQuotes(std::string_view token)
{
    return token.size() >= 2 && token.front() == '"' ? token.substr(1, token.size() - 2) : token;
}

// visit(key token, value token) for each member of an object. False if it is malformed.
bool forEachMember(std::string_view object, const std::function<void(std::string_view, std::string_view)>& visit);

// The tokens of an array, as far as it is well-formed.
std::vector<std::string_view> elementsOf(std::string_view array);
// The token of an object's member, or empty.
std::string_view member(std::string_view object, std::string_view key);

} // namespace traceloom::json
