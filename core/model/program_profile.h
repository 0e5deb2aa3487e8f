#pragma once

#include "core/base/packed_column.h"

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace traceloom {

using Picos = std::int64_t;

// What an op can be bound by, in the order that settles a tie.
enum class Resource : std::uint8_t { Compute, Hbm, CmemRead, CmemWrite, VmemRead, VmemWrite };
// Floating-point operations for the first resource, and bytes for the others.
using ResourceAmounts = std::array<double, 6>;

struct OpCosts {
    ResourceAmounts use{};
    double modelFlops = 0;
    double bytes = 0;
    bool hasTraffic = false; // else all its bytes count as those of the main memory

    void add(const OpCosts& other, double times)
    {
        for (std::size_t i = 0; i < use.size(); ++i)
            use[i] += times * other.use[i];
        modelFlops += times * other.modelFlops;
        bytes += times * other.bytes;
        hasTraffic |= other.hasTraffic;
    }
    bool operator==(const OpCosts&) const = default;
};

// An instruction of a compiled program. One whose costs vary is listed once for each.
struct CompiledOp {
    std::uint64_t program = 0;
    std::string name;
    std::string category;
    std::string frameworkName;
    std::optional<std::string> text;
    std::optional<OpCosts> costs; // of one occurrence

    bool operator==(const CompiledOp&) const = default;
};

// Ops can be shorter than a nanosecond, and are timed by the device's own clock, so their slices will not do.
struct OpRun {
    std::uint32_t slice = 0;
    std::uint32_t op = 0;
    std::int64_t occurrences = 1;
    Picos start = 0;
    Picos duration = 0;
    Picos self = 0;
    Picos stall = 0;

    static constexpr auto packedMembers()
    {
        return std::tuple(&OpRun::slice, &OpRun::op, &OpRun::occurrences, &OpRun::start, &OpRun::duration, &OpRun::self,
                          &OpRun::stall);
    }
};

// One collective between TPU slices. Times are in whole microseconds.
struct NetworkTransfer {
    std::uint32_t slice = 0; // that completes it
    std::string name;
    std::string receiveOp;
    std::string sendOp;
    std::int64_t slack = 0;
    std::int64_t observed = 0;
    std::int64_t stall = 0;
    std::int64_t bytes = 0;
};

// What a compiler's profiler knows of one device beyond its slices.
struct ProgramProfile {
    std::vector<CompiledOp> ops;
    PackedColumn<OpRun> runs;
    std::vector<NetworkTransfer> transfers;
    Picos span = 0;          // of all that the device did
    ResourceAmounts peaks{}; // in a nanosecond; 0 where it is not known
};

} // namespace traceloom
