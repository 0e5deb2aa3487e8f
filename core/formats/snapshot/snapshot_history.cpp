#include "core/formats/snapshot/snapshot_history.h"

#include "core/base/format.h"

#include <unordered_map>

namespace traceloom::snapshot {
namespace {

using pickle::Value;

constexpr std::size_t mostDevices = 256;
constexpr Nanos gapOfUntimedEvents = 1000;

struct DeviceParts {
    std::span<const Value> entries;
    std::vector<Value> segments;
};

class HistoryFiller {
public:
    HistoryFiller(const pickle::Document& document, const Records& records, std::uint64_t fileBytes,
                  MemoryHistory& history, ImportOutput& out)
        : m_document(document), m_records(records), m_history(history), m_out(out),
          m_visitsLeft(std::min<std::uint64_t>(fileBytes, neverFreed - 1)), m_siteOfStack(history.stacks.size())
    {
    }

    Timing fill(const Contents& contents)
    {
        const std::map<int, DeviceParts> devices = devicesIn(contents);
        findTiming(devices);
        for (const auto& [number, parts] : devices) {
            DeviceHistory& device = m_history.devices.emplace_back(DeviceHistory{.device = number});
            m_alive.clear();
            replay(parts.entries, device);
            if (contents.endsWithSegments || device.lastMoment() == 0)
                endWithSegments(parts.segments, device);
            else
                startWithWhatIsFreed(device);
            m_timing.extent.end = std::max(m_timing.extent.end, device.times.back());
        }
        return m_timing;
    }

private:
    // Unshared, each item takes some bytes of the file. A list that stands in many places would multiply them.
    std::span<const Value> visit(std::span<const Value> items)
    {
        if (items.size() > m_visitsLeft)
            throw ReadError("the pickle shares its lists so often that it has more events and blocks than bytes");
        m_visitsLeft -= items.size();
        return items;
    }

    std::int64_t counting(std::int64_t bytes)
    {
        if (bytes > mostBytesEverAllocated - m_bytesSeen)
            throw ReadError("its sizes add up to more than any GPU could have allocated");
        m_bytesSeen += bytes;
        return bytes;
    }

    void leaveOut(const char* noun)
    {
        m_out.omissions.add(Severity::Warning, "invalid-event", noun, "with no usable size, address or device");
    }

    SiteId siteOf(StackId stack)
    {
        if (stack != 0 && m_siteOfStack[stack] == 0) {
            m_siteOfStack[stack] = SiteId(m_history.sites.size());
            m_history.sites.push_back({stack});
        }
        return m_siteOfStack[stack];
    }

    std::map<int, DeviceParts> devicesIn(const Contents& contents)
    {
        std::map<int, DeviceParts> devices;
        for (std::size_t number = 0; number < contents.deviceTraces.size(); ++number) {
            if (const Value trace = contents.deviceTraces[number]; trace.kind != Value::Kind::List)
                leaveOut("history");
            else if (!m_document.itemsOf(trace).empty())
                devices[int(number)].entries = visit(m_document.itemsOf(trace));
        }
        for (const Value segment : contents.segments) {
            visit(m_document.itemsOf(segment));
            const std::int64_t number = m_document.member(segment, "device").integer().value_or(0);
            if (number < 0 || number > std::numeric_limits<int>::max() ||
                m_document.member(segment, "total_size").integer().value_or(-1) < 0)
                leaveOut("segment");
            else
                devices[int(number)].segments.push_back(segment);
        }
        if (devices.size() > mostDevices)
            throw ReadError("it is over the limit of " + counted(mostDevices, "GPU"));
        return devices;
    }

    void findTiming(const std::map<int, DeviceParts>& devices)
    {
        Nanos start = maxTime + 1;
        for (const auto& device : devices) {
            const auto timed = std::ranges::find_if(device.second.entries, [&](Value value) {
                const Entry* entry = m_records.entryOf(value);
                return entry != nullptr && entry->time > 0;
            });
            if (timed != device.second.entries.end())
                start = std::min(start, m_records.entryOf(*timed)->time);
        }
        m_timing = start <= maxTime ? Timing{{start, start}, true} : Timing();
    }

    // The totals are left relative to those at the start.
    void replay(std::span<const Value> entries, DeviceHistory& device)
    {
        device.times = {m_timing.extent.start};
        device.allocated = device.reserved = {0};
        // What is reserved and never written takes no memory, unlike the copies of a growing vector.
        for (std::vector<std::int64_t>* column : {&device.times, &device.allocated, &device.reserved})
            column->reserve(entries.size() + 1);
        device.allocations.reserve(entries.size() / 2);
        for (const Value value : entries) {
            const Entry* entry = m_records.entryOf(value);
            if (entry == nullptr || entry->action == Action::Invalid) {
                leaveOut("event");
                continue;
            }
            if (entry->action == Action::Other)
                continue;
            if (device.times.size() % 65536 == 0)
                throwIfStopped(m_out.stop());
            // Threads read the clock before they take their turn, so times may step back a little.
            device.times.push_back(m_timing.isRecorded ? std::max(entry->time, device.times.back())
                                                       : device.times.back() + gapOfUntimedEvents);
            device.allocated.push_back(device.allocated.back());
            device.reserved.push_back(device.reserved.back());
            apply(*entry, device);
        }
    }

    void apply(const Entry& entry, DeviceHistory& device)
    {
        const Moment now = device.lastMoment();
        if (entry.action == Action::Refuse) {
            device.refusals.push_back({now, entry.bytes, std::nullopt, siteOf(entry.stack)});
            if (entry.address >= 0)
                device.refusals.back().freeOnDevice = entry.address;
            return;
        }
        const bool grows = entry.action == Action::Allocate || entry.action == Action::Reserve;
        (entry.action <= Action::Free ? device.allocated : device.reserved).back() +=
            grows ? counting(entry.bytes) : -counting(entry.bytes);
        if (entry.action > Action::Free)
            return;
        const auto earlier = m_alive.find(entry.address);
        if (earlier != m_alive.end()) {
            device.allocations[earlier->second].freed = now;
            m_alive.erase(earlier);
        } else if (!grows) {
            // The stack of a free need not be that of the allocation.
            device.allocations.push_back({entry.bytes, std::uint64_t(entry.address), 0, now});
        }
        if (grows) {
            m_alive.emplace(entry.address, device.allocations.size());
            device.allocations.push_back(
                {entry.bytes, std::uint64_t(entry.address), now, neverFreed, siteOf(entry.stack)});
        }
    }

    // Returns the bytes that are allocated in it.
    std::int64_t addBlocks(Value segment, DeviceHistory& device, std::map<SiteId, std::int64_t>& trappedBySite)
    {
        auto address = std::uint64_t(m_document.member(segment, "address").integer().value_or(0));
        std::int64_t allocated = 0;
        std::int64_t unused = 0;
        std::optional<SiteId> pinning;
        for (const Value value : visit(m_document.itemsOf(m_document.member(segment, "blocks")))) {
            const Block* block = m_records.blockOf(value);
            if (block == nullptr || block->bytes < 0 || (block->isLive && block->requestedBytes < 0)) {
                leaveOut("block");
                continue;
            }
            address = block->address ? std::uint64_t(*block->address) : address;
            if (block->isLive) {
                allocated += counting(block->requestedBytes);
                const auto known = m_alive.find(std::int64_t(address));
                if (known == m_alive.end())
                    device.allocations.push_back({block->requestedBytes, address, 0, neverFreed, siteOf(block->stack)});
                pinning = std::max(pinning.value_or(0), known != m_alive.end() ? device.allocations[known->second].site
                                                                               : device.allocations.back().site);
            } else {
                unused += counting(block->bytes);
            }
            address += std::uint64_t(block->bytes);
        }
        // An expandable segment gives back its free pages one by one.
        if (m_document.member(segment, "is_expandable").integer().value_or(0) != 0)
            device.hasExpandableSegments = true;
        else if (pinning)
            trappedBySite[*pinning] += unused;
        return allocated;
    }

    // The segments are the state at the end, so they fix the level of all that came before.
    void endWithSegments(std::span<const Value> segments, DeviceHistory& device)
    {
        std::int64_t allocated = 0;
        std::int64_t reserved = 0;
        std::map<SiteId, std::int64_t> trappedBySite;
        for (const Value segment : segments) {
            reserved += counting(m_document.member(segment, "total_size").integer().value_or(0));
            allocated += addBlocks(segment, device, trappedBySite);
        }
        raise(device.allocated, allocated - device.allocated.back());
        raise(device.reserved, reserved - device.reserved.back());
        std::int64_t most = 0;
        for (const auto& [site, bytes] : trappedBySite) {
            device.trappedAtEnd = {device.trappedAtEnd.bytes + bytes, bytes > most ? site : device.trappedAtEnd.site};
            most = std::max(most, bytes);
        }
        if (std::ranges::min(device.allocated) < 0)
            m_out.diagnostics.push_back({Severity::Warning, "inconsistent-snapshot",
                                         "The history of GPU " + std::to_string(device.device) +
                                             " allocates more than its segments hold at the end, so its totals are too "
                                             "low. That happens if the "
                                             "history was turned off before the snapshot was taken."});
    }

    static void startWithWhatIsFreed(DeviceHistory& device)
    {
        std::int64_t start = 0;
        for (const Allocation& allocation : device.allocations)
            start += allocation.born == 0 ? allocation.bytes : 0;
        raise(device.allocated, start);
        device.reserved = {};
    }

    static void raise(std::vector<std::int64_t>& levels, std::int64_t bytes)
    {
        for (std::int64_t& level : levels)
            level += bytes;
    }

    const pickle::Document& m_document;
    const Records& m_records;
    MemoryHistory& m_history;
    ImportOutput& m_out;
    std::uint64_t m_visitsLeft;
    std::int64_t m_bytesSeen = 0;
    std::vector<SiteId> m_siteOfStack;
    std::unordered_map<std::int64_t, std::size_t> m_alive; // the device's allocations, by address
    Timing m_timing;
};

} // namespace

Timing fillHistory(const Contents& contents, const pickle::Document& document, const Records& records,
                   std::uint64_t fileBytes, MemoryHistory& history, ImportOutput& out)
{
    return HistoryFiller(document, records, fileBytes, history, out).fill(contents);
}

} // namespace traceloom::snapshot
