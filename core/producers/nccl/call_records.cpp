#include "core/producers/nccl/call_records.h"

#include "core/base/sorted_runs.h"
#include "core/base/text.h"
#include "core/producers/mpi/mpi_names.h"

#include <array>
#include <map>
#include <unordered_map>

namespace traceloom {
namespace {

constexpr std::int64_t highestRank = 1'000'000'000;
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

// PyTorch's and C++'s spellings.
std::optional<std::int64_t> bytesOfElement(std::string_view type)
{
    constexpr std::array<std::pair<std::string_view, int>, 18> sizes{{{"complexdouble", 16},
                                                                      {"complex<double", 16},
                                                                      {"complexhalf", 4},
                                                                      {"complex", 8},
                                                                      {"float8", 1},
                                                                      {"float4", 1},
                                                                      {"16", 2},
                                                                      {"half", 2},
                                                                      {"short", 2},
                                                                      {"double", 8},
                                                                      {"long", 8},
                                                                      {"64", 8},
                                                                      {"byte", 1},
                                                                      {"char", 1},
                                                                      {"bool", 1},
                                                                      {"int8", 1},
                                                                      {"float", 4},
                                                                      {"int", 4}}};
    const std::string name = toLower(type);
    const auto found = std::ranges::find_if(sizes, [&](const auto& entry) { return mentions(name, entry.first); });
    return found != sizes.end() ? std::optional<std::int64_t>(found->second) : std::nullopt;
}

std::optional<std::int64_t> bytesOfElements(double count, std::string_view type)
{
    const std::optional<std::int64_t> size = bytesOfElement(type);
    return size && count >= 0 && count < 1e15 ? std::optional(std::int64_t(count) * *size) : std::nullopt;
}

class CallReader {
public:
    CallReader(const Rank& rank, RankCalls& out)
        : m_rank(rank), m_out(out), m_sequenceKey(rank.strings.find("Seq")),
          m_isRecord(rank.typesWhere([](const SliceType&, auto name) { return name == "record_param_comms"; })),
          m_isLabel(rank.typesWhere([](const SliceType& type, std::string_view name) {
              return isHostSlice(type.role) && name.starts_with("nccl:");
          }))
    {
    }

    void add(SliceId slice)
    {
        const SliceId record = m_rank.innermostOf(m_rank.launch[slice], m_isRecord);
        const SliceId label = m_rank.innermostOf(m_rank.launch[slice], m_isLabel);
        m_key = {m_rank.type[slice], label != noSlice ? m_rank.type[label] : noSlice};
        addArgsToKey(slice);
        if (record != noSlice)
            addArgsToKey(record);
        const auto [entry, isNew] = m_known.try_emplace(m_key);
        if (isNew)
            entry->second =
                m_rank.role(slice) != Role::Work ? describeHostCall(slice) : describeKernel(slice, record, label);
        Call& call = m_out.calls.emplace_back(entry->second);
        call.range = m_rank.range(slice);
        call.slice = slice;
        call.track = m_rank.trackOf(slice);
        call.sequence = m_rank.integerArg(slice, m_sequenceKey);
        if (!call.sequence && record != noSlice)
            call.sequence = m_rank.integerArg(record, m_sequenceKey);
    }

private:
    // Which integers a reader keeps apart from the set is its own choice, so those that describe a call are added.
    void addArgsToKey(SliceId slice)
    {
        m_key.push_back(m_rank.args[slice].set);
        auto id = m_rank.argStore.ids(m_rank.args[slice]).begin();
        for (const Arg& arg : m_rank.argStore.set(m_rank.args[slice].set)) {
            if (arg.isId && std::ranges::count(describingArgs, m_rank.strings[arg.key]) > 0)
                m_key.push_back(*id);
            id += arg.isId ? 1 : 0;
        }
    }

    GroupId groupLike(const ProcessGroup& group)
    {
        const auto known = std::ranges::find(m_out.groups, group.name, &ProcessGroup::name);
        if (known != m_out.groups.end())
            return GroupId(known - m_out.groups.begin());
        const auto declared = std::ranges::find(m_rank.info.groups, group.name, &ProcessGroup::name);
        const bool isDeclared = declared != m_rank.info.groups.end() && !declared->members.empty();
        m_out.groups.push_back(isDeclared ? *declared : group);
        return GroupId(m_out.groups.size() - 1);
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
        // One kernel serves sends, receives and all-to-alls; the annotation around its launch tells which.
        if (operation == "sendrecv" && label != noSlice)
            operation = split(m_rank.name(label).substr(5), ' ').front();

        Call call;
        setOperation(call, operation, number(operation == "send" ? "Dst Rank" : "Src Rank"));
        call.bytes =
            bytesOfElements(double(std::max(number("In msg nelems"), number("Out msg nelems"))), text("dtype"));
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
        const std::string_view name = m_rank.name(slice);
        Call call;
        setOperation(call, name.substr(name.find(':') + 1), -1);
        if (const std::optional<std::string> shapes = m_rank.arg(slice, "Input Dims")) {
            double count = 1;
            for (const std::int64_t side : integersIn(std::string_view(*shapes).substr(0, shapes->find(']'))))
                count *= double(side);
            const std::string types = m_rank.arg(slice, "Input type").value_or("");
            call.bytes = bytesOfElements(count, split(types, ',').front());
        }
        call.group = groupLike({"all", {}, m_rank.info.worldSize.value_or(0)});
        return call;
    }

    void setOperation(Call& call, std::string_view operation, std::int64_t peer)
    {
        call.kind = operation == "send"   ? CallKind::Send
                    : operation == "recv" ? CallKind::Receive
                                          : CallKind::Collective;
        call.operation = m_out.operations.intern(call.kind == CallKind::Collective ? operation : "sendrecv");
        if (call.kind != CallKind::Collective && peer >= 0 && peer < highestRank)
            call.peer = int(peer);
    }

    const Rank& m_rank;
    RankCalls& m_out;
    std::optional<StringId> m_sequenceKey;
    std::vector<char> m_isRecord;
    std::vector<char> m_isLabel;
    std::vector<std::int64_t> m_key;
    std::map<std::vector<std::int64_t>, Call> m_known;
};

RankCalls statedCalls(const Rank& rank)
{
    std::unordered_map<SliceId, SliceId> workOfOrigin;
    for (const SliceId work : rank.work) {
        if (rank.originOf(work) != noSlice && rank.typeOf(work).workClass == WorkClass::Communication)
            workOfOrigin[rank.origin[work]] = work;
    }
    RankCalls out{.groups = rank.info.groups, .areCertain = true};
    out.calls.reserve(rank.exchanges.size());
    for (const Exchange& exchange : rank.exchanges) {
        const auto work = workOfOrigin.find(exchange.slice);
        const SliceId slice = work != workOfOrigin.end() ? work->second : exchange.slice;
        const TrackId track = rank.trackOf(slice);
        out.calls.push_back({rank.range(slice), slice, noStep, track,
                             out.operations.intern(
                                 exchange.kind == CallKind::Collective ? rank.strings[exchange.operation] : "sendrecv"),
                             exchange.group, exchange.kind, exchange.peer, exchange.sequence, exchange.bytes});
        out.areOnHost |= rank.tracks[track].isDerived || !rank.tracks[track].isOnDevice;
        out.areCertain &= exchange.sequence.has_value();
    }
    return out;
}

RankCalls inferredCalls(const Rank& rank)
{
    RankCalls calls;
    CallReader reader(rank, calls);
    for (const SliceId work : rank.work) {
        // Without a record of its peer, a message cannot be told from any other.
        if (rank.typeOf(work).workClass == WorkClass::Communication && !mpi::isMessage(rank.name(work)))
            reader.add(work);
    }
    calls.areOnHost = calls.calls.empty() && rank.hasTypeWith(Trait::HostCollective);
    for (SliceId slice = 0; calls.areOnHost && slice < rank.size(); ++slice) {
        if (rank.typeOf(slice).has(Trait::HostCollective))
            reader.add(slice);
    }
    calls.areOnHost |= !calls.calls.empty() && rank.originOf(calls.calls.front().slice) != noSlice;
    return calls;
}

} // namespace

RankCalls callsOf(const Rank& rank)
{
    RankCalls calls = rank.exchanges.empty() ? inferredCalls(rank) : statedCalls(rank);
    mergeSortedRuns(calls.calls.begin(), calls.calls.end(),
                    [](const Call& a, const Call& b) { return a.range.start < b.range.start; });
    return calls;
}

} // namespace traceloom
