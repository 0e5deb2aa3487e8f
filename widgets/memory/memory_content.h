#pragma once

#include "core/analysis/memory/gpu_memory.h"
#include "core/analysis/stacks/flame_graph.h"
#include "widgets/charts/board.h"
#include "widgets/selection/selection.h"
#include "widgets/tables/table_model.h"

namespace traceloom {

// What stands beside the chart.
enum class MemoryPage : std::uint8_t { ByCode, Allocations, Flame, Ranks, Findings, Comparison };

// The entry of the registry that it shows.
const Analysis& viewOf(MemoryPage page);

struct MemoryRequest {
    MemoryPage page = MemoryPage::ByCode;
    RowFilter chosenCode;                       // whose allocations are listed
    std::optional<std::vector<RankedGpu>> gpus; // if they are known from the last request
};

// All that the Memory panel shows at one time. Of the last three, only that of the page is set.
struct MemoryContent {
    MemoryPage page = MemoryPage::ByCode;
    RowFilter chosenCode;
    std::vector<RankedGpu> gpus;
    std::optional<GpuChoice> gpu;
    std::string moment;
    bool tellsAllocations = true;
    Board chart;
    std::vector<Series> series; // of the chart

    TableContentPtr table;
    std::shared_ptr<const FlameGraph> flame;
    Board board;
};

MemoryContent memoryContentOf(const MemoryRequest& request, const Inputs& inputs, const Execution& execution);

} // namespace traceloom
