#pragma once

#include "core/model/job.h"

#include <variant>

namespace traceloom {

// Its text belongs to the table that gave it.
using SqlValue = std::variant<std::monostate, std::int64_t, double, std::string_view>;

// In the order of SQL: NULL, then numbers, then texts by their bytes.
std::weak_ordering compareValues(const SqlValue& a, const SqlValue& b);
// As a number if it is one, as for an id that the trace gives as text.
SqlValue numberOrText(std::string_view text);
// As a literal of SQL.
std::string sqlLiteral(const SqlValue& value);

inline SqlValue textOrNull(std::string_view text)
{
    return text.empty() ? SqlValue() : text;
}

inline std::string_view nameOfTrack(const Track& track)
{
    return track.name.empty() ? track.title : track.name;
}

// The id of a slice or a track has the rank's number above its place in that rank.
constexpr std::int64_t sqlIdOf(int rank, std::uint32_t place)
{
    return std::int64_t(rank) << 32 | place;
}

constexpr std::int64_t rankOfSqlId(std::int64_t id)
{
    return id >> 32;
}

} // namespace traceloom
