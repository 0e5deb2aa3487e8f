#include "core/analysis/engine/declare.h"
#include "core/analysis/idle/stream_columns.h"

namespace traceloom {
namespace {

constexpr Parameter kernelWait{"kernel_wait_us", "Normal kernel gap", Parameter::Kind::Micros, "30",
                               "A shorter gap before queued work counts as the normal gap between kernels"};
const std::vector<std::string> idleCategories{"host_wait", "kernel_wait", "other"};

// visit(stream, the work after the gap, the gap's length, its position among the categories)
template <class Visit>
void forEachStreamGap(const ScopedRank& scoped, const Streams& streams, const Parameters& parameters, Visit visit)
{
    const Rank& rank = scoped.rank();
    const Nanos usualGap = parameters.time(kernelWait);
    const std::size_t captures = rank.capture.empty() ? 1 : std::ranges::max(rank.capture) + 1;
    std::vector<std::optional<Nanos>> latestEnds(streams.size() * captures);
    scoped.forEachWork([&](SliceId work, TimeRange range) {
        std::optional<Nanos>& latest = latestEnds[streams.of(work) * captures + rank.captureOf(work)];
        if (latest && range.start > *latest) {
            const SliceId launch = rank.launch[work];
            const Nanos gap = range.start - *latest;
            visit(streams.of(work), work, gap,
                  launch != noSlice && rank.start[launch] > *latest ? 0
                  : gap < usualGap                                  ? 1
                                                                    : 2);
        }
        latest = std::max(latest.value_or(range.end), range.end);
    });
}

struct IdleRow : StreamRow {
    std::string cause;
    Total idle;
    std::optional<double> share;
};

std::vector<IdleRow> idleTimeOf(const ScopedRank& scoped, const Parameters& parameters)
{
    const Streams& streams = scoped.rank().meaning.streams;
    std::vector<std::array<Total, 3>> sums(streams.size());
    forEachStreamGap(scoped, streams, parameters,
                     [&](StreamId stream, SliceId, Nanos gap, int category) { sums[stream][category] += gap; });
    std::vector<IdleRow> rows;
    for (StreamId stream = 0; stream < streams.size(); ++stream) {
        const auto& own = sums[stream];
        for (std::size_t category = 0; category < own.size(); ++category) {
            if (own[category] > 0)
                rows.push_back({streamRowOf(scoped, streams[stream]), idleCategories[category], own[category],
                                ratioOf(own[category], own[0] + own[1] + own[2])});
        }
    }
    return rows;
}

Matches workAfterGaps(const ScopedRank& scoped, const RowRequest& request)
{
    const Streams& streams = scoped.rank().meaning.streams;
    const std::vector<bool> isWanted = wantedStreams(streams, request.filter);
    Matches found;
    forEachStreamGap(scoped, streams, request.parameters, [&](StreamId stream, SliceId work, Nanos, int category) {
        if (isWanted[stream] && request.filter.wants("idle_category", idleCategories[category]))
            found.slices.push_back(work);
    });
    return found;
}

std::string idleCategoryLabel(std::string_view category)
{
    return category == "host_wait"     ? "Waiting for the CPU"
           : category == "kernel_wait" ? "Between kernels"
                                       : "Other waits";
}

} // namespace

Analysis idleTimeBreakdownAnalysis()
{
    using R = IdleRow;
    return AnalysisOf<R>{
        .about = {"idle_time_breakdown",
                  "Idle time by cause",
                  "Idle gaps on each stream: waiting for the CPU, normal gaps between kernels, and other waits.",
                  {"No stream has a gap in this scope.", Recording::Streams}},
        .columns = {{&R::rank, rankColumn},
                    {&R::device, deviceColumn},
                    {&R::stream, streamColumn},
                    {&R::cause, "idle_category", "Cause", Unit::Text, idleCategoryLabel},
                    {&R::idle, "idle_us", "Idle", Unit::Time},
                    {&R::share, "idle_ratio", "Share", Unit::Ratio}},
        .parameters = {&kernelWait},
        .rows = storedOfEachRank(idleTimeOf),
        .page = {Topic::Idle, "Causes",
                 "A stream that waits for the CPU needs fewer or earlier launches. Other waits are for an event, "
                 "such as one on another stream."},
        .keys = {&R::rank, &R::device, &R::stream, &R::cause},
        .bars = {{"By stream, all ranks",
                  {&R::stream},
                  &R::idle,
                  {Swatch::Operator, Swatch::Counter, Swatch::OtherHost},
                  &R::cause,
                  idleCategories}},
        .slicesOf = workAfterGaps};
}

} // namespace traceloom
