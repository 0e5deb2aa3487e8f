#pragma once

#include "tests/support/traces.h"

namespace traceloom::test {

enum class Fault : std::uint8_t { None, SlowDevice, SlowKernel, SlowHost, Pause, SlowLink, HeavyStage };

// A training job that no hardware ran. Ranks are numbered tensor-parallel first, then data-parallel, then by stage.
struct Simulation {
    unsigned seed = 1;
    int tensorRanks = 2;
    int replicas = 4;
    int stages = 1;
    int steps = 4; // numbered from 1; a pause is in step 3
    Fault fault = Fault::None;
    int faultyRank = 0;
    bool namesGroups = true;
    Nanos clockOffset = 0; // of the upper half of the ranks, which are a second host
    double clockDrift = 0;
    double noise = 0.03;        // how widely every duration varies
    unsigned hiccupPercent = 0; // of every rank's steps, in which its host loses about half a millisecond

    int size() const { return tensorRanks * replicas * stages; }
    std::vector<Trace> traces() const;
    void write(const Folder& folder) const;
};

} // namespace traceloom::test
