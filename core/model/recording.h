#pragma once

#include <cstdint>
#include <string_view>

namespace traceloom {

// What a trace would have to hold for some answer. How to record it is for the producer to say.
enum class Recording : std::uint8_t {
    Nothing,
    DeviceWork,
    Streams,
    HostSlices,
    PythonFrames,
    Launches,
    KernelsOfOperators,
    CallsInWindow,
    Queues,
    SyncEvents,
    Steps,
    SeveralSteps,
    StepsOfEveryRank,
    ProcessGroups,
    HostAnnotations,
    DeviceAnnotations,
    CopyBandwidth,
    TensorMemory,
    Counters,
    HardwareCounters,
    ExecutionTrace,
    OperatorLinks,
    Shapes,
    Modules,
    Iterations,
    Allocations,
    AllocationSites,
};

// Why something cannot be shown, in words that hold for every producer.
struct Absence {
    std::string_view why;
    Recording needs = Recording::Nothing;
};

struct Advice {
    Recording recording = Recording::Nothing;
    std::string_view sentence;
};

} // namespace traceloom
