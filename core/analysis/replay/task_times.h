#pragma once

#include "core/analysis/replay/job_graph.h"
#include "core/model/replay_change.h"

namespace traceloom {

// How long each task takes in one replay.
struct TaskTimes {
    std::vector<double> computation;
    std::vector<double> rest;

    explicit TaskTimes(const JobGraph& graph);

    double of(const JobGraph& graph, TaskId task) const
    {
        return computation[task] + rest[task] + graph.tasks[task].gaps;
    }
    double computationIn(const GraphStep& step) const
    {
        double sum = 0;
        for (const TaskId task : step.computingTasks())
            sum += computation[task];
        return sum;
    }
    void scale(TaskId task, double factor)
    {
        computation[task] *= factor;
        rest[task] *= factor;
    }
};

// Returns those of the changes that found nothing to change. One by a host slice's name may have to read the slices.
ReplayChanges applyChanges(const Job& job, const JobGraph& graph, ReplayChanges changes, TaskTimes& times,
                           const Execution& execution);

// Whether, on some rank, the name of this slow call is also a part of other slices' names.
bool isPartOfOtherNames(const JobGraph& graph, std::string_view name);

// Each of these is false if there is nothing to compare with.
bool makeRankLikePeers(const Job& job, const JobGraph& graph, std::uint32_t rank, TaskTimes& times);
bool makeStageLikeOthers(const Job& job, const JobGraph& graph, int stage, TaskTimes& times);
void balance(const JobGraph& graph, TaskTimes& times);
// In each step, all peers compute as long as they do in the mean. Stages and steps stay as different as they are.
void evenOutPeers(const JobGraph& graph, TaskTimes& times);
// The transfers of collectives that have one of these ranks take what like ones without them take.
bool makeLinksLikeOthers(const Job& job, const JobGraph& graph, const std::function<bool(std::uint32_t rank)>& isMended,
                         TaskTimes& times);

} // namespace traceloom
