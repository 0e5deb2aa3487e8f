#pragma once

#include "core/analysis/findings/finding.h"

namespace traceloom {

// What slows a job down, as far as a scope reaches. Every view that names a rank takes it from here.
struct JobVerdict {
    Scope scope;
    std::vector<Finding> findings;  // the largest saving first
    std::vector<Finding> elsewhere; // culprits that hold the ranks in scope up, and are not among them
    std::vector<Diagnostic> notes;  // on how far the savings can be trusted
    double step = 0;                // the mean of the unchanged replay; 0 if there was none
    double error = 0;               // of that, as a share of the recording
    double usefulWork = 0;          // the part of that in which the mean rank computes
    double startWait = 0;           // and that in which it waits for other ranks' profilers
    bool hasExamined = false;       // there was work to look at

    // The findings that have a rank.
    std::vector<Finding> culprits() const;
};

std::shared_ptr<const JobVerdict> verdictOn(const Job& job, const Scope& scope, const Execution& execution = {});

// The rank whose mending saves most.
std::optional<int> firstCulpritOf(const Job& job, const Scope& scope, const Execution& execution = {});

// For tables that order or compare ranks in a way of their own: "The findings blame rank 5.", or that they blame none.
void noteCulprits(AnalysisContext& context);

// Why the traces cannot name a culprit, or cannot rule one out.
std::optional<std::string> doubtOf(const Job& job, bool hasFindings);

inline const std::string linksNotJudged = "A slow link cannot be ruled out, since no two process groups run comparable "
                                          "transfers. To check, run a bandwidth test such as nccl-tests.";

} // namespace traceloom
