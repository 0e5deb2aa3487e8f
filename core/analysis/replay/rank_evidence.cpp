#include "core/analysis/replay/rank_evidence.h"

#include "core/analysis/replay/code_place.h"
#include "core/analysis/replay/host_activity.h"
#include "core/producers/python/frames.h"

#include <set>

namespace traceloom {
namespace {

constexpr std::size_t sampleCount = 1000;
constexpr std::size_t mostStarvers = 3;
constexpr std::size_t mostSlowCalls = 4;
constexpr std::size_t mostOtherCalls = 12;
constexpr std::size_t mostRangesOfAnotherCall = 64; // in a step
constexpr std::size_t mostThreadsInTurn = 3;
constexpr std::size_t mostRangesOfACall = 20'000;
constexpr Nanos shortestSlowCall = 200'000;
constexpr double leastShareOfTrace = 0.005;

template <class Key>
Key commonestOf(const std::map<Key, std::size_t>& counts)
{
    return std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; })->first;
}

class EvidenceFinder {
public:
    EvidenceFinder(const Rank& rank, const WorkOrder& order, const HostActivity& host)
        : m_rank(rank), m_order(order), m_host(host), m_places(rank), m_marksSteps(rank.stepMarkerTypes()),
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
        m_samples = samplesOf(m_idle);
        findSlowCalls();
        const Intervals busy = Intervals({m_host.extent}).without(m_host.waiting);
        const double shareOfASample =
            double(busy.lengthWithin(m_host.extent)) / double(m_host.extent.length() + 1) / sampleCount;
        const std::vector<SliceId> ofBusyTime = samplesOf(busy);
        placeHostTime(ofBusyTime, shareOfASample);
        listOtherCalls(ofBusyTime, shareOfASample);
        nameStarvers();
        placeUnseenTime();
        findBlockingCall();
        return std::move(m_evidence);
    }

private:
    StepId stepOf(SliceId slice) const { return m_rank.steps.empty() ? 0 : m_rank.step[slice]; }
    StringId frameOf(SliceId slice) const { return m_rank.typeOf(slice).frame; }

    HostShare shareOf(SliceId slice, double share) const
    {
        return {std::string(m_rank.strings[frameOf(slice)]), m_places.of(slice), share};
    }

    void placeLongestWork()
    {
        std::vector<std::pair<double, SliceId>> ofTypes(m_rank.types.size(), {0, noSlice});
        for (const SliceId work : m_rank.work) {
            auto& [time, longest] = ofTypes[m_rank.type[work]];
            time += double(m_rank.duration[work]);
            longest = longest == noSlice || m_rank.duration[work] > m_rank.duration[longest] ? work : longest;
        }
        for (const auto& [time, longest] : ofTypes) {
            if (longest != noSlice && time > leastShareOfTrace * double(m_rank.extent.length()))
                m_evidence.places.emplace(m_rank.name(longest), m_places.of(longest));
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
        if (const SliceId slice = innermostAt(longestStall.start + longestStall.length() / 2);
            slice != noSlice && longestStall.length() > 0 && m_marksSteps[m_rank.type[slice]] == 0)
            m_evidence.whileStalled = shareOf(slice, 0);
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

    // Of the driving threads, the one that has entered a slice last is the one that runs.
    SliceId innermostAt(Nanos time) const
    {
        SliceId found = noSlice;
        for (const TrackId thread : m_host.threads) {
            const SliceId after = m_rank.firstFrom(m_rank.tracks[thread], time + 1);
            SliceId slice = after > m_rank.tracks[thread].begin ? after - 1 : noSlice;
            while (slice != noSlice && m_rank.end(slice) <= time)
                slice = m_rank.parent[slice];
            found = slice != noSlice && (found == noSlice || m_rank.start[slice] > m_rank.start[found]) ? slice : found;
        }
        return found;
    }

    // The innermost slices at even distances. That tells shares well enough, at a cost that does not grow with the
    // trace.
    std::vector<SliceId> samplesOf(const Intervals& time) const
    {
        const auto length = double(time.lengthWithin(m_host.extent));
        std::vector<SliceId> samples;
        double passed = 0;
        for (const TimeRange range : time.ranges()) {
            const auto next = [&] { return (double(samples.size()) + 0.5) * length / sampleCount - passed; };
            while (samples.size() < sampleCount && next() < double(range.length()))
                samples.push_back(innermostAt(range.start + Nanos(next())));
            passed += double(range.length());
        }
        std::erase(samples, noSlice);
        return samples;
    }

    // One function may be called from many places, and be slow on this rank in only one.
    void placeHostTime(std::span<const SliceId> samples, double share)
    {
        constexpr std::size_t fewestSamples = sampleCount / 100;
        std::map<StringId, std::vector<SliceId>> byName;
        for (const SliceId slice : samples)
            byName[frameOf(slice)].push_back(slice);
        for (const auto& [name, slices] : byName) {
            std::map<std::string, std::size_t> counts =
                slices.size() >= fewestSamples ? placesOf(slices) : std::map<std::string, std::size_t>();
            std::erase_if(counts, [](const auto& entry) { return entry.second < fewestSamples; });
            for (const auto& [where, count] : counts)
                m_evidence.hostPlaces.push_back({std::string(m_rank.strings[name]), where, share * double(count)});
        }
    }

    std::map<std::string, std::size_t> placesOf(std::span<const SliceId> slices) const
    {
        std::map<std::string, std::size_t> counts;
        for (auto slice = slices.begin(); slice != slices.end();) {
            const auto next = std::find_if(slice, slices.end(), [&](SliceId other) { return other != *slice; });
            counts[m_places.of(*slice)] += std::size_t(next - slice);
            slice = next;
        }
        return counts;
    }

    std::string commonestPlaceOf(std::span<const SliceId> slices) const { return commonestOf(placesOf(slices)); }

    void nameStarvers()
    {
        std::map<StringId, std::vector<SliceId>> byName;
        for (const SliceId slice : m_samples) {
            if (m_marksSteps[m_rank.type[slice]] == 0 && !m_inSlowCalls.contains(slice))
                byName[frameOf(slice)].push_back(slice);
        }
        while (!byName.empty() && m_evidence.starvers.size() < mostStarvers) {
            const auto most =
                std::ranges::max_element(byName, {}, [](const auto& entry) { return entry.second.size(); });
            m_evidence.starvers.push_back({std::string(m_rank.strings[most->first]), commonestPlaceOf(most->second),
                                           double(most->second.size()) / sampleCount});
            byName.erase(most);
        }
    }

    void placeUnseenTime()
    {
        const auto isSeen = [&](SliceId slice) { return slice != noSlice && m_marksSteps[m_rank.type[slice]] == 0; };
        TimeRange longest;
        for (const TimeRange range : m_idle.ranges()) {
            if (range.length() > longest.length() && !isSeen(innermostAt(range.start + range.length() / 2)))
                longest = range;
        }
        const double share = 1 - double(std::ranges::count_if(m_samples, isSeen)) / sampleCount;
        const SliceId next =
            longest.length() > 0 ? innermostAt(longest.end - (m_rank.hasDeviceWork() ? 1 : 0)) : noSlice;
        m_evidence.unseen = isSeen(next) ? shareOf(next, share) : HostShare{.share = share};
    }

    void listOtherCalls(std::span<const SliceId> samples, double share)
    {
        std::map<StringId, std::size_t> counts;
        for (const SliceId slice : samples)
            std::ranges::for_each(slowCallsAround(slice, shortestSlowCall / 4), [&](StringId name) { ++counts[name]; });
        for (std::size_t tries = 0; tries < mostOtherCalls && !counts.empty(); ++tries) {
            const auto most = counts.extract(commonestOf(counts));
            OtherCall call{std::string(m_rank.strings[most.key()])};
            if (share * double(most.mapped()) < leastShareOfTrace)
                return;
            if (std::ranges::count(m_evidence.slowCalls, call.name, &SlowCall::name) > 0)
                continue;
            call.ranges = hostTimeIn(m_rank, m_host.threads, call.name, true);
            if (call.ranges.size() <= mostRangesOfAnotherCall * m_idleOfSteps.size())
                m_evidence.otherCalls.push_back(std::move(call));
        }
    }

    bool isSlowCall(SliceId slice, Nanos shortest) const
    {
        const TimeRange range = m_rank.range(slice);
        if (range.length() < shortest || m_marksSteps[m_rank.type[slice]] != 0)
            return false;
        const auto launch = std::ranges::lower_bound(m_computations, range.start);
        return m_rank.role(slice) == Role::ApiCall ||
               ((launch == m_computations.end() || *launch >= range.end) &&
                m_host.operators.lengthWithin(range) * 10 <
                    range.length() - (m_rank.work.empty() ? m_host.waiting.lengthWithin(range) : 0));
    }

    // The innermost first; or only the data loader, whatever it does.
    std::vector<StringId> slowCallsAround(SliceId slice, Nanos shortest = shortestSlowCall) const
    {
        std::vector<StringId> names;
        for (; slice != noSlice; slice = m_rank.parent[slice]) {
            if (m_rank.typeOf(slice).has(Trait::DataLoading))
                return {frameOf(slice)};
            if (isSlowCall(slice, shortest) && std::ranges::count(names, frameOf(slice)) == 0)
                names.push_back(frameOf(slice));
        }
        return names;
    }

    // Each round takes the name that covers most samples, or the innermost one that covers nearly as many of them.
    void findSlowCalls()
    {
        std::vector<std::pair<SliceId, std::vector<StringId>>> left;
        for (const SliceId slice : m_samples)
            left.emplace_back(slice, slowCallsAround(slice));
        for (std::size_t round = 0; round < 2 * mostSlowCalls && m_evidence.slowCalls.size() < mostSlowCalls; ++round) {
            std::map<StringId, std::size_t> counts;
            for (const auto& [slice, names] : left)
                std::ranges::for_each(names, [&](StringId name) { ++counts[name]; });
            if (counts.empty())
                return;
            const StringId widest = commonestOf(counts);
            if (m_idleTime * double(counts[widest]) / sampleCount < leastShareOfTrace * double(m_rank.extent.length()))
                return;
            std::map<StringId, std::size_t> within;
            std::map<StringId, std::size_t> depths;
            std::vector<SliceId> covered;
            std::erase_if(left, [&](const auto& sample) {
                const std::vector<StringId>& names = sample.second;
                const auto outer = std::ranges::find(names, widest);
                for (auto name = names.begin(); outer != names.end() && name <= outer; ++name) {
                    ++within[*name];
                    depths[*name] = std::max(depths[*name], std::size_t(outer - name));
                }
                if (outer != names.end())
                    covered.push_back(sample.first);
                return outer != names.end();
            });
            std::erase_if(depths, [&](const auto& entry) { return within[entry.first] * 5 < covered.size() * 4; });
            addSlowCall(mostTellingOf(std::move(depths), widest), covered);
        }
    }

    // The innermost, unless that also runs elsewhere, as sleep() does.
    StringId mostTellingOf(std::map<StringId, std::size_t> depths, StringId outermost) const
    {
        constexpr int mostTries = 4;
        const auto timeIn = [&](StringId name) {
            return double(
                Intervals(hostTimeIn(m_rank, m_host.threads, m_rank.strings[name], true)).lengthWithin(m_host.extent));
        };
        const double outer = depths.size() > 1 ? timeIn(outermost) : 0;
        for (int tries = 0; tries < mostTries && depths.size() > 1; ++tries) {
            const StringId name = commonestOf(depths);
            if (timeIn(name) <= 1.5 * outer)
                return name;
            depths.erase(name);
        }
        return outermost;
    }

    void addSlowCall(StringId frame, std::span<const SliceId> samples)
    {
        SliceId example = noSlice;
        for (std::size_t i = 0; i < samples.size() && example == noSlice; ++i) {
            example = samples[(samples.size() / 2 + i) % samples.size()];
            while (example != noSlice && frameOf(example) != frame)
                example = m_rank.parent[example];
        }
        const SliceType& type = m_rank.typeOf(example);
        SlowCall call{.name = std::string(m_rank.strings[frame]),
                      .where = commonestPlaceOf(samples),
                      .loadsData = type.has(Trait::DataLoading),
                      .isOfLibrary = type.role == Role::ApiCall || type.role == Role::Operator,
                      .launches = type.has(Trait::Launch) || type.has(Trait::GraphLaunch)};
        // A frame of the user's within it says more than its callers do, but an operator there does not.
        if (!python::isFrame(call.where))
            call.where = m_places.of(example);
        call.ranges = hostTimeIn(m_rank, m_host.threads, call.name, true);
        double slow = 0;
        double quick = 0;
        for (const TimeRange range : call.ranges)
            (range.length() >= shortestSlowCall ? slow : quick) += double(range.length());
        // A function that is quick as a rule is not mended by doing without it.
        if (call.ranges.empty() || call.ranges.size() > mostRangesOfACall || (quick > slow && !call.loadsData))
            return;
        call.isPartOfOtherNames =
            double(Intervals(hostTimeIn(m_rank, m_host.threads, call.name, false)).lengthWithin(m_host.extent)) >
            1.01 * (slow + quick);
        const Nanos longest = std::ranges::max(call.ranges, {}, &TimeRange::length).start;
        call.launchesBefore = std::ranges::lower_bound(m_computations, longest) - m_computations.begin();
        std::map<StringId, std::size_t> inner;
        for (const SliceId slice : samples)
            ++inner[frameOf(slice)];
        call.inner = m_rank.strings[commonestOf(inner)];
        call.idle = idleByStep(m_idle.without(m_idle.without(Intervals(call.ranges))));
        m_inSlowCalls.insert(samples.begin(), samples.end());
        m_evidence.slowCalls.push_back(std::move(call));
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
        for (const auto& [length, slice] : std::span(gaps).first(std::min(gaps.size(), sampleCount)))
            byPlace.try_emplace(m_places.of(slice), 0, slice).first->second.first += double(length);
        const auto most = std::ranges::max_element(byPlace, {}, [](const auto& entry) { return entry.second.first; });
        if (most != byPlace.end())
            m_evidence.blockingCall = shareOf(most->second.second, sum / m_idleTime);
    }

    const Rank& m_rank;
    const WorkOrder& m_order;
    const HostActivity& m_host;
    const CodePlaces m_places;
    const std::vector<char> m_marksSteps;
    RankEvidence m_evidence;
    std::vector<std::vector<TimeRange>> m_idleOfSteps; // with what is excused
    Intervals m_idle;
    double m_idleTime = 0;
    std::vector<Nanos> m_computations; // when they were launched
    std::vector<SliceId> m_samples;
    std::set<SliceId> m_inSlowCalls;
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
