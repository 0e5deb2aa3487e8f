#include "core/base/format.h"
#include "core/base/text.h"
#include "core/producers/passes/device_owners.h"
#include "core/producers/passes/merged_ranks.h"
#include "core/producers/passes/passes.h"

#include <map>
#include <set>

namespace traceloom {
namespace {

// Empty for a track that belongs to no rank of its own.
using RankKey = std::vector<std::int64_t>;
using Parts = std::map<RankKey, RankBuilder*>;

RankKey keyByLabels(const Track& track, const std::vector<std::string>& labels)
{
    RankKey key;
    for (const std::string& label : labels) {
        const std::optional<int> number = numberAfter(label, track.processName + ", " + track.name);
        if (!number)
            return {};
        key.push_back(*number);
    }
    return key;
}

// The processes that each have a GPU or, in a trace without one, operators. Empty unless there are several.
std::set<std::string> workingProcesses(RankBuilder& all, std::span<const Roles> roles)
{
    const bool hasDevice = std::ranges::any_of(roles, [](Roles own) { return isOnDevice(own); });
    const Role wanted = hasDevice ? Role::ApiCall : Role::Operator;
    std::set<std::string> processes;
    for (TrackId track = 0; track < roles.size(); ++track) {
        if (roles[track][std::size_t(wanted)])
            processes.insert(all.tracks()[track].process);
    }
    if (processes.size() < 2)
        return {};
    // A lone event may just have a damaged id.
    std::map<std::string_view, std::int64_t> counts;
    std::vector<std::int64_t*> countOfTrack;
    for (const Track& track : all.tracks())
        countOfTrack.push_back(&counts[track.process]);
    all.forEachRow(
        [&](SliceId row, TrackId track) { *countOfTrack[track] += all.draft().role(row) == wanted ? 1 : 0; });
    std::erase_if(processes, [&](const std::string& process) { return counts[process] < 2; });
    return processes.size() > 1 ? processes : std::set<std::string>();
}

// The first row of each, where files were joined one after the other. Empty if their rows are mixed.
std::map<std::string_view, SliceId> placesInFile(RankBuilder& all, const std::vector<std::string>& owners)
{
    std::map<std::string_view, SliceId> firstRows;
    std::optional<TrackId> last;
    bool areMixed = false;
    all.forEachRow([&](SliceId row, TrackId track) {
        if (areMixed || track == last || !isHostSlice(all.draft().role(row)) || owners[track].empty())
            return;
        areMixed = !firstRows.try_emplace(owners[track], row).second && owners[track] != owners[last.value_or(0)];
        last = track;
    });
    return areMixed ? std::map<std::string_view, SliceId>() : firstRows;
}

// Of all processes, by their ids, if none are `wanted`.
std::vector<RankKey> keysByProcess(ImportOutput& out, const std::set<std::string>& wanted)
{
    RankBuilder& all = out.ranks().front();
    std::vector<std::string> owners = findOwnersOfTracks(all, out.diagnostics);
    const std::vector<Roles> roles = all.rolesOfTracks();
    std::set<std::string> withDevice;
    for (TrackId track = 0; track < owners.size(); ++track) {
        if (isOnDevice(roles[track]))
            withDevice.insert(owners[track]);
    }
    for (std::string& owner : owners) {
        if (!wanted.empty() && !(wanted.contains(owner) && (withDevice.empty() || withDevice.contains(owner))))
            owner.clear();
    }
    // The ids of two hosts' processes say nothing of their order.
    auto places = wanted.empty() ? std::map<std::string_view, SliceId>() : placesInFile(all, owners);
    std::vector<std::string> ordered = owners;
    std::ranges::sort(ordered, naturalLess);
    std::vector<RankKey> keys;
    keys.reserve(owners.size());
    for (const std::string& owner : owners)
        keys.push_back(owner.empty() ? RankKey()
                                     : RankKey{places[owner], std::ranges::lower_bound(ordered, owner, naturalLess) -
                                                                  ordered.begin()});
    return keys;
}

// Replaces the file's only rank. Empty, with nothing done, if the keys tell fewer than two.
Parts divide(ImportOutput& out, const std::vector<RankKey>& keys)
{
    RankBuilder& all = out.ranks().front();
    const std::vector<Roles> roles = all.rolesOfTracks();
    Parts parts;
    for (TrackId track = 0; track < keys.size(); ++track) {
        if (roles[track].any() && !keys[track].empty())
            parts.try_emplace(keys[track]);
    }
    if (parts.size() < 2)
        return {};
    for (auto& [key, part] : parts) {
        part = &out.addRank();
        part->info() = all.info();
        part->info().declaredRank.reset();
    }
    std::vector<RankBuilder*> builderOfTrack;
    builderOfTrack.reserve(keys.size());
    for (const RankKey& key : keys)
        builderOfTrack.push_back(parts.contains(key) ? parts[key] : parts.begin()->second);
    std::move(all).splitInto(builderOfTrack, *parts.begin()->second);
    out.ranks().pop_front();
    return parts;
}

// Each label is an axis, and the ranks that differ in it alone are a group.
void placeByLabels(const Parts& parts, const std::vector<std::string>& labels)
{
    int number = 0;
    for (const auto& [key, part] : parts) {
        part->info().declaredRank = number++;
        part->info().worldSize = int(parts.size());
    }
    for (std::size_t label = 0; label < labels.size(); ++label) {
        const auto word = std::ranges::find(axisWords, toLower(labels[label].substr(0, 2)));
        const auto lineOf = [&](RankKey key) {
            key[label] = 0;
            return key;
        };
        std::map<RankKey, std::vector<int>> lines;
        for (const auto& [key, part] : parts)
            lines[lineOf(key)].push_back(*part->info().declaredRank);
        for (const auto& [key, part] : parts) {
            const std::vector<int>& members = lines[lineOf(key)];
            part->info().coordinates[Parallelism(word - axisWords.begin())] = int(key[label]);
            part->info().groups.push_back({std::string(*word) + " " + std::to_string(members.front()),
                                           std::string(*word), int(members.size()), members});
        }
    }
}

// Returns where their numbers come from. Empty, with nothing done, if there are fewer than two.
std::string divideByProcess(ImportOutput& out, const std::set<std::string>& wanted)
{
    const std::optional<int> rankOfHeader = out.ranks().front().info().declaredRank;
    std::vector<RankBuilder*> parts;
    for (const auto& [key, part] : divide(out, keysByProcess(out, wanted)))
        parts.emplace_back(part)->info().isNumberedByOrder = true;
    // Where every process is to be a rank, some are only a profiler's tracks.
    return parts.empty() ? "" : numberMergedRanks(parts, wanted.empty() ? std::nullopt : rankOfHeader);
}

} // namespace

void splitRanks(ImportOutput& out, const Producer& producer, std::span<const Roles> roles)
{
    RankBuilder& all = out.ranks().front();
    if (out.ranks().size() != 1 || all.info().isNumberedByOrder || !all.draft().exchanges.empty() ||
        !all.info().hasTimeAxis)
        return; // the format has told its ranks

    if (!producer.rankLabels.empty()) {
        std::vector<RankKey> keys;
        for (const Track& track : all.tracks())
            keys.push_back(keyByLabels(track, producer.rankLabels));
        placeByLabels(divide(out, keys), producer.rankLabels);
    } else if (out.options().hasRankPerProcess) {
        divideByProcess(out, {});
    } else if (const std::set<std::string> working = workingProcesses(all, roles);
               producer.hasCudaRecords && !out.options().keepsFilesWhole && !working.empty()) {
        if (const std::string source = divideByProcess(out, working); !source.empty())
            out.diagnostics.push_back({Severity::Info, "several-processes",
                                       "This file is split by process into " +
                                           counted(std::ssize(out.ranks()), "rank") + ". " + source +
                                           " The setting ranks_by=file keeps them together.",
                                       std::ssize(out.ranks())});
    }
}

} // namespace traceloom
