#include "core/base/total.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace traceloom {

Total Total::nearest(double value)
{
    const double wraps = std::floor(value / 0x1p64 + 0.5);
    Total total = Nanos(std::clamp(value - wraps * 0x1p64, -0x1p63, std::nextafter(0x1p63, 0.0)));
    total.high = std::int64_t(wraps);
    return total;
}

Total Total::operator/(std::uint32_t divisor) const
{
    if (fits())
        return low / std::int64_t(divisor);
    // Long division of the size, in digits of 32 bits.
    const Total size = high < 0 ? Total() - *this : *this;
    std::array words{std::uint64_t(size.high) - (size.low < 0 ? 1 : 0), std::uint64_t(size.low)};
    std::uint64_t rest = 0;
    for (std::uint64_t& word : words) {
        const std::uint64_t upper = rest << 32 | word >> 32;
        const std::uint64_t lower = (upper % divisor) << 32 | (word & 0xFFFFFFFF);
        word = (upper / divisor) << 32 | lower / divisor;
        rest = lower % divisor;
    }
    Total quotient = std::int64_t(words[1]);
    quotient.high = std::int64_t(words[0] + (quotient.low < 0 ? 1 : 0));
    return high < 0 ? Total() - quotient : quotient;
}

} // namespace traceloom
