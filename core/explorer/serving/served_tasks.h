#pragma once

#include "core/analysis/highlight/highlight_search.h"
#include "core/explorer/serving/reply.h"
#include "core/explorer/serving/server_setup.h"

namespace traceloom {

// Does the tasks of one client. It keeps the last comparison and the last search, which the next task often shares.
// Any threads may call it at once.
class ServedTasks {
public:
    explicit ServedTasks(const ServerSetup& setup) : m_setup(setup) {}

    // `compared` may be null.
    void run(const RemoteCall& call, const JobPtr& job, const JobPtr& compared, Reply& reply);

private:
    JobPtr laidOver(const JobPtr& job, const JobPtr& compared, const std::optional<StepPair>& steps);
    HighlightPtr highlightFrom(const HighlightOrigin& origin, const JobPtr& job, const Execution& execution);

    const ServerSetup& m_setup;
    std::mutex m_mutex;
    std::tuple<JobPtr, JobPtr, std::optional<StepPair>> m_comparisonOf;
    JobPtr m_comparison;
    std::pair<JobPtr, HighlightOrigin> m_searchOf;
    std::shared_ptr<HighlightSearch> m_search;
};

} // namespace traceloom
