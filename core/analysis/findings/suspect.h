#pragma once

#include "core/analysis/findings/finding.h"
#include "core/analysis/ranks/blame.h"
#include "core/analysis/replay/replay.h"

namespace traceloom {

// What may be a finding, if a replay bears it out. Its message has only the evidence.
struct Suspect {
    Finding finding;
    ReplayChanges changes;
    double estimate = 0;                  // of the saving, from sums alone
    double leastShare = 0;                // of a step that it must save, where that is more than others must
    std::string topic;                    // of its advice, where that is not its kind
    std::function<void(TaskTimes&)> mend; // where no change can say how
    bool isComputation = false;           // a pause's extra time, as opposed to the host's
    bool namesItsStep = false;
    bool isPartOfNext = false; // so it takes no share of the step for itself
};

using Suspects = std::vector<Suspect>;

// What the search for suspects goes by.
struct Inquiry {
    const Job& job;
    const Scope& scope;
    const Blame& blame;       // for the scope
    const Replayer* replayer; // null where only an old index is at hand

    const RankEvidence* evidenceOf(const JobRank& rank) const;
    // Of a kernel, a copy or a host slice of that rank.
    std::optional<std::string> placeOf(const JobRank& rank, std::string_view name) const;
    // " a step", or nothing where the trace has no steps.
    std::string perStep() const { return job.steps.empty() ? "" : " per step"; }
    // The steps of the ranks in scope.
    std::vector<RankStep> steps() const;
};

// Of a list in a rank's evidence.
double valueFor(const std::vector<Nanos>& bySteps, const RankStep& step);
void setPlace(Finding& finding, const std::string& name, const std::string& where);
// ", at train.py(12): load", or nothing.
std::string atPlace(const Finding& finding);
// The same for the midst of a list: " (at train.py(12): load)".
std::string atPlaceInBrackets(const Finding& finding);

// Ranks whose own time stands out from their peers', steadily or in single steps.
Suspects findSlowRanks(const Inquiry& inquiry, const Blame& blame);
// Stages that compute longer than the others, and slow ranks that are alone in their stages.
Suspects findHeavyStages(const Inquiry& inquiry, const Blame& blame);
// A "slow_link" if one rank explains the slow transfers, else a "slow_group".
Suspects findSlowLinks(const Inquiry& inquiry, const Blame& blame, const Scope& scope);
// False where no two sets of ranks make like transfers.
bool canJudgeLinks(const Job& job);

// Peers whose computation differs from step to step, with no one of them always the slowest.
Suspects findImbalance(const Inquiry& inquiry, const TaskTimes& times);
// Single functions in which devices wait: loaders, pauses and slow calls.
Suspects findSlowCalls(const Inquiry& inquiry);
// All the other time in which devices wait for their hosts, beside what has been found.
Suspects findSlowHosts(const Inquiry& inquiry, std::span<const Finding> found);
// Copies and transfers on the critical path of that replay.
Suspects findExposedWork(const Inquiry& inquiry, const Replay* replay);
// What is left on that path, and no change mends: bubbles, gaps, and work that went unrecorded. Each has its loss.
Suspects findRemainingLosses(const Inquiry& inquiry, const Replay& replay);

} // namespace traceloom
