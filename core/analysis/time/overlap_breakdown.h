#pragma once

#include "core/analysis/engine/chart.h"
#include "core/analysis/engine/swatch.h"
#include "core/analysis/highlight/highlight.h"
#include "core/analysis/time/class_times.h"

namespace traceloom {

// The parts that the overlap view stacks. Together they make up the span of the work, each instant once.
enum class OverlapPart : std::uint8_t { Computation, HiddenCommunication, ExposedCommunication, Copies, Idle };

inline constexpr std::array overlapParts{OverlapPart::Computation, OverlapPart::HiddenCommunication,
                                         OverlapPart::ExposedCommunication, OverlapPart::Copies, OverlapPart::Idle};

inline constexpr std::array<std::string_view, 5> overlapPartNames{"computation", "hidden_communication",
                                                                  "exposed_communication", "copies", "idle"};
inline constexpr std::array overlapSwatches{Swatch::Computation, Swatch::ComputationAndCommunication,
                                            Swatch::Communication, Swatch::Memory, Swatch::Idle};

// The work that stands for a part.
constexpr ClassSet classesShownBy(OverlapPart part)
{
    return part == OverlapPart::Computation ? computationBit
           : part == OverlapPart::Copies    ? memoryBit | otherBit
                                            : communicationBit;
}

constexpr ClassCondition conditionOf(OverlapPart part)
{
    switch (part) {
    case OverlapPart::Computation: return {computationBit, communicationBit};
    case OverlapPart::HiddenCommunication: return {computationBit | communicationBit};
    case OverlapPart::ExposedCommunication: return {communicationBit, computationBit};
    case OverlapPart::Copies: return {0, computationBit | communicationBit, memoryBit | otherBit};
    case OverlapPart::Idle: break;
    }
    return {0, allClasses};
}

// The share of the communication that is hidden, if there is any.
std::optional<double> overlapPercent(const ClassTimes& times);

struct OverlapEntry {
    std::int64_t number = 0; // of the rank or the step
    ClassTimes times;
    int rankCount = 1; // how many ranks `times` sums
};

// Only ranks and steps with work have an entry.
struct OverlapBreakdown {
    std::vector<OverlapEntry> ranks;
    std::vector<OverlapEntry> steps;
};

OverlapBreakdown overlapBreakdown(const Job& job, const Scope& scope, const Highlight* highlight = nullptr,
                                  const Execution& execution = {});

// One for each rank.
Bars breakdownBars(const OverlapBreakdown& breakdown, std::string title);

} // namespace traceloom
