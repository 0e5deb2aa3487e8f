#pragma once

#include "core/analysis/ranks/blame.h"

namespace traceloom {

// A rank's time under one name, beside its peers'.
struct NameExcess {
    double own = 0;
    double peers = 0;
    bool hasSameCount = true;

    double extra() const { return own - peers; }
};

using NameExcesses = std::map<std::string_view, NameExcess>;

// Adds a rank's time by name in one step, and the median of the others'.
void addExcesses(NameExcesses& sums, const RankStep& own, const std::vector<RankStep>& others,
                 std::vector<NameSum> StepDigest::*list);
// For ranks that run different numbers of kernels: the others' time for as many, where they run any.
NameExcesses excessesPerCall(const RankStep& own, const std::vector<RankStep>& others);

double kernelTimeOf(const StepDigest& step);
NameExcess totalOf(const NameExcesses& sums);
std::pair<std::string_view, NameExcess> worstOf(const NameExcesses& sums);
// Whether kernels that make up most of the time are each slower.
bool isSlowerThroughout(const NameExcesses& kernels);
// "25 % slower"
std::string slowerBy(const NameExcess& sum);

} // namespace traceloom
