#pragma once

#include "core/model/rank_source.h"
#include "core/storage/index/cache.h"

namespace traceloom {

// Where a rank's file of slices may lie.
struct SlicesPlace {
    SlicesKey key;
    std::filesystem::path index;       // a user's, which is only read; may be empty
    std::shared_ptr<SliceCache> cache; // may be null
};

// Maps the rank's file of slices. Without a sound one it reads the trace, and leaves the file in the cache.
std::shared_ptr<const RankSource> storedSource(SlicesPlace place, std::shared_ptr<const Rank> outline,
                                               std::shared_ptr<const RankSource> trace);

} // namespace traceloom
