#pragma once

#include "core/base/string_pool.h"
#include "core/base/text.h"

#include <algorithm>
#include <optional>

namespace traceloom {

using TypeId = std::uint32_t;

// What a slice is, in terms that hold for every format.
enum class Role : std::uint8_t {
    Operator,
    Annotation,
    PythonFrame,
    ApiCall,
    OtherHost,
    Instant,
    Work,
    DeviceAnnotation,
    DeviceMarker,
};

enum class WorkClass : std::uint8_t { Computation, Communication, Memory, Other, None };

constexpr bool isHostSlice(Role role)
{
    return role < Role::Instant;
}

constexpr bool isOnDevice(Role role)
{
    return role > Role::Instant;
}

constexpr std::string_view workClassName(WorkClass workClass)
{
    switch (workClass) {
    case WorkClass::Computation: return "COMPUTATION";
    case WorkClass::Communication: return "COMMUNICATION";
    case WorkClass::Memory: return "MEMORY";
    case WorkClass::Other: return "OTHER";
    case WorkClass::None: break;
    }
    return "";
}

// Python frames with this in front of their name stand for a call of a PyTorch module.
constexpr std::string_view modulePrefix = "nn.Module: ";

// What all slices of one name and category share. Analyses sum into arrays indexed by TypeId.
struct SliceType {
    StringId name = 0;
    StringId frame = 0; // the name without what differs between calls or ranks, such as a step's number
    StringId category = 0;
    Role role = Role::OtherHost;
    WorkClass workClass = WorkClass::None; // None unless the role is Work
    bool namesCollective = false;
    StringId classReason = 0; // which rule gave the class
    bool isHostCollective = false;
    WorkClass hostClass = WorkClass::None; // of a host slice that derived work repeats
    bool launchesKernels = false;          // an API call that always has kernels
    bool capturesGraph = false;
    bool holdsCounters = false;       // a marker whose args are the hardware counters of one kernel
    std::optional<std::int64_t> step; // set if such a slice marks a step

    // Whether rules may give it a class.
    bool takesRules() const { return role == Role::Work || role == Role::OtherHost; }
    // For colours, where a collective on the host is communication too.
    WorkClass shownClass() const
    {
        return isHostCollective ? WorkClass::Communication : std::min(workClass, hostClass);
    }

    // Takes the name of a call of CUDA or HIP.
    void markAsApiCall(std::string_view call)
    {
        role = Role::ApiCall;
        launchesKernels = mentions(call, "GraphLaunch") || (mentions(call, "Launch") && mentions(call, "Kernel"));
        capturesGraph = mentions(call, "BeginCapture");
    }
    bool isKernel() const { return workClass == WorkClass::Computation || workClass == WorkClass::Communication; }
};

} // namespace traceloom
