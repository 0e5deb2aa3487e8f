#pragma once

#include "core/formats/importer.h"
#include "core/formats/snapshot/snapshot_records.h"

namespace traceloom::snapshot {

// Lists of the document.
struct Contents {
    std::span<const pickle::Value> segments;
    std::span<const pickle::Value> deviceTraces;
    bool endsWithSegments = true; // else one of the two is cut off, and so the history does not lead up to them
};

struct Timing {
    TimeRange extent;
    bool isRecorded = false; // else events lie 1 µs apart
};

// Adds the devices to the history, and its sites with only their stacks. Throws ReadError and Cancelled.
Timing fillHistory(const Contents& contents, const pickle::Document& document, const Records& records,
                   std::uint64_t fileBytes, MemoryHistory& history, ImportOutput& out);

} // namespace traceloom::snapshot
