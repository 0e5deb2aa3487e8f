#pragma once

#include "core/model/job.h"
#include "core/model/rank_source.h"
#include "core/model/rank_summary.h"

namespace traceloom {

// What came of one input file.
struct LoadedFile {
    std::string path;
    std::optional<int> claimedRank;
    std::shared_ptr<const Rank> rank; // null if it is no trace, failed or is still to come
    std::shared_ptr<const RankLayout> layout;
    std::vector<Diagnostic> diagnostics;
    std::shared_ptr<const RankDigest> digest;
    SideFile side;
    std::shared_ptr<const RankSummary> summary;
    std::shared_ptr<const RankSource> source;

    void dropDetail()
    {
        rank = summary->outline;
        layout = summary->layout;
        digest = summary->digest;
    }
};

} // namespace traceloom
