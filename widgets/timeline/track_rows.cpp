#include "widgets/timeline/track_rows.h"

#include "widgets/support/qt_text.h"
#include "widgets/timeline/main_threads.h"

#include <QObject>

namespace traceloom {
namespace {

constexpr int counterHeight = 38;
constexpr int leastRowHeight = TimelineRow::usualPitch + 2 * TimelineRow::padding;

// The profiler's own markers lie before and after everything that can be shown.
bool liesOutside(const Rank& rank, const Track& track)
{
    const SliceId first = rank.firstFrom(track, rank.extent.start);
    return first == track.end || rank.start[first] > rank.extent.end;
}

std::vector<TimelineRow> hostSpanRows(const JobRank& rank, const Arrangement& arrangement)
{
    const std::array titles{QObject::tr("Annotations on the GPU"), QObject::tr("Modules on the GPU")};
    std::vector<TimelineRow> rows;
    for (std::size_t index = 0; arrangement.showsHostSpans && index < titles.size(); ++index) {
        TimelineRow row{TimelineRow::Kind::HostSpans,
                        &rank,
                        index,
                        {rank.number, index == 0 ? "annotations" : "modules"},
                        titles[index]};
        if (row.hostSpans().lanes.empty())
            continue;
        fitToLanes(row, row.hostSpans().lanes.size(), !arrangement.collapsedTracks.contains(row.key));
        rows.push_back(std::move(row));
    }
    return rows;
}

// The innermost of them keeps its height, since it names the loop.
void thinLastingFrames(TimelineRow& row)
{
    constexpr std::size_t fewestWorthIt = 3;
    const Rank& rank = *row.rank->data;
    const std::span<const Lane> lanes = row.lanes();
    const auto holdsFrames = [&](const Lane& lane) { return rank.role(lane.slices().front()) == Role::PythonFrame; };
    const auto first = std::ranges::find_if(lanes, holdsFrames);
    const auto end = std::find_if_not(first, lanes.end(), [&](const Lane& lane) {
        return holdsFrames(lane) && rank.duration[lane.slices().front()] > rank.extent.length() / 10 * 9;
    });
    if (!row.isOpen || std::size_t(end - first) <= fewestWorthIt || end == lanes.end())
        return;
    row.firstThinLane = std::size_t(first - lanes.begin());
    row.thinLaneCount = std::size_t(end - first) - 1;
    row.height = row.laneTop(lanes.size()) + TimelineRow::padding;
}

TimelineRow trackRow(const JobRank& rank, std::size_t index, const Arrangement& arrangement)
{
    const LaneGroup& group = rank.layout->lanes.groups[index];
    const Track& track = rank.data->tracks[group.tracks.front()];
    TimelineRow row{TimelineRow::Kind::Track, &rank, index};
    row.key = group.isPack ? RowKey{rank.number, "replays " + track.process} : keyOfTrack(rank.number, track);
    row.title = printableText(track.title);
    if (group.isPack)
        row.title = row.title.section(" · ", 0, 0) + QObject::tr(" · %1 graph streams").arg(group.tracks.size());
    fitToLanes(row, group.lanes.size(), !arrangement.collapsedTracks.contains(row.key));
    thinLastingFrames(row);
    return row;
}

TimelineRow counterRow(const JobRank& rank, std::size_t index, const Arrangement& arrangement)
{
    const Counter& counter = rank.layout->counter(*rank.data, index);
    const std::string name = counter.owner + counter.name;
    TimelineRow row{TimelineRow::Kind::Counter,
                    &rank,
                    index,
                    {rank.number, "counter " + counter.process + name},
                    printableText(name)};
    // Queues and bandwidths are many, so they begin folded, and their key in the set unfolds them.
    row.isOpen =
        arrangement.collapsedTracks.contains(row.key) == (index >= rank.data->counters.size() || counter.isAccumulated);
    row.height = row.isOpen ? counterHeight : leastRowHeight;
    return row;
}

void append(std::vector<TimelineRow>& rows, std::vector<TimelineRow> more)
{
    std::ranges::move(more, std::back_inserter(rows));
}

// Behind a row that stands for them, unless that would save no room.
std::vector<TimelineRow> asGroup(std::vector<TimelineRow> members, const RowKey& key, std::string_view noun,
                                 const Arrangement& arrangement)
{
    constexpr std::size_t mostNamed = 12;
    if (members.empty() || (members.size() == 1 && members.front().height <= counterHeight))
        return members;
    std::vector<TimelineRow> rows{{.kind = TimelineRow::Kind::Group,
                                   .rank = members.front().rank,
                                   .key = key,
                                   .title = toQt(counted(std::ssize(members), noun)),
                                   .height = leastRowHeight,
                                   .isOpen = arrangement.collapsedTracks.contains(key)}};
    for (const TimelineRow& member : std::span(members).first(std::min(members.size(), mostNamed)))
        rows.front().note += (rows.front().note.empty() ? "" : ",  ") + member.title.toStdString();
    for (TimelineRow& member : members)
        member.isInGroup = true;
    if (rows.front().isOpen)
        append(rows, std::move(members));
    return rows;
}

} // namespace

void fitToLanes(TimelineRow& row, std::size_t laneCount, bool isOpen)
{
    row.isOpen = isOpen;
    const auto lanes = int(laneCount);
    row.lanePitch = row.isOpen ? TimelineRow::usualPitch : std::clamp(TimelineRow::usualPitch / lanes, 1, 6);
    row.height = std::max(lanes * row.lanePitch + 2 * TimelineRow::padding, leastRowHeight);
}

std::vector<TimelineRow> trackRowsOf(const JobRank& rank, const Arrangement& arrangement, bool foldsMinor)
{
    std::vector<TimelineRow> rows = hostSpanRows(rank, arrangement);
    std::vector<TimelineRow> threads;
    std::vector<TimelineRow> otherThreads;
    const std::vector<LaneGroup>& groups = rank.layout->lanes.groups;
    const std::vector<bool> isMinor =
        foldsMinor && !groups.empty() ? findMinorThreads(*rank.data) : std::vector<bool>(rank.data->tracks.size());
    for (std::size_t index = 0; index < groups.size(); ++index) {
        const TrackId id = groups[index].tracks.front();
        const Track& track = rank.data->tracks[id];
        const bool isPackedAway = arrangement.unpacksReplays ? groups[index].isPack : groups[index].isInPack;
        if (!isPackedAway && (track.isOnDevice || !arrangement.showsGpuOnly) && !liesOutside(*rank.data, track))
            (track.isOnDevice ? rows
             : isMinor[id]    ? otherThreads
                              : threads)
                .push_back(trackRow(rank, index, arrangement));
    }
    // The thread that marks the steps is the main one.
    if (const std::vector<StepMark>& marks = rank.data->stepMarks.marks;
        !threads.empty() && !marks.empty() && marks.front().slice != noSlice) {
        const TrackId main = rank.data->trackOf(marks.front().slice);
        std::stable_partition(threads.begin(), threads.end(),
                              [&](const TimelineRow& row) { return row.tracks().front() == main; });
    }
    std::vector<TimelineRow> counters;
    std::vector<TimelineRow> ofThreads; // there can be hundreds
    for (std::size_t index = 0; index < rank.layout->counters.size(); ++index) {
        TimelineRow row = counterRow(rank, index, arrangement);
        if (!arrangement.showsGpuOnly || row.title.startsWith("GPU"))
            (row.counter().owner.empty() ? counters : ofThreads).push_back(std::move(row));
    }
    // Without a model that runs, the counters may be what the trace was recorded for.
    if (foldsMinor && (rank.data->hasWork() || std::ranges::any_of(rank.data->types, &SliceType::isOperator))) {
        append(counters, std::exchange(ofThreads, {}));
        counters = asGroup(std::move(counters), keyOfCounters(rank.number), "counter", arrangement);
    }
    // Counters stand before the threads, where deep stacks cannot push them out of sight.
    append(rows, std::move(counters));
    append(rows, std::move(threads));
    append(rows, asGroup(std::move(otherThreads), keyOfOtherThreads(rank.number), "other thread", arrangement));
    append(rows, std::move(ofThreads));
    return rows;
}

} // namespace traceloom
