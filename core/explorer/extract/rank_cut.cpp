#include "core/explorer/extract/rank_cut.h"

#include "core/structure/calls/collectives.h"
#include "core/structure/calls/late_profilers.h"
#include "core/structure/origins/work_origins.h"
#include "core/structure/steps/rank_digest.h"

#include <utility>

namespace traceloom {
namespace {

class RankCutter {
public:
    explicit RankCutter(const ScopedRank& scoped)
        : m_scoped(scoped), m_from(scoped.rank()), m_rows(m_from.size(), noSlice), m_hasStep(m_from.steps.size())
    {
    }

    // False if no slice is in scope.
    bool keepScope()
    {
        const WorkOrigins origins(m_from);
        bool hasSlices = false;
        m_scoped.forEachSlice([&](SliceId slice, TimeRange range) {
            hasSlices |= m_from.role(slice) != Role::Instant;
            keep(slice, isMeasuredWhole(slice) ? m_from.range(slice) : range);
            if (m_from.step[slice] != noStep)
                m_hasStep[m_from.step[slice]] = 1;
            if (const SliceId forward = m_from.role(slice) == Role::Work ? origins.forwardOperatorOf(slice) : noSlice;
                forward != noSlice)
                keep(forward, m_from.range(forward));
        });
        // What began before a step must still do so.
        for (StepId step = 0; m_scoped.hasAllTime() && step < m_hasStep.size(); ++step)
            m_span = m_hasStep[step] != 0 ? m_span.united(m_from.steps[step].marked) : m_span;
        return hasSlices;
    }

    // With its launch. Slices are cut to the time that these ranges take, or a frame of the whole run would dwarf the
    // scope.
    void keep(SliceId slice, TimeRange range)
    {
        m_rows[slice] = 0;
        m_span = m_span.united(range);
        if (const SliceId launch = m_from.launch[slice]; launch != noSlice)
            keep(launch, m_from.range(launch));
        if (const SliceId origin = m_from.originOf(slice); origin != noSlice)
            m_rows[origin] = 0;
    }

    void keepRelatives()
    {
        for (SliceId slice = m_from.size(); slice-- > 0;) {
            const SliceId parent = m_from.parent[slice];
            if (parent == noSlice)
                continue;
            const bool isOnHost = !isOnDevice(m_from.role(slice)) && !isOnDevice(m_from.role(parent));
            // A child that begins in the next step still takes from its parent's self time.
            if ((isOnHost || m_from.role(parent) == Role::Work) && m_scoped.hasAllTime() && m_scoped.contains(parent))
                m_rows[slice] = 0;
            if (isOnHost && isKept(slice))
                keep(parent, isMeasuredWhole(parent) ? m_from.range(parent) : TimeRange::nothing());
        }
    }

    // Where each of the rank's calls will be in the cut, if it is kept.
    std::vector<std::uint32_t> placesOfCalls() const
    {
        std::vector<std::uint32_t> places{0};
        for (const Call& call : m_from.meaning.calls.calls)
            places.push_back(places.back() + (isKept(call.slice) ? 1 : 0));
        return places;
    }

    Rank cut(Nanos base, ExtractInfo info) &&
    {
        const JobRank& place = m_scoped.place();
        const Nanos pivot = std::max(m_span.start, m_from.extent.start);
        m_shift = place.toJob(pivot) - pivot - base;
        m_to.info = m_from.info;
        m_to.info.declaredRank = place.number;
        m_to.info.isNumberedByOrder = false;
        m_to.info.baseTime = base;
        m_to.info.coordinates = place.coordinates;
        info.drift = place.drift;
        info.driftPivot = pivot + m_shift;
        info.worldBase = place.worldBase;
        m_to.info.extract = std::move(info);
        m_to.strings = StringPool(m_from.strings);
        m_to.argStore = m_from.argStore;
        copyRows();
        copyTypes();
        copyLinks();
        copyCalls();
        copySteps();
        copyCounters();
        copyPrograms();
        return std::move(m_to);
    }

private:
    bool isKept(SliceId slice) const { return slice != noSlice && m_rows[slice] != noSlice; }
    SliceId rowOf(SliceId slice) const { return slice != noSlice ? m_rows[slice] : noSlice; }
    bool isMeasuredWhole(SliceId slice) const
    {
        const SliceType& type = m_from.typeOf(slice);
        return type.role == Role::Work || type.role == Role::ApiCall || type.has(Trait::TensorOperator) ||
               type.has(Trait::HostCollective);
    }

    void findTimesOutside()
    {
        for (SliceId slice = 0; slice < m_from.size(); ++slice) {
            for (const Nanos time : {m_from.start[slice], m_from.end(slice)}) {
                if (isKept(slice) && (time < m_span.start || time > m_span.end))
                    m_timesOutside.push_back(time);
            }
        }
        std::ranges::sort(m_timesOutside);
        m_timesOutside.erase(std::unique(m_timesOutside.begin(), m_timesOutside.end()), m_timesOutside.end());
    }

    // Times outside the span move up to it, a nanosecond apart, so that slices nest as they did.
    Nanos movedTime(Nanos time) const
    {
        const auto placeOf = [&](Nanos own) { return std::ranges::lower_bound(m_timesOutside, own); };
        if (time < m_span.start)
            return m_span.start - (placeOf(m_span.start) - placeOf(time)) + m_shift;
        return (time > m_span.end ? m_span.end + (placeOf(time) - placeOf(m_span.end)) + 1 : time) + m_shift;
    }

    void copyRows()
    {
        findTimesOutside();
        for (const Track& track : m_from.tracks) {
            const SliceId begin = m_to.size();
            for (SliceId slice = track.begin; slice < track.end; ++slice) {
                if (!isKept(slice))
                    continue;
                m_rows[slice] = m_to.size();
                m_to.start.push_back(movedTime(m_from.start[slice]));
                m_to.duration.push_back(movedTime(m_from.end(slice)) - m_to.start.back());
                m_to.type.push_back(m_from.type[slice]);
                m_to.args.push_back(m_from.args[slice]);
                m_to.launch.push_back(m_from.launch[slice]);
                if (!m_from.origin.empty())
                    m_to.origin.push_back(m_from.origin[slice]);
                if (!m_from.capture.empty())
                    m_to.capture.push_back(m_from.capture[slice]);
            }
            if (m_to.size() > begin) {
                m_to.tracks.push_back(track);
                std::tie(m_to.tracks.back().begin, m_to.tracks.back().end) = std::pair(begin, m_to.size());
            }
        }
        for (PackedColumn<SliceId>* column : {&m_to.launch, &m_to.origin})
            column->changeEach([&](SliceId& slice) { slice = rowOf(slice); });
        numberAnew(m_to.capture);
    }

    // Numbers the values that occur from 0, in their order, and returns the old ones.
    static std::vector<std::uint32_t> numberAnew(PackedColumn<std::uint32_t>& column)
    {
        std::vector<std::uint32_t> numbers(column.empty() ? 0 : std::ranges::max(column) + 1);
        for (const std::uint32_t value : column)
            numbers[value] = 1;
        std::vector<std::uint32_t> old;
        for (std::uint32_t value = 0; value < numbers.size(); ++value) {
            if (std::exchange(numbers[value], std::uint32_t(old.size())) != 0)
                old.push_back(value);
        }
        column.changeEach([&](std::uint32_t& value) { value = numbers[value]; });
        return old;
    }

    // Only those in use, since an extract is handed on and must tell no names beyond its slices'.
    void copyTypes()
    {
        PackedColumn<TypeId> recorded;
        for (const TypeId type : numberAnew(m_to.type))
            recorded.push_back(m_to.types.emplace_back(m_from.types[type]).recorded);
        for (const TypeId type : numberAnew(recorded))
            m_to.recorded.types.push_back(m_from.recorded.types[type]);
        for (std::size_t type = 0; type < recorded.size(); ++type)
            m_to.types[type].recorded = recorded[type];
    }

    template <class Entries>
    Entries thoseOfKeptSlices(const Entries& entries) const
    {
        Entries kept;
        for (auto entry : entries) {
            if (!isKept(entry.slice))
                continue;
            entry.slice = m_rows[entry.slice];
            kept.push_back(std::move(entry));
        }
        return kept;
    }

    std::vector<Flow> keptFlows(const std::vector<Flow>& flows) const
    {
        std::vector<Flow> kept;
        for (const Flow& flow : flows) {
            if (isKept(flow.from) && isKept(flow.to))
                kept.push_back({m_rows[flow.from], m_rows[flow.to]});
        }
        return kept;
    }

    void copyLinks()
    {
        m_to.flows = keptFlows(m_from.flows);
        m_to.recorded.rulesFindWork = m_from.recorded.rulesFindWork;
        m_to.recorded.flows = keptFlows(m_from.recorded.flows);
        m_to.recorded.correlations = thoseOfKeptSlices(m_from.recorded.correlations);
        m_to.exchanges = thoseOfKeptSlices(m_from.exchanges);
        m_to.meaning.launchIdArg = m_from.meaning.launchIdArg;
        m_to.meaning.doubts = thoseOfKeptSlices(m_from.meaning.doubts);
        for (Doubt& doubt : m_to.meaning.doubts)
            doubt.range = doubt.range.shifted(m_shift);
    }

    void copyCalls()
    {
        const PackedCalls& all = m_from.meaning.calls;
        PackedCalls& kept = m_to.meaning.calls = all.with(PackedColumn<Call>());
        for (Call call : all.calls) {
            if (!isKept(call.slice))
                continue;
            call.slice = m_rows[call.slice];
            call.track = m_to.trackOf(call.slice);
            call.range = call.range.shifted(m_shift);
            kept.calls.push_back(call);
        }
    }

    void copySteps()
    {
        const StepMarks& all = m_from.stepMarks;
        StepMarks& kept = m_to.recorded.steps = {.source = all.source, .kind = all.kind, .areSamples = all.areSamples};
        // Under a range, a launch from before it still gives its work a step.
        for (std::size_t nth = 0; nth < all.marks.size(); ++nth) {
            StepMark mark = all.marks[nth];
            const auto step =
                StepId(std::ranges::lower_bound(m_from.steps, mark.number, {}, &Step::number) - m_from.steps.begin());
            const TimeRange window = m_scoped.place().digest->steps[step].window;
            if (m_hasStep[step] == 0 && !(m_scoped.hasStep(step) && m_scoped.range().isReachedBy(window)))
                continue;
            mark = {m_scoped.place().stepNumber(step), mark.range, rowOf(mark.slice), reachOfMark(m_from, nth), window};
            kept.marks.push_back(mark.shifted(m_shift));
        }
    }

    void copyCounters()
    {
        for (const Counter& counter : m_from.counters) {
            Counter kept{counter.name, counter.isBytes, {}, {}, counter.process, counter.owner, counter.isAccumulated};
            for (std::size_t sample = 0; sample < counter.times.size(); ++sample) {
                if (m_scoped.containsSample(counter.times[sample])) {
                    kept.times.push_back(counter.times[sample] + m_shift);
                    kept.values.push_back(counter.values[sample]);
                }
            }
            if (!kept.times.empty())
                m_to.counters.push_back(std::move(kept));
        }
    }

    void copyPrograms()
    {
        const ProgramProfile& all = m_from.programs;
        m_to.programs = {{}, thoseOfKeptSlices(all.runs), thoseOfKeptSlices(all.transfers), all.span, all.peaks};
        PackedColumn<std::uint32_t> ops;
        std::ranges::transform(m_to.programs.runs, std::back_inserter(ops), &OpRun::op);
        for (const std::uint32_t op : numberAnew(ops))
            m_to.programs.ops.push_back(all.ops[op]);
        TimeRange span = TimeRange::nothing();
        auto op = ops.begin();
        m_to.programs.runs.changeEach([&](OpRun& run) {
            run.op = *op++;
            span = span.united({run.start, run.start + run.duration});
        });
        if (ops.size() < all.runs.size())
            m_to.programs.span = span.length();
    }

    const ScopedRank& m_scoped;
    const Rank& m_from;
    std::vector<SliceId> m_rows; // in the cut, by slice; noSlice if it is left out
    std::vector<char> m_hasStep;
    TimeRange m_span = TimeRange::nothing();
    std::vector<Nanos> m_timesOutside;
    Nanos m_shift = 0;
    Rank m_to;
};

// Those that came of reading its files, without the paths. The others are found anew.
std::vector<std::string> warningsAbout(const Job& job, int rank)
{
    std::vector<std::string> warnings = job.findRank(rank)->data->info.extract.value_or(ExtractInfo()).warnings;
    for (const Diagnostic& own : job.diagnostics) {
        if (own.rank == rank && own.severity != Severity::Info && own.code != "extract-source" &&
            own.code != "rank-from-order" && own.message.starts_with(own.file + ": "))
            warnings.push_back(own.message.substr(own.file.size() + 2));
    }
    return warnings;
}

} // namespace

JobCutter::JobCutter(const Job& job, const Scope& scope)
    : m_job(job), m_scope(scope), m_profilerStarts(startsOfProfilers(job)), m_members(job.ranks.size())
{
    if (!job.collectives)
        return;
    const auto isInSteps = [&](CallRef member) {
        const StepId step = callOf(job, member).step;
        return !scope.steps || (step != noStep && scope.steps->contains(job.ranks[member.rank].stepNumber(step)));
    };
    for (CollectiveId id = 0; id < job.collectives->list.size(); ++id) {
        const Collective& collective = job.collectives->list[id];
        const std::span<const CallRef> members = job.collectives->membersOf(collective);
        if ((scope.range && !scope.range->isReachedBy(collective.range)) || std::ranges::none_of(members, isInSteps))
            continue;
        for (std::uint32_t place = 0; place < members.size(); ++place)
            m_members[members[place].rank].push_back({id, place, members[place].call});
    }
}

std::optional<Rank> JobCutter::cutOf(const ScopedRank& scoped) const
{
    RankCutter cutter(scoped);
    if (!cutter.keepScope())
        return std::nullopt;
    const auto position = std::size_t(&scoped.place() - m_job.ranks.data());
    for (const Member& member : m_members[position]) {
        const SliceId slice = scoped.place().digest->calls.calls[member.call].slice;
        cutter.keep(slice, scoped.rank().range(slice));
    }
    cutter.keepRelatives();
    ExtractInfo info{m_scope.steps.has_value(), m_scope.range, m_job.settings.alignsClocks && m_job.runs.empty()};
    if (m_job.collectives)
        info.matches = matchesOf(position, cutter.placesOfCalls());
    for (const Run& run : m_job.runs)
        info.runs.emplace_back(run.name, run.traceCount);
    info.profilerStart = profilerStartOf(position);
    info.warnings = warningsAbout(m_job, scoped.number());
    // Times stay small, since most readers hold them as doubles.
    constexpr Nanos second = 1'000'000'000;
    return std::move(cutter).cut(std::max<Nanos>(m_job.extent.start, 0) / second * second, std::move(info));
}

// A rank whose extract merely begins late must not pass for one whose profiler did.
Nanos JobCutter::profilerStartOf(std::size_t position) const
{
    const JobRank& rank = m_job.ranks[position];
    const std::vector<StepDigest>& steps = rank.digest->steps;
    const auto first = std::ranges::find_if(steps, [&](const StepDigest& step) {
        return !m_scope.steps ||
               (step.number && m_scope.steps->contains(rank.stepNumber(StepId(&step - steps.data()))));
    });
    Nanos start = m_job.extent.start;
    if (first == steps.begin())
        start = m_profilerStarts[position];
    else if (first != steps.end() && first->capture != first[-1].capture)
        start = rank.toJob(first->window.start);
    return m_scope.range && m_scope.range->start > start ? m_job.extent.start : start;
}

KnownMatches JobCutter::matchesOf(std::size_t position, std::span<const std::uint32_t> newCalls) const
{
    const Collectives& all = *m_job.collectives;
    KnownMatches known;
    std::map<GroupId, std::uint32_t> groups;
    for (StringId operation = 0; operation < all.operations.size(); ++operation)
        known.operations.emplace_back(all.operations[operation]);
    for (const Member& member : m_members[position]) {
        const Collective& collective = all.list[member.collective];
        const auto [group, isNew] = groups.try_emplace(collective.group, known.groups.size());
        if (const CollectiveGroup& own = all.groups[collective.group]; isNew)
            known.groups.push_back({collective.group, own.name, own.description, own.size,
                                    std::uint32_t(std::ranges::find(own.ranks, position) - own.ranks.begin()),
                                    std::uint32_t(own.ranks.size()), own.mayHideRanks});
        known.matches.push_back({newCalls[member.call], collective.firstMember, group->second, collective.operation,
                                 member.place, collective.memberCount, collective.isMessage});
    }
    return known;
}

} // namespace traceloom
