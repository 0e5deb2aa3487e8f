#pragma once

#include "core/model/loaded_file.h"

#include <filesystem>

namespace traceloom {

// What tells one rank's recording from another's, without its slices.
struct Capture {
    explicit Capture(const LoadedFile& loaded);

    const LoadedFile* file;
    std::filesystem::path path; // absolute
    std::string process;        // its host, its process and its GPU, as far as the trace gives them
    TimeRange extent;           // from the Unix epoch, if the trace tells that
    std::optional<int> claim;   // the number of its rank

    const Rank& rank() const { return *file->rank; }
    // Else its clock began with the recording or with the machine.
    bool hasDate() const;
    // The first and the last, where the trace numbers its steps.
    std::optional<std::pair<std::int64_t, std::int64_t>> stepNumbers() const;
};

// Negative where they overlap.
inline Nanos gapBetween(TimeRange a, TimeRange b)
{
    return Nanos(
        std::clamp(double(std::max(a.start, b.start)) - double(std::min(a.end, b.end)), -1.0, double(maxTime)));
}

// The id of the GPU on which it does its work; empty if there is none.
std::string deviceOf(const Rank& rank);

} // namespace traceloom
