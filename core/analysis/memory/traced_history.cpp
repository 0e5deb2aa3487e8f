#include "core/analysis/memory/traced_history.h"

#include "core/analysis/replay/code_place.h"
#include "core/structure/origins/work_origins.h"

#include <map>
#include <mutex>
#include <unordered_map>
#include <utility>

namespace traceloom {
namespace {

constexpr std::size_t mostTracedDevices = 256;

// Finds the place in the code for the slices within which memory is allocated.
class SiteFinder {
public:
    SiteFinder(const Rank& rank, MemoryHistory& history)
        : m_rank(rank), m_history(history), m_places(rank), m_origins(rank), m_backward(rank),
          m_frameOfType(rank.types.size())
    {
    }

    // With the slice that stands for it.
    std::pair<SiteId, SliceId> siteWithin(SliceId parent)
    {
        if (parent == noSlice)
            return {0, noSlice};
        SliceId outermost = noSlice;
        m_stack.clear();
        bool isInBackward = false;
        SliceId top = parent;
        for (SliceId at = parent; at != noSlice && m_stack.size() < mostCallersSeen; at = m_rank.parent[top = at]) {
            // A node of the backward pass is not what allocates, unless it is all there is.
            const SliceType& type = m_rank.typeOf(at);
            if (type.isOperator() && (outermost == noSlice || !type.has(Trait::BackwardNode)))
                outermost = at;
            isInBackward |= type.has(Trait::BackwardOperator);
            m_stack.push_back(frameOf(at));
        }
        for (SliceId at = isInBackward ? m_backward.waiterOf(top) : noSlice;
             at != noSlice && m_stack.size() < mostCallersSeen; at = m_rank.parent[at])
            m_stack.push_back(frameOf(at));
        std::ranges::reverse(m_stack);

        const SliceId call = m_rank.typeOf(parent).has(Trait::Module) ? parent : m_origins.moduleOf(parent);
        const StringId module =
            call != noSlice ? m_history.texts.intern(classOfModule(m_rank.strings[m_rank.typeOf(call).module])) : 0;
        const StackId stack = m_history.stacks.intern(m_stack);
        const auto [known, isNew] = m_sites.try_emplace(std::uint64_t(stack) << 32 | module, m_history.sites.size());
        if (isNew)
            m_history.sites.push_back({stack, outermost != noSlice ? frameOf(outermost) : 0,
                                       m_history.texts.intern(m_places.of(parent)), module});
        return {known->second, outermost != noSlice ? outermost : parent};
    }

private:
    StringId frameOf(SliceId slice)
    {
        StringId& frame = m_frameOfType[m_rank.type[slice]];
        if (frame == 0)
            frame = m_history.addFrame(m_rank.strings[m_rank.typeOf(slice).frame], m_rank.role(slice));
        return frame;
    }

    const Rank& m_rank;
    MemoryHistory& m_history;
    CodePlaces m_places;
    WorkOrigins m_origins;
    BackwardThreads m_backward;
    std::vector<StringId> m_frameOfType;
    std::vector<StringId> m_stack;
    std::unordered_map<std::uint64_t, SiteId> m_sites; // by stack and module
};

// By GPU, each in the order of time.
std::map<int, std::vector<SliceId>> allocationEventsOf(const Rank& rank)
{
    const AllocationArgs& args = rank.meaning.allocationArgs;
    const std::vector<char> isEvent = rank.typesWhere([](const SliceType& type, std::string_view) {
        return type.has(Trait::Allocation) || type.has(Trait::OutOfMemory);
    });
    std::map<int, std::vector<SliceId>> events;
    for (SliceId slice = 0; slice < rank.size(); ++slice) {
        if (isEvent[rank.type[slice]] == 0 || rank.integerArg(slice, args.deviceType) == 0)
            continue;
        if (const std::int64_t device = rank.integerArg(slice, args.device).value_or(-1);
            device >= 0 && device < std::int64_t(mostTracedDevices))
            events[int(device)].push_back(slice);
    }
    // A thread that serves several GPUs is part of each one's rank.
    const auto isOwn = [&](const auto& entry) {
        return std::ranges::any_of(rank.tracks, [&](const Track& track) {
            return track.isOnDevice && track.process == std::to_string(entry.first);
        });
    };
    if (rank.info.sharesFile && std::ranges::any_of(events, isOwn))
        std::erase_if(events, std::not_fn(isOwn));
    for (auto& entry : events)
        std::ranges::stable_sort(entry.second, {}, [&](SliceId slice) { return rank.start[slice]; });
    return events;
}

class DeviceReplay {
public:
    DeviceReplay(const Rank& rank, SiteFinder& sites, DeviceHistory& device)
        : m_rank(rank), m_args(rank.meaning.allocationArgs), m_sites(sites), m_device(device)
    {
    }

    void run(std::span<const SliceId> events, const std::stop_token& stop)
    {
        // So that the sizes of all events together cannot overflow.
        m_largest = mostBytesEverAllocated / std::ssize(events) / std::int64_t(mostTracedDevices);
        begin(events.front());
        for (std::size_t i = 0; i < events.size(); ++i) {
            if (i % 4096 == 0)
                throwIfStopped(stop);
            if (i > 0 && m_rank.captureOf(events[i]) != m_rank.captureOf(events[i - 1]))
                forgetAllocations();
            add(events[i]);
        }
    }

private:
    std::optional<std::int64_t> totalIn(SliceId event, std::optional<StringId> key) const
    {
        const std::optional<std::int64_t> total = m_rank.integerArg(event, key);
        return total >= 0 && total <= mostBytesEverAllocated ? total : std::nullopt;
    }

    std::int64_t changeIn(SliceId event) const
    {
        const std::int64_t bytes = m_rank.integerArg(event, m_args.bytes).value_or(0);
        return m_rank.typeOf(event).has(Trait::Allocation) ? std::clamp(bytes, -m_largest, m_largest) : 0;
    }

    void begin(SliceId first)
    {
        m_device.tellsAllocations =
            m_rank.integerArg(first, m_args.address).has_value() || m_rank.typeOf(first).has(Trait::OutOfMemory);
        m_device.times = {std::min(m_rank.extent.start, m_rank.start[first])};
        m_device.allocated = {totalIn(first, m_args.allocated).value_or(changeIn(first)) - changeIn(first)};
        if (const std::optional<std::int64_t> reserved = totalIn(first, m_args.reserved))
            m_device.reserved = {*reserved};
    }

    // Their frees may lie between two captures.
    void forgetAllocations()
    {
        for (const auto& entry : std::exchange(m_alive, {}))
            m_device.allocations[entry.second].freed = m_device.lastMoment() + 1;
    }

    void add(SliceId event)
    {
        const std::int64_t change = changeIn(event);
        m_device.times.push_back(m_rank.start[event]);
        m_device.allocated.push_back(totalIn(event, m_args.allocated).value_or(m_device.allocated.back() + change));
        if (!m_device.reserved.empty())
            m_device.reserved.push_back(totalIn(event, m_args.reserved).value_or(m_device.reserved.back()));
        const Moment now = m_device.lastMoment();
        if (m_rank.typeOf(event).has(Trait::OutOfMemory)) {
            m_device.refusals.push_back({now,
                                         std::max<std::int64_t>(m_rank.integerArg(event, m_args.bytes).value_or(0), 0),
                                         std::nullopt, m_sites.siteWithin(m_rank.parent[event]).first});
            return;
        }
        const std::optional<std::int64_t> address = m_rank.integerArg(event, m_args.address);
        if (!address || change == 0)
            return;
        if (const auto earlier = m_alive.find(*address); earlier != m_alive.end()) {
            m_device.allocations[earlier->second].freed = now;
            m_alive.erase(earlier);
        }
        if (change > 0) {
            const auto [site, slice] = m_sites.siteWithin(m_rank.parent[event]);
            m_alive.emplace(*address, m_device.allocations.size());
            m_device.allocations.push_back({change, std::uint64_t(*address), now, neverFreed, site, slice});
        }
    }

    const Rank& m_rank;
    const AllocationArgs& m_args;
    SiteFinder& m_sites;
    DeviceHistory& m_device;
    std::int64_t m_largest = 0;
    std::unordered_map<std::int64_t, std::size_t> m_alive; // by address
};

std::shared_ptr<const MemoryHistory> tracedHistoryOf(const Rank& rank, const std::stop_token& stop)
{
    auto history = std::make_shared<MemoryHistory>();
    SiteFinder sites(rank, *history);
    for (const auto& [device, events] : allocationEventsOf(rank))
        DeviceReplay(rank, sites, history->devices.emplace_back(DeviceHistory{.device = device})).run(events, stop);
    return history;
}

} // namespace

std::shared_ptr<const MemoryHistory> memoryHistoryOf(const ScopedRank& scoped)
{
    const std::shared_ptr<const Rank>& rank = scoped.entry().data;
    if (rank->memory)
        return rank->memory;
    if (!rank->hasTypeWith(Trait::Allocation) && !rank->hasTypeWith(Trait::OutOfMemory))
        return std::make_shared<const MemoryHistory>();

    // Each click in the chart asks for the same rank again.
    static std::mutex mutex;
    static std::pair<std::weak_ptr<const Rank>, std::shared_ptr<const MemoryHistory>> latest;
    if (const std::lock_guard lock(mutex); latest.first.lock() == rank)
        return latest.second;
    std::shared_ptr<const MemoryHistory> history = tracedHistoryOf(*rank, scoped.stop());
    const std::lock_guard lock(mutex);
    latest = {rank, history};
    return history;
}

} // namespace traceloom
