#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace traceloom {

constexpr bool isDigit(char c)
{
    return c >= '0' && c <= '9';
}

constexpr bool mentions(std::string_view text, std::string_view part)
{
    return text.find(part) != std::string_view::npos;
}

constexpr std::string_view withoutByteOrderMark(std::string_view utf8)
{
    return utf8.substr(utf8.starts_with("\xEF\xBB\xBF") ? 3 : 0);
}

std::string toLower(std::string_view text);
std::string_view trimmed(std::string_view text);
std::vector<std::string_view> split(std::string_view text, char separator);

// The whole text as a decimal integer.
std::optional<std::int64_t> parseInteger(std::string_view text);

// The whole text as a finite number.
std::optional<double> parseReal(std::string_view text);
// The integers in a text such as "[0, 1]", whatever stands between them.
std::vector<std::int64_t> integersIn(std::string_view text);
// Orders runs of digits by value: "w2" comes before "w10".
bool naturalLess(std::string_view a, std::string_view b);

// " Did you mean “x”?" for the known word that is nearest to a mistyped one, or nothing if none is near.
std::string didYouMean(std::string_view typed, const std::vector<std::string>& known);

// The length of the UTF-8 sequence at the front of `text`, or 0 if it is not one.
std::size_t utf8Length(std::string_view text);
std::string validUtf8(std::string_view text);
std::size_t characterCount(std::string_view text);
// Lines of at most `width` characters, broken at spaces where there are any.
std::vector<std::string> wrapped(std::string_view text, std::size_t width);
void appendUtf8(std::string& out, char32_t code);
// Quoted, and with nothing left raw that a terminal would obey.
std::string jsonString(std::string_view raw);

// Valid UTF-8 on one line, with control characters spelt out, so that it is safe for a terminal and for XML.
std::string printable(std::string_view text);

std::string hexOf(std::string_view bytes);
std::optional<std::string> bytesOfHex(std::string_view digits);

// A kernel's name without its return type, template arguments and parameters.
std::string shortName(std::string_view name);

std::string pathText(const std::filesystem::path& path);
// With forward slashes on every system.
std::string portableText(const std::filesystem::path& path);
std::filesystem::path pathFromText(std::string_view utf8);

} // namespace traceloom
