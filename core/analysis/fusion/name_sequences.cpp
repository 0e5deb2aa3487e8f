#include "core/analysis/fusion/name_sequences.h"

#include "core/analysis/engine/table.h"

namespace traceloom {

std::string sequenceLabel(std::string_view text, std::string_view separator)
{
    constexpr std::size_t mostParts = 40;
    std::vector<std::pair<std::string_view, int>> runs;
    std::size_t at = 0;
    while (at <= text.size() && runs.size() <= mostParts) {
        const std::size_t end = std::min(text.find(separator, at), text.size());
        if (const std::string_view part = text.substr(at, end - at); runs.empty() || runs.back().first != part)
            runs.emplace_back(part, 0);
        ++runs.back().second;
        at = end + separator.size();
    }
    std::string label;
    for (const auto& [part, count] : runs) {
        const std::string name = kernelLabel(part);
        label += (label.empty() ? "" : " → ") + name.substr(name.starts_with("at::native::") ? 12 : 0) +
                 (count > 1 ? " ×" + std::to_string(count) : "");
    }
    return at <= text.size() ? label + " …" : label;
}

} // namespace traceloom
