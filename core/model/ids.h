#pragma once

#include <cstddef>
#include <cstdint>

// Places in the tables of one rank.
namespace traceloom {

using SliceId = std::uint32_t;
using TypeId = std::uint32_t;
using TrackId = std::uint32_t;
using StepId = std::uint32_t;
using StreamId = std::uint32_t;
using GroupId = std::uint32_t;

constexpr SliceId noSlice = ~SliceId(0);
constexpr StepId noStep = ~StepId(0);
constexpr GroupId noGroup = ~GroupId(0);
constexpr std::size_t mostRowsOfARank = 4'000'000'000; // leaves room for one more chunk in 32 bits

} // namespace traceloom
