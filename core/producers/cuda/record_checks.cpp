#include "core/producers/cuda/record_checks.h"

#include "core/base/format.h"
#include "core/base/text.h"

#include <algorithm>

namespace traceloom {
namespace {

constexpr Nanos oneSecond = 1'000'000'000;

Place placeOfSlice(const Rank& rank, SliceId slice)
{
    return {std::nullopt, rank.range(slice), printable(shortName(rank.name(slice)))};
}

bool isFarOutside(Nanos time, TimeRange window)
{
    return window.isValid() && double(std::max(window.start - time, time - window.end)) >
                                   10.0 * oneSecond + 100.0 * double(window.length());
}

// When the profiler was running, judged by what a wrong time of a kernel cannot stretch.
TimeRange recordingWindow(const Rank& rank)
{
    TimeRange host = TimeRange::nothing();
    const auto include = [&, isShort = rank.extent.end < oneSecond](SliceId, Nanos start, Nanos duration, TypeId type) {
        // Few reach beyond those before them.
        if ((start < host.start || start + duration > host.end) && isHostSlice(rank.types[type].role) &&
            (start != 0 || isShort))
            host = host.united({start, start + duration});
    };
    for (const Track& track : rank.tracks)
        scanColumns(track.begin, track.isOnDevice ? track.begin : track.end, include, rank.start, rank.duration,
                    rank.type);
    TimeRange window = host;
    for (const SliceId slice : rank.work) {
        if (rank.start[slice] != 0 && !isFarOutside(rank.start[slice], host))
            window = window.united({rank.start[slice], rank.start[slice]});
    }
    return window;
}

void checkWorkTimes(const Rank& rank, TimeRange window, std::vector<Diagnostic>& diagnostics)
{
    Tally atZero;
    Tally outside;
    Tally tooLong;
    for (const SliceId slice : rank.work) {
        const auto place = [&] { return placeOfSlice(rank, slice); };
        const Nanos duration = rank.duration[slice];
        const bool outlastsLaterWork =
            slice + 1 < rank.size() && rank.parent[slice + 1] == slice && rank.role(slice + 1) == Role::Work;
        if (rank.start[slice] == 0 && window.isValid() && window.start > oneSecond)
            atZero.add(place);
        else if (isFarOutside(rank.start[slice], window))
            outside.add(place);
        else if (window.length() > 0 &&
                 (outlastsLaterWork ? duration / 4 > window.length() && duration > oneSecond / 1000
                                    : duration / 10 > window.length() && duration > oneSecond))
            tooLong.add(place);
    }
    for (const auto& [tally, code, where] : {std::tuple(atZero, "kernel-at-zero", " at time zero, long before"),
                                             {outside, "kernel-outside-recording", " far outside"}}) {
        if (tally.count == 0)
            continue;
        diagnostics.push_back({Severity::Warning, code,
                               "Found " + counted(tally.count, "kernel") + where +
                                   " the recording. Kept as recorded, so the span and the idle time are far too long "
                                   "unless the scope's time range leaves that time out.",
                               tally.count, tally.first});
    }
    if (tooLong.count > 0) {
        diagnostics.push_back({Severity::Warning, "impossibly-long-kernel",
                               "Found " + counted(tooLong.count, "kernel") + " far longer than the recording of " +
                                   formatDuration(double(window.length())) + "; the first lasts " +
                                   formatDuration(double(tooLong.first.time->length())) +
                                   ". Kept as recorded, so kernel time may be far too high.",
                               tooLong.count, tooLong.first});
    }
}

// What was launched from this time on may have been queued behind work that was still running when the recording ended.
Nanos queueAtTheEnd(const Rank& rank, TimeRange window)
{
    Nanos from = TimeRange::everything().end;
    for (const Track& track : rank.tracks) {
        SliceId last = track.end - 1;
        while (track.isOnDevice && last > track.begin && rank.launch[last] == noSlice)
            --last;
        if (rank.launch[last] != noSlice && rank.end(last) >= window.end - window.length() / 20)
            from = std::min(from, rank.start[rank.launch[last]]);
    }
    return from;
}

void checkLaunches(const Rank& rank, TimeRange window, std::vector<Diagnostic>& diagnostics)
{
    std::vector<bool> hasWork(rank.size());
    std::int64_t uncorrelated = 0; // work that some launch may own, though nothing says which
    for (const Track& track : rank.tracks) {
        for (SliceId slice = track.begin; track.isOnDevice && slice < track.end; ++slice) {
            const SliceId launch = rank.launch[slice];
            if (launch != noSlice) {
                hasWork[launch] = true;
                // A runtime call and the driver call within it are one launch.
                if (rank.parent[launch] != noSlice)
                    hasWork[rank.parent[launch]] = true;
            } else if (rank.role(slice) != Role::DeviceAnnotation && rank.launchId(slice).value_or(0) == 0) {
                ++uncorrelated;
            }
        }
    }
    std::int64_t launches = 0;
    std::vector<SliceId> withoutWork;
    rank.forEachOfTypes(rank.typesWith(Trait::Launch), [&](SliceId slice) {
        if (const SliceId parent = rank.parent[slice]; parent != noSlice && rank.typeOf(parent).has(Trait::Launch))
            return;
        ++launches;
        if (!hasWork[slice])
            withoutWork.push_back(slice);
    });
    const std::int64_t lost = std::ssize(withoutWork) - uncorrelated;
    if (lost <= 0)
        return;
    const Nanos queuedFrom = queueAtTheEnd(rank, window);
    const auto unexplained =
        std::ranges::count_if(withoutWork, [&](SliceId slice) { return rank.start[slice] < queuedFrom; }) -
        uncorrelated;
    const SliceId earliest = std::ranges::min(withoutWork, {}, [&](SliceId slice) { return rank.start[slice]; });
    // Launches into a graph never run by themselves.
    const bool capturesGraph = rank.hasTypeWith(Trait::GraphCapture);
    diagnostics.push_back(
        {unexplained * 50 > launches && !capturesGraph ? Severity::Warning : Severity::Info, "lost-kernels",
         "No GPU event was recorded for " + formatCount(lost) + " of " + counted(launches, "launch", "launches") +
             (capturesGraph      ? ", which may have been captured into a CUDA graph. If not, kernel"
              : unexplained <= 0 ? ", which probably ran after the recording. If not, kernel"
                                 : ". Kernel") +
             " time is too low, and the GPU looks idle where it was not.",
         lost, placeOfSlice(rank, earliest)});
}

} // namespace

std::vector<Diagnostic> checkCapture(const Rank& rank, const Execution& execution)
{
    std::vector<Diagnostic> diagnostics;
    std::vector<Diagnostic> ofLaunches;
    const TimeRange window = recordingWindow(rank);
    inParallel(execution,
               {[&] { checkWorkTimes(rank, window, diagnostics); }, [&] { checkLaunches(rank, window, ofLaunches); }});
    std::ranges::move(ofLaunches, std::back_inserter(diagnostics));
    return diagnostics;
}

} // namespace traceloom
