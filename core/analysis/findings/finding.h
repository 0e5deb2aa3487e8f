#pragma once

#include "core/analysis/engine/analysis.h"
#include "core/analysis/ranks/blame.h"

namespace traceloom {

// Something that costs the job time, or a question that the traces leave open.
struct Finding {
    std::string kind;
    std::optional<int> rank;
    std::optional<std::int64_t> step;
    std::optional<std::string> name;
    std::optional<double> saving; // at most, as a mean over the steps
    std::string message;
    // Where it is best seen.
    std::optional<int> peer;
    std::optional<std::int64_t> shownStep;
};

// The ranks in scope that hold the others up, the largest saving first. An "imbalance" among them has no rank.
std::vector<Finding> findCulprits(const Job& job, const Scope& scope);

// Where many steps have a slow rank, and not the same one, the work is uneven and no rank is to blame. Then one
// "imbalance" replaces the pauses.
void joinPausesInTurn(std::vector<Finding>& culprits, std::size_t rankCount, std::size_t stepCount);
// What the transfers say of the links: a "slow_link" if one rank explains the slow ones, else a "slow_group".
std::vector<Finding> findSlowLinks(const Job& job, const Scope& scope, const Blame& blame);

// False where no two sets of ranks make equal transfers of a known size.
bool canJudgeLinks(const Job& job);

// What holds for the job as a whole, or for a lone rank.
std::vector<Finding> findJobWideLosses(const Job& job, const Scope& scope, const Blame& blame);

inline const std::string linksNotJudged = "A slow link cannot be ruled out, since no two groups make equal transfers "
                                          "of a known size; a bandwidth test such as nccl-tests can.";

// "Mending that saves up to 4.0 ms of each step."
std::string savingSentence(double saving);
// Three digits are all that a sentence needs.
std::string roughDuration(double nanos);

// The slices that a row of `culprits` or `findings` is about.
Matches slicesOfFinding(const ScopedRank& scoped, const RowRequest& request);

// What the summary and the report open with. A filter is that of a row of `findings`.
Statements statementsOf(std::span<const Finding> findings);

} // namespace traceloom
