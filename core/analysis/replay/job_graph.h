#pragma once

#include "core/analysis/replay/rank_evidence.h"
#include "core/structure/calls/collectives.h"

namespace traceloom {

constexpr std::uint32_t noPlace = ~std::uint32_t(0);

// In a job's graph, times are nanoseconds from the job's start.
struct JobTask {
    double start = 0; // as recorded; a transfer begins when its last member is ready
    double end = 0;
    double computation = 0;
    double rest = 0;
    double gaps = 0;
    std::uint32_t rank = 0;       // its position in the job
    std::uint32_t step = noPlace; // among the graph's
    std::uint32_t pieces = 0;
    std::uint32_t firstPart = 0; // among its rank's
    SliceId slice = noSlice;
    StringId where = 0;                     // of a transfer
    CollectiveId collective = noCollective; // of a transfer: the one that it waited for longest
    TaskKind kind = TaskKind::Meeting;
    bool isOnHost = false;
    bool endsStep = false; // a step lasts until these are over
};

struct JobEdge {
    double delay = 0;
    TaskId from = noTask;
    EdgeKind kind = EdgeKind::Order;
};

// One step of one rank.
struct GraphStep {
    std::uint32_t rank = 0;
    StepId step = 0;
    std::optional<std::int64_t> number;
    std::uint32_t previous = noPlace; // if it begins where that one ends
    TaskId first = noTask;            // else it begins `lead` before this
    double lead = 0;
    TaskId earlierWork = noTask; // or when this has ended, if that is later
    std::uint32_t peerSet = noPlace;
    std::vector<TaskId> hostTasks; // both by start
    std::vector<TaskId> workTasks;
    std::vector<TaskId> lastTasks; // one of these ends it

    // A host computes only where the rank has no other work.
    const std::vector<TaskId>& computingTasks() const { return workTasks.empty() ? hostTasks : workTasks; }
};

// What has to wait for what, across all ranks. It points into no job, and holds for all that share its collectives.
struct JobGraph {
    Nanos origin = 0;               // in job time
    std::vector<JobTask> tasks;     // rank by rank, and then the meetings
    std::vector<TaskId> firstTasks; // by rank, and one more
    std::vector<TaskId> order;      // each task after those that it waits for
    std::vector<std::uint32_t> placesInOrder;
    std::vector<JobEdge> edges;               // in the order of the tasks that wait
    std::vector<std::uint32_t> firstEdges;    // by place in that order, and one more
    std::vector<std::vector<TaskPart>> parts; // by rank
    std::vector<PieceKind> kinds;
    StringPool names;
    std::vector<GraphStep> steps;                     // rank by rank
    std::vector<std::vector<std::uint32_t>> peerSets; // of steps
    std::vector<std::uint32_t> transferKinds;         // by collective; like transfers have the same
    std::vector<double> transferTimes;                // by collective: the shortest of its members'
    std::vector<RankEvidence> evidence;               // by rank

    bool hasSampledSteps = false;
    bool hasGuessedWaits = false; // of calls with no counterpart
    std::int64_t brokenCircles = 0;
    std::int64_t lackingRanks = 0; // whose graphs could not be had
    std::vector<TaskId>
        loneTransfers; // calls that lack a counterpart, whose waiting cannot be told from their transfer
    Memo verdict;      // for the scope that was asked about last
    Memo paths;

    std::span<const JobEdge> edgesAt(std::size_t place) const
    {
        return {edges.data() + firstEdges[place], edges.data() + firstEdges[place + 1]};
    }
    std::span<const GraphStep> stepsOf(std::uint32_t rank) const
    {
        return {std::ranges::lower_bound(steps, rank, {}, &GraphStep::rank),
                std::ranges::upper_bound(steps, rank, {}, &GraphStep::rank)};
    }
    std::span<const JobEdge> edgesInto(TaskId task) const { return edgesAt(placesInOrder[task]); }
    std::span<const TaskPart> partsOf(TaskId task) const
    {
        if (task >= firstTasks.back())
            return {};
        const std::uint32_t rank = tasks[task].rank;
        const std::size_t end = task + 1 < firstTasks[rank + 1] ? tasks[task + 1].firstPart : parts[rank].size();
        return {parts[rank].data() + tasks[task].firstPart, parts[rank].data() + end};
    }
};

using JobGraphPtr = std::shared_ptr<const JobGraph>;

// Made once for a job. Null in mid-load, for several runs, and where there is no time axis.
JobGraphPtr jobGraphOf(const Job& job, const Execution& execution);
// Null also where it would take reading a trace, as beside an index of version 1.
JobGraphPtr jobGraphAtHand(const Job& job, const Execution& execution);

} // namespace traceloom
