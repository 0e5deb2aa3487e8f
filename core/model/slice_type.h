#pragma once

#include "core/base/string_pool.h"
#include "core/model/family.h"
#include "core/model/ids.h"

#include <algorithm>
#include <bitset>

namespace traceloom {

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

using Roles = std::bitset<std::size_t(Role::DeviceMarker) + 1>;

enum class WorkClass : std::uint8_t { Computation, Communication, Memory, Other, None };

constexpr bool isHostSlice(Role role)
{
    return role < Role::Instant;
}

constexpr bool isOnDevice(Role role)
{
    return role > Role::Instant;
}

inline bool isOnDevice(Roles roles)
{
    return (roles >> std::size_t(Role::Work)).any();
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

// What a slice does, beyond its role. Producers know it by its name.
enum class Trait : std::uint8_t {
    Launch,           // an API call that always has kernels
    MeasuredLaunch,   // one of those whose kernels get hardware counters, in their order
    GraphCapture,     // launches after it go into a graph, and do not run
    Blocking,         // an API call that returns only once the device has caught up
    MayBlock,         // one that does so at times, or always
    DriverLock,       // an API call of which only one runs at a time
    HardwareCounters, // a marker whose args are the counters of one kernel
    HostCollective,   // a collective that the host carries out itself
    PeerWait,         // an operator that only starts a collective, or waits for one
    DataLoading,      // the wait for the next batch
    TensorOperator,   // an operator of the tensor library, and not of the framework around it
    Forward,          // shows that its thread runs the forward pass
    Autograd,         // shows that its thread takes part in the backward pass
    BackwardOperator, // a step of the backward pass
    BackwardPass,     // the range in which the main thread waits for the backward pass
    SourceLine,       // a frame that names a file and a line
    Module,           // a call of a part of the model
    GraphLaunch,      // an API call that replays a graph
    Communicates,     // all work that is launched within it is communication
    Waiting,          // the host does nothing in it but wait for other ranks
    Meeting,          // a call of the host that no rank leaves before all have come
    HostToDevice,     // a copy in that direction
    Iteration,        // a server's mark of one pass of a model
    Numbered,         // the first number in its name is the iteration's
    DraftPass,        // of speculative decoding: the draft model catches up at the end of an iteration
    VerifyPass,       // the model checks the draft's tokens
    DecodePass,       // beside those, it is the draft model's
    IterationEnd,     // a range that closes a training step, as the optimizer's does
    OptimizerWork,    // a kernel that updates the weights
    NamedAsStep,      // its name speaks of a step, an iteration or a batch
    NamedAsLayer,     // or of a part of one pass
    NeverAStep,       // even if it holds a whole pass, as a microbatch does
    Attention,        // a kernel or an operator of which a transformer has one in each layer
    Compiled,         // shows that a compiler has fused the model's operators
    BackwardNode,     // the range in which autograd runs one node, with all that follows from it
    Derivative,       // the node's own operator, which is all that older traces have
    OptimizerStep,    // the update of the weights
    PrefillPass,      // a frame that shows a server's iteration to be a prefill
    LeavesDevice,     // a copy to or from the host or another device
    TensorCores,      // a kernel whose name says that it uses them
    Allocation,       // an instant at which memory is allocated or freed
    OutOfMemory,      // one at which a request for memory is refused
};

// What all slices of one name and category share. Analyses sum into arrays indexed by TypeId.
struct SliceType {
    StringId name = 0;
    StringId frame = 0; // the name without what differs between calls or ranks, such as a step's number
    StringId category = 0;
    StringId spelling = 0; // of the category, where the trace has an older one
    Role role = Role::OtherHost;
    WorkClass workClass = WorkClass::None; // None unless the role is Work
    WorkClass hostClass = WorkClass::None; // of a host slice that derived work repeats
    Family family = Family::Other;         // of work
    StringId classReason = 0;              // which rule gave the class
    StringId module = 0;                   // the name of the part of the model that it calls
    std::uint64_t traits = 0;
    bool hasUsersClass = false;
    TypeId recorded = 0; // what it was before it got a class, among the rank's recorded types

    StringId recordedCategory() const { return spelling != 0 ? spelling : category; }
    bool has(Trait trait) const { return (traits >> unsigned(trait) & 1) != 0; }
    void add(Trait trait) { traits |= std::uint64_t(1) << unsigned(trait); }
    // Whether rules may give it a class.
    bool takesRules() const { return role == Role::Work || role == Role::OtherHost; }
    // For colours, where a collective on the host is communication too.
    WorkClass shownClass() const
    {
        return has(Trait::HostCollective) ? WorkClass::Communication : std::min(workClass, hostClass);
    }
    // Under Nsight Systems, PyTorch's operators are NVTX ranges.
    bool isOperator() const
    {
        return role == Role::Operator || (role == Role::Annotation && has(Trait::TensorOperator));
    }
    bool isKernel() const { return workClass == WorkClass::Computation || workClass == WorkClass::Communication; }
};

} // namespace traceloom
