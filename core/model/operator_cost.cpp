#include "core/model/operator_cost.h"

#include "core/base/text.h"

#include <algorithm>

namespace traceloom {

std::optional<double> parsePeak(std::string_view text)
{
    const std::optional<double> peak = parseReal(trimmed(text));
    return peak && *peak >= 1e-3 && *peak <= 1e9 ? peak : std::nullopt;
}

std::optional<PeakRates> parsePeakRates(std::string_view text)
{
    PeakRates rates;
    rates.fill(parsePeak(text));
    if (rates.front() || trimmed(text).empty())
        return rates;
    for (const std::string_view entry : split(text, ',')) {
        const std::vector<std::string_view> sides = split(entry, '=');
        const auto place =
            std::size_t(std::ranges::find(precisionWords, toLower(trimmed(sides.front()))) - precisionWords.begin());
        if (sides.size() != 2 || place == rates.size() || rates[place] || !parsePeak(sides.back()))
            return std::nullopt;
        rates[place] = parsePeak(sides.back());
    }
    return rates;
}

} // namespace traceloom
