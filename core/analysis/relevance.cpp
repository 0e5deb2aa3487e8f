#include "core/analysis/relevance.h"

#include "core/analysis/engine/job_words.h"
#include "core/analysis/registry.h"
#include "core/structure/steps/rank_digest.h"

namespace traceloom {
namespace {

bool isOneOf(const Analysis& view, std::initializer_list<std::string_view> names)
{
    return std::ranges::count(names, view.name) > 0;
}

bool mayHaveCompiledOps(const Job& job)
{
    return std::ranges::none_of(job.ranks, &JobRank::hasDetail) ||
           std::ranges::any_of(job.ranks, [](const JobRank& rank) { return !rank.data->programs.ops.empty(); });
}

} // namespace

Relevance::Relevance(const Job& job)
    : m_job(job), m_isOfGpus(!runsOnTpus(job) && std::ranges::any_of(job.ranks,
                                                                     [](const JobRank& rank) {
                                                                         return rank.data->hasDeviceWork() ||
                                                                                rank.data->info.recordsLaunches;
                                                                     })),
      m_recordsTensors(!adviceOn(Recording::Allocations, job).empty() || !job.snapshots.empty() ||
                       !job.memoryFiles.empty() || !job.executionFiles.empty()),
      m_hasCompiledOps(mayHaveCompiledOps(job)),
      m_hasPeers(job.ranks.size() > 1 || std::ranges::any_of(job.ranks, [](const JobRank& rank) {
                     return rank.digest && !rank.digest->calls.calls.empty();
                 }))
{
}

bool Relevance::applies(const Analysis& view) const
{
    if (isUnknown() || view.topic == Topic::Summary || view.topic == Topic::None)
        return true;
    if (m_job.isOfSnapshots())
        return view.topic == Topic::Allocations || view.name == "memory_diff";
    if (m_job.hasTimeAxis())
        return appliesToTraces(view);
    if (view.topic == Topic::Ranks && !m_hasPeers)
        return false;
    return (view.flame && view.topic != Topic::Allocations) ||
           isOneOf(view, {"slice_stats", "trace_diff", "trace_diff_summary", "peer_diff"});
}

bool Relevance::applies(Topic topic) const
{
    return std::ranges::any_of(views(), [&](const Analysis* view) { return view->topic == topic && applies(*view); });
}

bool Relevance::appliesToTraces(const Analysis& view) const
{
    if (view.topic == Topic::Ranks)
        return m_hasPeers;
    if (view.topic == Topic::Programs)
        return m_hasCompiledOps;
    if (view.topic == Topic::Allocations || view.name == "memory_diff")
        return m_recordsTensors;
    if (view.topic == Topic::Model && !m_isOfGpus)
        return m_hasCompiledOps && isOneOf(view, {"kernel_families", "kernel_groups"});
    if (isOneOf(view, {"launch_summary", "blocked_on_full_queue", "critical_path_bound_by", "critical_path_slices"}))
        return m_isOfGpus;
    if (view.name == "kernels_by_annotation")
        return m_isOfGpus || runsOnTpus(m_job);
    switch (view.whenEmpty.needs) {
    case Recording::TensorMemory:
    case Recording::ExecutionTrace:
    case Recording::OperatorLinks: return m_recordsTensors;
    case Recording::DeviceAnnotations: return m_isOfGpus || runsOnTpus(m_job);
    case Recording::Launches:
    case Recording::KernelsOfOperators:
    case Recording::CallsInWindow:
    case Recording::Queues:
    case Recording::CopyBandwidth:
    case Recording::HardwareCounters: return m_isOfGpus;
    default: return true;
    }
}

} // namespace traceloom
