#pragma once

#include "core/formats/events/phase_events.h"
#include "core/formats/nsight/database.h"

namespace traceloom::nsight {

constexpr std::int64_t idPartMask = 0xFFFFFF;

// Of a globalTid or a globalPid.
constexpr std::int64_t processIn(std::int64_t globalId)
{
    return globalId >> 24 & idPartMask;
}

// Each process counts its own correlations.
constexpr std::int64_t correlationOf(std::int64_t globalId, std::int64_t id)
{
    return processIn(globalId) << 32 | (id & 0xFFFFFFFF);
}

// What the readers of an export's tables share: its strings, and the slices of all its processes.
class ExportRows {
public:
    ExportRows(Database& tables, ImportOutput& output);

    // 0 if the export lacks it.
    StringId stringOf(std::int64_t id) const;
    const std::unordered_map<std::int64_t, StringId>& strings() const { return m_strings; }
    TypeId typeOf(StringId name, const char* category, Role role);
    // The row begins with its start and its end. Takes the args that were added. Returns noSlice for impossible times.
    SliceId addSlice(const SqlRow& row, TrackId track, TypeId type);
    void finish();

    Database& database;
    ImportOutput& file;
    RankBuilder& out;
    TrackTable tracks{out};
    ArgWriter args{out};
    const StringId correlationKey = args.intern("correlation");

private:
    std::optional<Nanos> timeOf(std::int64_t recorded) const;

    std::unordered_map<std::int64_t, StringId> m_strings;
    std::unordered_map<std::uint64_t, TypeId> m_types;
    std::vector<SliceId> m_unfinished;
    Nanos m_latest = -maxTime;
};

} // namespace traceloom::nsight
