#include "core/storage/index/version1_answers.h"

namespace traceloom {

void migrateVersion1Answers(RankSummary&) {}

} // namespace traceloom
