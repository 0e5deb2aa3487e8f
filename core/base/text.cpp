#include "core/base/text.h"

#include <algorithm>
#include <charconv>
#include <cmath>

namespace traceloom {
namespace {

// A swap of two neighbours counts as one.
std::size_t editsBetween(std::string_view a, std::string_view b)
{
    std::vector edits(a.size() + 1, std::vector<std::size_t>(b.size() + 1));
    for (std::size_t i = 0; i <= a.size(); ++i) {
        for (std::size_t j = 0; j <= b.size(); ++j) {
            edits[i][j] = i == 0 || j == 0 ? i + j
                                           : std::min({edits[i - 1][j] + 1, edits[i][j - 1] + 1,
                                                       edits[i - 1][j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                edits[i][j] = std::min(edits[i][j], edits[i - 2][j - 2] + 1);
        }
    }
    return edits[a.size()][b.size()];
}

constexpr std::string_view replacementCharacter = "\xEF\xBF\xBD";

std::string_view takeNumber(std::string_view& text)
{
    const auto length = std::size_t(std::find_if_not(text.begin(), text.end(), isDigit) - text.begin());
    std::string_view digits = text.substr(0, length);
    text.remove_prefix(length);
    digits.remove_prefix(std::min(digits.find_first_not_of('0'), length));
    return digits;
}

void appendEscaped(std::string& out, unsigned char code)
{
    constexpr std::string_view hex = "0123456789abcdef";
    if (code == '\n')
        out += "\\n";
    else if (code == '\t')
        out += "\\t";
    else
        out += {'\\', 'x', hex[code >> 4], hex[code & 15]};
}

} // namespace

std::string toLower(std::string_view text)
{
    std::string lower(text);
    for (char& c : lower)
        c = c >= 'A' && c <= 'Z' ? char(c - 'A' + 'a') : c;
    return lower;
}

std::string_view trimmed(std::string_view text)
{
    constexpr std::string_view space = " \t\r\n";
    text.remove_prefix(std::min(text.find_first_not_of(space), text.size()));
    return text.substr(0, text.find_last_not_of(space) + 1);
}

std::vector<std::string_view> split(std::string_view text, char separator)
{
    std::vector<std::string_view> parts;
    for (std::size_t at = text.find(separator); at != std::string_view::npos; at = text.find(separator)) {
        parts.push_back(text.substr(0, at));
        text.remove_prefix(at + 1);
    }
    parts.push_back(text);
    return parts;
}

std::optional<std::int64_t> parseInteger(std::string_view text)
{
    std::int64_t value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc() || end != text.data() + text.size())
        return std::nullopt;
    return value;
}

bool naturalLess(std::string_view a, std::string_view b)
{
    while (!a.empty() && !b.empty()) {
        if (isDigit(a.front()) && isDigit(b.front())) {
            const std::string_view x = takeNumber(a);
            const std::string_view y = takeNumber(b);
            if (x != y)
                return x.size() != y.size() ? x.size() < y.size() : x < y;
        } else if (a.front() != b.front()) {
            return a < b;
        } else {
            a.remove_prefix(1);
            b.remove_prefix(1);
        }
    }
    return a.size() < b.size();
}

std::size_t utf8Length(std::string_view text)
{
    const auto byte = [&](std::size_t i) { return static_cast<unsigned char>(text[i]); };
    if (byte(0) < 0x80)
        return 1;
    const std::size_t length = byte(0) >= 0xF0 ? 4 : byte(0) >= 0xE0 ? 3 : 2;
    if (byte(0) < 0xC2 || byte(0) > 0xF4 || text.size() < length)
        return 0;
    char32_t code = byte(0) & (0x7FU >> length);
    for (std::size_t i = 1; i < length; ++i) {
        if ((byte(i) & 0xC0) != 0x80)
            return 0;
        code = code << 6 | (byte(i) & 0x3FU);
    }
    const char32_t lowest = length == 4 ? 0x10000 : length == 3 ? 0x800 : 0x80;
    const bool isSurrogate = code >= 0xD800 && code <= 0xDFFF;
    return code >= lowest && code <= 0x10FFFF && !isSurrogate ? length : 0;
}

std::string validUtf8(std::string_view text)
{
    std::string out;
    out.reserve(text.size());
    while (!text.empty()) {
        const std::size_t length = utf8Length(text);
        out += length != 0 ? text.substr(0, length) : replacementCharacter;
        text.remove_prefix(std::max<std::size_t>(length, 1));
    }
    return out;
}

std::string printable(std::string_view text)
{
    std::string out;
    out.reserve(text.size());
    const auto plain =
        std::size_t(std::ranges::find_if(text, [](char c) { return c < ' ' || c > '~'; }) - text.begin());
    out.append(text.substr(0, plain));
    for (text.remove_prefix(plain); !text.empty();) {
        const std::size_t length = utf8Length(text);
        const std::string_view character = text.substr(0, std::max<std::size_t>(length, 1));
        const auto last = static_cast<unsigned char>(character.back());
        const bool isControl = length == 1 ? last < 0x20 || last == 0x7F : character[0] == '\xC2' && last < 0xA0;
        if (length == 0 || character == "\xEF\xBF\xBE" || character == "\xEF\xBF\xBF")
            out += replacementCharacter;
        else if (isControl)
            appendEscaped(out, last);
        else
            out += character;
        text.remove_prefix(character.size());
    }
    return out;
}

std::string jsonString(std::string_view raw)
{
    constexpr std::string_view hex = "0123456789abcdef";
    const std::string text = validUtf8(raw);
    std::string out = "\"";
    for (std::size_t i = 0; i < text.size(); ++i) {
        // A terminal obeys the controls U+0080 to U+009F too.
        const bool isHighControl = text[i] == '\xC2' && static_cast<unsigned char>(text[i + 1]) < 0xA0;
        i += isHighControl ? 1 : 0;
        const auto byte = static_cast<unsigned char>(text[i]);
        if (isHighControl || byte < 0x20 || byte == 0x7F)
            out += {'\\', 'u', '0', '0', hex[byte >> 4], hex[byte & 15]};
        else if (byte == '"' || byte == '\\')
            out += {'\\', text[i]};
        else
            out += text[i];
    }
    return out + '"';
}

std::string hexOf(std::string_view bytes)
{
    constexpr std::string_view hex = "0123456789abcdef";
    std::string digits;
    for (const char byte : bytes)
        digits += {hex[std::uint8_t(byte) >> 4], hex[std::uint8_t(byte) & 15]};
    return digits;
}

std::optional<std::string> bytesOfHex(std::string_view digits)
{
    std::string bytes;
    for (std::uint8_t byte = 0; digits.size() >= 2; digits.remove_prefix(2)) {
        if (std::from_chars(digits.data(), digits.data() + 2, byte, 16).ptr != digits.data() + 2)
            return std::nullopt;
        bytes += char(byte);
    }
    return digits.empty() ? std::optional(std::move(bytes)) : std::nullopt;
}

std::size_t characterCount(std::string_view text)
{
    return std::size_t(std::ranges::count_if(text, [](char c) { return (c & 0xC0) != 0x80; }));
}

std::vector<std::string> wrapped(std::string_view text, std::size_t width)
{
    std::vector<std::string> lines;
    do {
        std::size_t end = 0;
        for (std::size_t count = 0; count < std::max<std::size_t>(width, 1) && end < text.size(); ++count)
            end += std::max<std::size_t>(utf8Length(text.substr(end)), 1);
        if (const std::size_t space = text.rfind(' ', end); end < text.size() && space != 0 && space <= end)
            end = space;
        lines.emplace_back(text.substr(0, end));
        text.remove_prefix(std::min(text.find_first_not_of(' ', end), text.size()));
    } while (!text.empty());
    return lines;
}

std::string didYouMean(std::string_view typed, const std::vector<std::string>& known)
{
    const std::string word = toLower(typed.substr(0, 100));
    const std::size_t farthest = std::clamp<std::size_t>((word.size() + 1) / 3, 1, 3);
    std::pair best(farthest + 2, std::size_t(0));
    std::string_view nearest;
    for (const std::string& candidate : known) {
        const std::size_t edits = editsBetween(word, toLower(candidate));
        // A part of a name, or a name with more to it, is the last resort.
        const bool isPart =
            std::min(word.size(), candidate.size()) >= 3 && (mentions(candidate, word) || word.starts_with(candidate));
        if (const std::pair distance(std::min(edits, farthest + 1), edits);
            (edits <= farthest || isPart) && distance < best && candidate != typed) {
            best = distance;
            nearest = candidate;
        }
    }
    return nearest.empty() ? "" : " Did you mean “" + std::string(nearest) + "”?";
}

void appendUtf8(std::string& out, char32_t code)
{
    if (code >= 0xD800 && code <= 0xDFFF)
        code = 0xFFFD;
    if (code < 0x80) {
        out += char(code);
        return;
    }
    const int tail = code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    out += char((0xFF80U >> tail) | code >> (6 * tail));
    for (int i = tail - 1; i >= 0; --i)
        out += char(0x80U | (code >> (6 * i) & 0x3FU));
}

std::string shortName(std::string_view name)
{
    if (name.find_first_of("<(") == std::string_view::npos || name.starts_with("Memcpy") || name.starts_with("Memset"))
        return std::string(name);
    std::string outside;
    int depth = 0;
    for (std::size_t i = 0; i < name.size(); ++i) {
        if (name.substr(i, 2) == "->")
            ++i;
        else if (name[i] == '<' || name[i] == '(')
            ++depth;
        else if ((name[i] == '>' || name[i] == ')') && depth > 0)
            --depth;
        else if (depth == 0)
            outside += name[i];
    }
    const std::string_view words = trimmed(outside);
    return std::string(words.empty() ? name : words.substr(words.rfind(' ') + 1));
}

std::string pathText(const std::filesystem::path& path)
{
    const std::u8string text = path.u8string();
    return {text.begin(), text.end()};
}

std::string portableText(const std::filesystem::path& path)
{
    const std::u8string text = path.generic_u8string();
    return {text.begin(), text.end()};
}

std::filesystem::path pathFromText(std::string_view utf8)
{
    return std::u8string(utf8.begin(), utf8.end());
}

std::optional<double> parseReal(std::string_view text)
{
    double value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    const bool isWhole = error == std::errc() && end == text.data() + text.size();
    return isWhole && std::isfinite(value) ? std::optional(value) : std::nullopt;
}

std::vector<std::int64_t> integersIn(std::string_view text)
{
    std::vector<std::int64_t> integers;
    for (const char *at = text.data(), *end = at + text.size(); at < end;) {
        std::int64_t value = 0;
        const auto result = std::from_chars(at, end, value);
        if (result.ec == std::errc())
            integers.push_back(value);
        at = std::max(result.ptr, at + 1);
    }
    return integers;
}

} // namespace traceloom
