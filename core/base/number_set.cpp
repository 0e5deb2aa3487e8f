#include "core/base/number_set.h"

#include "core/base/text.h"

namespace traceloom {

NumberSet::NumberSet(std::initializer_list<std::int64_t> numbers)
{
    for (const std::int64_t number : numbers)
        insert(number);
}

std::optional<NumberSet> NumberSet::parse(std::string_view text)
{
    NumberSet set;
    for (const std::string_view part : split(text, ',')) {
        const auto ends = split(part, '-');
        const auto first = parseInteger(trimmed(ends.front()));
        const auto last = parseInteger(trimmed(ends.back()));
        if (ends.size() > 2 || !first || !last || *first > *last)
            return std::nullopt;
        set.insert(*first, *last);
    }
    return set;
}

void NumberSet::insert(std::int64_t first, std::int64_t last)
{
    auto run = m_runs.upper_bound(first);
    if (run != m_runs.begin() && std::prev(run)->second >= first - 1)
        --run;
    while (run != m_runs.end() && run->first - 1 <= last) {
        first = std::min(first, run->first);
        last = std::max(last, run->second);
        run = m_runs.erase(run);
    }
    m_runs.emplace(first, last);
}

bool NumberSet::contains(std::int64_t number) const
{
    const auto after = m_runs.upper_bound(number);
    return after != m_runs.begin() && std::prev(after)->second >= number;
}

std::string NumberSet::toString() const
{
    std::string text;
    for (const auto& [first, last] : m_runs) {
        text.append(text.empty() ? "" : ",").append(std::to_string(first));
        if (last != first)
            text.append("-").append(std::to_string(last));
    }
    return text;
}

} // namespace traceloom
