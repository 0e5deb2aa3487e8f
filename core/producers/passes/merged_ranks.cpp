#include "core/producers/passes/merged_ranks.h"

#include "core/base/text.h"

#include <set>
#include <utility>

namespace traceloom {
namespace {

constexpr std::int64_t highestRank = 1'000'000'000;

using Numbers = std::vector<std::optional<int>>;
using Candidates = std::optional<std::vector<std::int64_t>>; // ascending; none if any number will do

bool areAllDifferent(const Numbers& numbers)
{
    const std::set<std::optional<int>> all(numbers.begin(), numbers.end());
    return all.size() == numbers.size() && !all.contains(std::nullopt);
}

// Tools that merge traces often put "rank 3" into the names of its processes.
std::optional<int> numberInNames(RankBuilder* part)
{
    for (const Track& track : part->tracks()) {
        if (const std::optional<int> number =
                numberAfter("rank", toLower(track.process + " " + track.processName + " " + track.processLabel)))
            return number;
    }
    return std::nullopt;
}

// A rank is a member of every group that its calls name.
Candidates candidatesOf(RankBuilder* part)
{
    const Rank& rank = part->draft();
    Candidates shared;
    std::vector<bool> isSeen(rank.argStore.setCount());
    part->forEachRow([&](SliceId row, TrackId) {
        if (isSeen[rank.args[row].set])
            return;
        isSeen[rank.args[row].set] = true;
        const std::string text = rank.arg(row, "Process Group Ranks").value_or("");
        std::vector<std::int64_t> members = integersIn(mentions(text, "...") ? "" : text);
        std::ranges::sort(members);
        if (members.empty() || members.front() < 0 || members.back() >= highestRank)
            return;
        if (shared)
            std::erase_if(*shared, [&](std::int64_t own) { return !std::ranges::binary_search(members, own); });
        else
            shared = std::move(members);
    });
    return shared;
}

// The surest first. The others take the lowest number that is left to them, from `first` on if they can.
Numbers dealNumbers(std::span<const Candidates> candidates, int first)
{
    Numbers numbers(candidates.size());
    std::set<std::int64_t> taken;
    int next = first;
    for (const bool wantsSure : {true, false}) {
        for (std::size_t i = 0; i < candidates.size(); ++i) {
            const Candidates& own = candidates[i];
            if ((own && own->size() == 1) != wantsSure)
                continue;
            while (taken.contains(next))
                ++next;
            const auto cost = [&](std::int64_t number) { return std::pair(taken.contains(number), number < first); };
            if (!own || !own->empty())
                taken.insert(*(numbers[i] = own ? int(std::ranges::min(*own, {}, cost)) : next));
        }
    }
    return numbers;
}

// The group at the same place in a mesh, for another rank. None if the members are not evenly spaced.
std::optional<ProcessGroup> counterpartOf(ProcessGroup group, int number, int worldSize)
{
    const auto size = std::ssize(group.members);
    const std::int64_t stride = size > 1 ? std::int64_t(group.members[1]) - group.members[0] : 0;
    if (stride <= 0 || worldSize % (stride * size) != 0 ||
        std::ranges::adjacent_find(group.members, [&](std::int64_t a, std::int64_t b) { return b - a != stride; }) !=
            group.members.end())
        return std::nullopt;
    for (std::int64_t place = 0; place < size; ++place)
        group.members[std::size_t(place)] = int(number + (place - number / stride % size) * stride);
    return group;
}

// The header lists one rank's groups. Kernels name their own, but gloo's calls do not. True if any was guessed.
bool replaceForeignGroups(RankBuilder& part, int number)
{
    RankInfo& info = part.info();
    const bool hasDevice = std::ranges::any_of(part.rolesOfTracks(), [](Roles own) { return isOnDevice(own); });
    bool isGuessed = false;
    for (ProcessGroup& group : std::exchange(info.groups, {})) {
        if (group.members.empty() || std::ranges::count(group.members, number) > 0) {
            info.groups.push_back(std::move(group));
        } else if (std::optional<ProcessGroup> own = counterpartOf(group, number, info.worldSize.value_or(1));
                   own && !hasDevice) {
            info.groups.push_back(std::move(*own));
            isGuessed = true;
        }
    }
    return isGuessed;
}

} // namespace

std::optional<int> numberAfter(std::string_view label, std::string_view text)
{
    const std::vector<std::int64_t> numbers = integersIn(text.substr(std::min(text.find(label), text.size())));
    return !numbers.empty() && numbers.front() > -10'000'000 && numbers.front() < 10'000'000
               ? std::optional(std::abs(int(numbers.front())))
               : std::nullopt;
}

std::string numberMergedRanks(std::span<RankBuilder* const> parts, std::optional<int> rankOfHeader)
{
    std::string byOrder = "They are numbered in their order in the file, which may not be the real order.";
    std::string source = "Rank numbers are taken from the process names.";
    Numbers numbers(parts.size());
    std::ranges::transform(parts, numbers.begin(), numberInNames);
    if (!areAllDifferent(numbers)) {
        std::vector<Candidates> candidates(parts.size());
        std::ranges::transform(parts, candidates.begin(), candidatesOf);
        if (!rankOfHeader && std::ranges::none_of(candidates, [](const Candidates& own) { return own.has_value(); }))
            return byOrder;
        // The header may be that of any of them.
        numbers = dealNumbers(candidates, rankOfHeader.value_or(0) / int(parts.size()) * int(parts.size()));
        if (!areAllDifferent(numbers))
            return byOrder;
        const bool areSure = std::ranges::all_of(candidates, [](const auto& own) { return own && own->size() == 1; });
        source = areSure ? "Rank numbers are derived from the process groups." : byOrder;
    }
    bool isGuessed = false;
    for (std::size_t i = 0; i < parts.size(); ++i) {
        parts[i]->info().declaredRank = numbers[i];
        isGuessed |= replaceForeignGroups(*parts[i], numbers[i].value_or(0));
    }
    return source + (isGuessed ? " The file lists the process groups of one rank only; the other ranks' groups are "
                                 "assumed to follow the same pattern."
                               : "");
}

} // namespace traceloom
