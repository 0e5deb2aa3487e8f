#pragma once

#include "core/model/diagnostic.h"
#include "core/model/rank.h"
#include "core/model/side_files.h"

#include <memory>

namespace traceloom {

struct CoarsePicture;
struct Collectives;
struct RankDigest;
struct RankLayout;
struct RankSummary;
class Connection;
class MemoryBudget;
class RankSource;
class RemoteJob;

// The ranks of a run that the job is compared with have this added to their numbers.
constexpr int comparedRankBase = 1 << 30;

// "Rank 5", or "Rank 5 (test)" in the run that the job is compared with.
std::string rankTitle(int number);

// A rank's place in a job. Its columns keep their own clock. Scopes, viewports and everything else that spans
// ranks use *job time*.
struct JobRank {
    int number = 0;
    Nanos clockShift = 0;                     // from its own clock to job time, at `driftPivot`
    std::shared_ptr<const Rank> data;         // an outline while its slices are not in memory
    std::shared_ptr<const RankLayout> layout; // only if the job was loaded to be drawn
    std::shared_ptr<const RankDigest> digest;
    double drift = 0; // the share of its own time that its clock gains
    Nanos driftPivot = 0;
    std::int64_t stepShift = 0;                 // from its step numbers to the job's
    std::shared_ptr<const RankSummary> summary; // null only while it has its slices
    std::shared_ptr<const RankSource> source;   // likewise
    std::shared_ptr<const CoarsePicture> waits; // for other ranks; null if it is not drawn or never waits

    // By StepId, where counted steps had to be brought in line with the other ranks'. The digest has them too.
    std::vector<std::int64_t> stepNumbers;
    int worldBase = 0; // added to the rank numbers in its trace, where replicas each count from 0
    Coordinates coordinates;
    std::string coordinatesSource; // for the user

    std::int64_t stepNumber(StepId step) const
    {
        return stepNumbers.empty() ? data->steps[step].number : stepNumbers[step];
    }
    bool hasDetail() const { return !data->absentRows; }

    Nanos toJob(Nanos own) const { return own + clockShift - Nanos(drift * double(own - driftPivot)); }
    Nanos toOwn(Nanos time) const
    {
        return time - clockShift + Nanos(drift / (1 - drift) * double(time - clockShift - driftPivot));
    }
    TimeRange toJob(TimeRange own) const { return {toJob(own.start), toJob(own.end)}; }
    TimeRange toOwn(TimeRange range) const { return {toOwn(range.start), toOwn(range.end)}; }
    // Where the slice lies. Under a drift this is not quite as long as its duration.
    TimeRange range(SliceId slice) const { return toJob(data->range(slice)); }
};

struct SliceRef {
    int rank = 0; // its number
    SliceId slice = noSlice;

    bool operator==(const SliceRef&) const = default;
};

// One of several runs that were opened together.
struct Run {
    std::string name;               // of its folder, or from its files
    std::vector<std::string> paths; // that open it alone
    int traceCount = 0;
};

// What the user has said of a job as a whole.
struct JobSettings {
    bool alignsClocks = true;
    bool isOneRun = false; // whatever the traces suggest
    std::string layout;    // such as "tp2,dp4"; empty leaves the coordinates to the traces

    bool operator==(const JobSettings&) const = default;
};

struct Job;

using StepPair = std::pair<std::int64_t, std::int64_t>;

// A second run, laid over the job.
struct Comparison {
    std::shared_ptr<const Job> run;
    std::optional<StepPair> steps; // the job's and the run's, which begin together
    std::vector<JobRank> ranks;    // the run's, in the job's time and steps
    std::vector<JobRank> snapshots;
};

// An immutable picture of what has loaded. Copies share the ranks.
struct Job {
    std::string title;
    std::vector<JobRank> ranks; // by number
    std::vector<Diagnostic> diagnostics;
    std::vector<Run> runs; // none if it is one run
    TimeRange extent;
    std::vector<Step> steps; // by number, in job time; `marked` is that of the lowest rank with the step

    std::shared_ptr<const Collectives> collectives; // null in mid-load, and for several runs
    // Memory snapshots beside the traces, by rank. In a job without traces, the snapshots are the ranks.
    std::vector<JobRank> snapshots;
    std::vector<MemoryFile> memoryFiles;
    std::vector<ExecutionFile> executionFiles;
    std::optional<Comparison> comparison;
    std::shared_ptr<MemoryBudget> budget;                       // null unless a JobLoader made it
    std::shared_ptr<const RemoteJob> remote;                    // set if all of it lies on one other machine
    std::vector<std::shared_ptr<const Connection>> connections; // to all machines that any of it lies on
    JobSettings settings;
    bool isLoading = false; // it stands in for a job that is still to come

    bool isEmpty() const { return ranks.empty() && memoryFiles.empty() && executionFiles.empty(); }
    bool hasTimeAxis() const;
    // Whether the ranks have work, and all of it ran on their hosts.
    bool worksOnHosts() const;
    // Where most ranks have their steps from, as a phrase; empty if there are no steps.
    std::string stepSource() const;
    // With the run that it is compared with.
    TimeRange drawnExtent() const;
    // Whether its ranks are memory snapshots, and so tell nothing of time.
    bool isOfSnapshots() const { return !ranks.empty() && ranks.front().data->info.isSnapshot(); }
    // Derives `extent`, `steps` and the snapshots' clocks from the ranks.
    void summarise();
    // Also among those of the comparison.
    const JobRank* findRank(int number) const;
    std::int64_t sliceCount() const;
    // All that it was read from.
    std::vector<std::string> files() const;
    bool isSimulated() const;
};

std::vector<Step> stepsOf(std::span<const JobRank* const> ranks);

using JobPtr = std::shared_ptr<const Job>;

// The job with `run` laid over it, so that two steps begin together, or else the two runs. A step that is
// missing throws std::invalid_argument.
JobPtr comparedWith(const Job& job, const JobPtr& run, std::optional<StepPair> steps = {});

} // namespace traceloom
