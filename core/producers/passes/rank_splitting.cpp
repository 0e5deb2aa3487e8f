#include "core/base/format.h"
#include "core/base/text.h"
#include "core/producers/passes/device_owners.h"
#include "core/producers/passes/passes.h"

#include <map>
#include <set>

namespace traceloom {
namespace {

// Empty for a track that belongs to no rank of its own.
using RankKey = std::vector<std::int64_t>;
using Parts = std::map<RankKey, RankBuilder*>;

std::optional<int> numberAfter(std::string_view label, std::string_view text)
{
    const std::vector<std::int64_t> numbers = integersIn(text.substr(std::min(text.find(label), text.size())));
    return !numbers.empty() && numbers.front() > -10'000'000 && numbers.front() < 10'000'000
               ? std::optional(std::abs(int(numbers.front())))
               : std::nullopt;
}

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

// Of all processes, if none are `wanted`.
std::vector<RankKey> keysByProcess(RankBuilder& all, std::set<std::string> wanted)
{
    std::vector<std::string> owners = findOwnersOfTracks(all);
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
    std::vector<std::string> ordered = owners;
    std::ranges::sort(ordered, naturalLess);
    std::vector<RankKey> keys;
    keys.reserve(owners.size());
    for (const std::string& owner : owners)
        keys.push_back(owner.empty()
                           ? RankKey()
                           : RankKey{std::ranges::lower_bound(ordered, owner, naturalLess) - ordered.begin()});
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

// Tools that merge traces often put "rank 3" into the names of its processes.
void numberByProcessNames(const Parts& parts)
{
    std::set<int> numbers;
    for (const auto& [key, part] : parts) {
        std::optional<int>& number = part->info().declaredRank;
        for (const Track& track : part->tracks())
            number = number ? number
                            : numberAfter("rank",
                                          toLower(track.process + " " + track.processName + " " + track.processLabel));
        if (number)
            numbers.insert(*number);
    }
    for (const auto& [key, part] : parts) {
        part->info().isNumberedByOrder = true;
        if (numbers.size() < parts.size())
            part->info().declaredRank.reset();
    }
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
        numberByProcessNames(divide(out, keysByProcess(all, {})));
    } else if (std::set<std::string> working = workingProcesses(all, roles);
               producer.hasCudaRecords && !out.options().keepsFilesWhole && !working.empty()) {
        numberByProcessNames(divide(out, keysByProcess(all, std::move(working))));
        if (const auto count = std::ssize(out.ranks()); count > 1)
            out.diagnostics.push_back({Severity::Info, "several-processes",
                                       "Holds " + counted(count, "process", "processes") +
                                           ", so each is a rank. The setting ranks_by=file keeps them together.",
                                       count});
    }
}

} // namespace traceloom
