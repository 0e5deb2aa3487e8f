#include "core/producers/cuda/untrusted_time.h"

#include "core/base/format.h"
#include "core/base/text.h"

namespace traceloom {
namespace {

constexpr Nanos shortestDoubt = 100'000;
constexpr int fewestOvertaking = 2;
// A driver that loads a module, or a GPU that wakes up, holds a launch back for less.
constexpr Nanos longestLaunchDelay = 5'000'000;
constexpr double leastShareMissing = 0.05;

// By their ends.
std::vector<TimeRange> synchronisationsOf(const Rank& rank)
{
    std::vector<TimeRange> ranges;
    rank.forEachOfTypes(rank.typesWith(Trait::Blocking), [&](SliceId slice) { ranges.push_back(rank.range(slice)); });
    std::ranges::sort(ranges, {}, &TimeRange::end);
    return ranges;
}

// A stream runs one thing at a time. A kernel may start as the one before it drains, and a graph's branches run side
// by side. But no later launches finish one after the other within it, nor one for which the host then stops waiting.
void findWrongEnds(const Rank& rank, std::vector<Doubt>& doubts)
{
    const Streams& streams = rank.meaning.streams;
    std::optional<std::vector<TimeRange>> waits;
    const auto isAwaitedWithin = [&](SliceId later, SliceId work) {
        if (!waits)
            waits = synchronisationsOf(rank);
        const auto wait = std::ranges::lower_bound(*waits, rank.end(later), {}, &TimeRange::end);
        return wait != waits->end() && wait->start >= rank.start[rank.launch[later]] &&
               wait->start <= rank.end(later) && wait->end + shortestDoubt <= rank.end(work);
    };
    for (const SliceId work : rank.work) {
        if (rank.duration[work] < shortestDoubt || rank.launch[work] == noSlice)
            continue;
        int overtaking = 0;
        SliceId first = noSlice;
        for (SliceId later = work + 1; later < streams.ofSlice.size() && rank.parent[later] != noSlice &&
                                       rank.parent[later] >= work && overtaking < fewestOvertaking;
             ++later) {
            const SliceId launch = rank.launch[later];
            if (rank.role(later) == Role::Work && streams.of(later) == streams.of(work) && launch != noSlice &&
                rank.start[launch] > rank.start[rank.launch[work]] && overtaking++ == 0)
                first = later;
        }
        if (overtaking > 0 && rank.end(work) - rank.start[first] >= shortestDoubt &&
            (overtaking == fewestOvertaking || isAwaitedWithin(first, work)))
            doubts.push_back({Doubt::Kind::WrongEnd, work, {rank.start[first], rank.end(work)}});
    }
}

void findLateStarts(const Rank& rank, std::vector<Doubt>& doubts)
{
    std::vector<Doubt> found;
    Nanos busyUntil = -maxTime;
    double total = 0;
    for (const SliceId work : rank.work) {
        if (const SliceId launch = rank.launch[work]; launch != noSlice) {
            const TimeRange empty{std::max(busyUntil, rank.end(launch)), rank.start[work]};
            if (empty.length() > longestLaunchDelay && empty.length() < maxDuration) {
                found.push_back({Doubt::Kind::MissingWork, work, empty});
                total += double(empty.length());
            }
        }
        busyUntil = std::max(busyUntil, rank.end(work));
    }
    if (total > leastShareMissing * double(rank.extent.length()))
        doubts.insert(doubts.end(), found.begin(), found.end());
}

void findEmptyGraphs(const Rank& rank, std::vector<Doubt>& doubts)
{
    if (!rank.hasTypeWith(Trait::GraphLaunch))
        return;
    std::vector<bool> hasWork(rank.size());
    std::vector<Nanos> busyUntil; // after each piece of work has started
    for (const SliceId work : rank.work) {
        busyUntil.push_back(std::max(rank.end(work), busyUntil.empty() ? -maxTime : busyUntil.back()));
        if (const SliceId launch = rank.launch[work]; launch != noSlice) {
            hasWork[launch] = true;
            hasWork[rank.parent[launch] != noSlice ? rank.parent[launch] : launch] = true;
        }
    }
    // The longest stretch of the range in which no recorded work runs.
    const auto emptyPartOf = [&](TimeRange range) {
        auto next = std::size_t(
            std::ranges::lower_bound(rank.work, range.start, {}, [&](SliceId work) { return rank.start[work]; }) -
            rank.work.begin());
        TimeRange longest{range.start, range.start};
        for (Nanos from = range.start; from < range.end; ++next) {
            from = std::max(from, next > 0 ? busyUntil[next - 1] : from);
            const TimeRange gap{from,
                                next < rank.work.size() ? std::min(range.end, rank.start[rank.work[next]]) : range.end};
            longest = gap.length() > longest.length() ? gap : longest;
            from = std::max(from, gap.end);
        }
        return longest;
    };
    for (const Track& track : rank.tracks) {
        SliceId pending = noSlice;
        for (SliceId call = track.begin; !track.isOnDevice && call < track.end; ++call) {
            const SliceType& type = rank.typeOf(call);
            const bool isWithinLaunch =
                rank.parent[call] != noSlice && rank.typeOf(rank.parent[call]).has(Trait::GraphLaunch);
            if (type.has(Trait::GraphLaunch) && !hasWork[call] && !isWithinLaunch && pending == noSlice)
                pending = call;
            if (!type.has(Trait::Blocking) || pending == noSlice)
                continue;
            const TimeRange empty = emptyPartOf({rank.end(pending), rank.end(call)});
            if (empty.clipped(rank.range(call)).length() >= shortestDoubt)
                doubts.push_back({Doubt::Kind::MissingGraph, pending, empty});
            pending = noSlice;
        }
    }
}

} // namespace

std::vector<Doubt> findDoubts(const Rank& rank)
{
    std::vector<Doubt> doubts;
    findWrongEnds(rank, doubts);
    findEmptyGraphs(rank, doubts);
    findLateStarts(rank, doubts);
    std::ranges::stable_sort(doubts, {}, [](const Doubt& doubt) { return doubt.range.start; });
    return doubts;
}

std::vector<Diagnostic> reportDoubts(const Rank& rank)
{
    std::vector<Diagnostic> diagnostics;
    for (const Doubt::Kind kind : {Doubt::Kind::WrongEnd, Doubt::Kind::MissingWork, Doubt::Kind::MissingGraph}) {
        Tally tally;
        double total = 0;
        for (const Doubt& doubt : rank.meaning.doubts) {
            if (doubt.kind != kind)
                continue;
            total += double(doubt.range.length());
            tally.add([&] {
                return Place{std::nullopt, rank.range(doubt.slice), printable(shortName(rank.name(doubt.slice)))};
            });
        }
        const auto add = [&](const char* code, const std::string& message) {
            diagnostics.push_back({Severity::Warning, code,
                                   message + " The affected steps are ignored when looking for stragglers.",
                                   tally.count, tally.first});
        };
        if (tally.count == 0)
            continue;
        if (kind == Doubt::Kind::WrongEnd)
            add("wrong-kernel-end", "Found " + counted(tally.count, "kernel") +
                                        " still running after later work on the same stream has ended, which is "
                                        "impossible. Kept as recorded, so kernel time and step times are up to " +
                                        formatDuration(total) + " too high.");
        else if (kind == Doubt::Kind::MissingWork)
            add("unrecorded-work",
                "For " + formatDuration(total) +
                    " launched work waits on a GPU that looks empty, so earlier work is probably missing from the "
                    "recording. That idle time is too high, and is not CPU overhead.");
        else
            add("unrecorded-graphs", "The CPU waits for " + counted(tally.count, "graph launch", "graph launches") +
                                         " with no recorded kernels. The GPU looks idle for " + formatDuration(total) +
                                         " in which it ran graphs, so kernel time is too low.");
    }
    return diagnostics;
}

} // namespace traceloom
