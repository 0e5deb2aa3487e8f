#include "core/layout/lane_layout.h"

#include "core/layout/lane_dealer.h"

#include <algorithm>
#include <map>

namespace traceloom {
namespace {

// Each kind has its own band of lanes, so that kernels keep their height whether or not they are annotated.
class BandDealer {
public:
    explicit BandDealer(const Rank& rank) : m_rank(rank), m_bands(4, LaneDealer(rank)) {}

    std::size_t deal(SliceId slice, std::size_t firstLane = 0, bool isStep = false)
    {
        const Role role = m_rank.role(slice);
        const bool isOnTop = role == Role::DeviceAnnotation || isStep;
        return m_bands[isOnTop                      ? 0
                       : role == Role::DeviceMarker ? 2
                       : role == Role::Instant      ? 3
                                                    : 1]
            .deal(slice, firstLane);
    }

    std::vector<Lane> lanes()
    {
        std::vector<Lane> all;
        for (LaneDealer& band : m_bands)
            band.appendTo(all);
        return all;
    }

private:
    const Rank& m_rank;
    std::vector<LaneDealer> m_bands;
};

std::vector<Lane> lanesOfTrack(const Rank& rank, const Track& track, const std::vector<char>& marksSteps)
{
    BandDealer dealer(rank);
    PlainColumn<std::uint32_t> laneOfChildren(track.end - track.begin);
    for (SliceId slice = track.begin; slice < track.end; ++slice) {
        const SliceId caller = isHostSlice(rank.role(slice)) ? rank.caller(slice) : noSlice;
        const std::uint32_t firstLane = caller != noSlice ? laneOfChildren[caller - track.begin] : 0;
        // A step begins deep inside the profiler's own Python frames. Among them it would push all it holds down.
        const bool isStep = marksSteps[rank.type[slice]] != 0;
        const auto lane = std::uint32_t(dealer.deal(slice, isStep ? 0 : firstLane, isStep));
        laneOfChildren[slice - track.begin] = isStep ? firstLane : lane + 1;
    }
    return dealer.lanes();
}

void sortByStart(const Rank& rank, std::vector<SliceId>& slices)
{
    std::stable_sort(slices.begin(), slices.end(), [&](SliceId a, SliceId b) { return rank.start[a] < rank.start[b]; });
}

// The streams, by device, on which most work comes from launches that fan out over several streams: graph replays.
std::map<std::string, std::vector<TrackId>> replayStreams(const Rank& rank)
{
    constexpr TrackId unseen = ~TrackId(0);
    constexpr TrackId several = unseen - 1;
    PlainColumn<TrackId> trackOfLaunch(rank.size(), unseen);
    const auto forEachLaunch = [&](TrackId index, auto visit) {
        const Track& track = rank.tracks[index];
        for (SliceId slice = track.begin; track.isOnDevice && slice < track.end; ++slice) {
            if (rank.role(slice) == Role::Work)
                visit(rank.launch[slice]);
        }
    };
    for (TrackId index = 0; index < rank.tracks.size(); ++index) {
        forEachLaunch(index, [&](SliceId launch) {
            if (launch != noSlice)
                trackOfLaunch[launch] =
                    trackOfLaunch[launch] == unseen || trackOfLaunch[launch] == index ? index : several;
        });
    }
    std::map<std::string, std::vector<TrackId>> streams;
    for (TrackId index = 0; index < rank.tracks.size(); ++index) {
        std::int64_t balance = 0;
        forEachLaunch(
            index, [&](SliceId launch) { balance += launch != noSlice && trackOfLaunch[launch] == several ? 1 : -1; });
        if (balance > 0)
            streams[rank.tracks[index].process].push_back(index);
    }
    return streams;
}

void packReplayStreams(const Rank& rank, std::vector<LaneGroup>& groups)
{
    constexpr std::size_t fewestWorthPacking = 4;
    std::vector<LaneGroup> packs;
    for (auto& [device, tracks] : replayStreams(rank)) {
        if (tracks.size() < fewestWorthPacking)
            continue;
        std::vector<SliceId> slices;
        for (const TrackId index : tracks) {
            groups[index].isInPack = true;
            for (SliceId slice = rank.tracks[index].begin; slice < rank.tracks[index].end; ++slice)
                slices.push_back(slice);
        }
        sortByStart(rank, slices);
        BandDealer dealer(rank);
        for (const SliceId slice : slices)
            dealer.deal(slice);
        packs.push_back({std::move(tracks), dealer.lanes(), true});
    }
    for (LaneGroup& pack : packs) {
        const auto firstMember = std::find_if(groups.begin(), groups.end(), [&](const LaneGroup& group) {
            return group.tracks.front() == pack.tracks.front();
        });
        groups.insert(firstMember, std::move(pack));
    }
}

std::array<std::vector<SliceId>, 2> hostSummary(const Rank& rank)
{
    std::array<std::vector<SliceId>, 2> lanes;
    const bool hasOperators = std::any_of(rank.types.begin(), rank.types.end(),
                                          [](const SliceType& type) { return type.role == Role::Operator; });
    std::vector<bool> isCovered(rank.size());
    for (SliceId slice = 0; slice < rank.size(); ++slice) {
        const SliceType& type = rank.typeOf(slice);
        const bool counts =
            type.has(Trait::HostCollective) || (hasOperators ? type.role == Role::Operator : isHostSlice(type.role));
        const bool isInside = rank.parent[slice] != noSlice && isCovered[rank.parent[slice]];
        isCovered[slice] = counts || isInside;
        if (type.has(Trait::HostCollective) || (counts && !isInside))
            lanes[type.has(Trait::HostCollective) ? 1 : 0].push_back(slice);
    }
    for (std::vector<SliceId>& slices : lanes)
        sortByStart(rank, slices);
    return lanes;
}

std::array<std::vector<SliceId>, 2> deviceSummary(const Rank& rank)
{
    std::array<std::vector<SliceId>, 2> lanes;
    for (const SliceId slice : rank.work) {
        const WorkClass workClass = rank.typeOf(slice).workClass;
        if (workClass != WorkClass::Other)
            lanes[workClass == WorkClass::Computation ? 0 : 1].push_back(slice);
    }
    return lanes;
}

} // namespace

std::array<std::vector<SliceId>, 2> summarySlices(const Rank& rank)
{
    return rank.work.empty() ? hostSummary(rank) : deviceSummary(rank);
}

LaneLayout layOutLanes(const Rank& rank)
{
    const auto summary = summarySlices(rank);
    LaneLayout layout{{Lane(rank, summary[0]), Lane(rank, summary[1])}};
    const std::vector<char> marksSteps = rank.stepMarkerTypes();
    for (TrackId index = 0; index < rank.tracks.size(); ++index)
        layout.groups.push_back({{index}, lanesOfTrack(rank, rank.tracks[index], marksSteps)});
    packReplayStreams(rank, layout.groups);
    return layout;
}

LaneLayout LaneLayout::filtered(const Rank& rank, std::span<const std::uint8_t> flags, std::uint8_t mask) const
{
    const auto filter = [&](const Lane& lane) {
        std::vector<SliceId> kept;
        for (const SliceId slice : lane.slices()) {
            if ((flags[slice] & mask) != 0)
                kept.push_back(slice);
        }
        return Lane(rank, kept);
    };
    LaneLayout layout{{filter(summary[0]), filter(summary[1])}};
    for (const LaneGroup& group : groups) {
        LaneGroup& copy = layout.groups.emplace_back(LaneGroup{group.tracks, {}, group.isPack, group.isInPack});
        for (const Lane& lane : group.lanes)
            copy.lanes.push_back(filter(lane));
    }
    return layout;
}

} // namespace traceloom
