#pragma once

#include "core/base/codec.h"
#include "core/layout/rank_layout.h"

// A rank and its layout as files of slices hold them. What is decoded refers to the raw arrays, and is checked.
namespace traceloom {

std::string encodeRank(const Rank& rank, RawArrays& raw);
std::string encodeLayout(const RankLayout& layout, RawArrays& raw);

// These throw BadEncoding.
Rank decodeRank(std::string_view fields, const SharedArray<char>& raw);
RankLayout decodeLayout(std::string_view fields, const SharedArray<char>& raw, const Rank& rank);

} // namespace traceloom
