#pragma once

#include <optional>
#include <string>

namespace traceloom {

// A rank, or one of its GPUs.
struct GpuChoice {
    int rank = 0;
    std::optional<int> device;

    // Such as "3", "3:0", or "test:3:0" in the run that the job is compared with.
    std::string text() const;
    bool operator==(const GpuChoice&) const = default;
};

std::optional<GpuChoice> parseGpu(std::string_view text);

} // namespace traceloom
