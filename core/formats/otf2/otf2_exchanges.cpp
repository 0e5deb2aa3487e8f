#include "core/formats/otf2/otf2_exchanges.h"

#include "core/base/format.h"

#include <utility>

namespace traceloom::otf2 {
namespace {

static_assert(int(Operation::ReduceScatterBlock) == OTF2_COLLECTIVE_OP_REDUCE_SCATTER_BLOCK);

std::int64_t knownBytes(std::uint64_t recorded)
{
    return recorded >> 63 == 0 ? std::int64_t(recorded) : 0;
}

// Its slice also gets the args that were added.
void addWithArgs(Process& process, const Exchange& exchange)
{
    Rank& rank = process.out.draft();
    const ProcessGroup& group = rank.info.groups[exchange.group];
    process.args.addText("communicator", group.description.empty() ? group.name : group.description);
    process.args.addInteger("bytes", exchange.bytes.value_or(0));
    rank.args.set(exchange.slice, process.args.take());
    rank.exchanges.push_back(exchange);
}

} // namespace

std::uint32_t Exchanges::groupOf(Process& process, std::uint32_t communicator)
{
    std::vector<ProcessGroup>& groups = process.out.info().groups;
    const auto [entry, isNew] = process.groups.try_emplace(communicator, std::uint32_t(groups.size()));
    if (!isNew)
        return entry->second;
    // Another archive in the folder gives the same ids to other communicators.
    const std::string archive = validUtf8(pathText(pathFromText(m_file.file()).stem()));
    ProcessGroup& group = groups.emplace_back(ProcessGroup{archive + ":" + std::to_string(communicator)});
    if (const auto known = m_all.communicators.find(communicator); known != m_all.communicators.end()) {
        group.description = validUtf8(m_all.strings[known->second.name]);
        for (const std::uint64_t place : m_all.groups[known->second.group]) {
            const auto number = m_rankNumbers.find(m_all.processAt(place).value_or(~0U));
            group.members.push_back(number != m_rankNumbers.end() ? number->second : int(place % 1'000'000'000));
        }
    }
    if (group.members.empty()) // as in MPI_COMM_SELF
        group.members = {process.number};
    group.size = int(group.members.size());
    return entry->second;
}

void Exchanges::addMessage(Process& process, SliceId slice, const MessageRecord& record)
{
    const auto& [kind, peer, communicator, tag, bytes] = record;
    const std::uint32_t group = groupOf(process, communicator);
    const std::vector<int>& members = process.out.info().groups[group].members;
    if (peer >= members.size() || slice == noSlice) {
        m_file.omissions.passOver("message", "outside any region, or with a peer that its communicator lacks");
        return;
    }
    const std::int64_t count = process.counts[{communicator, std::uint32_t(kind), peer, tag}]++;
    process.args.addInteger(kind == CallKind::Send ? "to rank" : "from rank", members[peer]);
    process.args.addInteger("tag", tag);
    addWithArgs(process, {slice, kind, 0, group, members[peer], std::int64_t(std::uint64_t(tag) << 32) ^ count,
                          knownBytes(bytes)});
}

void Exchanges::addCollective(Process& process, SliceId slice, Nanos time, const CollectiveRecord& record)
{
    if (record.operation > OTF2_COLLECTIVE_OP_REDUCE_SCATTER_BLOCK)
        return;
    const std::uint32_t group = groupOf(process, record.communicator);
    m_parts.push_back({.operation = Operation(record.operation),
                       .process = process.id,
                       .communicator = record.communicator,
                       .root = record.root,
                       .memberCount = process.out.info().groups[group].size,
                       .issued = time,
                       .slice = slice,
                       .sent = knownBytes(record.sent),
                       .received = knownBytes(record.received)});
}

void Exchanges::addRequest(Process& process, SliceId slice, Nanos time, std::uint64_t request)
{
    process.requestEvents.push_back({request, time, slice});
    ++process.openRequests;
}

void Exchanges::addCompletion(Process& process, SliceId slice, Nanos time, const CollectiveRecord& record,
                              std::uint64_t request)
{
    --process.openRequests;
    const std::size_t part = m_parts.size();
    addCollective(process, slice, time, record);
    if (part == m_parts.size())
        return;
    m_parts.back().isBlocking = false;
    process.requestEvents.push_back({request, time, slice, part});
}

// A request's id may be used again once it is complete.
void Exchanges::linkRequests(Process& process)
{
    std::vector<Process::RequestEvent>& events = process.requestEvents;
    std::ranges::stable_sort(events, {}, [](const auto& event) { return std::pair(event.request, event.time); });
    for (std::size_t i = 1; i < events.size(); ++i) {
        const Process::RequestEvent& start = events[i - 1];
        const Process::RequestEvent& end = events[i];
        if (start.request != end.request || start.completedPart || !end.completedPart)
            continue;
        m_parts[*end.completedPart].issued = start.time;
        if (start.slice != noSlice && end.slice != noSlice && start.slice != end.slice)
            process.out.draft().flows.push_back({start.slice, end.slice});
    }
}

void Exchanges::addExchange(Process& process, const CollectivePart& part)
{
    if (part.slice == noSlice) {
        m_file.omissions.passOver("collective call", "outside any region");
        return;
    }
    const std::uint32_t group = groupOf(process, part.communicator);
    const std::vector<int>& members = process.out.info().groups[group].members;
    if (part.root < members.size())
        process.args.addInteger("root rank", members[part.root]);
    process.args.addInteger("recorded bytes sent", part.sent);
    process.args.addInteger("recorded bytes received", part.received);
    const StringId operation =
        process.args.intern(std::string(part.isBlocking ? "" : "i").append(nameOf(part.operation)));
    addWithArgs(process, {part.slice, CallKind::Collective, operation, group, std::nullopt, part.sequence, part.bytes});
}

void Exchanges::finish(std::map<std::uint32_t, Process>& processes)
{
    for (auto& [id, process] : processes) {
        linkRequests(process);
        m_file.omissions.passOver("collective call", "with no recorded end when matching calls across ranks",
                                  std::max<std::int64_t>(process.unendedCollectives, 0) +
                                      std::max<std::int64_t>(process.openRequests, 0));
    }
    if (const std::int64_t count = resolveCollectives(m_parts, m_all.byteCounting()); count > 0)
        m_file.diagnostics.push_back(
            {Severity::Info, "assumed-sizes",
             "The trace does not say how its tracer counts bytes. For " + counted(count, "collective") +
                 " Score-P's convention is assumed, which counts the bytes sent to every member.",
             count});
    for (const CollectivePart& part : std::exchange(m_parts, {}))
        addExchange(processes.at(part.process), part);
}

} // namespace traceloom::otf2
