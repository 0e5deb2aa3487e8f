#pragma once

#include "core/model/job.h"
#include "core/model/rank_summary.h"

#include <stop_token>

namespace traceloom {

std::shared_ptr<const RankSummary> summaryOfRank(const std::shared_ptr<const Rank>& rank,
                                                 const std::shared_ptr<const RankDigest>& digest,
                                                 const std::stop_token& stop = {});
std::shared_ptr<const RankSummary> withFiles(const RankSummary& summary, std::vector<std::string> files);

// Estimates of the memory that is taken.
std::uint64_t detailBytesOf(const Rank& rank, bool withLayout);
std::uint64_t digestBytesOf(const RankDigest& digest);
std::uint64_t summaryBytesOf(const RankSummary& summary);

// With its outline and its digest, but no stored results and a blank picture.
std::shared_ptr<const RankSummary> leanSummaryOf(const RankSummary& summary);

} // namespace traceloom
