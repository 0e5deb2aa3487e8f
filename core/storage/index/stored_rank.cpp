#include "core/storage/index/stored_rank.h"

#include "core/model/soundness.h"
#include "core/model/stored_fields.h"

namespace traceloom {

// These tags are format version 3. No tag may get another type or meaning, and no enumerator another number.
static_assert(sizeof(Cluster) == 32 && sizeof(PackedIntegers::Block) == 16 && Rank::blockSize == 128);

struct StoredRank {
    Rank rank;
    std::vector<WholeTrack> tracks;
    std::optional<MemoryHistory> memory;
};

auto fieldsOf(MaybeConst<Arg> auto& it)
{
    return std::tuple(Field{1, it.key}, Field{2, it.text}, Field{3, it.isId}, Field{4, it.isString});
}

auto fieldsOf(MaybeConst<ArgsRef> auto& it)
{
    return std::tuple(Field{1, it.set}, Field{2, it.firstId});
}

auto fieldsOf(MaybeConst<SiblingOverlap> auto& it)
{
    return std::tuple(Field{1, it.slice}, Field{2, it.coveredUntil});
}

auto fieldsOf(MaybeConst<StackTotal> auto& it)
{
    return std::tuple(Field{1, it.name}, Field{2, it.lines}, Field{3, it.total}, Field{4, it.self});
}

auto fieldsOf(MaybeConst<Streams::Stream> auto& it)
{
    return std::tuple(Field{1, it.device}, Field{2, it.name});
}

auto fieldsOf(MaybeConst<Synchronisation> auto& it)
{
    return std::tuple(Field{1, it.marker}, Field{2, it.kind}, Field{3, it.eventRecord}, Field{4, it.eventStream});
}

auto fieldsOf(MaybeConst<Copy> auto& it)
{
    return std::tuple(Field{1, it.work}, Field{2, it.kind}, Field{3, it.gigabytesPerSecond});
}

auto fieldsOf(MaybeConst<AllocationArgs> auto& it)
{
    return std::tuple(Field{1, it.bytes}, Field{2, it.address}, Field{3, it.device}, Field{4, it.deviceType},
                      Field{5, it.allocated}, Field{6, it.reserved});
}

auto fieldsOf(MaybeConst<Meaning> auto& it)
{
    return std::tuple(Field{1, it.calls}, Field{2, it.streams.all}, Field{3, it.streams.ofSlice},
                      Field{4, it.synchronisations}, Field{5, it.copies}, Field{6, it.shapes}, Field{7, it.doubts},
                      Field{8, it.launchIdArg}, Field{9, it.sequenceArg}, Field{10, it.forwardThreadArg},
                      Field{11, it.allocationArgs});
}

auto fieldsOf(MaybeConst<AllocationSite> auto& it)
{
    return std::tuple(Field{1, it.stack}, Field{2, it.name}, Field{3, it.where}, Field{4, it.module});
}

auto fieldsOf(MaybeConst<Allocation> auto& it)
{
    return std::tuple(Field{1, it.bytes}, Field{2, it.address}, Field{3, it.born}, Field{4, it.freed},
                      Field{5, it.site});
}

auto fieldsOf(MaybeConst<Refusal> auto& it)
{
    return std::tuple(Field{1, it.moment}, Field{2, it.bytes}, Field{3, it.freeOnDevice}, Field{4, it.site});
}

auto fieldsOf(MaybeConst<DeviceHistory> auto& it)
{
    return std::tuple(Field{1, it.device}, Field{2, it.times}, Field{3, it.allocated}, Field{4, it.reserved},
                      Field{5, it.allocations}, Field{6, it.refusals}, Field{7, it.tellsAllocations},
                      Field{8, it.hasExpandableSegments}, Field{9, it.trappedAtEnd.bytes},
                      Field{10, it.trappedAtEnd.site});
}

auto fieldsOf(MaybeConst<MemoryHistory> auto& it)
{
    return std::tuple(Field{1, it.texts}, Field{2, it.frameRoles}, Field{3, it.stacks}, Field{4, it.sites},
                      Field{5, it.devices});
}

auto fieldsOf(MaybeConst<StoredRank> auto& it)
{
    return std::tuple(
        Field{1, it.tracks}, Field{2, it.memory}, Field{3, it.rank.start}, Field{4, it.rank.duration},
        Field{5, it.rank.type}, Field{6, it.rank.parent}, Field{7, it.rank.launch}, Field{8, it.rank.step},
        Field{9, it.rank.args}, Field{10, it.rank.origin}, Field{11, it.rank.capture}, Field{12, it.rank.strings},
        Field{13, it.rank.argStore}, Field{14, it.rank.types}, Field{15, it.rank.steps}, Field{16, it.rank.stepMarks},
        Field{17, it.rank.stepMarks.areCounted}, Field{18, it.rank.stepMarks.choice.marker},
        Field{19, it.rank.stepMarks.choice.first}, Field{20, it.rank.flows}, Field{21, it.rank.counters},
        Field{22, it.rank.exchanges}, Field{23, it.rank.stackTotals}, Field{24, it.rank.programs},
        Field{25, it.rank.meaning}, Field{26, it.rank.recorded}, Field{27, it.rank.recorded.steps.areCounted},
        Field{28, it.rank.overlaps}, Field{29, it.rank.work}, Field{30, it.rank.blockEnd}, Field{31, it.rank.extent},
        Field{32, it.rank.instantCount}, Field{33, it.rank.looseFlowEnds}, Field{34, it.rank.info},
        Field{35, it.rank.info.deviceModels});
}

auto fieldsOf(MaybeConst<LaneGroup> auto& it)
{
    return std::tuple(Field{1, it.tracks}, Field{2, it.lanes}, Field{3, it.isPack}, Field{4, it.isInPack});
}

auto fieldsOf(MaybeConst<Stack> auto& it)
{
    return std::tuple(Field{1, it.parent}, Field{2, it.type});
}

auto fieldsOf(MaybeConst<HostSpans::Kind> auto& it)
{
    return std::tuple(Field{1, it.label}, Field{2, it.isBackward});
}

auto fieldsOf(MaybeConst<HostSpans> auto& it)
{
    return std::tuple(Field{1, it.spans.start}, Field{2, it.spans.duration}, Field{3, it.spans.type},
                      Field{4, it.kinds}, Field{5, it.host}, Field{6, it.lanes});
}

auto fieldsOf(MaybeConst<RankLayout> auto& it)
{
    return std::tuple(Field{1, it.lanes.summary}, Field{2, it.lanes.groups}, Field{3, it.coarse.cells},
                      Field{4, it.stacks.stacks}, Field{5, it.stacks.ofSlice}, Field{6, it.stacks.underForward},
                      Field{7, it.hostSpans}, Field{8, it.levels}, Field{9, it.rates}, Field{10, it.labels},
                      Field{11, it.launched}, Field{12, it.flowsByStart}, Field{13, it.flowsByFinish});
}

namespace {

using std::ranges::all_of;

bool areLanesOf(const Rank& rank, std::span<const Lane> lanes)
{
    return all_of(lanes, [&](const Lane& lane) { return lane.isSoundFor(rank); });
}

bool hasSoundLanes(const LaneLayout& layout, const Rank& rank)
{
    const auto isGroup = [&](const LaneGroup& group) {
        return !group.tracks.empty() && std::ranges::max(group.tracks) < rank.tracks.size() &&
               areLanesOf(rank, group.lanes);
    };
    return areLanesOf(rank, layout.summary) && all_of(layout.groups, isGroup);
}

bool hasSoundStacks(const CallStacks& all, const Rank& rank)
{
    for (StackId stack = 1; stack < all.stacks.size(); ++stack) {
        if (all.stacks[stack].parent >= stack || all.stacks[stack].type >= rank.types.size())
            return false;
    }
    return !all.stacks.empty() && all.stacks.front().parent == 0 && all.stacks.front().type == 0 &&
           hasIdsBelow(all.ofSlice, rank.size(), all.stacks.size()) && all.underForward.size() <= rank.size() &&
           hasIdsBelow(all.underForward, all.underForward.size(), all.stacks.size());
}

bool areSpansOf(const HostSpans& own, const Rank& rank)
{
    const Rank& spans = own.spans;
    return spans.duration.size() == spans.start.size() && all_of(spans.start, isInTime) &&
           all_of(spans.duration, [](Nanos length) { return length >= 0 && isInTime(length); }) &&
           hasIdsBelow(spans.type, spans.start.size(), own.kinds.size()) &&
           hasIdsBelow(own.host, spans.start.size(), rank.size()) && areLanesOf(spans, own.lanes);
}

bool hasSoundCounters(const RankLayout& layout, const Rank& rank)
{
    const auto isRateOf = [](const Counter& rate, const Counter& sums) {
        return rate.times.size() == rate.values.size() && rate.times.empty() != sums.isAccumulated &&
               all_of(rate.times, isInTime);
    };
    return std::ranges::equal(layout.rates, rank.counters, isRateOf) && all_of(layout.levels, isSoundCounter);
}

bool isLayoutOf(const RankLayout& layout, const Rank& rank)
{
    const auto isFlow = [&](const Flow& flow) { return std::max(flow.from, flow.to) < rank.size(); };
    return hasSoundLanes(layout.lanes, rank) && layout.coarse.isSound() && hasSoundStacks(layout.stacks, rank) &&
           all_of(layout.hostSpans, [&](const HostSpans& own) { return areSpansOf(own, rank); }) &&
           hasSoundCounters(layout, rank) && layout.labels.size() == rank.types.size() &&
           hasIdsBelow(layout.launched, layout.launched.size(), rank.size()) && all_of(layout.flowsByStart, isFlow) &&
           all_of(layout.flowsByFinish, isFlow);
}

} // namespace

std::string encodeRank(const Rank& rank, RawArrays& raw)
{
    StoredRank stored{rank};
    for (const Track& track : rank.tracks)
        stored.tracks.push_back({track});
    if (rank.memory)
        stored.memory.emplace(*rank.memory);
    Encoder out(nullptr, &raw);
    out.put(stored);
    return std::move(out.bytes);
}

std::string encodeLayout(const RankLayout& layout, RawArrays& raw)
{
    Encoder out(nullptr, &raw);
    out.put(layout);
    return std::move(out.bytes);
}

Rank decodeRank(std::string_view fields, const SharedArray<char>& raw)
{
    auto stored = Decoder(fields, nullptr, &raw).take<StoredRank>();
    stored.rank.tracks.assign(stored.tracks.begin(), stored.tracks.end());
    if (stored.memory)
        stored.rank.memory = std::make_shared<const MemoryHistory>(std::move(*stored.memory));
    if (!isSound(stored.rank))
        throw BadEncoding();
    return std::move(stored.rank);
}

RankLayout decodeLayout(std::string_view fields, const SharedArray<char>& raw, const Rank& rank)
{
    auto layout = Decoder(fields, nullptr, &raw).take<RankLayout>();
    layout.hasLanes = true;
    layout.coarse.extent = rank.extent;
    for (HostSpans& own : layout.hostSpans)
        own.spans.types.assign(own.kinds.size(), {.role = Role::Annotation});
    if (!isLayoutOf(layout, rank))
        throw BadEncoding();
    layout.findExtremes(rank);
    return layout;
}

} // namespace traceloom
