#pragma once

#include "core/model/scope.h"
#include "core/structure/calls/collectives.h"

namespace traceloom {

// A step is in a range if its window reaches into it. The scope's ranks play no part here.
bool isInScope(const JobRank& rank, const StepDigest& step, const Scope& scope);
// On any rank in scope.
NumberSet stepsTouchedBy(const Scope& scope, const Job& job);
// If one of its members is.
bool isInScope(const Job& job, const Collective& collective, const Scope& scope);

struct RankStep {
    const JobRank* rank = nullptr;
    const StepDigest* step = nullptr;
    std::optional<std::size_t> peerSet; // unset if it has no peers
    Nanos excess = 0;                   // its own time less the median of its peers'
};

struct PeerSet {
    std::vector<RankStep> members; // by own time
    Nanos deviation = 0;           // the median distance of their own times from the median
    Nanos lowerDeviation = 0;      // the same within the faster half
};

// Each rank's own time against its peers', step by step. Peers are sought among all ranks, in scope or not.
struct Blame {
    std::vector<std::vector<RankStep>> steps; // by the rank's position in the job
    std::vector<PeerSet> peerSets;
    std::vector<std::optional<int>> stages; // its place in its pipeline

    // Up to `most` of the others, spread over the set.
    std::vector<RankStep> peersOf(const RankStep& step, std::size_t most) const;
    // Over the steps in which it has peers.
    std::optional<double> meanExcess(std::size_t rank) const;
};

Blame blameOf(const Job& job, const Scope& scope);

// One rank and the peers that it is compared with.
struct PeerChoice {
    const JobRank* rank = nullptr; // null if there is no such rank
    std::vector<const JobRank*> peers;
};

// Without a number, the first culprit, or else the rank in scope with the most excess.
PeerChoice choosePeers(const Job& job, const Scope& scope, std::optional<int> number, const Execution& execution = {});

} // namespace traceloom
