#pragma once

#include "core/structure/ranks/capture.h"

#include <map>
#include <span>

namespace traceloom {

// The number after "rank" or "worker", or before "-of-", in a file's name or else in its folder's.
std::optional<int> rankFromPath(const std::filesystem::path& file);

struct NamedPlace {
    Coordinates coordinates;
    bool isCertain = false; // else "tp8" may as well be the size of the group
};

// From names such as "TP-1-DP-0" and "dp0_pp1_tp0_rank4".
NamedPlace placeInName(const std::filesystem::path& file);
// Whether the files' names give them different numbers or places.
bool areNamedAsOtherRanks(const std::filesystem::path& a, const std::filesystem::path& b);

struct Renumbering {
    std::string source; // for the user; empty if every claim stands
    std::map<const Capture*, int> worldBases;
};

// Changes the claims of one run's captures, so that processes which ran side by side have different ones.
Renumbering settleClaims(std::span<Capture* const> run);

// The rank of each capture. If none claims one, they count up from 0. Otherwise one without a claim takes the lowest
// free number, or none if it is a helper process: one without device work beside ranks that have some. The captures
// that a process made one after the other share a number.
std::vector<std::optional<int>> numberRanks(std::span<const Capture> captures);

} // namespace traceloom
