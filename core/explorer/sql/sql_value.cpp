#include "core/explorer/sql/sql_value.h"

#include "core/base/format.h"
#include "core/base/text.h"

namespace traceloom {

std::weak_ordering compareValues(const SqlValue& a, const SqlValue& b)
{
    const auto order = [](const auto& x, const auto& y) {
        return x < y ? std::weak_ordering::less : y < x ? std::weak_ordering::greater : std::weak_ordering::equivalent;
    };
    const auto numberIn = [](const SqlValue& value) {
        const auto* whole = std::get_if<std::int64_t>(&value);
        const auto* real = std::get_if<double>(&value);
        return whole != nullptr ? std::optional(double(*whole)) : real != nullptr ? std::optional(*real) : std::nullopt;
    };
    return a.index() != b.index() && numberIn(a) && numberIn(b) ? order(numberIn(a), numberIn(b)) : order(a, b);
}

SqlValue numberOrText(std::string_view text)
{
    const std::optional<std::int64_t> number = parseInteger(text);
    return number ? SqlValue(*number) : textOrNull(text);
}

std::string sqlLiteral(const SqlValue& value)
{
    if (const auto* whole = std::get_if<std::int64_t>(&value))
        return std::to_string(*whole);
    if (const auto* real = std::get_if<double>(&value))
        return formatSignificant(*real);
    const auto* text = std::get_if<std::string_view>(&value);
    if (text == nullptr)
        return "NULL";
    std::string quoted = "'";
    for (const char c : *text)
        quoted.append(c == '\'' ? 2 : 1, c);
    return quoted + '\'';
}

} // namespace traceloom
