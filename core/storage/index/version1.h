#pragma once

#include "core/model/rank_summary.h"
#include "core/storage/index/index_entry.h"
#include "core/storage/index/manifest.h"

// Reads the indexes of Traceloom 0.1.0 into today's model. Each function throws BadEncoding.
namespace traceloom::version1 {

Manifest decodeManifest(std::string_view bytes);
IndexEntry decodeEntry(std::string_view bytes, const std::string& inputPath);
// The entry of joined captures is named by a hash of this for each of them, which is the nth rank of some entry.
std::string captureIdentity(std::string_view entryBytes, std::size_t nth);
// Turns the answers of a summary into today's partials.
void migrateAnswers(RankSummary& summary);

} // namespace traceloom::version1
