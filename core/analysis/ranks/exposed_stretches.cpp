#include "core/analysis/ranks/exposed_stretches.h"

#include "core/analysis/engine/declare.h"
#include "core/analysis/replay/code_place.h"
#include "core/structure/calls/collectives.h"
#include "core/structure/steps/waiting.h"

namespace traceloom {
namespace {

struct ExposedStretch {
    TimeRange range;
    SliceId longest = noSlice; // the call that covers most of it
    std::vector<SliceId> calls;
};

struct StretchRow {
    int rank = 0;
    std::optional<std::int64_t> step;
    Nanos start = 0;
    Nanos duration = 0;
    std::string name;
    std::optional<Nanos> waiting;
    std::optional<std::string> where;
};

// With their ranges, by start. Megatron's begin with the idle time before their slices.
std::vector<std::pair<TimeRange, SliceId>> callRangesOf(const Rank& rank)
{
    std::map<SliceId, TimeRange> ranges;
    for (const SliceId work : rank.work) {
        if (rank.typeOf(work).workClass == WorkClass::Communication)
            ranges.emplace(work, rank.range(work));
    }
    for (const Call& call : rank.meaning.calls.calls)
        ranges[call.slice] = rank.range(call.slice).united(call.lead > 0 ? call.range : TimeRange::nothing());
    std::vector<std::pair<TimeRange, SliceId>> calls;
    calls.reserve(ranges.size());
    for (const auto& [slice, range] : ranges)
        calls.emplace_back(range, slice);
    std::ranges::stable_sort(calls, {}, [](const auto& call) { return call.first.start; });
    return calls;
}

std::vector<ExposedStretch> stretchesOf(const ScopedRank& scoped)
{
    const Rank& rank = scoped.rank();
    const auto calls = callRangesOf(rank);
    if (calls.empty())
        return {};
    const Intervals exposed = exposedTimeOf(rank);
    std::vector<ExposedStretch> stretches;
    std::vector<std::pair<TimeRange, SliceId>> running;
    auto next = calls.begin();
    for (const TimeRange whole : exposed.ranges()) {
        for (; next != calls.end() && next->first.start < whole.end; ++next)
            running.push_back(*next);
        std::erase_if(running, [&](const auto& call) { return call.first.end <= whole.start; });
        ExposedStretch stretch{whole.clipped(scoped.range())};
        if (running.empty() || stretch.range.length() == 0)
            continue;
        stretch.longest = std::ranges::max(running, {}, [&](const auto& call) {
                              return call.first.clipped(stretch.range).length();
                          }).second;
        for (const auto& [range, slice] : running)
            stretch.calls.push_back(slice);
        if (scoped.hasStep(rank.step[stretch.longest]))
            stretches.push_back(std::move(stretch));
    }
    return stretches;
}

// The part of it in which none of its calls transfers anything. Unset where a call has no counterpart to tell.
std::optional<Nanos> waitingIn(const ExposedStretch& stretch, const Rank& rank, std::span<const Arrival> arrivals)
{
    std::vector<TimeRange> transfers;
    for (const SliceId call : stretch.calls) {
        const Arrival* arrival = arrivalIn(arrivals, call);
        transfers.push_back({rank.start[call] + (arrival != nullptr ? arrival->waitedInSlice() : 0), rank.end(call)});
    }
    if (arrivalIn(arrivals, stretch.longest) == nullptr)
        return std::nullopt;
    return stretch.range.length() - Intervals(std::move(transfers)).lengthWithin(stretch.range);
}

std::vector<StretchRow> stretchRowsOf(const ScopedRank& scoped, const AnalysisContext& context)
{
    const Rank& rank = scoped.rank();
    const CodePlaces places(rank);
    const std::span<const Arrival> arrivals = arrivalsOf(context.job, scoped.number());
    std::vector<StretchRow> rows;
    for (const ExposedStretch& stretch : stretchesOf(scoped)) {
        const StepId step = rank.step[stretch.longest];
        std::string where = places.of(stretch.longest);
        rows.push_back({scoped.number(), step != noStep ? std::optional(scoped.place().stepNumber(step)) : std::nullopt,
                        scoped.place().toJob(stretch.range.start) - context.job.extent.start, stretch.range.length(),
                        std::string(rank.name(stretch.longest)),
                        context.job.ranks.size() > 1 ? waitingIn(stretch, rank, arrivals) : std::nullopt,
                        where.empty() ? std::nullopt : std::optional(std::move(where))});
    }
    return rows;
}

std::vector<StretchRow> longestFirst(const Parts<std::vector<StretchRow>>& parts, AnalysisContext&)
{
    std::vector<StretchRow> rows;
    for (const auto& [rank, own] : parts)
        std::ranges::move(own, std::back_inserter(rows));
    std::ranges::stable_sort(rows, std::greater(), &StretchRow::duration);
    return rows;
}

std::vector<Chart> stretchBars(const Rows<StretchRow>& rows, const AnalysisContext&)
{
    Bars chart{"Longest intervals",
               Unit::Time,
               {{"Waiting for another rank", Swatch::Waiting}, {"Transfer", Swatch::Communication}}};
    for (const StretchRow& row : rows.first(std::min(rows.size(), mostRankedBars)))
        chart.bars.push_back({rankTitle(row.rank) + (row.step ? " · step " + std::to_string(*row.step) : ""),
                              {double(row.waiting.value_or(0)), double(row.duration - row.waiting.value_or(0))},
                              {{"rank", row.rank}, {"start_us", row.start}},
                              {},
                              kernelLabel(row.name)});
    return {std::move(chart)};
}

Matches matchesOf(const std::vector<ExposedStretch>& stretches)
{
    Matches matches;
    for (const ExposedStretch& stretch : stretches) {
        matches.slices.insert(matches.slices.end(), stretch.calls.begin(), stretch.calls.end());
        matches.litTime.push_back(stretch.range);
    }
    return matches;
}

Matches callsOfStretch(const ScopedRank& scoped, const RowRequest& request)
{
    std::vector<ExposedStretch> stretches = stretchesOf(scoped);
    std::erase_if(stretches, [&](const ExposedStretch& stretch) {
        return !request.filter.wants("start_us", scoped.place().toJob(stretch.range.start) - request.job.extent.start);
    });
    return matchesOf(stretches);
}

} // namespace

Matches exposedCalls(const ScopedRank& scoped)
{
    return matchesOf(stretchesOf(scoped));
}

Analysis exposedStretchesAnalysis()
{
    using R = StretchRow;
    return AnalysisOf<R>{
        .about = {"exposed_stretches",
                  "Exposed communication",
                  "Each interval of communication that is not overlapped with computation, longest first.",
                  {"There is no exposed communication in this scope."}},
        .columns = {{&R::rank, rankColumn},
                    {&R::step, "step", "Step", Unit::Id},
                    {&R::start, "start_us", "Start", Unit::Time},
                    {&R::duration, "duration_us", "Length", Unit::Time},
                    {&R::name, "name", "Call", Unit::Name, anyNameLabel},
                    {&R::waiting, "waiting_us", "Waiting", Unit::Time},
                    {&R::where, "where", "Where", Unit::Name}},
        .rows = merged(stretchRowsOf, longestFirst),
        .page = {Topic::Idle, "Exposed",
                 "Waiting is caused by a late rank; only the transfer can be hidden by overlap. Click an interval to "
                 "highlight the exposed part."},
        .keys = {&R::rank, &R::start},
        .charts = stretchBars,
        .slicesOf = callsOfStretch};
}

} // namespace traceloom
