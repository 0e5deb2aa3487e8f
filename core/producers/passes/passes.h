#pragma once

#include "core/producers/producer.h"

// What `interpret` does to the rows of every producer, in its order.
namespace traceloom {

// Applies the producer's spellings and roles, and leaves out the slices and flows that it says add nothing.
void giveRoles(RankBuilder& draft, const Producer& producer);

// Divides the only rank of a file: by the producer's labels if it has any, else by process if the user asks or if
// several have a GPU. `roles` are those of each track's slices.
void splitRanks(ImportOutput& out, const Producer& producer, std::span<const Roles> roles);

// A rank for each GPU that a process drives, so that none hides or fills time of another. None if it drives one.
std::deque<RankBuilder> splitDevices(RankBuilder& all, const Producer& producer, std::span<const Roles> roles,
                                     std::vector<Diagnostic>& diagnostics);

// Adds the steps that the trace numbers, in its slices' names or args.
void markSteps(RankBuilder& draft, const Producer& producer);
// From args such as "pp_rank", where all slices agree.
void readCoordinates(RankBuilder& draft);

// Gives slices their traits, and work its class: by the user's rules, the producer's, the format's own word or the
// built-in rules. Where the trace marks no work, the rules and then MPI's calls find it among the host's slices. A
// track of nothing but work is then a device's. Work among other slices stays there, and derived tracks repeat it.
void classifySlices(RankBuilder& draft, const Producer& producer, const WorkRules& userRules);

// Makes work of the host slices that have a class: in place on a track that holds nothing else, and otherwise by
// repeating them on derived tracks. In a rank without other work, MPI calls are communication, and the self time of the
// other slices on their threads is computation.
void deriveHostWork(RankBuilder& out);

// Makes communication of the work that a finished rank launches within a process group's call, whatever its name.
void classifyEnclosedWork(Rank& rank);

// Gives the work of a finished rank its family. A kernel that serves several gets a type for each.
void giveFamilies(Rank& rank, const WorkRules& userRules);

// Turns the names of threads into titles: unnamed ones get their id, and all their process if there are several.
// `roles` are those of each track's slices.
void titleTracks(std::span<Track> tracks, std::span<const Roles> roles);

// Counters of one name get their process in front.
void tellCountersApart(std::vector<Counter>& counters);

} // namespace traceloom
