#pragma once

#include "core/model/rank_summary.h"

namespace traceloom {

// Turns the answers of a summary that was read from a version 1 index into today's partials. Throws BadEncoding.
void migrateVersion1Answers(RankSummary& summary);

} // namespace traceloom
