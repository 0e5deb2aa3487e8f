#include "core/base/time.h"

#include "core/base/text.h"

#include <array>
#include <bit>
#include <cstring>

namespace traceloom {
namespace {

// Converts eight digits at once, by summing neighbours into pairs, fours and the whole.
bool takeEightDigits(const char* text, std::uint64_t& value)
{
    if constexpr (std::endian::native != std::endian::little)
        return false;
    std::uint64_t word = 0;
    std::memcpy(&word, text, sizeof word);
    word ^= 0x3030303030303030;
    if (((word | (word + 0x7676767676767676)) & 0x8080808080808080) != 0)
        return false;
    word = (word * 10 + (word >> 8)) & 0x00FF00FF00FF00FF;
    word = (word * 100 + (word >> 16)) & 0x0000FFFF0000FFFF;
    value = value * 100'000'000 + ((word * 10'000 + (word >> 32)) & 0xFFFFFFFF);
    return true;
}

// The form that profilers write: up to 16 digits, and none or three decimals.
std::optional<Nanos> parsePlainMicros(std::string_view text)
{
    const bool hasDecimals = text.size() > 4 && text[text.size() - 4] == '.';
    const std::size_t whole = hasDecimals ? text.size() - 4 : text.size();
    if (whole == 0 || whole > 16)
        return std::nullopt;
    std::uint64_t value = 0;
    std::size_t i = 0;
    while (i + 8 <= whole && takeEightDigits(text.data() + i, value))
        i += 8;
    for (; i < text.size(); ++i) {
        if (i == whole)
            continue;
        if (!isDigit(text[i]))
            return std::nullopt;
        value = value * 10 + unsigned(text[i] - '0');
    }
    value *= hasDecimals ? 1 : 1000;
    return value <= std::uint64_t(maxTime) ? std::optional(Nanos(value)) : std::nullopt;
}

std::optional<Nanos> parseAnyDecimal(std::string_view text, std::int64_t exponent)
{
    const bool isNegative = text.starts_with('-');
    text.remove_prefix(isNegative ? 1 : 0);
    if (const std::size_t e = text.find_first_of("eE"); e != std::string_view::npos) {
        const std::string_view power = text.substr(e + 1);
        const auto written = parseInteger(power.starts_with('+') ? power.substr(1) : power);
        if (!written || *written > 400 || *written < -400)
            return std::nullopt;
        exponent += *written;
        text = text.substr(0, e);
    }
    const std::size_t point = std::min(text.find('.'), text.size());
    const std::string digits = std::string(text.substr(0, point)).append(text.substr(std::min(point + 1, text.size())));
    if (digits.empty() || !std::all_of(digits.begin(), digits.end(), isDigit))
        return std::nullopt;

    const auto digitAt = [&](std::int64_t i) { return i >= 0 && i < std::ssize(digits) ? digits[i] - '0' : 0; };
    const std::int64_t wholeDigits = std::int64_t(point) + exponent;
    Nanos value = 0;
    for (std::int64_t i = 0; i < wholeDigits; ++i) {
        if (value > maxTime / 10)
            return std::nullopt;
        value = value * 10 + digitAt(i);
    }
    value += digitAt(wholeDigits) >= 5 ? 1 : 0;
    if (value > maxTime)
        return std::nullopt;
    return isNegative ? -value : value;
}

} // namespace

std::optional<Nanos> parseDecimal(std::string_view text, int exponent)
{
    if (exponent == 3) {
        if (const auto plain = parsePlainMicros(text))
            return plain;
    }
    return parseAnyDecimal(text, exponent);
}

std::optional<Nanos> parseDuration(std::string_view text)
{
    constexpr std::array<std::pair<std::string_view, int>, 6> units{
        {{"ns", 0}, {"us", 3}, {"µs", 3}, {"μs", 3}, {"ms", 6}, {"s", 9}}};
    text = trimmed(text);
    for (const auto& [unit, exponent] : units) {
        if (text.ends_with(unit))
            return parseDecimal(trimmed(text.substr(0, text.size() - unit.size())), exponent);
    }
    return text == "0" ? std::optional<Nanos>(0) : std::nullopt;
}

} // namespace traceloom
