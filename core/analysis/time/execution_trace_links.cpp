#include "core/analysis/registry.h"

namespace traceloom {
namespace {

const std::string noExecutionTrace =
    "No execution trace is open. To record one, pass execution_trace_observer=ExecutionTraceObserver()"
    ".register_callback(FILE) to the profiler, and keep the file beside the trace.";

std::vector<Row> executionSummaryOf(std::vector<std::any>&, AnalysisContext& context)
{
    std::vector<Row> rows;
    for (const ExecutionFile& file : context.job.executionFiles) {
        const auto linked = std::ssize(file.links->bySlice);
        if (!file.rank || context.scope.hasRank(*file.rank))
            rows.push_back({cellOf(file.rank), cellOf(file.trace->process), file.trace->schema,
                            std::ssize(file.trace->nodes), linked, file.links->nameMismatches,
                            percentOf(linked, file.links->operatorCount), file.path});
    }
    return rows;
}

// visit(file, slice, node) for the links of a rank that are in scope.
template <class Visit>
void forEachLink(const ScopedRank& scoped, const Job& job, Visit visit)
{
    for (const ExecutionFile& file : job.executionFiles) {
        for (const auto& [slice, node] : file.links->bySlice) {
            if (file.rank != scoped.number())
                break;
            if (scoped.contains(slice))
                visit(*file.trace, slice, node);
        }
    }
}

std::vector<Row> executionLinksOf(std::vector<std::any>&, AnalysisContext& context)
{
    std::vector<Row> rows;
    for (const JobRank* rank : ranksIn(context.scope, context.job)) {
        tryOnRank(*rank, context.scope, context.execution, [&](const ScopedRank& scoped) {
            forEachLink(scoped, context.job, [&](const ExecutionTrace& trace, SliceId slice, NodeId node) {
                rows.push_back({rank->number, trace.nodes[node].recordId, std::string(trace.name(node)),
                                trace.nodes[node].id, scoped.clipped(slice).length()});
            });
        });
    }
    return rows;
}

Matches linkedOperators(const ScopedRank& scoped, const RowRequest& request)
{
    Matches found;
    forEachLink(scoped, request.job, [&](const ExecutionTrace& trace, SliceId slice, NodeId node) {
        if (request.filter.wants("node_id", trace.nodes[node].id))
            found.slices.push_back(slice);
    });
    return found;
}

} // namespace

Analysis executionTraceSummaryAnalysis()
{
    return {.name = "execution_trace_summary",
            .title = "Execution traces",
            .explanation = "Each execution trace, its rank, and how many operators are linked to it.",
            .whenEmpty = noExecutionTrace,
            .columns = {rankColumn,
                        {"pid", "Process", Unit::Id},
                        {"schema", "Schema"},
                        {"nodes", "Nodes", Unit::Count},
                        {"linked_events", "Linked", Unit::Count},
                        {"name_mismatches", "Other name", Unit::Count},
                        {"linked_pct", "Share of operators", Unit::Percent},
                        {"file", "File", Unit::Name, fileLabel}},
            .merge = executionSummaryOf,
            .view = {.topic = Topic::Time,
                     .tab = "Execution traces",
                     .howToRead = "Details gives the schema, the inputs and the outputs of a linked operator.",
                     .keys = {"rank"},
                     .slicesOf = linkedOperators}};
}

Analysis executionTraceLinksAnalysis()
{
    return {.name = "execution_trace_links",
            .title = "Linked operators",
            .explanation = "Each operator with its node in the execution trace.",
            .whenEmpty = "No operator in this scope is linked to an execution trace of the same run. To record one, "
                         "pass an ExecutionTraceObserver to the profiler, and keep its file beside the trace.",
            .columns = {rankColumn,
                        {"rf_id", "Record id", Unit::Id},
                        {"name", "Operator", Unit::Name},
                        {"node_id", "Node", Unit::Id},
                        {"duration_us", "Duration", Unit::Time}},
            .merge = executionLinksOf,
            .view = {.topic = Topic::Time,
                     .tab = "Links",
                     .howToRead = "Choose a row to see in Details which operators made its inputs and use its outputs.",
                     .keys = {"rank", "node_id"},
                     .slicesOf = linkedOperators}};
}

} // namespace traceloom
