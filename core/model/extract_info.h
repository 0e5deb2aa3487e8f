#pragma once

#include "core/base/time.h"

#include <string>
#include <vector>

namespace traceloom {

// How a rank's calls were matched in its job. A few steps alone may not tell that.
struct KnownMatches {
    struct Group {
        std::uint32_t id = 0; // in the job
        std::string name;
        std::string description;
        int size = 0;
        std::uint32_t place = 0; // of this rank, among the members that had a trace
        std::uint32_t traceCount = 0;
        bool mayHideRanks = false;
    };
    struct Match {
        std::uint32_t call = 0;       // among the rank's
        std::uint32_t collective = 0; // among the job's
        std::uint32_t group = 0;      // these two among those below
        std::uint32_t operation = 0;
        std::uint32_t place = 0; // among its members
        std::uint32_t memberCount = 0;
        bool isMessage = false;
    };

    std::vector<Match> matches;
    std::vector<Group> groups;
    std::vector<std::string> operations;
};

// What a rank in an extract keeps of the job that it was cut from.
struct ExtractInfo {
    // The scope. Beside the slices in it, the extract has those that they need, such as their callers.
    bool isOfSteps = false;
    std::optional<TimeRange> range; // in job time
    // Its clock needs no correction but for this drift.
    bool isAligned = false;
    double drift = 0;
    Nanos driftPivot = 0;
    int worldBase = 0;
    std::optional<KnownMatches> matches;           // unset once its calls have changed
    std::vector<std::pair<std::string, int>> runs; // their names and counts of traces, if the job was several
    Nanos profilerStart = 0;                       // in job time; the job's start for all, if the scope begins later
    std::vector<std::string> warnings;             // about the files of its rank
};

} // namespace traceloom
