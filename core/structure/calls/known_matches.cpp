#include "core/structure/calls/known_matches.h"

namespace traceloom {
namespace {

struct KnownMember {
    const KnownMatches* known = nullptr;
    const KnownMatches::Match* match = nullptr;
    std::uint32_t rank = 0;

    std::uint32_t groupId() const { return known->groups[match->group].id; }
};

const KnownMatches* soundMatchesOf(const JobRank& rank)
{
    const std::optional<ExtractInfo>& extract = rank.data->info.extract;
    if (!extract || !extract->matches)
        return nullptr;
    const KnownMatches& known = *extract->matches;
    std::vector<bool> isTaken(rank.digest->calls.calls.size());
    for (const KnownMatches::Match& match : known.matches) {
        if (match.call >= isTaken.size() || isTaken[match.call] || match.group >= known.groups.size() ||
            match.operation >= known.operations.size())
            return nullptr;
        isTaken[match.call] = true;
    }
    return &known;
}

// By their ids in the job.
std::map<std::uint32_t, GroupId> addKnownGroups(std::span<const KnownMatches* const> ofRanks, Collectives& out)
{
    std::map<std::uint32_t, std::map<std::pair<std::uint32_t, std::uint32_t>, const KnownMatches::Group*>> members;
    for (std::uint32_t rank = 0; rank < ofRanks.size(); ++rank) {
        for (const KnownMatches::Group& group : ofRanks[rank]->groups)
            members[group.id][{group.place, rank}] = &group;
    }
    std::map<std::uint32_t, GroupId> ids;
    for (const auto& [id, own] : members) {
        const KnownMatches::Group& first = *own.begin()->second;
        ids[id] = GroupId(out.groups.size());
        out.groups.push_back(
            {first.name, first.description, first.size, {}, first.mayHideRanks || own.size() < first.traceCount});
        for (const auto& member : own)
            out.groups.back().ranks.push_back(member.first.second);
    }
    return ids;
}

} // namespace

bool takeKnownMatches(const Job& job, Collectives& out)
{
    std::vector<const KnownMatches*> ofRanks(job.ranks.size());
    std::ranges::transform(job.ranks, ofRanks.begin(), soundMatchesOf);
    if (std::ranges::count(ofRanks, nullptr) > 0)
        return false;
    std::map<std::uint32_t, std::vector<KnownMember>> collectives;
    for (std::uint32_t rank = 0; rank < ofRanks.size(); ++rank) {
        for (const KnownMatches::Match& match : ofRanks[rank]->matches)
            collectives[match.collective].push_back({ofRanks[rank], &match, rank});
    }
    const auto disagree = [](const KnownMember& a, const KnownMember& b) {
        return a.match->place == b.match->place || a.groupId() != b.groupId() ||
               a.match->isMessage != b.match->isMessage;
    };
    for (auto& [id, members] : collectives) {
        std::ranges::sort(members, {}, [](const KnownMember& member) { return member.match->place; });
        if (std::ranges::adjacent_find(members, disagree) != members.end() ||
            (members.front().match->isMessage && members.size() > 2))
            return false;
    }
    const std::map<std::uint32_t, GroupId> groups = addKnownGroups(ofRanks, out);
    for (const auto& [id, members] : collectives) {
        const KnownMatches::Match& first = *members.front().match;
        if (members.size() < 2 && (first.isMessage || first.memberCount > 1))
            continue;
        out.list.push_back({groups.at(members.front().groupId()),
                            out.operations.intern(members.front().known->operations[first.operation]),
                            std::uint32_t(out.members.size()), std::uint32_t(members.size()), first.isMessage});
        for (const KnownMember& member : members)
            out.members.push_back({member.rank, member.match->call});
    }
    return true;
}

} // namespace traceloom
