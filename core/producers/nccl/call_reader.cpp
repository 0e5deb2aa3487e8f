#include "core/producers/nccl/call_reader.h"

#include "core/base/text.h"
#include "core/model/enclosing.h"
#include "core/producers/nccl/call_sizes.h"

#include <array>
#include <map>
#include <unordered_map>

namespace traceloom {
namespace {

constexpr std::int64_t highestRank = 1'000'000'000;
constexpr SliceId mostRowsToAnOperator = 4;
// Those that may be integers.
constexpr std::array<std::string_view, 7> describingArgs{
    "In msg nelems",      "Out msg nelems",           "Group size", "Src Rank", "Dst Rank",
    "Process Group Name", "Process Group Description"};

std::string operationInName(std::string_view kernel)
{
    const std::string letters = lettersOf(kernel);
    for (const char* operation :
         {"allreduce", "all_gather", "reduce_scatter", "all_to_all", "sendrecv", "broadcast", "reduce"}) {
        if (mentions(letters, lettersOf(operation)))
            return operation;
    }
    return shortName(kernel);
}

// "all_to_all" in "nccl:all_to_all, op_id = 7", and "send" in "nccl:send 0->1".
std::string_view operationInLabel(std::string_view label)
{
    label.remove_prefix(label.find(':') + 1);
    return label.substr(0, label.find_first_of(" ,"));
}

CallKind kindOf(std::string_view operation)
{
    return operation == "send"                                   ? CallKind::Send
           : operation == "recv" || operation == "recvAnySource" ? CallKind::Receive
                                                                 : CallKind::Collective;
}

// Work that is launched within one record is one call.
struct Pieces {
    SliceId slice = noSlice; // the longest
    SliceId record = noSlice;
    SliceId label = noSlice;
    TimeRange range;
};

class CallReader {
public:
    CallReader(const Rank& rank, PackedCalls& out)
        : m_rank(rank), m_out(out), m_sequenceKey(rank.strings.find("Seq")),
          m_records(rank, rank.typesWhere([](const SliceType& type, std::string_view name) {
              return isHostSlice(type.role) && name.starts_with("record_param_comms");
          })),
          m_labels(rank, rank.typesWhere([](const SliceType& type, std::string_view name) {
              return isHostSlice(type.role) && type.has(Trait::Communicates) && name.find(':') == name.rfind(':') &&
                     mentions(name, ":");
          }))
    {
        for (const ProcessGroup& group : rank.info.groups)
            m_declaredGroups.try_emplace(group.name, &group);
    }

    void addWork(const std::vector<SliceId>& work)
    {
        std::vector<Pieces> calls;
        std::unordered_map<SliceId, std::size_t> callOfRange;
        for (const SliceId slice : work) {
            const Pieces piece{slice, m_records.innermostOf(m_rank.launch[slice]),
                               m_labels.innermostOf(m_rank.launch[slice]), m_rank.range(slice)};
            m_launches.push_back(m_rank.launch[slice]);
            const SliceId range = std::min(piece.record, piece.label);
            const std::size_t place =
                range != noSlice ? callOfRange.try_emplace(range, calls.size()).first->second : calls.size();
            if (place == calls.size())
                calls.push_back(piece);
            else
                join(calls[place], piece);
        }
        std::ranges::sort(m_launches);
        for (const Pieces& pieces : calls) {
            const Call call = callOf(pieces);
            const std::vector<SliceId> batch = isBatch(call) ? messagesBefore(pieces) : std::vector<SliceId>();
            for (const SliceId record : batch)
                m_out.calls.push_back(callOf({pieces.slice, record, noSlice, pieces.range}, true));
            if (batch.empty())
                m_out.calls.push_back(call);
        }
    }

    void addHostCall(SliceId slice)
    {
        Call call = callOf({slice, noSlice, noSlice, m_rank.range(slice)});
        // The operator that starts a message has its peer as the third argument.
        for (SliceId start = slice; call.kind != CallKind::Collective && start > m_rank.tracks[call.track].begin &&
                                    slice - start < mostRowsToAnOperator && !call.peer;) {
            if (!m_rank.name(--start).starts_with(call.kind == CallKind::Send ? "c10d::send" : "c10d::recv_") ||
                m_rank.end(start) < call.range.start || mentions(m_rank.name(start), "any_source"))
                continue;
            const std::vector<std::int64_t> numbers = integersIn(m_rank.arg(start, "Concrete Inputs").value_or(""));
            if (!numbers.empty() && numbers.front() >= 0 && numbers.front() < highestRank)
                call.peer = int(numbers.front());
        }
        m_out.calls.push_back(call);
    }

private:
    // A library's own kernels are the call, and the copies and fills around them only prepare it.
    void join(Pieces& call, const Pieces& piece) const
    {
        const auto isHelper = [&](SliceId slice) { return m_rank.typeOf(slice).has(Trait::Communicates); };
        if (isHelper(call.slice) != isHelper(piece.slice)) {
            call = isHelper(call.slice) ? piece : call;
            return;
        }
        call.range = call.range.united(piece.range);
        call.slice = m_rank.duration[piece.slice] > m_rank.duration[call.slice] ? piece.slice : call.slice;
    }

    bool isBatch(const Call& call) const
    {
        const std::string_view operation = m_out.operations[call.operation];
        return call.kind == CallKind::Collective && (operation == "sendrecv" || operation == "coalesced");
    }

    // The records of a batch launch nothing themselves, and lie between its launch and the one before.
    std::vector<SliceId> messagesBefore(const Pieces& pieces)
    {
        const SliceId launch = m_rank.launch[pieces.slice];
        if (launch == noSlice || !m_records.marksAny())
            return {};
        const auto own = std::ranges::lower_bound(m_launches, launch);
        std::vector<SliceId> records;
        for (SliceId slice =
                 std::max(m_rank.tracks[m_rank.trackOf(launch)].begin, own == m_launches.begin() ? 0 : own[-1]);
             slice < launch; ++slice) {
            if (m_records.isMarked(slice) &&
                kindOf(m_rank.arg(slice, "Collective name").value_or("")) != CallKind::Collective)
                records.push_back(slice);
        }
        return records;
    }

    Call callOf(const Pieces& pieces, bool isOfBatch = false)
    {
        const SliceId slice = pieces.slice;
        const SliceId described = isOfBatch ? pieces.record : slice;
        m_key = {m_rank.type[described], pieces.label != noSlice ? m_rank.type[pieces.label] : noSlice};
        for (const SliceId source : {described, pieces.record, pieces.label})
            addArgsToKey(source);
        const auto [entry, isNew] = m_known.try_emplace(m_key);
        if (isNew)
            entry->second = m_rank.role(slice) != Role::Work ? describeHostCall(slice)
                                                             : describeKernel(described, pieces.record, pieces.label);
        Call call = entry->second;
        call.range = pieces.range;
        call.slice = slice;
        call.track = m_rank.trackOf(slice);
        call.sequence = m_rank.integerArg(described, m_sequenceKey);
        if (!call.sequence && pieces.record != noSlice)
            call.sequence = m_rank.integerArg(pieces.record, m_sequenceKey);
        const SliceId launch = m_rank.launch[slice];
        call.isReplayed = launch != noSlice && m_rank.typeOf(launch).has(Trait::GraphLaunch);
        call.hasLaunch = launch != noSlice;
        return call;
    }

    // Which integers a reader keeps apart from the set is its own choice, so those that describe a call are added.
    void addArgsToKey(SliceId slice)
    {
        m_key.push_back(slice != noSlice ? m_rank.args[slice].set : 0);
        if (slice == noSlice)
            return;
        auto id = m_rank.argStore.ids(m_rank.args[slice]).begin();
        for (const Arg& arg : m_rank.argStore.set(m_rank.args[slice].set)) {
            if (arg.isId && std::ranges::count(describingArgs, m_rank.strings[arg.key]) > 0)
                m_key.push_back(*id);
            id += arg.isId ? 1 : 0;
        }
    }

    GroupId groupLike(const ProcessGroup& group)
    {
        const auto [known, isNew] = m_groups.try_emplace(group.name, GroupId(m_out.groups.size()));
        if (isNew) {
            const auto declared = m_declaredGroups.find(group.name);
            const bool isDeclared = declared != m_declaredGroups.end() && !declared->second->members.empty();
            m_out.groups.push_back(isDeclared ? *declared->second : group);
        }
        return known->second;
    }

    Call describeKernel(SliceId slice, SliceId record, SliceId label)
    {
        const auto text = [&](std::string_view key) {
            const std::string own = m_rank.arg(slice, key).value_or("");
            return own.empty() && record != noSlice ? m_rank.arg(record, key).value_or("") : own;
        };
        const auto number = [&](std::string_view key) { return parseInteger(text(key)).value_or(-1); };
        std::string operation = text("Collective name");
        if (operation.empty())
            operation = operationInName(m_rank.name(slice));
        // One kernel serves sends, receives and all-to-alls, and a copy anything. The range around its launch tells.
        const bool isVague = operation == "sendrecv" || m_rank.typeOf(slice).has(Trait::Communicates);
        if (isVague && label != noSlice && text("Collective name").empty())
            operation = operationInLabel(m_rank.name(label));
        Call call;
        setOperation(call, operation, number(operation == "send" ? "Dst Rank" : "Src Rank"));
        call.bytes =
            bytesOfElements(double(std::max(number("In msg nelems"), number("Out msg nelems"))), text("dtype"));
        if (!call.bytes && label != noSlice)
            takeSizeFromInput(call, operationInLabel(m_rank.name(label)), m_rank, label);
        ProcessGroup group{text("Process Group Name"), text("Process Group Description"),
                           int(std::clamp<std::int64_t>(number("Group size"), 0, highestRank))};
        const std::string members = text("Process Group Ranks");
        for (const std::int64_t member : integersIn(mentions(members, "...") ? "" : members))
            group.members.push_back(int(member));
        group.size = std::max(group.size, int(group.members.size()));
        if (group.name.empty() && !group.members.empty())
            group.name = members;
        if (!group.name.empty())
            call.group = groupLike(group);
        return call;
    }

    Call describeHostCall(SliceId slice)
    {
        const std::string_view operation = operationInLabel(m_rank.name(slice));
        Call call;
        setOperation(call, operation, -1);
        takeSizeFromInput(call, operation, m_rank, slice);
        return call;
    }

    void setOperation(Call& call, std::string_view operation, std::int64_t peer)
    {
        call.kind = kindOf(operation);
        call.operation = m_out.operations.intern(call.kind == CallKind::Collective ? operation : "sendrecv");
        if (call.kind != CallKind::Collective && peer >= 0 && peer < highestRank)
            call.peer = int(peer);
    }

    const Rank& m_rank;
    PackedCalls& m_out;
    std::optional<StringId> m_sequenceKey;
    MarkedAncestors m_records;
    MarkedAncestors m_labels;
    std::unordered_map<std::string_view, const ProcessGroup*> m_declaredGroups;
    std::unordered_map<std::string, GroupId> m_groups;
    std::vector<SliceId> m_launches; // of all calls, ascending
    std::vector<std::int64_t> m_key;
    std::map<std::vector<std::int64_t>, Call> m_known;
};

} // namespace

void readCallsOfWork(const Rank& rank, const std::vector<SliceId>& work, PackedCalls& out)
{
    CallReader(rank, out).addWork(work);
}

void readCallsOnHost(const Rank& rank, PackedCalls& out)
{
    CallReader reader(rank, out);
    for (SliceId slice = 0; slice < rank.size(); ++slice) {
        if (rank.typeOf(slice).has(Trait::HostCollective))
            reader.addHostCall(slice);
    }
}

} // namespace traceloom
