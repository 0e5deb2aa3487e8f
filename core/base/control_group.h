#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

namespace traceloom {

// What Linux's control groups allow this process, as containers and Slurm set them. Unset is no limit.
struct ControlGroupLimits {
    std::optional<std::uint64_t> memory;
    std::optional<unsigned> cores; // a quota of CPU time, rounded up
};

// The lowest of the process's group and all above it, in version 1 or 2. `root` holds proc and sys.
ControlGroupLimits controlGroupLimits(const std::filesystem::path& root = "/");

} // namespace traceloom
