#pragma once

#include "core/analysis/engine/analysis.h"

namespace traceloom {

// Which views can say something about a job of this kind. One that only lacks data, which the job's profiler could have
// recorded, applies: it says what to record. Scripts get every table, whatever applies.
class Relevance {
public:
    explicit Relevance(const Job& job);

    bool applies(const Analysis& view) const;
    // Whether some view of the topic does.
    bool applies(Topic topic) const;

private:
    bool isUnknown() const { return m_job.ranks.empty(); }
    bool appliesToTraces(const Analysis& view) const;

    const Job& m_job;
    bool m_isOfGpus;
    bool m_recordsTensors;
    bool m_hasCompiledOps;
    bool m_hasPeers;
};

} // namespace traceloom
