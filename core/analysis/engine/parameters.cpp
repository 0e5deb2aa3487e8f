#include "core/analysis/engine/parameters.h"

#include "core/base/text.h"
#include "core/model/operator_cost.h"
#include "core/model/replay_change.h"
#include "core/structure/ranks/rank_coordinates.h"

namespace traceloom {
namespace {

std::optional<std::pair<std::int64_t, std::int64_t>> runIn(std::string_view text)
{
    const std::vector<std::string_view> ends = split(text, '-');
    const auto first = parseInteger(ends.front());
    const auto last = parseInteger(ends.back());
    return ends.size() <= 2 && first && last && *first <= *last ? std::optional(std::pair(*first, *last))
                                                                : std::nullopt;
}

} // namespace

bool Parameter::accepts(std::string_view value) const
{
    switch (kind) {
    case Kind::Count: return parseInteger(value) >= 0;
    case Kind::Micros: return parseDecimal(value, 3) >= 0;
    case Kind::Flag: return value == "true" || value == "false";
    case Kind::Run: return runIn(value).has_value();
    case Kind::Rank: return value.empty() || (parseInteger(value) >= 0 && parseInteger(value) < 1'000'000'000);
    case Kind::Choice:
        return std::ranges::any_of(split(choices, ' '), [&](std::string_view word) {
            return word != "or" && word.substr(0, word.find(',')) == value;
        });
    case Kind::Layout: return parseLayout(value).has_value();
    case Kind::Change: return trimmed(value).empty() || parseChanges(value).has_value();
    case Kind::Groupings: return value.empty() || parseGroupings(value).has_value();
    case Kind::PeakRates: return parsePeakRates(value).has_value();
    case Kind::Peak: return trimmed(value).empty() || parsePeak(value).has_value();
    case Kind::Gpu: return value.empty() || parseGpu(value).has_value();
    case Kind::When: return value.empty() || value == "peak" || value == "end" || parseDecimal(value, 3).has_value();
    case Kind::Text: break;
    }
    return true;
}

std::string_view Parameter::expectation() const
{
    constexpr std::array texts{
        "a whole number, 0 or more",
        "a number of microseconds",
        "any text",
        "true or false",
        "a number, 0 or more, or a range such as 0-2",
        "the number of a rank",
        "",
        "sizes of tp, dp, pp or ep, such as tp2,dp4",
        "none, balanced, rank:N=peers, stage:N=peers, or rank:N, kernel:TEXT, communication, "
        "host:TEXT or host with a factor such as *0.5; several are joined by ;",
        "one or two of name, operator, input_dims, shape, module, instance, pass, family, source and annotation, such "
        "as pass,operator",
        "a number from 0.001 to a billion, or a list such as bf16=989,fp8=1979 for fp64, fp32, tf32, fp16, bf16, fp8, "
        "int8 and fp4",
        "a number from 0.001 to a billion",
        "a rank, with a GPU if it has several, such as 3 or 3:0; test:3 is rank 3 of the --against run",
        "peak, end, or a number of microseconds from the job's start"};
    return kind == Kind::Choice ? choices : texts[std::size_t(kind)];
}

bool Parameters::set(const Parameter& parameter, std::string_view value)
{
    if (!parameter.accepts(value))
        return false;
    if (value == parameter.standard)
        m_values.erase(std::string(parameter.key));
    else
        m_values[std::string(parameter.key)] = value;
    return true;
}

std::string_view Parameters::text(const Parameter& parameter) const
{
    const auto found = m_values.find(parameter.key);
    return found != m_values.end() ? found->second : parameter.standard;
}

std::int64_t Parameters::count(const Parameter& parameter) const
{
    return parseInteger(text(parameter)).value_or(0);
}

Nanos Parameters::time(const Parameter& parameter) const
{
    return parseDecimal(text(parameter), 3).value_or(0);
}

std::pair<std::int64_t, std::int64_t> Parameters::run(const Parameter& parameter) const
{
    return runIn(text(parameter)).value_or(std::pair(0, 0));
}

} // namespace traceloom
