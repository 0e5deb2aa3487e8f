#include "core/analysis/memory/memory_scope.h"

#include "core/analysis/memory/traced_history.h"
#include "core/base/format.h"
#include "core/base/text.h"
#include "core/model/names/labels.h"

namespace traceloom {
namespace {

std::span<const JobRank> snapshotsOf(const Job& job, bool isOfComparedRun, const Parameters& parameters)
{
    if (parameters.text(memoryFrom) == "trace" || (isOfComparedRun && !job.comparison))
        return {};
    return isOfComparedRun && job.comparison ? job.comparison->snapshots : job.snapshots;
}

// A range that ends before the recording or begins after it tells nothing of the memory.
MemoryWindow windowOf(const JobRank& source, const std::vector<TimeRange>& inJobTime, bool isRange)
{
    const TimeRange recorded = source.data->extent;
    std::vector<TimeRange> times;
    for (const TimeRange range : inJobTime) {
        if (const TimeRange own = source.toOwn(range); own.end >= recorded.start && own.start <= recorded.end)
            times.push_back(own);
    }
    return {std::move(times), isRange};
}

void chooseMoment(ViewedMemory& viewed, const Parameters& parameters)
{
    const std::string_view asked = parameters.text(memoryAt);
    const TimeRange whole = viewed.window.times
                                ? TimeRange{viewed.window.times->front().start, viewed.window.times->back().end}
                                : TimeRange::everything();
    const std::optional<Nanos> since = parseDecimal(asked, 3);
    viewed.time = viewed.source->toOwn(viewed.jobStart + since.value_or(0));
    if (since && viewed.time >= whole.start && viewed.time <= whole.end) {
        viewed.moment = viewed.device->momentAt(viewed.time);
    } else if (asked == "end" || (viewed.window.isRange && asked != "peak")) {
        viewed.moment = viewed.moments.back().second;
        viewed.time = std::min(whole.end, std::max(viewed.source->data->extent.end, viewed.device->times.back()));
    } else {
        viewed.moment = viewed.peak;
        viewed.time = viewed.window.timeOf(*viewed.device, viewed.peak);
    }
}

} // namespace

std::vector<const JobRank*> memoryRanksIn(const AnalysisContext& context, bool withComparedRun)
{
    std::map<int, const JobRank*> byNumber;
    for (const JobRank* rank : (withComparedRun ? drawnRanksIn : ranksIn)(context.scope, context.job))
        byNumber[rank->number] = rank;
    for (const bool isOfComparedRun : {false, withComparedRun}) {
        for (const JobRank& snapshot : snapshotsOf(context.job, isOfComparedRun, context.parameters)) {
            if (context.scope.hasRank(snapshot.number))
                byNumber[snapshot.number] = &snapshot;
        }
    }
    std::vector<const JobRank*> ranks;
    ranks.reserve(byNumber.size());
    for (const auto& entry : byNumber)
        ranks.push_back(entry.second);
    return ranks;
}

std::vector<const JobRank*> chosenMemoryRanks(const AnalysisContext& context)
{
    const std::optional<GpuChoice> chosen = parseGpu(context.parameters.text(memoryGpu));
    std::vector<const JobRank*> ranks = memoryRanksIn(context, chosen.has_value());
    std::erase_if(ranks, [&](const JobRank* rank) { return chosen && rank->number != chosen->rank; });
    return ranks;
}

const JobRank* memoryRankOf(int number, const Job& job, const Parameters& parameters)
{
    const std::span<const JobRank> snapshots = snapshotsOf(job, number >= comparedRankBase, parameters);
    const auto found = std::ranges::lower_bound(snapshots, number, {}, &JobRank::number);
    return found != snapshots.end() && found->number == number ? &*found : job.findRank(number);
}

bool isChosenGpu(const Parameters& parameters, int device)
{
    return parseGpu(parameters.text(memoryGpu)).value_or(GpuChoice()).device.value_or(device) == device;
}

std::vector<std::pair<Moment, Moment>> MemoryWindow::momentsOf(const DeviceHistory& device) const
{
    if (!times)
        return {{0, device.lastMoment()}};
    std::vector<std::pair<Moment, Moment>> moments;
    for (const TimeRange range : *times)
        moments.emplace_back(device.momentAt(range.start - 1), device.momentAt(range.end));
    return moments;
}

Nanos MemoryWindow::timeOf(const DeviceHistory& device, Moment moment) const
{
    const Nanos time = device.times[moment];
    if (!times)
        return time;
    const auto range = std::ranges::lower_bound(*times, time, {}, &TimeRange::end);
    return range != times->end() ? std::max(time, range->start) : time;
}

MemoryWindow memoryWindowOf(const JobRank& source, const ScopedRank& stepped)
{
    if (stepped.isWhole())
        return {};
    const JobRank& place = stepped.place();
    if (stepped.hasAllSteps())
        return windowOf(source, {place.toJob(stepped.range())}, true);
    std::vector<TimeRange> ranges;
    for (StepId step = 0; step < place.data->steps.size(); ++step) {
        if (const TimeRange own = place.data->steps[step].extent.clipped(stepped.range());
            stepped.hasStep(step) && own.isValid())
            ranges.push_back(place.toJob(own));
    }
    return windowOf(source, Intervals(std::move(ranges)).ranges(), !stepped.hasAllTime());
}

MemoryWindow memoryWindowOf(const JobRank& source, const Job& job, const Scope& scope)
{
    if (const JobRank* stepped = job.findRank(source.number))
        return memoryWindowOf(source, ScopedRank(*stepped, scope));
    return scope.steps || scope.range ? windowOf(source, {extentOf({.steps = scope.steps, .range = scope.range}, job)},
                                                 scope.range.has_value())
                                      : MemoryWindow();
}

Moment peakAmong(const DeviceHistory& device, std::span<const std::pair<Moment, Moment>> moments)
{
    const auto levels = device.allocated.begin();
    Moment peak = moments.front().first;
    for (const auto& [first, last] : moments) {
        if (const auto highest = std::max_element(levels + first, levels + last + 1); *highest > levels[peak])
            peak = Moment(highest - levels);
    }
    return peak;
}

std::string ViewedMemory::momentText() const
{
    const Nanos since = sinceJobStart(time);
    return moment == peak ? "the peak"
           : hasTimes()   ? formatExactDuration(since / 1000 * 1000)
                          : "event " + formatCount(moment);
}

bool looksAtPeak(const MemoryWindow& window, const Parameters& parameters)
{
    return parameters.text(memoryAt) == "peak" || (parameters.text(memoryAt).empty() && !window.isRange);
}

std::vector<ViewedMemory> viewedMemoryOf(const ScopedRank& source, const MemoryWindow& window, const Job& job,
                                         const Parameters& parameters)
{
    std::vector<ViewedMemory> all;
    const std::shared_ptr<const MemoryHistory> history = memoryHistoryOf(source);
    for (const DeviceHistory& device : history->devices) {
        ViewedMemory viewed{&source.place(), history, &device, window, window.momentsOf(device)};
        if (viewed.moments.empty() || !isChosenGpu(parameters, device.device))
            continue;
        viewed.peak = peakAmong(device, viewed.moments);
        viewed.jobStart = job.extent.start;
        chooseMoment(viewed, parameters);
        all.push_back(std::move(viewed));
    }
    return all;
}

std::vector<ViewedMemory> viewedMemoryOf(const ScopedRank& source, const AnalysisContext& context)
{
    return viewedMemoryOf(source, memoryWindowOf(source.place(), context.job, context.scope), context.job,
                          context.parameters);
}

std::string gpuTitle(const GpuChoice& gpu)
{
    return rankTitle(gpu.rank) + (gpu.device ? " · GPU " + std::to_string(*gpu.device) : "");
}

std::string codeLabel(std::string_view where)
{
    if (isPythonFrameName(where))
        where.remove_prefix(where.substr(0, where.find(".py")).find_last_of("/\\") + 1);
    return printable(where);
}

} // namespace traceloom
