#include "core/formats/nsight/export_rows.h"

namespace traceloom::nsight {

ExportRows::ExportRows(Database& tables, ImportOutput& output) : database(tables), file(output), out(output.addRank())
{
    database.forEachRow("StringIds", {"id", "value"},
                        [&](const SqlRow& row) { m_strings[row[0]] = args.intern(row.text(1)); });
    database.forEachRow("TARGET_INFO_SESSION_START_TIME", {"utcEpochNs"}, [&](const SqlRow& row) {
        out.info().baseTime = std::clamp<Nanos>(row[0], 0, maxTime / 4 * 3);
    });
}

StringId ExportRows::stringOf(std::int64_t id) const
{
    const auto found = m_strings.find(id);
    return found != m_strings.end() ? found->second : 0;
}

TypeId ExportRows::typeOf(StringId name, const char* category, Role role)
{
    const auto [entry, isNew] = m_types.try_emplace(std::uint64_t(name) << 8 | std::uint64_t(role));
    if (isNew)
        entry->second = out.addType({.name = name, .frame = name, .category = args.intern(category), .role = role});
    return entry->second;
}

// With --ts-normalize, times count from 1970 and not from the session's start. No session lasts three years.
std::optional<Nanos> ExportRows::timeOf(std::int64_t recorded) const
{
    constexpr Nanos longestSession = 100'000'000'000'000'000;
    if (recorded < -longestSession || recorded > maxTime - maxDuration)
        return std::nullopt;
    return recorded > longestSession ? recorded - out.info().baseTime : recorded;
}

SliceId ExportRows::addSlice(const SqlRow& row, TrackId track, TypeId type)
{
    const ArgsRef ownArgs = args.take();
    const std::optional<Nanos> start = row.has(0) ? timeOf(row[0]) : std::nullopt;
    const std::int64_t end = row.has(1) ? row[1] : row[0];
    if (!start || end < row[0] || end > row[0] + maxDuration) {
        file.omissions.drop("invalid-time", "with a missing or impossible start or end");
        return noSlice;
    }
    const SliceId added = out.addSlice(track, type, *start, end - row[0], ownArgs);
    m_latest = std::max(m_latest, out.draft().end(added));
    if (!row.has(1) && out.draft().role(added) != Role::Instant)
        m_unfinished.push_back(added);
    return added;
}

void ExportRows::finish()
{
    extendUnfinished(out, m_unfinished, m_latest, file.diagnostics);
    tracks.finish();
}

} // namespace traceloom::nsight
