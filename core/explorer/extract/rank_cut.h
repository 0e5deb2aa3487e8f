#pragma once

#include "core/model/scope.h"

namespace traceloom {

// Cuts the ranks of a job down to a scope.
class JobCutter {
public:
    JobCutter(const Job& job, const Scope& scope);

    // The slices in scope, and those that their numbers depend on: callers, launches, forward operators, and the rank's
    // part in the collectives in scope. Unset if it has no slice in scope. The result has what an extract stores, on
    // the job's clock, and is not finished for analyses.
    std::optional<Rank> cutOf(const ScopedRank& scoped) const;

private:
    struct Member {
        std::uint32_t collective = 0;
        std::uint32_t place = 0;
        std::uint32_t call = 0;
    };

    Nanos profilerStartOf(std::size_t position) const;
    KnownMatches matchesOf(std::size_t position, std::span<const std::uint32_t> newCalls) const;

    const Job& m_job;
    const Scope& m_scope;
    std::vector<Nanos> m_profilerStarts;
    std::vector<std::vector<Member>> m_members; // of the collectives that reach into the scope, by rank
};

} // namespace traceloom
