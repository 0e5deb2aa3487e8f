#include "core/analysis/engine/gpu_choice.h"

#include "core/base/text.h"
#include "core/model/job.h"

namespace traceloom {
namespace {

constexpr std::string_view comparedRunPrefix = "test:";

} // namespace

std::string GpuChoice::text() const
{
    return std::string(rank >= comparedRankBase ? comparedRunPrefix : "") + std::to_string(rank % comparedRankBase) +
           (device ? ":" + std::to_string(*device) : "");
}

std::optional<GpuChoice> parseGpu(std::string_view text)
{
    const bool isCompared = text.starts_with(comparedRunPrefix);
    std::vector<int> numbers;
    for (const std::string_view part : split(text.substr(isCompared ? comparedRunPrefix.size() : 0), ':')) {
        const std::int64_t number = parseInteger(part).value_or(-1);
        if (number < 0 || number >= comparedRankBase)
            return std::nullopt;
        numbers.push_back(int(number));
    }
    if (numbers.empty() || numbers.size() > 2)
        return std::nullopt;
    return GpuChoice{numbers.front() + (isCompared ? comparedRankBase : 0),
                     numbers.size() > 1 ? std::optional(numbers.back()) : std::nullopt};
}

} // namespace traceloom
