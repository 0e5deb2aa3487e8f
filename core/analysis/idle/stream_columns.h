#pragma once

#include "core/analysis/engine/analysis.h"
#include "core/model/meaning.h"

namespace traceloom {

// What the tables with a row for each stream share.

struct StreamRow {
    int rank = 0;
    Cell device, stream; // numbers, where the trace's ids are
};

inline const Column deviceColumn{"device", "Device", Unit::Id};
inline const Column streamColumn{"stream", "Stream", Unit::Id};

inline StreamRow streamRowOf(const ScopedRank& scoped, const Streams::Stream& stream)
{
    return {scoped.number(), idCell(stream.device), idCell(stream.name)};
}

// By StreamId.
inline std::vector<bool> wantedStreams(const Streams& streams, const RowFilter& filter)
{
    std::vector<bool> isWanted;
    for (StreamId id = 0; id < streams.size(); ++id)
        isWanted.push_back(filter.wants("device", streams[id].device) && filter.wants("stream", streams[id].name));
    return isWanted;
}

} // namespace traceloom
