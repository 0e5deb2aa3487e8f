#include "core/base/control_group.h"

#include "core/base/text.h"

#include <algorithm>
#include <fstream>
#include <string>
#include <vector>

namespace traceloom {
namespace {

// Empty for "max"; -1 is no limit too.
std::vector<std::int64_t> numbersInFiles(const std::filesystem::path& folder, std::initializer_list<const char*> names)
{
    std::vector<std::int64_t> numbers;
    for (const char* name : names) {
        std::ifstream file(folder / name);
        for (std::int64_t number = 0; file >> number && number > 0;)
            numbers.push_back(number);
    }
    return numbers;
}

void lowerTo(const std::filesystem::path& group, ControlGroupLimits& limits)
{
    for (const std::int64_t bytes : numbersInFiles(group, {"memory.max", "memory.limit_in_bytes"}))
        limits.memory = std::min(limits.memory.value_or(bytes), std::uint64_t(bytes));
    if (const auto quota = numbersInFiles(group, {"cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us"});
        quota.size() == 2) {
        const auto cores = unsigned(std::min<std::int64_t>((quota[0] - 1) / quota[1] + 1, 1 << 20));
        limits.cores = std::min(limits.cores.value_or(cores), cores);
    }
}

} // namespace

ControlGroupLimits controlGroupLimits(const std::filesystem::path& root)
{
    ControlGroupLimits limits;
    std::ifstream groups(root / "proc/self/cgroup");
    // A line is "ID:CONTROLLERS:PATH", with no controllers in version 2.
    for (std::string line; std::getline(groups, line);) {
        const std::vector<std::string_view> parts = split(line, ':');
        if (parts.size() < 3)
            continue;
        const std::filesystem::path path = line.substr(parts[0].size() + parts[1].size() + 2);
        for (const std::string_view controller : parts[1].empty() ? std::vector{parts[1]} : split(parts[1], ',')) {
            // In a container the group is often mounted as the root, though the path names it in full.
            std::filesystem::path group = root / "sys/fs/cgroup" / controller;
            lowerTo(group, limits);
            for (const std::filesystem::path& name : path.relative_path())
                lowerTo(group /= name, limits);
        }
    }
    return limits;
}

} // namespace traceloom
