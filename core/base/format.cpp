#include "core/base/format.h"

#include <array>
#include <charconv>
#include <cmath>

namespace traceloom {

TimeUnit unitFor(double nanos)
{
    constexpr std::array<TimeUnit, 3> units{{{1'000'000'000, 9, "s"}, {1'000'000, 6, "ms"}, {1'000, 3, "µs"}}};
    for (const TimeUnit& unit : units) {
        // Just below a unit, four digits would round up to "1000.0" of the next smaller one.
        if (std::abs(nanos) >= double(unit.size) * 0.99995)
            return unit;
    }
    return {1, 0, "ns"};
}

std::string formatFixed(double value, int decimals)
{
    std::array<char, 400> text{};
    const auto result =
        std::to_chars(text.data(), text.data() + text.size(), value, std::chars_format::fixed, decimals);
    return {text.data(), result.ptr};
}

std::string formatSignificant(double value, std::optional<int> digits)
{
    std::array<char, 32> text{};
    char* const end = text.data() + text.size();
    return {text.data(), digits ? std::to_chars(text.data(), end, value, std::chars_format::general, *digits).ptr
                                : std::to_chars(text.data(), end, value).ptr};
}

std::string formatScaled(std::int64_t value, int decimals)
{
    std::string digits = std::to_string(value < 0 ? 0 - std::uint64_t(value) : std::uint64_t(value));
    const auto fraction = std::size_t(decimals);
    if (digits.size() <= fraction)
        digits.insert(0, fraction + 1 - digits.size(), '0');
    digits.insert(digits.size() - fraction, 1, '.');
    digits.erase(digits.find_last_not_of('0') + 1);
    if (digits.back() == '.')
        digits.pop_back();
    return value < 0 ? "-" + digits : digits;
}

std::string formatDuration(double nanos)
{
    const TimeUnit unit = unitFor(nanos);
    const double value = nanos / double(unit.size);
    const double size = std::abs(value);
    const int decimals = unit.size == 1 || size >= 999.95 ? 0 : size >= 99.995 ? 1 : size >= 9.9995 ? 2 : 3;
    return formatFixed(value, decimals).append(" ").append(unit.symbol);
}

std::string formatExactDuration(Nanos nanos)
{
    const TimeUnit unit = unitFor(double(nanos));
    return formatScaled(nanos, unit.decimals).append(" ").append(unit.symbol);
}

std::string formatPercent(double percent)
{
    return percent > 0 && percent < 0.05 ? "< 0.1 %" : formatFixed(percent, 1) + " %";
}

std::string formatCount(std::int64_t count)
{
    std::string text = std::to_string(count);
    for (std::ptrdiff_t at = std::ssize(text) - 3; at > (count < 0 ? 1 : 0); at -= 3)
        text.insert(std::size_t(at), 1, ',');
    return text;
}

std::string formatBytes(double bytes)
{
    constexpr std::array<std::string_view, 5> units{" B", " kB", " MB", " GB", " TB"};
    std::size_t unit = 0;
    for (; unit + 1 < units.size() && std::abs(bytes) >= 999.5; ++unit)
        bytes /= 1000;
    const double size = std::abs(bytes);
    return formatFixed(bytes, unit == 0 || size >= 99.95 ? 0 : size >= 9.995 ? 1 : 2).append(units[unit]);
}

std::string counted(std::int64_t count, std::string_view singular, std::string_view plural)
{
    std::string text = formatCount(count) + " ";
    if (count == 1)
        return text.append(singular);
    return plural.empty() ? text.append(singular).append("s") : text.append(plural);
}

Nanos roundStep(double minimum)
{
    Nanos power = 1;
    for (; power < maxTime / 10; power *= 10) {
        for (const Nanos factor : {1, 2, 5}) {
            if (double(power * factor) >= minimum)
                return power * factor;
        }
    }
    return power;
}

std::string formatQuantity(double value)
{
    constexpr std::array<std::string_view, 6> prefixes{"", " k", " M", " G", " T", " P"};
    if (std::abs(value) < 1e5 && value == std::round(value))
        return formatCount(std::int64_t(value));
    std::size_t prefix = 0;
    for (const bool isLarge = std::abs(value) >= 1e5;
         isLarge && prefix + 1 < prefixes.size() && std::abs(value) >= 999.5; ++prefix)
        value /= 1000;
    const double size = std::abs(value);
    return formatFixed(value, size >= 99.95 ? 0 : size >= 9.995 ? 1 : size >= 0.9995 ? 2 : 3).append(prefixes[prefix]);
}

} // namespace traceloom
