#pragma once

#include "core/analysis/replay/task_times.h"

namespace traceloom {

struct StepSpan {
    double start = 0;
    double end = 0;
    TaskId last = noTask; // none if the step has no work
};

// When everything would happen.
struct Replay {
    TaskTimes times;
    std::vector<double> ends;    // by task
    std::vector<StepSpan> steps; // by the graph's steps

    double startOf(const JobGraph& graph, TaskId task) const { return ends[task] - times.of(graph, task); }
};

// What holds a step up. The order is that of the table.
enum class BoundBy : std::uint8_t { Computation, Transfer, Copy, Host, Launch, Unexplained };
constexpr std::array boundByWords{"computation", "transfer", "copy", "host", "launch", "unexplained"};

// A task on the critical path, with the delay before it.
struct PathTask {
    TaskId task = noTask;
    std::array<double, boundByWords.size()> times{};
};

struct StepPath {
    std::optional<std::int64_t> step;
    std::vector<PathTask> tasks; // from the step's end back to its start
};

// A job's graph as a scope sees it. The whole job is replayed, and the scope says which steps are measured.
class Replayer {
public:
    Replayer(const Job& job, JobGraphPtr graph, const Scope& scope, Execution execution);

    const Job& job() const { return m_job; }
    const JobGraph& graph() const { return *m_graph; }
    // Those of the graph's that are in scope and have work.
    const std::vector<std::uint32_t>& steps() const { return m_steps; }
    Replay recorded() const;
    const Replay& unchanged() const { return m_unchanged; }

    // Those of the changes that found nothing to change go to `idle`.
    TaskTimes changed(TaskTimes times, const ReplayChanges& changes, ReplayChanges* idle = nullptr) const;
    Replay run(TaskTimes times) const;
    // The mean over the ranks and steps in scope.
    double stepTime(const Replay& replay) const { return meanOf(replay.steps); }
    double recordedStepTime() const { return meanOf(m_recordedSteps); }
    double savingOf(const ReplayChanges& changes) const;

    // For each step in scope, from the rank that ends it last.
    std::vector<StepPath> criticalPaths(const Replay& replay) const;

    // The unchanged replay less the recording, as a share of that.
    double error() const;
    // Why its savings cannot be trusted, as sentences; empty if they can.
    std::string doubts() const;
    // "The unchanged replay is within 0.1 % of the recording.", and then the doubts.
    Diagnostic errorNote() const;

private:
    // Null stands for the recording.
    std::vector<StepSpan> spansOf(const Replay* replay) const;
    double meanOf(const std::vector<StepSpan>& spans) const;

    const Job& m_job;
    JobGraphPtr m_graph;
    Execution m_execution;
    std::vector<std::uint32_t> m_steps;
    std::vector<StepSpan> m_recordedSteps;
    Replay m_unchanged;
};

} // namespace traceloom
