#pragma once

#include "core/analysis/engine/analysis.h"
#include "core/model/streams.h"

namespace traceloom {

// What the tables with a row for each stream share.

inline std::vector<Column> streamColumnsAnd(std::initializer_list<Column> more)
{
    std::vector<Column> columns{rankColumn, {"device", "Device", Unit::Id}, {"stream", "Stream", Unit::Id}};
    columns.insert(columns.end(), more);
    return columns;
}

inline Row streamCellsAnd(const ScopedRank& scoped, const Streams::Stream& stream, std::initializer_list<Cell> more)
{
    Row row{scoped.number(), idCell(stream.device), idCell(stream.name)};
    row.insert(row.end(), more);
    return row;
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
