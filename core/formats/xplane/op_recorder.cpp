#include "core/formats/xplane/op_recorder.h"

#include <utility>

namespace traceloom::xplane {
namespace {

constexpr Picos longestDeviceTime = 1'000'000'000'000'000'000;

// On the device's own clock, where the event has that.
TimeRange spanOf(const Event& event)
{
    const Stat* start = findStat(event.stats, "device_offset_ps");
    const Stat* duration = findStat(event.stats, "device_duration_ps");
    if (start != nullptr && duration != nullptr && start->bits < longestDeviceTime &&
        duration->bits < longestDeviceTime)
        return {start->integer(), start->integer() + duration->integer()};
    return {event.start, event.start + event.duration};
}

void addTraffic(std::string_view breakdown, OpCosts& costs)
{
    try {
        wire::forEach(breakdown, 1, [&](std::string_view entry) {
            const std::uint64_t isWrite = wire::get(entry, 1).value == 2 ? 1 : 0;
            const std::uint64_t space = wire::get(entry, 2).value;
            costs.hasTraffic = true;
            if (space >= 1 && space <= 3)
                costs.use[space == 1 ? 1 : 2 * space - 2 + isWrite] += double(wire::get(entry, 3).value);
        });
    } catch (const wire::Malformed&) {
        costs = {}; // its bytes then count as those of the main memory
    }
}

OpCosts costsOf(const Event& event, bool isCustomCall)
{
    OpCosts costs;
    addTraffic(statNamed(event.kind->stats, "memory_access_breakdown").text, costs);
    // A custom call's amounts are for all the event's occurrences together.
    const auto amount = [&](std::string_view name) {
        const double usual = statNamed(event.kind->stats, name).number();
        return isCustomCall ? (usual + statNamed(event.stats, name).number()) /
                                  double(std::max<std::int64_t>(event.occurrences.value_or(1), 1))
                            : usual;
    };
    costs.use[std::size_t(Resource::Compute)] = amount("flops");
    costs.modelFlops = amount("model_flops") != 0 || isCustomCall ? amount("model_flops") : amount("flops");
    costs.bytes = amount("bytes_accessed");
    return costs;
}

int groupSizeOf(const EventKind& send)
{
    const std::string_view info = statNamed(send.stats, "dcn_collective_info").text;
    std::optional<int> endpoints;
    try {
        if (wire::find(info, 3))
            return 1;
        wire::forEach(info, 2, [&](std::string_view group) {
            int count = 0;
            wire::forEach(group, 1, [&](std::string_view) { ++count; });
            endpoints = endpoints.value_or(count);
        });
    } catch (const wire::Malformed&) {
        return 0;
    }
    return endpoints.value_or(0);
}

std::int64_t bytesSent(std::string_view type, double k, double size)
{
    const double bytes = k == 0                     ? 0
                         : type == "ONE_TO_ONE"     ? k * size
                         : type == "ALL_GATHER"     ? ((k - 1) * size) / k
                         : type == "ALL_REDUCE"     ? (2 * ((k - 1) / k)) * size
                         : type == "ALL_TO_ALL"     ? ((k - 1) / k) * size
                         : type == "REDUCE_SCATTER" ? (k - 1) * size
                                                    : 0;
    return bytes < 9e18 ? std::int64_t(bytes) : 0;
}

} // namespace

std::optional<std::uint32_t> OpRecorder::hostCompiledOp(const Event& event)
{
    const Stat* op = findStat(event.stats, "hlo_op");
    if (op == nullptr)
        return std::nullopt;
    const std::size_t colons = op->text.rfind("::");
    const std::string_view name = op->text.substr(colons == std::string_view::npos ? 0 : colons + 2);
    const std::uint64_t program = statNamed(event.stats, "program_id").bits;
    const std::uint32_t index =
        m_keys.intern(m_key.assign(reinterpret_cast<const char*>(&program), sizeof program).append(name)) - 1;
    if (index == m_profile.ops.size()) {
        const Instruction* instruction = m_programs.find(program, name);
        m_profile.ops.push_back({program, std::string(name),
                                 instruction != nullptr ? instruction->category() : "unknown",
                                 instruction != nullptr ? instruction->frameworkName() : ""});
    }
    return index;
}

std::optional<std::uint32_t> OpRecorder::tpuOp(const Event& event)
{
    const EventKind& kind = *event.kind;
    m_opOfKind.resize(std::max<std::size_t>(m_opOfKind.size(), kind.index + 1), noOp);
    if (m_opOfKind[kind.index] != noOp)
        return m_opOfKind[kind.index];
    const Stat* program = findStat(kind.stats, "program_id");
    if (program == nullptr || statNamed(kind.stats, "symbol_id").bits == 0)
        return std::nullopt;
    const std::string_view name = kind.name.substr(0, kind.name.find(" = ")).substr(kind.name.starts_with('%') ? 1 : 0);
    const std::string_view category = statNamed(kind.stats, "hlo_category").text;
    const auto index = std::uint32_t(m_profile.ops.size());
    m_profile.ops.push_back({program->bits, std::string(name), std::string(category),
                             std::string(statNamed(kind.stats, "tf_op").text), std::string(kind.name),
                             costsOf(event, category == "custom-call")});
    if (category != "custom-call")
        m_opOfKind[kind.index] = index;
    const std::uint32_t latest = std::exchange(m_latestOfKind.try_emplace(kind.index, index).first->second, index);
    if (latest == index || m_profile.ops[latest] != m_profile.ops[index])
        return index;
    m_profile.ops.pop_back();
    return m_latestOfKind[kind.index] = latest;
}

// Only an op that all members enter and leave together can be matched by its name.
std::optional<Exchange> OpRecorder::exchangeOf(const CompiledOp& op, std::int64_t device, Subgroups& subgroups)
{
    const bool isAsync = op.category.starts_with("async-");
    const bool communicates = classOfOp(op.category, op.name) == WorkClass::Communication;
    if (!(communicates || isAsync) || mentions(op.category, "send") || mentions(op.category, "recv"))
        return std::nullopt;
    const HloCollective* collective = m_programs.collectiveOf(op.program, op.name);
    const std::optional<ProcessGroup> group =
        communicates || collective != nullptr ? subgroups.groupOf(device, op, collective) : std::nullopt;
    if (!group)
        return std::nullopt;
    std::vector<ProcessGroup>& groups = m_out.info().groups;
    const auto [entry, isNew] = m_groupsByName.try_emplace(group->name, std::uint32_t(groups.size()));
    if (isNew)
        groups.push_back(*group);
    const std::string_view phase = std::string_view(op.category).substr(isAsync ? std::string_view("async").size() : 0);
    const std::string operation =
        isAsync && collective != nullptr ? std::string(collective->opcode).append(phase) : op.category;
    Exchange exchange{.operation = m_out.strings().intern(operation), .group = entry->second};
    // On a GPU the kernel of a start is the whole transfer. On a TPU that lies between the start and the end.
    const bool isTpuOp = op.text.has_value();
    const bool isPart = isAsync || op.category.ends_with("-start") || op.category.ends_with("-done");
    if (collective != nullptr && !(isTpuOp && isPart)) {
        const double bytes = collective->bytes * (collective->opcode == "reduce-scatter" ? group->size : 1);
        exchange.bytes = bytes > 0 && bytes < 9e18 ? std::optional(std::int64_t(bytes)) : std::nullopt;
    }
    return exchange;
}

void OpRecorder::notePrograms(std::int64_t device, Subgroups& subgroups) const
{
    for (const CompiledOp& op : m_profile.ops)
        subgroups.noteProgram(device, op.program);
}

void OpRecorder::addExchanges(std::int64_t device, Subgroups& subgroups)
{
    std::vector<std::optional<Exchange>> ofOp;
    ofOp.reserve(m_profile.ops.size());
    for (const CompiledOp& op : m_profile.ops)
        ofOp.push_back(exchangeOf(op, device, subgroups));
    for (const OpRun& run : m_profile.runs) {
        if (std::optional<Exchange> exchange = ofOp[run.op]; exchange && run.slice != noSlice) {
            exchange->slice = run.slice;
            m_out.draft().exchanges.push_back(*exchange);
        }
    }
}

void OpRecorder::addRun(const Event& event, std::optional<std::uint32_t> op, SliceId row)
{
    const TimeRange span = spanOf(event);
    const Picos stall =
        std::clamp<Picos>(statNamed(event.stats, "dma_stall_duration_ps").integer(), 0, longestDeviceTime);
    m_line.push_back({row, op.value_or(noOp), std::clamp<std::int64_t>(event.occurrences.value_or(1), 1, 1'000'000'000),
                      span.start, span.length(), span.length(), stall});
    widenSpan(event);
}

void OpRecorder::widenSpan(const Event& event)
{
    m_span = m_span.united(spanOf(event));
    m_profile.span = m_span.length();
}

void OpRecorder::endLine(bool nests)
{
    m_line.sortBy([](const OpRun& run) { return std::pair(run.start, -run.duration); });
    std::vector<std::pair<Picos, std::size_t>> open; // their ends and places
    PlainColumn<Picos> selfTimes;
    selfTimes.reserve(m_line.size());
    for (const OpRun& run : m_line) {
        while (!open.empty() && open.back().first < run.start + run.duration)
            open.pop_back();
        if (!open.empty())
            selfTimes[open.back().second] = std::max<Picos>(selfTimes[open.back().second] - run.duration, 0);
        if (nests)
            open.emplace_back(run.start + run.duration, selfTimes.size());
        selfTimes.push_back(run.self);
    }
    auto self = selfTimes.begin();
    for (OpRun run : std::exchange(m_line, {})) {
        run.self = *self++;
        if (run.op != noOp)
            m_profile.runs.push_back(run);
    }
}

void OpRecorder::setPeaks(const Stats& planeStats)
{
    const auto bandwidth = [&](const std::string& memory) {
        return statNamed(planeStats, "peak_" + memory + "_bw_gigabytes_per_second").number();
    };
    m_profile.peaks = {1000 * statNamed(planeStats, "peak_teraflops_per_second").number(),
                       bandwidth("hbm"),
                       bandwidth("cmem_rd"),
                       bandwidth("cmem_wr"),
                       bandwidth("vmem_rd"),
                       bandwidth("vmem_wr")};
}

std::vector<NetworkTransfer> findTransfers(const Plane& plane, PackedColumn<TpuEvent> ops,
                                           PackedColumn<TpuEvent> modules, Programs& programs)
{
    struct Rendezvous {
        Nanos start = 0;
        double busyBefore = 0; // what all ops had taken when it was sent
        double stall = 0;
        std::string_view sendOp;
        std::string_view type;
        std::optional<int> groupSize;
    };
    ops.sortBy(&TpuEvent::start);
    modules.sortBy(&TpuEvent::start);
    std::map<std::int64_t, std::string_view> nameOfChannel;
    std::map<std::string_view, Rendezvous> states;
    std::vector<NetworkTransfer> transfers;
    transfers.reserve(ops.size() / 2);
    double busy = 0;
    for (const TpuEvent& op : ops) {
        const auto after = std::ranges::upper_bound(modules, op.start, {}, &TpuEvent::start);
        if (after == modules.begin() || after[-1].start + after[-1].duration < op.start + op.duration)
            continue;
        const EventKind& kind = plane.kinds.at(op.kind);
        const Instruction* instruction =
            programs.find(programIdIn(plane.kinds.at(after[-1].kind).name).value_or(0), kind.label);
        if (const auto named =
                instruction != nullptr ? instruction->attribute("_xla_host_transfer_rendezvous") : std::nullopt)
            nameOfChannel[instruction->channel] = *named;
        if (instruction == nullptr || !nameOfChannel.contains(instruction->channel))
            continue;
        const std::string_view name = nameOfChannel[instruction->channel];
        const Nanos start = op.start / 1000;
        const Nanos duration = op.duration / 1000;
        Rendezvous& state = states[name];
        state.stall += double(duration);
        if (instruction->opcode == "send") {
            state = {start,
                     busy,
                     double(duration),
                     kind.label,
                     instruction->attribute("_xla_megascale_transfer_type").value_or(""),
                     state.groupSize ? state.groupSize : groupSizeOf(kind)};
        } else if (instruction->opcode == "recv-done" && state.groupSize) {
            transfers.push_back(
                {op.row, std::string(name), std::string(kind.label), std::string(state.sendOp),
                 std::int64_t(std::max(double(start - state.start) - (busy - state.busyBefore), 0.0) / 1000),
                 (start + duration) / 1000 - state.start / 1000, std::int64_t(std::min(state.stall, 1e18) / 1000),
                 bytesSent(state.type, *state.groupSize, instruction->bytes())});
        }
        busy += double(duration);
    }
    return transfers;
}

} // namespace traceloom::xplane
