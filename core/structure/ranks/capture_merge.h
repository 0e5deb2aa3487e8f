#pragma once

#include "core/model/rank.h"

#include <memory>

namespace traceloom {

// Joins several captures of one rank. Links, nesting and steps stay within their capture, even if step numbers repeat.
// Captures that follow one another share their tracks; those that overlap in time get their own.
std::shared_ptr<const Rank> mergeCaptures(std::vector<std::shared_ptr<const Rank>> captures);

} // namespace traceloom
