#include "core/structure/ranks/rank_numbering.h"

#include "core/base/text.h"

#include <algorithm>
#include <regex>
#include <set>

namespace traceloom {
namespace {

std::optional<int> rankFromName(const std::string& name)
{
    // Longer numbers are timestamps.
    static const std::regex patterns[] = {std::regex(R"(rank[-_= ]?(\d{1,7})(?!\d))"),
                                          std::regex(R"(worker[-_= ]?(\d{1,7})(?!\d))"),
                                          std::regex(R"((?:^|\D)(\d{1,7})-of-)")};
    const std::string lower = toLower(name);
    for (const std::regex& pattern : patterns) {
        if (std::smatch match; std::regex_search(lower, match, pattern))
            return std::stoi(match[1]);
    }
    return std::nullopt;
}

} // namespace

std::optional<int> rankFromPath(const std::filesystem::path& file)
{
    if (const auto number = rankFromName(pathText(file.filename())))
        return number;
    std::error_code error;
    return rankFromName(pathText(std::filesystem::absolute(file, error).lexically_normal().parent_path().filename()));
}

std::vector<std::optional<int>> numberRanks(std::span<const RankClaim> claims)
{
    std::set<int> taken;
    bool ranksHaveDeviceWork = false;
    for (const RankClaim& claim : claims) {
        if (claim.number) {
            taken.insert(*claim.number);
            ranksHaveDeviceWork |= claim.hasDeviceWork;
        }
    }
    std::vector<std::optional<int>> numbers;
    int next = 0;
    for (const RankClaim& claim : claims) {
        if (claim.number || (ranksHaveDeviceWork && !claim.hasDeviceWork)) {
            numbers.push_back(claim.number);
            continue;
        }
        while (taken.contains(next))
            ++next;
        numbers.emplace_back(next++);
    }
    return numbers;
}

} // namespace traceloom
