#pragma once

#include "core/analysis/engine/partial.h"
#include "core/analysis/replay/rank_graph.h"

namespace traceloom {

// The share of some of the host's time that goes to the slices of one name in one place.
struct HostShare {
    std::string name;
    std::string where;
    double share = 0;
};

// A function that computes nothing, and in which the device waits for long.
struct SlowCall {
    std::string name;
    std::string where;
    std::string inner; // where most of its time goes
    bool loadsData = false;
    bool isOfLibrary = false; // an operator or an API call
    bool launches = false;
    bool isPartOfOtherNames = false;
    std::int64_t launchesBefore = 0; // of computation, before its longest call
    std::vector<TimeRange> ranges;   // of all its slices
    std::vector<Nanos> idle;         // the device's within them, by step
};

// One that may be slow on another rank, so that a replay can do without it on all.
struct OtherCall {
    std::string name;
    std::vector<TimeRange> ranges;
};

// What findings quote of one rank. It is found while the slices are at hand, so that an index can tell it.
struct RankEvidence {
    std::vector<Nanos> starved;      // by step: the parts of the device's gaps that lie before the next launch
    std::vector<Nanos> unrecorded;   // by step: the device probably ran work that the trace lacks
    std::vector<Nanos> stalled;      // by step: it ran nothing, although work had been launched
    std::vector<HostShare> starvers; // by self time, the largest first; the slow calls are left out
    HostShare unseen;                // the starved time outside all slices, and the launch after its longest stretch
    HostShare whileStalled;          // what the host does in the longest stall
    HostShare blockingCall;          // after which the device stands idle longest; the share is that of all
    std::vector<SlowCall> slowCalls;
    std::vector<OtherCall> otherCalls;
    std::map<std::string, std::string, std::less<>> places; // in the code, of the kernels and copies that take longest
    std::vector<HostShare> hostPlaces; // of all its time but the waiting: those that take a hundredth of the trace
    std::uint64_t traits = 0;          // of all its slices
    bool hasRivalThreads = false;      // more launch work than a main thread and its backward one
    bool stallsAtFirst = false;        // the longest stall is before the first work
};

struct RankReplay {
    RankGraph graph;
    RankEvidence evidence;
};

auto fieldsOf(MaybeConst<HostShare> auto& it)
{
    return std::tuple(Field{1, it.name}, Field{2, it.where}, Field{3, it.share});
}

auto fieldsOf(MaybeConst<SlowCall> auto& it)
{
    return std::tuple(Field{1, it.name}, Field{2, it.where}, Field{3, it.inner}, Field{4, it.loadsData},
                      Field{5, it.ranges}, Field{6, it.idle}, Field{7, it.isOfLibrary}, Field{8, it.launches},
                      Field{9, it.launchesBefore}, Field{10, it.isPartOfOtherNames});
}

auto fieldsOf(MaybeConst<OtherCall> auto& it)
{
    return std::tuple(Field{1, it.name}, Field{2, it.ranges});
}

auto fieldsOf(MaybeConst<RankEvidence> auto& it)
{
    return std::tuple(Field{1, it.starved}, Field{2, it.unrecorded}, Field{3, it.starvers}, Field{4, it.blockingCall},
                      Field{5, it.slowCalls}, Field{6, it.places}, Field{7, it.traits}, Field{8, it.hostPlaces},
                      Field{9, it.stalled}, Field{10, it.unseen}, Field{11, it.whileStalled},
                      Field{12, it.hasRivalThreads}, Field{13, it.stallsAtFirst}, Field{14, it.otherCalls});
}

auto fieldsOf(MaybeConst<RankReplay> auto& it)
{
    return std::tuple(Field{1, it.graph}, Field{2, it.evidence});
}

// Always of the whole rank, since any step may depend on those before it.
extern const Partial<RankReplay> replayPartial;
// What it takes in a job's graph and its replays, for each byte that it takes in a summary.
constexpr std::uint64_t replayBytesPerStoredByte = 7;

} // namespace traceloom
