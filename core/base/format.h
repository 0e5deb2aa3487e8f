#pragma once

#include "core/base/time.h"

#include <string>

// Numbers as people read them. None of these depends on the locale.
namespace traceloom {

struct TimeUnit {
    Nanos size;
    int decimals; // that reach down to the nanosecond
    std::string_view symbol;
};

// The largest of ns, µs, ms and s in which `nanos` is at least 1.
TimeUnit unitFor(double nanos);

std::string formatFixed(double value, int decimals);
// With at most that many digits or, without a count, with as many as read back to the same value.
std::string formatSignificant(double value, std::optional<int> digits = std::nullopt);
// `value` / 10^`decimals` exactly, without trailing zeros.
std::string formatScaled(std::int64_t value, int decimals);

std::string formatDuration(double nanos);     // "12.40 ms"
std::string formatExactDuration(Nanos nanos); // "12.400317 ms"
std::string formatPercent(double percent);    // "41.7 %"
std::string formatCount(std::int64_t count);  // "1,204"
std::string formatBytes(double bytes);        // "955 MB"

std::string formatQuantity(double value); // "48.0 G", "0.125"
// "1 rank", "1,024 ranks".
std::string counted(std::int64_t count, std::string_view singular, std::string_view plural = {});

// The smallest of 1, 2, 5, 10, 20, … that is at least `minimum`.
Nanos roundStep(double minimum);

} // namespace traceloom
