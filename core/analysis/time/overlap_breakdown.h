#pragma once

#include "core/analysis/engine/analysis.h"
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

// One for each part, with its name as the filter's "part".
std::vector<Series> overlapSeries();

// The work of a part that the filter names, or else all.
Matches workOfOverlapPart(const ScopedRank& scoped, const RowRequest& request);

// A row of the view "overlap": a rank with work, or a step with work, summed over the ranks.
struct OverlapRow {
    std::optional<int> rank;
    std::optional<std::int64_t> step;
    ClassTimes times;
    int rankCount = 0;
};

// One for each rank, to stand beside other charts.
Bars breakdownBars(std::span<const OverlapRow> rows, std::string title);

} // namespace traceloom
