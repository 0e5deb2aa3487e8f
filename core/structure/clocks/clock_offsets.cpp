#include "core/structure/clocks/clock_offsets.h"

#include "core/base/parallel.h"
#include "core/structure/calls/operations.h"
#include "core/structure/clocks/clock_fit.h"

#include <cmath>
#include <map>
#include <queue>
#include <utility>

namespace traceloom {
namespace {

constexpr Nanos smallestOffset = 50'000;
constexpr std::size_t fewestCollectives = 3;

// A clock is named by the position of the lowest rank that reads it.
using ClockPair = std::pair<std::uint32_t, std::uint32_t>;

struct ClockLink {
    ClockPair clocks;
    ClockFit fit; // of the second against the first
    std::int64_t collectives = 0;
};

std::vector<std::uint32_t> clocksOfRanks(const Job& job)
{
    std::map<std::string_view, std::uint32_t> byHost;
    std::vector<std::uint32_t> clocks;
    for (std::uint32_t rank = 0; rank < job.ranks.size(); ++rank) {
        const std::string& host = job.ranks[rank].data->info.host;
        // An MPI tracer may count each process's time from its own start.
        clocks.push_back(host.empty() || job.ranks[rank].digest->calls.areCertain
                             ? rank
                             : byHost.try_emplace(host, rank).first->second);
    }
    return clocks;
}

// A send of the host, or a small one, ends when its data lies in a buffer.
bool isBuffered(const Job& job, const Channel& channel)
{
    constexpr std::int64_t largestBuffered = 1 << 20;
    const CallSeries& sends = channel.series.front();
    const RankCalls& own = job.ranks[sends.rank].digest->calls;
    return channel.isMessage &&
           (own.areCertain || own.areOnHost ||
            own.calls[sends.calls[sends.calls.size() / 2]].bytes.value_or(largestBuffered) < largestBuffered);
}

using SamplesOfPairs = std::vector<std::pair<ClockPair, std::vector<ClockSample>>>;

// Each member is compared with the first only, which keeps this linear in the calls.
SamplesOfPairs samplesOf(const Job& job, const Channel& channel, const std::vector<std::uint32_t>& clockOf)
{
    std::map<std::uint32_t, std::size_t> readers; // one member for each clock
    for (std::size_t i = 0; i < channel.series.size(); ++i)
        readers.try_emplace(clockOf[channel.series[i].rank], i);
    if (readers.size() < 2)
        return {};
    const auto first = *readers.begin();
    SamplesOfPairs samples;
    std::vector<std::size_t> others;
    for (auto reader = std::next(readers.begin()); reader != readers.end(); ++reader) {
        samples.emplace_back(ClockPair(first.first, reader->first), std::vector<ClockSample>());
        others.push_back(reader->second);
    }
    forEachCounterpart(job, channel, [&](std::span<const CallRef> members) {
        const Nanos end = recordedRange(job, members[first.second]).end;
        for (std::size_t i = 0; i < others.size(); ++i)
            samples[i].second.push_back({end, recordedRange(job, members[others[i]]).end - end});
    });
    return samples;
}

std::vector<ClockLink> linkClocks(const Job& job, const std::vector<Channel>& channels, const StringPool& operations,
                                  const std::vector<std::uint32_t>& clockOf, Nanos pivot)
{
    std::vector<SamplesOfPairs> ofChannels(channels.size());
    parallelFor(channels.size(), {}, [&](std::size_t i) {
        // Megatron's timelines come aligned, each step by itself.
        const RankInfo& info = job.ranks[channels[i].series.front().rank].data->info;
        const bool isAligned = info.idling != Idling::IsOwn || (info.extract && info.extract->isAligned);
        if (!isAligned && !isBuffered(job, channels[i]) && endsTogether(operations[channels[i].operation]))
            ofChannels[i] = samplesOf(job, channels[i], clockOf);
    });
    std::map<ClockPair, std::vector<ClockSample>> samples;
    for (SamplesOfPairs& ofChannel : ofChannels) {
        for (const auto& [clocks, list] : std::exchange(ofChannel, {}))
            std::ranges::copy(list, std::back_inserter(samples[clocks]));
    }

    std::vector<ClockLink> links;
    for (const auto& [clocks, list] : samples) {
        if (list.size() >= fewestCollectives)
            links.push_back({clocks, {}, std::ssize(list)});
    }
    parallelFor(links.size(), {}, [&](std::size_t i) {
        ClockFit& fit = links[i].fit = fitClock(std::move(samples.at(links[i].clocks)), pivot);
        if (fit.drift == 0 &&
            (std::abs(fit.offset) <= smallestOffset || double(std::abs(fit.offset)) <= 10 * fit.deviation))
            fit.offset = 0;
    });
    return links;
}

ClockOffset offsetAcross(const ClockLink& link, std::uint32_t from, const ClockOffset& known)
{
    const bool isForward = from == link.clocks.first;
    // The fit's times are on its first clock, where the pivot comes at another moment.
    const Nanos aheadOfFirst = isForward ? known.offset : known.offset - link.fit.offset;
    const Nanos offset = link.fit.offset + std::llround(link.fit.drift * double(aheadOfFirst));
    return {known.offset + (isForward ? offset : -offset), known.drift + (isForward ? link.fit.drift : -link.fit.drift),
            link.collectives};
}

} // namespace

std::vector<ClockOffset> estimateClocks(const Job& job, const std::vector<Channel>& channels,
                                        const StringPool& operations, Nanos pivot)
{
    const std::vector<std::uint32_t> clockOf = clocksOfRanks(job);
    const std::vector<ClockLink> links = linkClocks(job, channels, operations, clockOf, pivot);
    std::vector<std::vector<const ClockLink*>> linksOf(clockOf.size());
    for (const ClockLink& link : links) {
        linksOf[link.clocks.first].push_back(&link);
        linksOf[link.clocks.second].push_back(&link);
    }

    // A spanning tree of the least uncertain links, grown from the lowest rank.
    std::vector<std::optional<ClockOffset>> known(clockOf.size());
    using Reach = std::tuple<double, const ClockLink*, std::uint32_t>;
    std::priority_queue<Reach, std::vector<Reach>, std::greater<>> frontier;
    const auto settle = [&](std::uint32_t clock, ClockOffset offset) {
        known[clock] = offset;
        for (const ClockLink* link : linksOf[clock])
            frontier.emplace((link->fit.deviation + 1000) / std::sqrt(double(link->collectives)), link, clock);
    };
    std::vector<ClockOffset> offsets;
    for (const std::uint32_t root : clockOf) {
        if (!known[root])
            settle(root, {});
        while (!frontier.empty()) {
            const auto [doubt, link, from] = frontier.top();
            frontier.pop();
            if (const std::uint32_t to = link->clocks.first + link->clocks.second - from; !known[to])
                settle(to, offsetAcross(*link, from, *known[from]));
        }
        offsets.push_back(*known[root]);
    }
    return offsets;
}

} // namespace traceloom
