#pragma once

#include "core/base/time.h"
#include "core/model/family.h"
#include "core/model/ids.h"

#include <optional>
#include <string>
#include <vector>

namespace traceloom {

struct Rank;

struct StepMark {
    std::int64_t number = 0; // several marks may share one
    TimeRange range;
    SliceId slice = noSlice; // if one stands for the step
    // An extract lacks the steps around it, which would tell these.
    std::optional<Nanos> until;      // what starts before this is still the step's
    std::optional<TimeRange> window; // from the end of the previous step's work to the end of its own

    StepMark shifted(Nanos by) const
    {
        return {number, range.shifted(by), slice, until ? std::optional(*until + by) : std::nullopt,
                window ? std::optional(window->shifted(by)) : std::nullopt};
    }
};

// In the order in which they are tried. Indexes store these numbers.
enum class StepSource : std::uint8_t { None, Setting, ProfilerStep, Producer, Annotation, IterationEnds, Period };

// How steps are to be found.
struct StepChoice {
    std::string marker;                     // the setting step_marker
    StepSource first = StepSource::Setting; // the sources before it are passed over

    bool operator==(const StepChoice&) const = default;
};

// Where a rank's steps lie, and what says so.
struct StepMarks {
    std::string source; // for the user, such as "the slices named ProfilerStep#N"; empty if there are no marks
    std::vector<StepMark> marks;
    StepSource kind = StepSource::None;
    bool areCounted = false; // the trace gives them no numbers, so they count from 0 on each rank
    bool areSamples = false; // other steps ran between them, so each is measured alone
    StepChoice choice;
};

struct Step {
    std::int64_t number = 0;
    TimeRange marked;           // by the host
    TimeRange extent;           // of all that belongs to it, the device work included
    std::optional<Phase> phase; // of a rank's, where a server tells it
};

// Replaces the steps of a finished rank. A slice belongs to the step in which it starts, and device work to that of
// its launch. Where marks overlap, the one that started last counts. What starts between a profiler's two steps is the
// first's.
void setSteps(Rank& rank, StepMarks marks);
// Up to when slices start that belong to the step of the rank's nth mark.
Nanos reachOfMark(const Rank& rank, std::size_t nth);

} // namespace traceloom
