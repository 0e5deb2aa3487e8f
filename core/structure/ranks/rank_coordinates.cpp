#include "core/structure/ranks/rank_coordinates.h"

#include "core/base/text.h"
#include "core/model/rank_source.h"
#include "core/structure/calls/collectives.h"
#include "core/structure/calls/message_flow.h"
#include "core/structure/ranks/rank_numbering.h"

#include <set>

namespace traceloom {
namespace {

using Places = std::vector<Coordinates>; // by the rank's position

// As device meshes, Megatron and the servers describe their groups, without separators.
constexpr std::array<std::pair<std::string_view, Parallelism>, 15> groupWords{
    {{"dp", Parallelism::Replica},
     {"ddp", Parallelism::Replica},
     {"fsdp", Parallelism::Replica},
     {"data", Parallelism::Replica},
     {"dataparallel", Parallelism::Replica},
     {"pp", Parallelism::Stage},
     {"pipe", Parallelism::Stage},
     {"pipeline", Parallelism::Stage},
     {"pipelineparallel", Parallelism::Stage},
     {"tp", Parallelism::Tensor},
     {"tensor", Parallelism::Tensor},
     {"tensorparallel", Parallelism::Tensor},
     {"ep", Parallelism::Expert},
     {"expert", Parallelism::Expert},
     {"expertparallel", Parallelism::Expert}}};

// "tensorparallel" for "TENSOR_MODEL_PARALLEL_GROUP", and "dp" for "mesh_dp".
std::string essenceOf(std::string_view description)
{
    std::string letters = lettersOf(description.substr(0, description.find(':')));
    for (const std::string_view filler : {"mesh", "model", "group"}) {
        if (const std::size_t at = letters.find(filler); at != std::string::npos)
            letters.erase(at, filler.size());
    }
    return letters;
}

std::optional<int> placeIn(const ProcessGroup& group, const JobRank& rank)
{
    const auto found = std::ranges::find(group.members, rank.number - rank.worldBase);
    return found != group.members.end() ? std::optional(int(found - group.members.begin())) : std::nullopt;
}

Coordinates placeByGroups(const JobRank& rank)
{
    Coordinates place;
    std::optional<int> replicate;
    std::optional<int> shard;
    int shardCount = 1;
    for (const std::vector<ProcessGroup>* groups : {&rank.data->info.groups, &rank.digest->calls.groups}) {
        for (const ProcessGroup& group : *groups) {
            const std::string essence = essenceOf(group.description);
            const auto word =
                std::ranges::find_if(groupWords, [&](const auto& entry) { return entry.first == essence; });
            if (word != groupWords.end() && !place[word->second])
                place[word->second] = placeIn(group, rank);
            if (essence == "dpreplicate" || essence == "replicate")
                replicate = placeIn(group, rank);
            if (essence == "dpshard" || essence == "shard") {
                shard = placeIn(group, rank);
                shardCount = group.size;
            }
        }
    }
    // Hybrid sharding divides the replicas twice.
    if (replicate || shard)
        place[Parallelism::Replica] = int(std::int64_t(replicate.value_or(0)) * shardCount + shard.value_or(0));
    return place;
}

Places placesByNames(const Job& job)
{
    std::vector<NamedPlace> named;
    for (const JobRank& rank : job.ranks) {
        const RankInfo& info = rank.data->info;
        named.push_back(info.sharesFile || info.files.empty() ? NamedPlace()
                                                              : placeInName(pathFromText(info.files.front())));
    }
    Places places(named.size());
    for (const Parallelism axis : allAxes) {
        const bool varies = std::ranges::any_of(
            named, [&](const NamedPlace& own) { return own.coordinates[axis] != named.front().coordinates[axis]; });
        for (std::size_t i = 0; i < named.size(); ++i)
            places[i][axis] = varies || named[i].isCertain ? named[i].coordinates[axis] : std::nullopt;
    }
    return places;
}

// A rank's stage is its place in the group of its sends. Where no group says it, or all ranks share one, ranks that
// are chained by messages are a pipeline in the order of their numbers.
Places placesByMessages(const Job& job)
{
    Places places(job.ranks.size());
    // MPI's messages go to neighbours in any direction.
    if (const RankCalls& calls = job.ranks.front().digest->calls;
        !job.collectives || (calls.areOnHost && !calls.lackGroups) || !messagesFlowInTurn(job))
        return places;
    bool isDeclared = false;
    for (std::size_t i = 0; i < job.ranks.size(); ++i) {
        const RankCalls& own = job.ranks[i].digest->calls;
        const auto message = std::ranges::find_if(
            own.calls, [](const Call& call) { return call.kind != CallKind::Collective && call.group != noGroup; });
        if (message != own.calls.end() && own.groups[message->group].size != job.ranks[i].data->info.worldSize)
            isDeclared |=
                (places[i][Parallelism::Stage] = placeIn(own.groups[message->group], job.ranks[i])).has_value();
    }
    std::set<std::pair<std::uint32_t, std::uint32_t>> links;
    for (const Collective& collective : isDeclared ? std::span<const Collective>() : std::span(job.collectives->list)) {
        const std::span<const CallRef> members = job.collectives->membersOf(collective);
        if (job.collectives->groups[collective.group].mayHideRanks)
            return places;
        if (collective.isMessage)
            links.insert(std::minmax(members[0].rank, members[1].rank));
    }
    for (const auto& [earlier, later] : links) {
        const int stage = *(places[earlier][Parallelism::Stage] = places[earlier][Parallelism::Stage].value_or(0));
        places[later][Parallelism::Stage] = std::max(stage + 1, places[later][Parallelism::Stage].value_or(0));
    }
    return places;
}

Coordinates placeByLayout(std::span<const std::pair<Parallelism, int>> sizes, int number)
{
    Coordinates place;
    for (const auto& [axis, size] : sizes) {
        place[axis] = number % size;
        number /= size;
    }
    return number == 0 ? place : Coordinates();
}

} // namespace

std::optional<std::vector<std::pair<Parallelism, int>>> parseLayout(std::string_view text)
{
    std::vector<std::pair<Parallelism, int>> sizes;
    for (std::string_view part : text.empty() ? std::vector<std::string_view>() : split(text, ',')) {
        part = trimmed(part);
        const auto word = std::ranges::find(axisWords, toLower(part.substr(0, 2)));
        const std::optional<std::int64_t> size = word != axisWords.end() ? parseInteger(part.substr(2)) : std::nullopt;
        const auto axis = Parallelism(word - axisWords.begin());
        if (!size || *size < 1 || *size > 10'000'000 ||
            std::ranges::count(sizes, axis, &std::pair<Parallelism, int>::first) > 0)
            return std::nullopt;
        sizes.emplace_back(axis, int(*size));
    }
    return sizes;
}

void placeRanks(Job& job)
{
    const auto sizes = parseLayout(job.settings.layout).value_or(std::vector<std::pair<Parallelism, int>>());
    const Places byNames = placesByNames(job);
    const Places byMessages = placesByMessages(job);
    const bool hasReplicas = std::ranges::any_of(job.ranks, &JobRank::worldBase);
    std::set<int> bases;
    for (const JobRank& rank : job.ranks)
        bases.insert(rank.worldBase);
    std::vector<int> beyond;
    for (std::size_t i = 0; i < job.ranks.size(); ++i) {
        JobRank& rank = job.ranks[i];
        Coordinates replica;
        if (hasReplicas)
            replica[Parallelism::Replica] = int(std::distance(bases.begin(), bases.find(rank.worldBase)));
        const std::array<std::pair<const char*, Coordinates>, 6> sources{
            {{"the setting layout", placeByLayout(sizes, rank.number)},
             {"metadata", rank.data->info.coordinates},
             {"file name", byNames[i]},
             {"repeated rank numbers", replica},
             {"process groups", placeByGroups(rank)},
             {"messages", byMessages[i]}}};
        if (!sizes.empty() && sources.front().second.isEmpty())
            beyond.push_back(rank.number);
        rank.coordinates = {};
        rank.coordinatesSource.clear();
        for (const auto& [name, place] : sources) {
            const Coordinates before = rank.coordinates;
            for (const Parallelism axis : allAxes)
                rank.coordinates[axis] = before[axis] ? before[axis] : place[axis];
            if (rank.coordinates != before)
                rank.coordinatesSource.append(before.isEmpty() ? "" : ", ").append(name);
        }
    }
    std::erase_if(job.diagnostics, [](const Diagnostic& entry) { return entry.code == "layout-too-small"; });
    if (!beyond.empty())
        job.diagnostics.push_back(
            {Severity::Warning, "layout-too-small",
             "The setting layout is too small to include " + ranksText(beyond) + ", and does not apply there.",
             std::ssize(beyond)});
}

} // namespace traceloom
