#include "core/analysis/replay/slow_call_search.h"

#include "core/producers/python/frames.h"

namespace traceloom {
namespace {

constexpr std::size_t mostSlowCalls = 4;
constexpr std::size_t mostOtherCalls = 12;
constexpr std::size_t mostRangesOfAnotherCall = 64; // in a step
constexpr std::size_t mostRangesOfACall = 20'000;
constexpr Nanos shortestSlowCall = 200'000;

} // namespace

// Each round takes the name that covers most samples, or the innermost one that covers nearly as many of them.
void SlowCallSearch::findSlowCalls(std::span<const SliceId> samples, double share)
{
    std::vector<std::pair<SliceId, std::vector<StringId>>> left;
    for (const SliceId slice : samples)
        left.emplace_back(slice, slowCallsAround(slice, shortestSlowCall));
    for (std::size_t round = 0; round < 2 * mostSlowCalls && m_evidence.slowCalls.size() < mostSlowCalls; ++round) {
        std::map<StringId, std::size_t> counts;
        for (const auto& [slice, names] : left)
            std::ranges::for_each(names, [&](StringId name) { ++counts[name]; });
        if (counts.empty())
            return;
        const StringId widest = commonestOf(counts);
        if (share * double(counts[widest]) < leastShareOfTrace)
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

void SlowCallSearch::listOtherCalls(std::span<const SliceId> samples, double share)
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
        if (call.ranges.size() <= mostRangesOfAnotherCall * std::max<std::size_t>(m_rank.steps.size(), 1))
            m_evidence.otherCalls.push_back(std::move(call));
    }
}

bool SlowCallSearch::isSlowCall(SliceId slice, Nanos shortest) const
{
    const TimeRange range = m_rank.range(slice);
    if (range.length() < shortest || m_sampler.marksStep(slice))
        return false;
    const auto launch = std::ranges::lower_bound(m_computations, range.start);
    return m_rank.role(slice) == Role::ApiCall ||
           ((launch == m_computations.end() || *launch >= range.end) &&
            m_host.operators.lengthWithin(range) * 10 <
                range.length() - (m_rank.work.empty() ? m_host.waiting.lengthWithin(range) : 0));
}

// The innermost first; or only the data loader, whatever it does.
std::vector<StringId> SlowCallSearch::slowCallsAround(SliceId slice, Nanos shortest) const
{
    std::vector<StringId> names;
    for (int seen = 0; slice != noSlice && seen < mostCallersSeen; ++seen, slice = m_rank.parent[slice]) {
        if (m_rank.typeOf(slice).has(Trait::DataLoading))
            return {m_sampler.frameOf(slice)};
        if (isSlowCall(slice, shortest) && std::ranges::count(names, m_sampler.frameOf(slice)) == 0)
            names.push_back(m_sampler.frameOf(slice));
    }
    return names;
}

// The innermost, unless that also runs elsewhere, as sleep() does.
StringId SlowCallSearch::mostTellingOf(std::map<StringId, std::size_t> depths, StringId outermost) const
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

void SlowCallSearch::addSlowCall(StringId frame, std::span<const SliceId> samples)
{
    SliceId example = noSlice;
    for (std::size_t i = 0; i < samples.size() && example == noSlice; ++i) {
        example = samples[(samples.size() / 2 + i) % samples.size()];
        while (example != noSlice && m_sampler.frameOf(example) != frame)
            example = m_rank.parent[example];
    }
    const SliceType& type = m_rank.typeOf(example);
    SlowCall call{.name = std::string(m_rank.strings[frame]),
                  .where = m_sampler.commonestPlaceOf(samples),
                  .loadsData = type.has(Trait::DataLoading),
                  .isOfLibrary = type.role == Role::ApiCall || type.role == Role::Operator,
                  .launches = type.has(Trait::Launch) || type.has(Trait::GraphLaunch)};
    // A frame of the user's within it says more than its callers do, but an operator there does not.
    if (!python::isFrame(call.where))
        call.where = m_sampler.placeOf(example);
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
        ++inner[m_sampler.frameOf(slice)];
    call.inner = m_rank.strings[commonestOf(inner)];
    m_inSlowCalls.insert(samples.begin(), samples.end());
    m_evidence.slowCalls.push_back(std::move(call));
}

} // namespace traceloom
