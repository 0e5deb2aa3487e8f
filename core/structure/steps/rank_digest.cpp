#include "core/structure/steps/rank_digest.h"

#include "core/base/codec.h"
#include "core/base/columns.h"
#include "core/base/intervals.h"
#include "core/base/total.h"
#include "core/structure/steps/stalls.h"
#include "core/structure/steps/waiting.h"

#include <utility>

namespace traceloom {
namespace {

constexpr std::size_t mostCallersKept = 24;

// Sums by type for one step at a time. Slices come step by step, or nearly so.
class StepSummer {
public:
    StepSummer(const Rank& rank, RankDigest& digest, std::vector<NameSum> StepDigest::*sums)
        : m_rank(rank), m_digest(digest), m_sums(sums), m_byType(rank.types.size())
    {
    }

    void add(StepId step, TypeId type, Nanos time)
    {
        if (step != m_step)
            flush(step);
        NameSum& sum = m_byType[type];
        if (sum.count++ == 0)
            m_touched.push_back(type);
        sum.time = (Total(sum.time) += time).capped();
    }

    void finish()
    {
        flush(noStep);
        for (StepDigest& step : m_digest.steps) {
            std::vector<NameSum> parts = std::exchange(step.*m_sums, {});
            std::ranges::sort(parts, {}, &NameSum::name);
            for (const NameSum& part : parts) {
                if ((step.*m_sums).empty() || (step.*m_sums).back().name != part.name)
                    (step.*m_sums).push_back({part.name});
                (step.*m_sums).back().count += part.count;
                (step.*m_sums).back().time = (Total(part.time) += (step.*m_sums).back().time).capped();
            }
            (step.*m_sums).shrink_to_fit();
        }
    }

private:
    void flush(StepId next)
    {
        for (const TypeId type : m_touched) {
            NameSum& sum = m_byType[type];
            if (sum.name == 0)
                sum.name = m_digest.names.intern(m_rank.strings[m_rank.types[type].frame]);
            if (m_step != noStep)
                (m_digest.steps[m_step].*m_sums).push_back(sum);
            sum = {sum.name};
        }
        m_touched.clear();
        m_step = next;
    }

    const Rank& m_rank;
    RankDigest& m_digest;
    std::vector<NameSum> StepDigest::*m_sums;
    std::vector<NameSum> m_byType;
    std::vector<TypeId> m_touched;
    StepId m_step = noStep;
};

StepId digestStepOf(const Rank& rank, SliceId slice)
{
    return rank.steps.empty() ? 0 : rank.step[slice];
}

void findWindows(const Rank& rank, RankDigest& digest)
{
    if (rank.steps.empty()) {
        digest.steps.push_back({std::nullopt, rank.extent});
        return;
    }
    std::vector<Nanos> captures; // the latest end up to each
    for (const TimeRange own : rank.captureExtents())
        captures.push_back(captures.empty() ? own.end : std::max(captures.back(), own.end));
    // The host may run ahead, so work from before the recording can still be running in the first step.
    std::vector<SliceId> lastWork(rank.steps.size(), noSlice);
    std::vector<Nanos> endOfStepless(rank.steps.size());
    Nanos stepless = TimeRange::nothing().end;
    for (const SliceId work : rank.work) {
        const StepId step = rank.step[work];
        if (step == noStep) {
            stepless = std::max(stepless, rank.end(work));
            continue;
        }
        if (lastWork[step] == noSlice)
            endOfStepless[step] = std::min(stepless, rank.start[work]);
        if (lastWork[step] == noSlice || rank.end(work) > rank.end(lastWork[step]))
            lastWork[step] = work;
    }
    for (StepId step = 0; step < rank.steps.size(); ++step) {
        TimeRange window = rank.steps[step].marked;
        if (lastWork[step] != noSlice) {
            const SliceId before =
                step > 0 && rank.steps[step - 1].number + 1 == rank.steps[step].number ? lastWork[step - 1] : noSlice;
            const bool follows = before != noSlice && !rank.stepMarks.areSamples &&
                                 rank.captureOf(before) == rank.captureOf(lastWork[step]);
            window.start = follows ? rank.end(before) : std::max(window.start, endOfStepless[step]);
            window.end = std::max(rank.end(lastWork[step]), window.start);
        } else if (!rank.work.empty()) {
            window.end = window.start;
        }
        const auto capture = std::ranges::upper_bound(captures, rank.steps[step].marked.start);
        digest.steps.push_back({.number = rank.steps[step].number,
                                .window = window,
                                .capture = std::uint32_t(capture - captures.begin())});
    }
    for (const StepMark& mark : rank.stepMarks.marks) {
        const auto step = std::ranges::lower_bound(rank.steps, mark.number, {}, &Step::number);
        TimeRange& window = digest.steps[std::size_t(step - rank.steps.begin())].window;
        window = mark.window.value_or(window);
    }
}

void sumExposedCommunication(const Rank& rank, RankDigest& digest)
{
    const Intervals exposed = exposedTimeOf(rank);
    for (StepDigest& step : digest.steps)
        step.exposed = exposed.lengthWithin(step.window);
}

void markDoubtfulSteps(const Rank& rank, RankDigest& digest)
{
    constexpr double leastShare = 0.03; // a culprit's
    std::vector<TimeRange> ranges;
    for (const Doubt& doubt : rank.meaning.doubts) {
        ranges.push_back(doubt.range);
        // A wrong end also moves the start of the next step's window.
        const StepId step = digestStepOf(rank, doubt.slice);
        for (StepId later = step; doubt.kind == Doubt::Kind::WrongEnd && later < digest.steps.size() &&
                                  (later == step || digest.steps[later].window.start <= doubt.range.end);
             ++later)
            digest.steps[later].isDoubtful = true;
    }
    const Intervals doubts(std::move(ranges));
    for (StepDigest& step : digest.steps)
        step.isDoubtful |= double(doubts.lengthWithin(step.window)) > leastShare * double(step.window.length());
}

void sumKernels(const Rank& rank, RankDigest& digest)
{
    StepSummer summer(rank, digest, &StepDigest::kernels);
    for (const SliceId work : rank.work) {
        const StepId step = digestStepOf(rank, work);
        if (step == noStep || rank.typeOf(work).workClass != WorkClass::Computation)
            continue;
        summer.add(step, rank.type[work], rank.duration[work]);
        ++digest.steps[step].kernelCount;
        digest.steps[step].tinyKernelCount += rank.duration[work] < longestTinyKernel ? 1 : 0;
    }
    summer.finish();

    std::vector<std::uint64_t> hashes(digest.names.size());
    for (StringId name = 0; name < hashes.size(); ++name)
        hashes[name] = stableHash(digest.names[name]);
    for (StepDigest& step : digest.steps) {
        for (const NameSum& sum : step.kernels)
            step.signature += hashes[sum.name] * sum.count;
    }
}

void sumHostTimes(const Rank& rank, RankDigest& digest)
{
    PlainColumn<Nanos> self = filledColumn<Nanos>(rank.size());
    const auto takeFromParent = [&](SliceId slice, Nanos duration, SliceId parent) {
        self[slice] = duration;
        if (parent != noSlice)
            self[parent] -= duration;
    };
    scanColumns(SliceId(0), rank.size(), takeFromParent, rank.duration, rank.parent);
    for (const SiblingOverlap& overlap : rank.overlaps)
        self[rank.parent[overlap.slice]] += overlap.coveredUntil - rank.start[overlap.slice];

    const std::vector<char> counts = rank.typesWhere(
        [](const SliceType& type, auto) { return isHostSlice(type.role) && !type.has(Trait::HostCollective); });
    std::vector<std::pair<Nanos, SliceId>> heaviest(rank.types.size(), {-1, noSlice});
    StepSummer summer(rank, digest, &StepDigest::host);
    const auto add = [&, hasSteps = !rank.steps.empty()](SliceId slice, TypeId type, StepId step) {
        if (counts[type] == 0)
            return;
        summer.add(hasSteps ? step : 0, type, self[slice]);
        if (self[slice] > heaviest[type].first)
            heaviest[type] = {self[slice], slice};
    };
    scanColumns(SliceId(0), rank.size(), add, rank.type, rank.step);
    summer.finish();

    for (const StepDigest& step : digest.steps) {
        for (const NameSum& sum : step.host) {
            if (sum.time > step.window.length() / 100)
                digest.callers.try_emplace(sum.name);
        }
    }
    const auto frameOf = [&](SliceId slice) { return digest.names.intern(rank.strings[rank.typeOf(slice).frame]); };
    const std::vector<char> marksSteps = rank.stepMarkerTypes();
    std::ranges::sort(heaviest);
    for (const auto& [time, slice] : heaviest) {
        const auto entry = slice != noSlice ? digest.callers.find(frameOf(slice)) : digest.callers.end();
        if (entry == digest.callers.end())
            continue;
        entry->second.clear();
        for (SliceId above = rank.caller(slice); above != noSlice && entry->second.size() < mostCallersKept;
             above = rank.caller(above))
            entry->second.push_back(marksSteps[rank.type[above]] != 0 ? 0 : frameOf(above));
    }
}

} // namespace

std::shared_ptr<const RankDigest> digestOf(const Rank& rank, const Execution& execution)
{
    const PackedCalls& packed = rank.meaning.calls;
    auto digest = std::make_shared<RankDigest>(RankDigest{
        .calls = packed.with(std::vector(packed.calls.begin(), packed.calls.end())), .hasWork = !rank.work.empty()});
    findWindows(rank, *digest);
    std::vector<StallStretch> stalls;
    const auto sumNames = [&] {
        sumKernels(rank, *digest);
        sumHostTimes(rank, *digest);
    };
    const auto findWaits = [&] {
        for (Call& call : digest->calls.calls)
            call.step = rank.step[call.slice];
        sumExposedCommunication(rank, *digest);
        markDoubtfulSteps(rank, *digest);
        stalls = stallsOf(rank);
    };
    inParallel(execution, {sumNames, findWaits});
    for (const StallStretch& stall : stalls) {
        if (const StepId step = digestStepOf(rank, stall.next); step != noStep)
            digest->steps[step].stalls[std::size_t(stall.cause)] += stall.length;
    }
    return digest;
}

} // namespace traceloom
