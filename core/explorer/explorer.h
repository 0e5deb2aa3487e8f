#pragma once

#include "core/explorer/loading/job_loader.h"

#include <set>

namespace traceloom {

struct SavedView;

// All that an open job depends on.
struct JobRequest {
    Paths inputs;
    Parameters parameters;
    WorkRules rules;
    Paths comparedInputs;
    std::optional<StepPair> comparedSteps;
    bool fallsBackOnFirstSteps = false; // if those are unset or not in the runs
    LoadOptions options;                // but for what follows from the parameters and the rules
    std::vector<Diagnostic> warnings;   // about the request itself; they join the job's diagnostics

    static JobRequest of(const SavedView& view);
};

// The ways in which a job catches up with its request, in the order in which they are applied.
enum class Change : std::uint8_t { Load, Rules, Steps, Settings, Comparison, ComparedSteps, RanksInMemory };

struct Outcome {
    Change change = Change::Load;
    JobPtr job;          // null if it stays as it was
    JobPtr run;          // what was loaded, if anything, even in vain
    LoadCounts counts;   // of that
    std::string problem; // printable lines
};

struct Progress {
    bool isLoading = false; // or about to
    LoadProgress load;
    JobPtr ranksSoFar;            // only until there is a job
    std::vector<int> ranksToRead; // whose slices are being brought into memory
};

// An open job. Callers change the request, and applyNext() brings the job up to date, one change at a time and always
// from the newest job and request, so that none is lost. Only applyNext() waits, and only one thread at a time may be
// in it. All else is for any thread.
class Explorer {
public:
    explicit Explorer(JobRequest request);

    void reload(LoadOptions options);
    void setParameters(Parameters parameters);
    void setRules(WorkRules rules);
    // No paths end the comparison.
    void compareWith(Paths inputs);
    void alignSteps(StepPair steps);
    // The most important first. Those that were wanted longest ago make room for them.
    void wantInMemory(std::vector<int> ranks);
    // Ends the load with the ranks that are complete. A reload leaves the job as it was.
    void cancelLoading();
    // Calls off the present change, and drops the others.
    void abandon();

    bool hasChanges() const;
    // A change that throws is given up.
    Outcome applyNext();

    // Never null.
    JobPtr job() const;
    JobRequest request() const;
    Progress progress() const;

private:
    // What a change works from, so that it needs no lock.
    struct Task {
        Change change;
        JobRequest request;
        LoadOptions options;
        JobPtr job;
        std::vector<int> keptRanks;
        std::vector<int> nextRanks;
        Execution execution;
    };

    // These take the lock as held.
    void ask(Change change);
    void callOff();
    bool isLoading() const;
    void planReading();
    Task begin();
    void finish(const Task& task, const Outcome& outcome);

    Outcome carryOut(const Task& task);
    Outcome loadRun(const Paths& inputs, const Task& task);
    Outcome load(const Task& task);
    Outcome compare(const Task& task);

    mutable std::mutex m_mutex;
    JobRequest m_request;
    JobPtr m_job = std::make_shared<const Job>();
    ImportOptions m_applied; // what the job reflects; only applyNext() touches it
    std::set<Change> m_due;
    std::optional<Change> m_running;
    std::stop_source m_stop;
    bool m_isCalledOff = false;
    bool m_isCancelled = false;
    std::weak_ptr<const JobLoader> m_loader;

    std::vector<int> m_wantedRanks;
    std::vector<int> m_keptRanks; // the most recently wanted first
    std::vector<int> m_nextRanks; // of those, to be read now
    std::set<int> m_unreadableRanks;
};

} // namespace traceloom
