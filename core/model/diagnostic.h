#pragma once

#include "core/base/time.h"

#include <string>

namespace traceloom {

enum class Severity : std::uint8_t { Info, Warning, Error };

constexpr std::string_view severityName(Severity severity)
{
    return severity == Severity::Info ? "INFO" : severity == Severity::Warning ? "WARNING" : "ERROR";
}

struct Place {
    std::optional<std::uint64_t> byte; // in the text, after it was unpacked
    std::optional<TimeRange> time;     // on the trace's clock from an importer; in job time within a Job
    std::string excerpt;               // the text there, or the name of the slice
};

// Something the user should know about the input. Codes are listed in docs/formats.md and never change.
struct Diagnostic {
    Severity severity = Severity::Info;
    std::string code;
    std::string message; // whole sentences; the loader puts the file's name in front
    std::int64_t count = 1;
    Place first;
    std::string file;
    std::optional<int> rank;
};

// How often something happened, and where first.
struct Tally {
    std::int64_t count = 0;
    Place first;

    template <class FindPlace>
    void add(FindPlace findPlace)
    {
        if (count++ == 0)
            first = findPlace();
    }
};

} // namespace traceloom
