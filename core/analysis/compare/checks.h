#pragma once

#include "core/analysis/engine/analysis.h"

// The conditions that a job can be held to, as in CI.
namespace traceloom {

struct CheckResult {
    enum class Kind : std::uint8_t { Passed, NotJudged, Failed };

    Kind kind = Kind::Passed;
    std::string condition;
    std::string sentence;
    std::vector<std::string> details; // lines that explain a failure
};

// Stands for every finding that names a rank.
constexpr std::string_view anyCulprit = "culprit";

// Whether the job's median step is slower than that of the run it is compared with, by more than the limit.
CheckResult checkSlowdown(const AnalysisContext& context, double mostPercent);
// Whether it has a finding of that kind.
CheckResult checkFindings(const AnalysisContext& context, std::string_view kind);

} // namespace traceloom
