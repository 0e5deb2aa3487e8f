#pragma once

#include "core/analysis/engine/analysis.h"
#include "core/analysis/time/class_times.h"

namespace traceloom {

struct OverlapPart {
    std::string_view name; // as scripts know it
    std::string_view title;
    Swatch swatch;
    ClassCondition condition;
    ClassSet shownBy; // the work that stands for it
};

constexpr ClassCondition whileHidden{.with = computationBit | communicationBit};
constexpr ClassCondition whileExposed{.with = communicationBit, .without = computationBit};
constexpr ClassCondition whileCopying{.without = computationBit | communicationBit, .anyOf = memoryBit | otherBit};

// The parts that the overlap view stacks. Together they make up the span of the work, each instant once.
inline constexpr std::array<OverlapPart, 5> overlapParts{{
    {"computation", "Computation alone", Swatch::Computation, {computationBit, communicationBit}, computationBit},
    {"hidden_communication", "Hidden communication", Swatch::ComputationAndCommunication, whileHidden,
     communicationBit},
    {"exposed_communication", "Exposed communication", Swatch::Communication, whileExposed, communicationBit},
    {"copies", "Memcpy and other", Swatch::Memory, whileCopying, memoryBit | otherBit},
    {"idle", "Idle", Swatch::Idle, {.without = allClasses}, 0},
}};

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
