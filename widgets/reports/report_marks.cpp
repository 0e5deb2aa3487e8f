#include "widgets/reports/report_marks.h"

#include "core/storage/views/slice_address.h"
#include "widgets/reports/report_verdict.h"
#include "widgets/support/qt_text.h"
#include "widgets/timeline/main_threads.h"
#include "widgets/timeline/painting/mark_notes.h"
#include "widgets/timeline/painting/timeline_figure.h"

namespace traceloom {
namespace {

// A mark holds only times, but one that was set on a slice has exactly that slice's. Of several, the innermost.
std::optional<SliceRef> markedSlice(const Mark& mark, const Inputs& inputs)
{
    if (mark.range.length() == 0)
        return std::nullopt;
    std::optional<SliceRef> found;
    for (const JobRank* rank : ranksIn(inputs.scope, *inputs.job)) {
        const std::vector<SliceId> slices =
            rank->hasDetail() ? slicesSpanning(*rank, mark.range) : std::vector<SliceId>();
        if (slices.empty())
            continue;
        if (found)
            return std::nullopt; // it could be either rank's
        found = {rank->number, slices.back()};
    }
    return found;
}

QString itemHtml(const Mark& mark, std::optional<SliceRef> slice, const Job& job)
{
    QString what;
    if (slice) {
        const JobRank& rank = *job.findRank(slice->rank);
        const std::string& label = rank.layout->labels[rank.data->type[slice->slice]];
        what = (label == mark.note ? "" : htmlText(label, 80) + ", ") + QObject::tr("rank %1, ").arg(rank.number);
    }
    return "<li>" + htmlText(mark.note) + " <span class=muted>(" + what + timeTextOf(mark, job) + ")</span>\n";
}

// Threads are tall, so they are drawn only if one of their slices is marked.
Arrangement showing(std::span<const SliceRef> slices, Arrangement arrangement, const Job& job)
{
    arrangement.showsGpuOnly = true;
    arrangement.pinned.clear();
    arrangement.filter.clear();
    std::erase_if(arrangement.expandedRanks, [&](int number) {
        return !slices.empty() || job.findRank(number) == nullptr || !job.findRank(number)->data->hasDeviceWork();
    });
    for (const SliceRef& marked : slices) {
        const Rank& rank = *job.findRank(marked.rank)->data;
        const TrackId track = rank.trackOf(marked.slice);
        arrangement.expandedRanks.insert(marked.rank);
        arrangement.showsGpuOnly &= rank.tracks[track].isOnDevice;
        if (findMinorThreads(rank)[track])
            arrangement.collapsedTracks.insert(keyOfOtherThreads(marked.rank)); // which unfolds them
    }
    return arrangement;
}

} // namespace

std::vector<ReportPiece> markPieces(const ReportRequest& request, std::optional<std::int64_t> straggler)
{
    TimelineState state = request.timeline;
    if (state.marks.empty())
        return {};
    const Job& job = *request.inputs.job;
    std::ranges::stable_sort(state.marks, {}, [](const Mark& mark) { return mark.range.start; });
    QString list;
    TimeRange extent = TimeRange::nothing();
    std::vector<SliceRef> slices;
    std::vector wantedRanks{straggler};
    for (std::size_t i = 0; i < state.marks.size(); ++i) {
        Mark& mark = state.marks[i];
        const std::optional<SliceRef> slice = markedSlice(mark, request.inputs);
        if (slice) {
            slices.push_back(*slice);
            wantedRanks.emplace_back(slice->rank);
        }
        list += itemHtml(mark, slice, job);
        mark.note = std::to_string(i + 1);
        extent = extent.united(mark.range);
    }
    if (!state.viewport || state.viewport->range().clipped(extent) != extent)
        state.viewport = wholeViewport(job.drawnExtent());
    state.arrangement = showing(slices, std::move(state.arrangement), job);
    state.scroll = 0;
    Inputs shown = request.inputs;
    shown.scope = withFewRanks(shown.scope, job, ranksOnReportTimeline, wantedRanks);
    shown.highlight.reset(); // it would fade what was marked
    Figure figure = timelineFigure(shown, state, {.marks = state.marks, .areNotesElsewhere = true});
    figure.title.clear();
    return {"<h2>" + QObject::tr("Marks") + "</h2>\n<ol id=marks>" + list + "</ol>\n", std::move(figure)};
}

} // namespace traceloom
