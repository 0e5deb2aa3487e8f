#include "core/analysis/replay/rank_evidence.h"

#include "core/analysis/replay/slow_call_search.h"

namespace traceloom {
namespace {

constexpr std::size_t mostStarvers = 3;
constexpr std::size_t mostThreadsInTurn = 3;

class EvidenceFinder {
public:
    EvidenceFinder(const Rank& rank, const WorkOrder& order, const HostActivity& host)
        : m_rank(rank), m_order(order), m_host(host), m_sampler(rank, host),
          m_idleOfSteps(std::max<std::size_t>(rank.steps.size(), 1))
    {
    }

    RankEvidence find() &&
    {
        for (const SliceType& type : m_rank.types)
            m_evidence.traits |= type.traits;
        placeLongestWork();
        sumUnrecordedTime();
        if (m_host.threads.empty())
            return std::move(m_evidence);
        m_evidence.hasRivalThreads = m_host.threads.size() > mostThreadsInTurn;
        m_rank.work.empty() ? findTimeBetweenOperators() : findStarvedTime();
        m_idleTime = double(m_idle.lengthWithin(m_host.extent));
        m_samples = m_sampler.samplesOf(m_idle);
        SlowCallSearch search(m_rank, m_host, m_sampler, m_computations, m_evidence);
        search.findSlowCalls(m_samples, m_idleTime / double(m_rank.extent.length() + 1) / hostSampleCount);
        for (SlowCall& call : m_evidence.slowCalls)
            call.idle = idleByStep(m_idle.without(m_idle.without(Intervals(call.ranges))));
        const Intervals busy = Intervals({m_host.extent}).without(m_host.waiting);
        const double shareOfASample =
            double(busy.lengthWithin(m_host.extent)) / double(m_host.extent.length() + 1) / hostSampleCount;
        const std::vector<SliceId> ofBusyTime = m_sampler.samplesOf(busy);
        placeHostTime(ofBusyTime, shareOfASample);
        search.listOtherCalls(ofBusyTime, shareOfASample);
        nameStarvers(search);
        placeUnseenTime();
        findBlockingCall();
        return std::move(m_evidence);
    }

private:
    StepId stepOf(SliceId slice) const { return m_rank.steps.empty() ? 0 : m_rank.step[slice]; }
    void placeLongestWork()
    {
        std::vector<std::pair<double, SliceId>> ofNames(m_rank.strings.size(), {0, noSlice});
        for (const SliceId work : m_rank.work) {
            auto& [time, longest] = ofNames[m_rank.typeOf(work).name];
            time += double(m_rank.duration[work]);
            longest = longest == noSlice || m_rank.duration[work] > m_rank.duration[longest] ? work : longest;
        }
        for (const auto& [time, longest] : ofNames) {
            if (longest != noSlice && time > leastShareOfTrace * double(m_rank.extent.length()))
                m_evidence.places.emplace(m_rank.name(longest), m_sampler.placeOf(longest));
        }
    }

    void sumUnrecordedTime()
    {
        m_evidence.unrecorded.resize(m_idleOfSteps.size());
        for (const Doubt& doubt : m_rank.meaning.doubts) {
            if (const StepId step = stepOf(doubt.slice); doubt.kind != Doubt::Kind::WrongEnd && step != noStep)
                m_evidence.unrecorded[step] += doubt.range.length();
        }
    }

    void keepIdle(std::vector<std::vector<TimeRange>> ofSteps, const Intervals& excused)
    {
        std::vector<TimeRange> all;
        for (std::vector<TimeRange>& ranges : ofSteps)
            all.insert(all.end(), ranges.begin(), ranges.end());
        m_idle = Intervals(std::move(all)).without(excused);
        m_idleOfSteps = std::move(ofSteps);
        m_evidence.starved = idleByStep(m_idle);
    }

    std::vector<Nanos> idleByStep(const Intervals& idle) const
    {
        std::vector<Nanos> sums;
        for (const std::vector<TimeRange>& ranges : m_idleOfSteps) {
            Nanos& sum = sums.emplace_back(0);
            for (const TimeRange range : ranges)
                sum += idle.lengthWithin(range);
        }
        return sums;
    }

    void findStarvedTime()
    {
        std::vector<std::vector<TimeRange>> ofSteps(m_idleOfSteps.size());
        Nanos busyUntil = m_rank.extent.start;
        SliceId last = noSlice;
        TimeRange longestStall;
        m_evidence.stalled.resize(ofSteps.size());
        for (const WorkPiece& piece : m_order.pieces) {
            if (m_rank.role(piece.slice) != Role::Work)
                continue;
            const StepId step = stepOf(piece.slice);
            const bool follows = last != noSlice && m_rank.captureOf(last) == m_rank.captureOf(piece.slice);
            if (step != noStep && !m_rank.steps.empty() && (!follows || stepOf(last) == noStep))
                busyUntil = std::max(busyUntil, m_rank.steps[step].marked.start);
            if (const Nanos until = std::min(piece.launchedAt, piece.range.start); step != noStep && until > busyUntil)
                ofSteps[step].push_back({busyUntil, until});
            const TimeRange stall{std::max(busyUntil, piece.launchedAt), piece.range.start};
            if (step != noStep && stall.end > stall.start + longestGapInATask)
                m_evidence.stalled[step] += stall.length();
            if (step != noStep && stall.end > stall.start + longestStall.length())
                std::tie(longestStall, m_evidence.stallsAtFirst) = std::pair(stall, last == noSlice);
            busyUntil = std::max(busyUntil, piece.range.end);
            last = piece.slice;
            if (m_rank.typeOf(piece.slice).workClass == WorkClass::Computation)
                m_computations.push_back(piece.launch != noSlice ? piece.launchedAt : piece.range.start);
        }
        if (const SliceId slice = m_sampler.innermostAt(longestStall.start + longestStall.length() / 2);
            slice != noSlice && longestStall.length() > 0 && !m_sampler.marksStep(slice))
            m_evidence.whileStalled = m_sampler.shareOf(slice, 0);
        std::ranges::sort(m_computations);
        std::vector<TimeRange> excused = m_host.waiting.ranges();
        for (const Doubt& doubt : m_rank.meaning.doubts)
            excused.push_back(doubt.range);
        keepIdle(std::move(ofSteps), Intervals(std::move(excused)));
    }

    void findTimeBetweenOperators()
    {
        if (m_host.operators.ranges().empty())
            return;
        std::vector<std::vector<TimeRange>> ofSteps(m_idleOfSteps.size());
        for (StepId step = 0; step < ofSteps.size(); ++step)
            ofSteps[step] = {m_rank.steps.empty() ? m_rank.extent : m_rank.steps[step].marked};
        std::vector<TimeRange> loading;
        for (SliceId slice = 0; slice < m_rank.size(); ++slice) {
            if (m_rank.typeOf(slice).has(Trait::DataLoading))
                loading.push_back(m_rank.range(slice));
        }
        std::vector<TimeRange> excused = m_host.operators.without(Intervals(std::move(loading))).ranges();
        excused.insert(excused.end(), m_host.waiting.ranges().begin(), m_host.waiting.ranges().end());
        keepIdle(std::move(ofSteps), Intervals(std::move(excused)));
    }

    // One function may be called from many places, and be slow on this rank in only one.
    void placeHostTime(std::span<const SliceId> samples, double share)
    {
        constexpr std::size_t fewestSamples = hostSampleCount / 100;
        std::map<StringId, std::vector<SliceId>> byName;
        for (const SliceId slice : samples)
            byName[m_sampler.frameOf(slice)].push_back(slice);
        for (const auto& [name, slices] : byName) {
            std::map<std::string, std::size_t> counts =
                slices.size() >= fewestSamples ? m_sampler.placesOf(slices) : std::map<std::string, std::size_t>();
            std::erase_if(counts, [](const auto& entry) { return entry.second < fewestSamples; });
            for (const auto& [where, count] : counts)
                m_evidence.hostPlaces.push_back({std::string(m_rank.strings[name]), where, share * double(count)});
        }
    }

    void nameStarvers(const SlowCallSearch& search)
    {
        std::map<StringId, std::vector<SliceId>> byName;
        for (const SliceId slice : m_samples) {
            if (!m_sampler.marksStep(slice) && !search.isInSlowCall(slice))
                byName[m_sampler.frameOf(slice)].push_back(slice);
        }
        while (!byName.empty() && m_evidence.starvers.size() < mostStarvers) {
            const auto most =
                std::ranges::max_element(byName, {}, [](const auto& entry) { return entry.second.size(); });
            m_evidence.starvers.push_back({std::string(m_rank.strings[most->first]),
                                           m_sampler.commonestPlaceOf(most->second),
                                           double(most->second.size()) / hostSampleCount});
            byName.erase(most);
        }
    }

    void placeUnseenTime()
    {
        const auto isSeen = [&](SliceId slice) { return slice != noSlice && !m_sampler.marksStep(slice); };
        TimeRange longest;
        for (const TimeRange range : m_idle.ranges()) {
            if (range.length() > longest.length() && !isSeen(m_sampler.innermostAt(range.start + range.length() / 2)))
                longest = range;
        }
        const double share = 1 - double(std::ranges::count_if(m_samples, isSeen)) / hostSampleCount;
        const SliceId next =
            longest.length() > 0 ? m_sampler.innermostAt(longest.end - (m_rank.hasDeviceWork() ? 1 : 0)) : noSlice;
        m_evidence.unseen = isSeen(next) ? m_sampler.shareOf(next, share) : HostShare{.share = share};
    }

    // A gap that begins within a wait is the time that the host needs to get ahead again.
    void findBlockingCall()
    {
        std::map<std::string, std::pair<double, SliceId>> byPlace;
        std::vector<std::pair<Nanos, SliceId>> gaps;
        for (const HostWait& wait : m_host.waits) {
            const auto gap = std::ranges::upper_bound(m_idle.ranges(), wait.range.end, {}, &TimeRange::end);
            if (wait.slice != noSlice && wait.range.length() > 0 && gap != m_idle.ranges().end() &&
                gap->start <= wait.range.end)
                gaps.emplace_back(gap->length(), wait.slice);
        }
        double sum = 0;
        for (std::size_t i = 0; i < gaps.size(); ++i)
            sum += i > 0 && gaps[i].first == gaps[i - 1].first ? 0 : double(gaps[i].first); // two waits in one gap
        std::ranges::sort(gaps, std::greater());
        for (const auto& [length, slice] : std::span(gaps).first(std::min(gaps.size(), hostSampleCount)))
            byPlace.try_emplace(m_sampler.placeOf(slice), 0, slice).first->second.first += double(length);
        const auto most = std::ranges::max_element(byPlace, {}, [](const auto& entry) { return entry.second.first; });
        if (most != byPlace.end())
            m_evidence.blockingCall = m_sampler.shareOf(most->second.second, sum / m_idleTime);
    }

    const Rank& m_rank;
    const WorkOrder& m_order;
    const HostActivity& m_host;
    const HostSampler m_sampler;
    RankEvidence m_evidence;
    std::vector<std::vector<TimeRange>> m_idleOfSteps; // with what is excused
    Intervals m_idle;
    double m_idleTime = 0;
    std::vector<Nanos> m_computations; // when they were launched
    std::vector<SliceId> m_samples;
};

RankReplay replayOfSlices(const ScopedRank& scoped)
{
    const Rank& rank = scoped.rank();
    if (!rank.info.hasTimeAxis)
        return {};
    const WorkOrder order = workOrderOf(rank);
    throwIfStopped(scoped.stop());
    const HostActivity host = hostActivityOf(rank, order);
    throwIfStopped(scoped.stop());
    return {condense(rank, order, host), EvidenceFinder(rank, order, host).find()};
}

bool hasSoundGraph(const RankReplay& replay)
{
    const auto isSoundCall = [](const auto& call) {
        return std::ranges::all_of(call.ranges, [](TimeRange range) {
            return range.start >= -maxTime && range.isValid() && range.end <= maxTime + maxDuration;
        });
    };
    return isSound(replay.graph) && std::ranges::all_of(replay.evidence.slowCalls, isSoundCall) &&
           std::ranges::all_of(replay.evidence.otherCalls, isSoundCall);
}

} // namespace

const Partial<RankReplay> replayPartial{.key = "replay", .ofSlices = replayOfSlices, .isSound = hasSoundGraph};

} // namespace traceloom
