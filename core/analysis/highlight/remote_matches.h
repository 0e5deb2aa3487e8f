#pragma once

#include "core/analysis/highlight/highlight.h"

// Both ends of the task Matches.
namespace traceloom {

using MatchesByRank = std::map<int, std::shared_ptr<const RankMatches>>;

// Of those of the ranks that the job's host can search. Nothing if that is not needed, or not possible.
MatchesByRank matchesFromHost(const HighlightOrigin& origin, const Job& job, std::span<const JobRank* const> ranks,
                              const Execution& execution);
void serveMatches(Decoder& arguments, const Highlight* highlight, Encoder& result);

} // namespace traceloom
