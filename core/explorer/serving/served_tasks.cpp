#include "core/explorer/serving/served_tasks.h"

#include "core/analysis/highlight/remote_matches.h"
#include "core/analysis/overview/slice_facts.h"
#include "core/analysis/remote_answers.h"
#include "core/analysis/time/slice_totals.h"
#include "core/explorer/sql/remote_queries.h"

namespace traceloom {

void ServedTasks::run(const RemoteCall& call, const JobPtr& job, const JobPtr& compared, Reply& reply)
{
    const Execution execution{reply.stop(), std::make_shared<Coverage>()};
    const Coverage& coverage = *execution.coverage;
    const std::jthread ticker = ticking([&] {
        reply.tell({std::uint64_t(coverage.ranksRead), std::uint64_t(coverage.ranksToRead)});
    });

    const JobPtr whole = compared ? laidOver(job, compared, call.comparedSteps) : job;
    const Parameters parameters(call.settings);
    const HighlightPtr highlight = highlightFrom(call.highlight, whole, execution);
    const AnalysisContext context{*whole, call.scope, parameters, execution, highlight.get()};
    const QueryInputs inputs{whole, call.scope, parameters, highlight};
    Decoder arguments(call.arguments);
    Encoder result;
    switch (call.task) {
    case RemoteTask::Answers: serveAnswers(arguments, context, result); break;
    case RemoteTask::LitRows: serveLitRows(arguments, context, result); break;
    case RemoteTask::Matches: serveMatches(arguments, highlight.get(), result); break;
    case RemoteTask::SliceTotals: serveSliceTotals(arguments, *whole, call.scope, execution, result); break;
    case RemoteTask::CallTimes: serveCallTimes(arguments, *whole, call.scope, execution, result); break;
    case RemoteTask::Query: serveQuery(arguments, inputs, execution, result); break;
    case RemoteTask::SliceList: serveSliceList(arguments, inputs, execution, result); break;
    }
    reply.send(result.bytes.insert(0, encoded(coverage.lacks())));
}

JobPtr ServedTasks::laidOver(const JobPtr& job, const JobPtr& compared, const std::optional<StepPair>& steps)
{
    const std::lock_guard lock(m_mutex);
    if (m_comparisonOf != std::tie(job, compared, steps)) {
        m_comparison = comparedWith(*job, compared, steps);
        m_comparisonOf = {job, compared, steps};
    }
    return m_comparison;
}

HighlightPtr ServedTasks::highlightFrom(const HighlightOrigin& origin, const JobPtr& job, const Execution& execution)
{
    if (origin.recipe.empty())
        return nullptr;
    std::unique_lock lock(m_mutex);
    if (m_searchOf != std::pair(job, origin)) {
        std::optional<HighlightQuery> query = m_setup.queryOf(origin.recipe, Parameters(origin.settings));
        if (!query)
            throw std::runtime_error("This kind of highlight is not known.");
        m_search = std::make_shared<HighlightSearch>(std::move(*query), origin.scope);
        m_searchOf = {job, origin};
    }
    const std::shared_ptr<HighlightSearch> search = m_search;
    lock.unlock();
    return search->resolve(*job, execution);
}

} // namespace traceloom
