#pragma once

#include "core/model/loaded_file.h"
#include "core/structure/steps/rank_digest.h"

namespace traceloom {

// A summary as some version of the format gave it, before anything in it is trusted.
struct StoredSummary {
    Rank outline;
    RankDigest digest; // without its names, which begin `names`
    StringPool names;
    std::vector<std::uint16_t> coarseCells;
    decltype(RankSummary::answers) answers;
    std::uint64_t detailBytes = 0;
};

// Makes it the file's summary. `migrate` may change its answers. Throws BadEncoding if it refers to what it lacks.
void adoptSummary(LoadedFile& file, StoredSummary stored, void (*migrate)(RankSummary&) = nullptr);

} // namespace traceloom
