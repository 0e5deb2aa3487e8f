#pragma once

#include "core/model/job.h"
#include "core/model/rank_source.h"
#include "core/model/rank_summary.h"
#include "core/support/parallel.h"

namespace traceloom {

// What came of one input file.
struct LoadedFile {
    std::string path;
    std::optional<int> claimedRank;
    std::shared_ptr<const Rank> rank; // null if it is no trace, failed or is still to come
    std::shared_ptr<const RankIndex> index;
    std::vector<Diagnostic> diagnostics;
    std::shared_ptr<const RankDigest> digest;
    SideFile side;
    std::shared_ptr<const RankSummary> summary;
    std::shared_ptr<const RankSource> source;

    void dropDetail()
    {
        rank = summary->outline;
        index = summary->index;
        digest = summary->digest;
    }
};

struct AssemblyOptions {
    // A job in mid-load shows one capture of each rank, and does not speak of ranks that may yet come.
    bool isFinal = true;
    bool withIndexes = false;
    Execution execution;
    bool alignsClocks = true;
    // Makes one of the captures of a rank. Unset, it takes all of them to be in memory.
    std::function<LoadedFile(std::span<const LoadedFile* const>)> join;
};

// Numbers the ranks, joins the captures of each, and gathers the diagnostics under their files' names.
Job assembleJob(std::string title, std::span<const LoadedFile> files, const AssemblyOptions& options);

} // namespace traceloom
