#include "core/model/rank.h"

#include "core/base/codec.h"
#include "core/base/text.h"

#include <algorithm>

namespace traceloom {

void Rank::seal()
{
    const auto sealEach = [](auto&... columns) { (columns.seal(), ...); };
    sealEach(start, duration, type, parent, launch, step, args, origin, capture, work, argStore, exchanges,
             programs.runs, recorded.correlations, meaning.streams.ofSlice);
    for (Counter& counter : counters)
        sealEach(counter.times, counter.values);
}

std::int64_t Rank::sliceCount() const
{
    if (absentRows)
        return absentRows->sliceCount;
    std::int64_t count = size() - instantCount;
    for (const Track& track : tracks)
        count -= originOf(track.begin) != noSlice ? track.end - track.begin : 0;
    return count;
}

std::uint64_t Rank::fingerprint() const
{
    if (absentRows)
        return absentRows->fingerprint;
    std::vector<std::uint64_t> ofType(types.size());
    std::ranges::transform(types, ofType.begin(), [&](const SliceType& own) {
        return stableHash(strings[own.name]) + std::uint64_t(own.workClass);
    });
    std::uint64_t hash = 0;
    const auto mix = [&](SliceId, Nanos ownStart, Nanos length, TypeId ownType) {
        hash =
            (std::rotl(hash, 27) ^ (std::uint64_t(ownStart) + std::rotl(std::uint64_t(length), 32) + ofType[ownType])) *
            0x9E3779B97F4A7C15;
    };
    scanColumns(SliceId(0), size(), mix, start, duration, type);
    return hash;
}

std::vector<char> Rank::stepMarkerTypes() const
{
    std::vector<char> marked(types.size());
    for (const StepMark& mark : stepMarks.marks) {
        if (mark.slice != noSlice)
            marked[type[mark.slice]] = 1;
    }
    return marked;
}

bool Rank::followsLaunches() const
{
    return info.recordsLaunches &&
           std::ranges::any_of(types, [](const SliceType& entry) { return isHostSlice(entry.role); });
}

std::vector<TimeRange> Rank::captureExtents() const
{
    std::vector<TimeRange> extents(capture.empty() ? 1 : std::ranges::max(capture) + 1,
                                   capture.empty() ? extent : TimeRange::nothing());
    for (SliceId slice = 0; slice < capture.size(); ++slice) {
        if (role(slice) != Role::Instant)
            extents[capture[slice]] = extents[capture[slice]].united(range(slice));
    }
    return extents;
}

TrackId Rank::trackOf(SliceId slice) const
{
    const auto endsBefore = [slice](const Track& track) { return track.end <= slice; };
    return TrackId(std::partition_point(tracks.begin(), tracks.end(), endsBefore) - tracks.begin());
}

SliceId Rank::firstFrom(const Track& track, Nanos time) const
{
    return SliceId(std::lower_bound(start.begin() + track.begin, start.begin() + track.end, time) - start.begin());
}

SliceId Rank::sliceClosestTo(TimeRange place) const
{
    SliceId closest = noSlice;
    const auto distance = [&](SliceId slice) {
        return std::pair(std::abs(start[slice] - place.start), end(slice) != place.end);
    };
    for (const Track& track : tracks) {
        for (SliceId slice = std::max(firstFrom(track, place.start), track.begin + 1) - 1; slice < track.end; ++slice) {
            closest = closest == noSlice || distance(slice) < distance(closest) ? slice : closest;
            if (start[slice] > place.start)
                break;
        }
    }
    return closest;
}

std::vector<std::pair<std::string_view, std::string>> Rank::argsOf(SliceId slice) const
{
    std::vector<std::pair<std::string_view, std::string>> all;
    auto id = argStore.ids(args[slice]).begin();
    for (const Arg& entry : argStore.set(args[slice].set))
        all.emplace_back(strings[entry.key], entry.isId ? std::to_string(*id++) : std::string(strings[entry.text]));
    return all;
}

std::optional<std::string> Rank::arg(SliceId slice, std::string_view key) const
{
    std::size_t idsBefore = 0;
    for (const Arg& entry : argStore.set(args[slice].set)) {
        if (strings[entry.key] == key)
            return entry.isId ? std::to_string(argStore.id(args[slice], idsBefore)) : std::string(strings[entry.text]);
        idsBefore += entry.isId ? 1 : 0;
    }
    return std::nullopt;
}

std::optional<std::string_view> Rank::textArg(ArgSetId set, std::optional<StringId> key) const
{
    for (const Arg& entry : key ? argStore.set(set) : std::span<const Arg>()) {
        if (entry.key == *key && !entry.isId)
            return strings[entry.text];
    }
    return std::nullopt;
}

std::optional<std::int64_t> Rank::integerArg(SliceId slice, std::optional<StringId> key) const
{
    std::size_t idsBefore = 0;
    for (const Arg& entry : key ? argStore.set(args[slice].set) : std::span<const Arg>()) {
        if (entry.key == *key)
            return entry.isId ? argStore.id(args[slice], idsBefore) : parseInteger(strings[entry.text]);
        idsBefore += entry.isId ? 1 : 0;
    }
    return std::nullopt;
}

} // namespace traceloom
