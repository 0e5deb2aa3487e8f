#include "core/analysis/path/path_graph.h"

#include <unordered_map>
#include <utility>

namespace traceloom {
namespace {

using Sync = Synchronisation::Kind;

// The launched work of one stream, over the whole trace.
class StreamQueue {
public:
    explicit StreamQueue(const Rank& rank) : m_rank(rank) {}

    // In start order.
    void add(SliceId work) { m_byStart.push_back(work); }

    void finish()
    {
        m_byLaunch = m_byStart;
        std::ranges::stable_sort(m_byLaunch, {}, [&](SliceId work) { return launchTime(work); });
        m_earliestFrom.assign(m_byStart.size() + 1, {noSlice, noSlice});
        for (std::size_t i = m_byStart.size(); i-- > 0;) {
            auto& [first, second] = m_earliestFrom[i] = m_earliestFrom[i + 1];
            const SliceId launch = m_rank.launch[m_byStart[i]];
            const auto precedes = [&](SliceId other) {
                return other == noSlice || m_rank.start[launch] < m_rank.start[other];
            };
            if (precedes(first))
                second = std::exchange(first, launch);
            else if (launch != first && precedes(second))
                second = launch;
        }
    }

    SliceId lastLaunchedBy(Nanos time) const
    {
        const auto after =
            std::ranges::upper_bound(m_byLaunch, time, {}, [&](SliceId work) { return launchTime(work); });
        return after != m_byLaunch.begin() ? after[-1] : noSlice;
    }

    SliceId nextLaunchedAfter(SliceId call) const
    {
        const Track& thread = m_rank.tracks[m_rank.trackOf(call)];
        const auto from = std::ranges::lower_bound(m_byLaunch, m_rank.start[call], {},
                                                   [&](SliceId work) { return launchTime(work); });
        const auto found = std::find_if(from, m_byLaunch.end(), [&](SliceId work) {
            return m_rank.launch[work] > call && m_rank.launch[work] < thread.end;
        });
        return found != m_byLaunch.end() ? *found : noSlice;
    }

    // Whether no work of another launch was in the queue between this work's launch and its start.
    bool isAlone(SliceId work) const
    {
        const auto from = std::ranges::lower_bound(m_byStart, launchTime(work), {},
                                                   [&](SliceId other) { return m_rank.start[other]; });
        const auto [first, second] = m_earliestFrom[std::size_t(from - m_byStart.begin())];
        const SliceId other = first != m_rank.launch[work] ? first : second;
        return other == noSlice || m_rank.start[other] > m_rank.start[work];
    }

private:
    Nanos launchTime(SliceId work) const { return m_rank.start[m_rank.launch[work]]; }

    const Rank& m_rank;
    std::vector<SliceId> m_byStart;
    std::vector<SliceId> m_byLaunch;
    std::vector<std::pair<SliceId, SliceId>> m_earliestFrom; // the two earliest launches of the work from there on
};

class DeviceEdges {
public:
    DeviceEdges(PathGraph& graph, const Rank& rank, Nanos longestGap)
        : m_graph(graph), m_rank(rank), m_longestGap(longestGap), m_streams(rank.meaning.streams),
          m_queues(m_streams.size(), StreamQueue(rank)), m_lastWork(m_streams.size(), noSlice)
    {
        for (const SliceId work : rank.work) {
            if (rank.launch[work] != noSlice)
                m_queues[m_streams.of(work)].add(work);
        }
        for (StreamQueue& queue : m_queues)
            queue.finish();
        for (StreamId stream = 0; stream < m_streams.size(); ++stream)
            m_deviceOfStream.emplace_back(&m_devices[m_streams[stream].device])->streams.push_back(stream);
    }

    void add()
    {
        std::vector<std::tuple<Nanos, bool, SliceId, const Synchronisation*>> visits;
        for (const SliceId work : m_rank.work) {
            if (m_graph.hasNodes(work))
                visits.emplace_back(m_rank.start[work], true, work, nullptr);
        }
        for (const Synchronisation& sync : m_rank.meaning.synchronisations) {
            if (sync.kind == Sync::StreamForEvent && m_rank.launch[sync.marker] != noSlice)
                noteAwaited(sync);
            else if (m_graph.hasNodes(m_rank.launch[sync.marker]))
                visits.emplace_back(m_rank.end(sync.marker), false, sync.marker, &sync);
        }
        std::ranges::sort(visits);
        for (const auto& [time, isWork, slice, sync] : visits)
            isWork ? visitWork(slice) : visitSynchronisation(*sync);
    }

private:
    struct Device {
        std::vector<StreamId> streams;
        std::vector<SliceId> work;                            // that has been visited
        std::unordered_map<TrackId, std::size_t> workAwaited; // by each thread, at its last wait for the device
    };

    SliceId sourceOf(const Synchronisation& sync) const
    {
        return sync.eventRecord != noSlice ? m_queues[sync.eventStream].lastLaunchedBy(m_rank.start[sync.eventRecord])
                                           : noSlice;
    }

    void noteAwaited(const Synchronisation& sync)
    {
        if (const SliceId source = sourceOf(sync); source != noSlice)
            m_awaited[m_queues[m_streams.of(sync.marker)].nextLaunchedAfter(m_rank.launch[sync.marker])] = source;
    }

    void waitFor(SliceId work, PathNode waiting)
    {
        if (m_graph.hasNodes(work))
            m_graph.addEdge({work, true}, waiting);
    }

    void visitSynchronisation(const Synchronisation& sync)
    {
        const PathNode callEnd{m_rank.launch[sync.marker], true};
        const StreamId own = m_streams.of(sync.marker);
        if (sync.kind == Sync::HostForEvent)
            waitFor(sourceOf(sync), callEnd);
        else if (sync.kind == Sync::HostForStream)
            waitFor(m_lastWork[own], callEnd);
        else if (sync.kind == Sync::HostForDevice)
            waitForDevice(*m_deviceOfStream[own], callEnd);
    }

    // What a thread has waited for once precedes all its later calls. Edges from there would only settle ties, and with
    // many streams they would be most of the graph.
    void waitForDevice(Device& device, PathNode callEnd)
    {
        constexpr std::size_t mostStreamsAwaitedAgain = 64;
        const std::size_t awaited =
            std::exchange(device.workAwaited[m_rank.trackOf(callEnd.slice)], device.work.size());
        if (device.streams.size() <= std::max(mostStreamsAwaitedAgain, device.work.size() - awaited)) {
            for (const StreamId stream : device.streams)
                waitFor(m_lastWork[stream], callEnd);
            return;
        }
        for (const SliceId work : std::span(device.work).subspan(awaited)) {
            if (m_lastWork[m_streams.of(work)] == work)
                waitFor(work, callEnd);
        }
    }

    // A graph's branches run on several streams, and nothing records where they fork and join. So each of its kernels
    // follows the one that ended last before it.
    SliceId predecessorInGraph(SliceId work)
    {
        constexpr std::size_t mostBranches = 16;
        if (!m_rank.typeOf(m_rank.launch[work]).has(Trait::GraphLaunch))
            return noSlice;
        std::vector<SliceId>& earlier = m_workOfGraphs[m_rank.launch[work]];
        SliceId last = noSlice;
        for (const SliceId other : earlier) {
            if (m_rank.end(other) <= m_rank.start[work] && (last == noSlice || m_rank.end(other) > m_rank.end(last)))
                last = other;
        }
        earlier.push_back(work);
        if (earlier.size() > mostBranches)
            earlier.erase(std::ranges::min_element(earlier, {}, [&](SliceId other) { return m_rank.end(other); }));
        return last != noSlice && m_streams.of(last) != m_streams.of(work) ? last : noSlice;
    }

    void visitWork(SliceId work)
    {
        const SliceId launch = m_rank.launch[work];
        const SliceId previous = std::exchange(m_lastWork[m_streams.of(work)], work);
        m_deviceOfStream[m_streams.of(work)]->work.push_back(work);
        const auto awaited = m_awaited.find(work);
        const SliceId source =
            awaited != m_awaited.end() && m_graph.hasNodes(awaited->second) ? awaited->second : noSlice;
        const auto endsBefore = [&](SliceId other, Nanos time) { return other == noSlice || m_rank.end(other) < time; };

        const bool communicates = m_rank.typeOf(work).workClass == WorkClass::Communication;
        m_graph.addEdge({work}, {work, true}, communicates ? Bucket::GpuCommunication : Bucket::GpuCompute, work);
        waitFor(source, {work});
        if (const SliceId before = predecessorInGraph(work); before != noSlice)
            m_graph.addEdge({before, true}, {work}, Bucket::KernelGap, work);
        else if (endsBefore(previous, m_rank.start[launch]) && endsBefore(source, m_rank.start[launch]) &&
                 m_queues[m_streams.of(work)].isAlone(work))
            m_graph.addEdge({launch}, {work}, Bucket::LaunchOverhead, work);
        else if (previous != noSlice && m_rank.start[work] - m_rank.end(previous) < m_longestGap &&
                 endsBefore(source, m_rank.end(previous)))
            m_graph.addEdge({previous, true}, {work}, Bucket::KernelGap, work);
    }

    PathGraph& m_graph;
    const Rank& m_rank;
    Nanos m_longestGap;
    const Streams& m_streams;
    std::vector<StreamQueue> m_queues;
    std::vector<SliceId> m_lastWork;
    std::unordered_map<std::string_view, Device> m_devices;
    std::vector<Device*> m_deviceOfStream;
    std::unordered_map<SliceId, SliceId> m_awaited;
    std::unordered_map<SliceId, std::vector<SliceId>> m_workOfGraphs; // by launch: that which ended last
};

} // namespace

void addDeviceEdges(PathGraph& graph, const Rank& rank, Nanos longestGap)
{
    DeviceEdges(graph, rank, longestGap).add();
}

} // namespace traceloom
