#include "core/analysis/engine/declare.h"
#include "core/analysis/engine/level_stats.h"
#include "core/analysis/idle/stream_columns.h"
#include "core/base/intervals.h"

namespace traceloom {
namespace {

constexpr Parameter queueLimit{"queue_limit", "Queue limit", Parameter::Kind::Count, "1024",
                               "The length at which a stream's queue is full, and launches block"};

// visit(work, the part of its time in the queue that is in scope). A range holds the queue, not the work.
template <class Visit>
void forEachQueued(const ScopedRank& scoped, Visit visit)
{
    const Rank& rank = scoped.rank();
    for (const SliceId work : rank.work) {
        if (const TimeRange range = queuedRange(rank, work).clipped(scoped.range());
            range.length() > 0 && scoped.hasStep(rank.step[work]))
            visit(work, range);
    }
}

std::vector<Level> queuesOf(const ScopedRank& scoped, const Streams& streams)
{
    std::vector<Level> queues(streams.size());
    forEachQueued(scoped, [&](SliceId work, TimeRange range) { queues[streams.of(work)].add(range, 1); });
    return queues;
}

Intervals timeAtLeast(Level& queue, double length)
{
    std::vector<TimeRange> ranges;
    queue.forEachStretch([&](TimeRange range, double sum) {
        if (sum >= length)
            ranges.push_back(range);
    });
    return Intervals(std::move(ranges));
}

struct QueueRow : StreamRow {
    Nanos active = 0;
    double mean = 0;
    std::int64_t peak = 0;
};

std::vector<QueueRow> queueLevelsOf(const ScopedRank& scoped)
{
    const Streams& streams = scoped.rank().meaning.streams;
    std::vector<Level> queues = queuesOf(scoped, streams);
    std::vector<QueueRow> rows;
    for (StreamId stream = 0; stream < streams.size(); ++stream) {
        if (const LevelStats stats = statsOf(queues[stream]); stats.active > 0)
            rows.push_back({streamRowOf(scoped, streams[stream]), stats.active, stats.mean, std::int64_t(stats.peak)});
    }
    return rows;
}

Nanos spanOfStarts(const ScopedRank& scoped)
{
    TimeRange starts = TimeRange::nothing();
    scoped.forEachSlice([&](SliceId slice, TimeRange range) {
        if (scoped.rank().role(slice) != Role::Instant)
            starts = starts.united({range.start, range.start});
    });
    return starts.length();
}

struct BlockedRow : StreamRow {
    Nanos blocked = 0;
    std::optional<double> share;
};

std::vector<BlockedRow> blockedTimeOf(const ScopedRank& scoped, const Parameters& parameters)
{
    const Streams& streams = scoped.rank().meaning.streams;
    std::vector<Level> queues = queuesOf(scoped, streams);
    std::vector<BlockedRow> rows;
    std::optional<Nanos> span;
    for (StreamId stream = 0; stream < streams.size(); ++stream) {
        const Nanos blocked =
            timeAtLeast(queues[stream], double(parameters.count(queueLimit))).lengthWithin(TimeRange::everything());
        if (blocked == 0)
            continue;
        span = span ? span : spanOfStarts(scoped);
        rows.push_back({streamRowOf(scoped, streams[stream]), blocked, ratioOf(blocked, *span)});
    }
    return rows;
}

// The work that stands in its queue while that has some length; with none given, its greatest.
Matches workInLongQueue(const ScopedRank& scoped, const RowFilter& filter, std::optional<double> length)
{
    const Streams& streams = scoped.rank().meaning.streams;
    const std::vector<bool> isWanted = wantedStreams(streams, filter);
    std::vector<Level> queues = queuesOf(scoped, streams);
    std::vector<Intervals> times(streams.size());
    for (StreamId stream = 0; stream < streams.size(); ++stream) {
        if (isWanted[stream])
            times[stream] = timeAtLeast(queues[stream], length ? *length : statsOf(queues[stream]).peak);
    }
    Matches found;
    forEachQueued(scoped, [&](SliceId work, TimeRange range) {
        if (times[streams.of(work)].lengthWithin(range) > 0)
            found.slices.push_back(work);
    });
    return found;
}

} // namespace

Analysis queueLengthLevelsAnalysis()
{
    using R = QueueRow;
    return AnalysisOf<R>{
        .about = {"queue_length_levels", "Queue length",
                  "How much work waits on each stream between its launch and its start.", noLaunches},
        .columns = {{&R::rank, rankColumn},
                    {&R::device, deviceColumn},
                    {&R::stream, streamColumn},
                    {&R::active, "active_us", "Not empty", Unit::Time},
                    {&R::mean, "mean_length", "Mean", Unit::Quantity},
                    {&R::peak, "peak_length", "Peak", Unit::Count}},
        .rows = ofEachRank(queueLevelsOf),
        .page = {Topic::Idle, "Queues",
                 "A queue near zero means that the CPU barely keeps up; expand a rank to see it over time."},
        .keys = {&R::rank, &R::device, &R::stream},
        .bars = {{.title = "Longest queue",
                  .by = {&R::stream},
                  .value = &R::peak,
                  .swatches = {Swatch::Counter},
                  .takesHighest = true}},
        .slicesOf = [](const ScopedRank& scoped, const RowRequest& request) {
            return workInLongQueue(scoped, request.filter, std::nullopt);
        }};
}

Analysis blockedOnFullQueueAnalysis()
{
    using R = BlockedRow;
    return AnalysisOf<R>{
        .about = {"blocked_on_full_queue",
                  "Time on a full queue",
                  "How long each stream's queue is full, so that further launches block the CPU.",
                  {"No stream's queue reaches the limit in this scope.", Recording::Queues}},
        .columns = {{&R::rank, rankColumn},
                    {&R::device, deviceColumn},
                    {&R::stream, streamColumn},
                    {&R::blocked, "blocked_us", "Blocked", Unit::Time},
                    {&R::share, "blocked_ratio", "Share of the trace", Unit::Ratio}},
        .parameters = {&queueLimit},
        .rows = ofEachRank(blockedTimeOf),
        .page = {Topic::Idle, "Full queues",
                 "While a queue is full the CPU thread is blocked, and cannot launch work on other streams."},
        .keys = {&R::rank, &R::device, &R::stream},
        .bars = {{"Blocked", {&R::rank, &R::stream}, &R::blocked, {Swatch::Counter}}},
        .slicesOf = [](const ScopedRank& scoped, const RowRequest& request) {
            return workInLongQueue(scoped, request.filter, double(request.parameters.count(queueLimit)));
        }};
}

} // namespace traceloom
