#include "core/analysis/engine/declare.h"

namespace traceloom {
namespace {

struct ExecutionFileRow {
    std::optional<int> rank;
    std::optional<std::int64_t> process;
    std::string schema;
    std::int64_t nodes = 0, linked = 0, mismatches = 0;
    std::optional<double> linkedShare;
    std::string file;
};

std::vector<ExecutionFileRow> executionSummaryOf(AnalysisContext& context)
{
    std::vector<ExecutionFileRow> rows;
    for (const ExecutionFile& file : context.job.executionFiles) {
        const auto linked = std::ssize(file.links->bySlice);
        if (!file.rank || context.scope.hasRank(*file.rank))
            rows.push_back({file.rank, file.trace->process, file.trace->schema, std::ssize(file.trace->nodes), linked,
                            file.links->nameMismatches, percentOf(linked, file.links->operatorCount), file.path});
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

struct LinkRow {
    int rank = 0;
    std::int64_t recordId = 0;
    std::string name;
    std::int64_t node = 0;
    Nanos duration = 0;
};

std::vector<LinkRow> executionLinksOf(const ScopedRank& scoped, const AnalysisContext& context)
{
    std::vector<LinkRow> rows;
    forEachLink(scoped, context.job, [&](const ExecutionTrace& trace, SliceId slice, NodeId node) {
        rows.push_back({scoped.number(), trace.nodes[node].recordId, std::string(trace.name(node)),
                        trace.nodes[node].id, scoped.clipped(slice).length()});
    });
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
    using R = ExecutionFileRow;
    return AnalysisOf<R>{.about = {"execution_trace_summary",
                                   "Execution traces",
                                   "Each execution trace, its rank, and how many operators are linked to it.",
                                   {"No execution trace is open.", Recording::ExecutionTrace}},
                         .columns = {{&R::rank, rankColumn},
                                     {&R::process, "pid", "Process", Unit::Id},
                                     {&R::schema, "schema", "Schema"},
                                     {&R::nodes, "nodes", "Nodes", Unit::Count},
                                     {&R::linked, "linked_events", "Linked", Unit::Count},
                                     {&R::mismatches, "name_mismatches", "Name mismatches", Unit::Count},
                                     {&R::linkedShare, "linked_pct", "Share of operators", Unit::Percent},
                                     {&R::file, "file", "File", Unit::Name, fileLabel}},
                         .rows = ofJob(executionSummaryOf),
                         .page = {Topic::Time, "Execution traces",
                                  "Details shows the schema, the inputs and the outputs of a linked operator."},
                         .keys = {&R::rank},
                         .slicesOf = linkedOperators};
}

Analysis executionTraceLinksAnalysis()
{
    using R = LinkRow;
    return AnalysisOf<R>{
        .about = {"execution_trace_links",
                  "Linked operators",
                  "Each operator with its node in the execution trace.",
                  {"No operator in this scope is linked to an execution trace of the same run.",
                   Recording::OperatorLinks}},
        .columns = {{&R::rank, rankColumn},
                    {&R::recordId, "rf_id", "Record id", Unit::Id},
                    {&R::name, "name", "Operator", Unit::Name},
                    {&R::node, "node_id", "Node", Unit::Id},
                    {&R::duration, "duration_us", "Duration", Unit::Time}},
        .rows = ofEachRank(executionLinksOf),
        .page = {Topic::Time, "Links",
                 "Choose a row to see in Details which operators produced its inputs and use its outputs."},
        .keys = {&R::rank, &R::node},
        .slicesOf = linkedOperators};
}

} // namespace traceloom
