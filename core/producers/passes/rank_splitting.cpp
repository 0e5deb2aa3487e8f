#include "core/producers/passes/passes.h"

#include "core/base/text.h"

#include <map>

namespace traceloom {
namespace {

// Empty for a track that belongs to no rank of its own.
using RankKey = std::vector<std::int64_t>;

RankKey keyByLabels(const Track& track, const std::vector<std::string>& labels)
{
    const std::string names = track.processName + ", " + track.name;
    RankKey key;
    for (const std::string& label : labels) {
        const std::vector<std::int64_t> numbers =
            integersIn(std::string_view(names).substr(std::min(names.find(label), names.size())));
        if (numbers.empty())
            return {};
        key.push_back(numbers.front());
    }
    return key;
}

// A device goes with the process that launches its work.
std::vector<RankKey> keysByProcess(RankBuilder& all)
{
    const std::vector<Track>& tracks = all.tracks();
    const std::vector<TrackId> launching = all.launchingTracks();
    std::map<std::string, std::string> owners;
    for (TrackId track = 0; track < tracks.size(); ++track) {
        if (launching[track] != track)
            owners.try_emplace(tracks[track].process, tracks[launching[track]].process);
    }
    std::vector<std::string> processes;
    processes.reserve(tracks.size());
    for (const Track& track : tracks)
        processes.push_back(owners.try_emplace(track.process, track.process).first->second);
    std::vector<std::string> ordered = processes;
    std::ranges::sort(ordered, naturalLess);
    std::vector<RankKey> keys;
    keys.reserve(processes.size());
    for (const std::string& process : processes)
        keys.push_back(process.empty()
                           ? RankKey()
                           : RankKey{std::ranges::lower_bound(ordered, process, naturalLess) - ordered.begin()});
    return keys;
}

} // namespace

void splitRanks(ImportOutput& out, const Producer& producer)
{
    const bool byLabels = !producer.rankLabels.empty();
    if (!(byLabels || out.options().hasRankPerProcess) || out.ranks().size() != 1)
        return;
    RankBuilder& all = out.ranks().front();
    if (all.info().isNumberedByOrder || !all.draft().exchanges.empty() || !all.info().hasTimeAxis)
        return; // the format has told its ranks
    std::vector<RankKey> keys = byLabels ? std::vector<RankKey>() : keysByProcess(all);
    for (std::size_t track = keys.size(); track < all.tracks().size(); ++track)
        keys.push_back(keyByLabels(all.tracks()[track], producer.rankLabels));

    std::map<RankKey, RankBuilder*> parts;
    for (const TrackId track : all.trackOfRow()) {
        if (track < keys.size() && !keys[track].empty())
            parts.try_emplace(keys[track]);
    }
    if (parts.size() < 2)
        return;
    int number = 0;
    for (auto& [key, part] : parts) {
        part = &out.addRank();
        part->info() = all.info();
        part->info().declaredRank = byLabels ? std::optional(number++) : std::nullopt;
        part->info().isNumberedByOrder = !byLabels;
    }
    std::vector<RankBuilder*> builderOfTrack;
    builderOfTrack.reserve(keys.size());
    for (const RankKey& key : keys)
        builderOfTrack.push_back(parts.contains(key) ? parts[key] : parts.begin()->second);
    std::move(all).splitInto(builderOfTrack, *parts.begin()->second);
    out.ranks().pop_front();
}

} // namespace traceloom
