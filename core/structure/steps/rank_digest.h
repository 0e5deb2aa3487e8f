#pragma once

#include "core/base/parallel.h"
#include "core/model/rank.h"

#include <array>
#include <map>
#include <memory>

namespace traceloom {

struct NameSum {
    StringId name = 0; // among the digest's names
    std::uint32_t count = 0;
    Nanos time = 0;
};

// Why a device stood still until its next work was launched. Each instant has one cause.
enum class Stall : std::uint8_t { DataLoader, Synchronisation, TinyKernels, OtherHost };
constexpr std::size_t stallCount = 4;
constexpr Nanos longestTinyKernel = 10'000;

struct StepDigest {
    std::optional<std::int64_t> number; // none for the whole of a trace that marks no steps
    // From the end of the previous step's work to the end of this one's, on the rank's clock.
    TimeRange window;
    Nanos exposed = 0;           // communication and waiting, with no computation beside it
    std::uint64_t signature = 0; // equal where the same kernels ran as often
    std::int64_t kernelCount = 0;
    std::int64_t tinyKernelCount = 0;
    std::array<Nanos, stallCount> stalls{};
    std::vector<NameSum> kernels; // computation, by name
    std::vector<NameSum> host;    // self time, by name

    std::uint32_t capture = 0;
    bool isDoubtful = false; // its record cannot be true, so it accuses nobody

    Nanos ownTime() const { return window.length() - exposed; }
};

// All that the analyses across ranks know of one, so that they need none of its slices.
struct RankDigest {
    RankCalls calls;
    StringPool names;
    std::vector<StepDigest> steps; // by StepId
    // For host names that take a hundredth of some step: the callers of the slice with the most self time.
    // A step's own slice is no place in the code, and has the empty name.
    std::map<StringId, std::vector<StringId>> callers;
    bool hasWork = false;
};

std::shared_ptr<const RankDigest> digestOf(const Rank& rank, const Execution& execution = {});

} // namespace traceloom
