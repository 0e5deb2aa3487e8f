#pragma once

#include "core/formats/events/arg_writer.h"
#include "core/formats/perfetto/perfetto_clocks.h"

#include <unordered_map>

namespace traceloom::perfetto {

using TrackRef = std::uint32_t;

// What later packets of a sequence refer to, until one of them clears it.
struct IncrementalState {
    using Table = std::unordered_map<std::uint64_t, StringId>;

    Table categories, names, annotationNames, strings, locations, stages, kernels, argumentNames;
    ClockId defaultClock = traceTime;
    std::optional<std::uint64_t> defaultTrack;
    std::vector<std::uint64_t> extraCounters, extraRealCounters;
    std::unordered_map<TrackRef, double> counterTotals;
    std::optional<std::int64_t> referenceMicros;
    bool isPyTorchExport = false;

    void intern(std::string_view message, StringPool& pool);
};

struct Sequence {
    std::uint64_t machine = 0;
    std::uint64_t id = 0;
    bool isValid = false;
    std::optional<TrackRef> thread;
    IncrementalState state;
};

// 0 if the table lacks it.
inline StringId lookUp(const IncrementalState::Table& table, std::uint64_t id)
{
    const auto found = table.find(id);
    return found != table.end() ? found->second : 0;
}

// "function (file:line)"
std::string locationText(std::string_view message);

// Nested values get keys such as "a.b[0]", or in PyTorch's export become JSON again. False if some lay too deep to be
// kept.
bool addAnnotation(std::string_view message, const IncrementalState& state, StringPool& strings, ArgWriter& args);

} // namespace traceloom::perfetto
