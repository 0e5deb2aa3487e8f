#include "widgets/memory/memory_content.h"

#include "core/analysis/memory/memory_chart.h"
#include "core/analysis/memory/memory_tables.h"
#include "core/analysis/memory/memory_views.h"
#include "core/analysis/registry.h"
#include "widgets/selection/answers.h"

namespace traceloom {
namespace {

// The chart says which GPU it is, and the stack says the rest.
TableContentPtr narrowed(Table table)
{
    for (Column& column : table.columns)
        column.isForScripts |= std::ranges::count(std::array{"rank", "device", "address", "module"}, column.name) > 0;
    return freedInBackground(std::make_shared<const TableContent>(TableContent{std::move(table)}));
}

Board boardOf(const Analysis& view, const AnalysisContext& context)
{
    Answer answer = answerOf(view, context);
    if (answer.charts.empty())
        answer.charts.push_back({Statements{{}, {{.text = withAdvice(view.whenEmpty, context.job)}}}});
    return Board(std::move(answer.charts));
}

} // namespace

const Analysis& viewOf(MemoryPage page)
{
    constexpr std::array names{"memory_by_code", "memory_allocations", "memory_flame",
                               "memory_peak",    "memory_findings",    "memory_diff"};
    return *findView(names[std::size_t(page)]);
}

MemoryContent memoryContentOf(const MemoryRequest& request, const Inputs& inputs, const Execution& execution)
{
    MemoryContent content{request.page, request.chosenCode,
                          request.gpus ? *request.gpus : gpusIn(contextOf(inputs, execution))};
    content.gpu = shownGpuAmong(content.gpus, inputs.parameters);
    if (!content.gpu)
        return content;
    Inputs ofGpu = inputs;
    ofGpu.parameters.set(memoryGpu, content.gpu->text());
    // One rank is worth reading without being asked.
    const Execution reading{execution.stop, std::make_shared<Coverage>()};
    const std::optional<ViewedMemory> viewed = shownMemoryIn(contextOf(ofGpu, reading));
    if (execution.coverage)
        execution.coverage->include(*reading.coverage);
    if (viewed) {
        Areas chart = memoryChartOf(*viewed, *inputs.job, inputs.parameters);
        chart.title.clear();
        content.series = chart.series;
        content.chart = Board({{std::move(chart), &viewOf(MemoryPage::ByCode)}});
        content.moment = viewed->momentText();
        content.tellsAllocations = viewed->device->tellsAllocations;
    }
    if (request.page == MemoryPage::ByCode)
        content.table = narrowed(viewed ? holdersTable(*viewed)
                                        : answerOf(viewOf(request.page), contextOf(ofGpu, execution)).table);
    else if (request.page == MemoryPage::Allocations)
        content.table = narrowed(viewed ? allocationsTable(*viewed, request.chosenCode, inputs.parameters) : Table());
    else if (request.page == MemoryPage::Flame)
        content.flame = freedInBackground(
            std::make_shared<const FlameGraph>(viewed ? memoryFlameOf(*viewed, execution.stop) : FlameGraph()));
    else
        content.board = boardOf(viewOf(request.page), contextOf(inputs, execution));
    return content;
}

} // namespace traceloom
