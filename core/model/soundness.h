#pragma once

#include "core/model/rank.h"

// A checksum guards a stored rank against damage; these, against a file that passes it all the same. Of a sound rank,
// every id leads somewhere and no chain is a circle.
namespace traceloom {

bool isInTime(Nanos time);
bool isRangeInTime(TimeRange range);
bool isRankNumber(std::int64_t number);

// What was recorded: the info, the types, the tracks with their rows' times and launches, the links and the counters.
bool hasSoundRecords(const Rank& rank);
// That, and all that is derived from it.
bool isSound(const Rank& rank);
bool isSoundCounter(const Counter& counter);

// Whether there is a value for each row, below `limit` or, where that is allowed, none.
bool hasIdsBelow(const PackedColumn<std::uint32_t>& column, std::size_t rowCount, std::size_t limit,
                 bool allowsNone = false);

} // namespace traceloom
