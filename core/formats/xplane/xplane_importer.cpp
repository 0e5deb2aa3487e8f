#include "core/base/format.h"
#include "core/base/parallel.h"
#include "core/formats/importer.h"
#include "core/formats/xplane/op_recorder.h"
#include "core/formats/xplane/plane_writer.h"

#include <set>

namespace traceloom {

namespace xplane {
namespace {

constexpr std::string_view tpuPrefix = "/device:TPU:";
constexpr std::string_view gpuPrefix = "/device:GPU:";
constexpr std::string_view hostStepSource = "StepTraceAnnotation";

std::string hostOf(const std::string& file)
{
    const std::string name = pathText(pathFromText(file).filename());
    return name.substr(0, name.rfind(".xplane.pb"));
}

// Empty for a kernel. On AMD's GPUs a copy has the runtime's name for it, such as CopyDeviceToDevice.
std::string_view categoryOfCopy(const Event& event)
{
    const std::string_view name = event.kind->label;
    if (findStat(event.stats, "memset_details") != nullptr || name.starts_with("Memset") ||
        name.starts_with("FillBuffer"))
        return "gpu_memset";
    const bool isCopy = findStat(event.stats, "memcpy_details") != nullptr || name.starts_with("Memcpy") ||
                        name.starts_with("CopyHostTo") || name.starts_with("CopyDeviceTo");
    return isCopy ? "gpu_memcpy" : "";
}

class SpaceReader {
public:
    SpaceReader(const Space& space, ImportOutput& out) : m_space(space), m_out(out), m_programs(space, out.omissions) {}

    void read()
    {
        const std::map<std::int64_t, const Plane*> tpus = devicePlanes(tpuPrefix);
        const std::map<std::int64_t, const Plane*> devices = tpus.empty() ? devicePlanes(gpuPrefix) : tpus;
        for (const auto& [number, plane] : devices)
            addRank(number, plane);
        m_runsOpsOnHost = devices.empty();
        if (m_runsOpsOnHost)
            findCpuDevices();
        for (auto& [number, rank] : m_ranks) {
            if (!tpus.empty())
                readTpu(*rank.plane, rank, number == 0);
        }
        for (const Plane& plane : m_space.planes) {
            if (std::ranges::none_of(devices, [&](const auto& entry) { return entry.second == &plane; }))
                readOtherPlane(plane);
        }
        std::ranges::sort(m_hostSteps, {}, [](const Step& step) { return step.marked.start; });
        for (auto& [number, rank] : m_ranks) {
            if (tpus.empty() && rank.plane != nullptr)
                readGpu(*rank.plane, rank);
            rank.ops.setPeaks(devices.empty() ? Stats() : devices.begin()->second->stats);
            finishSteps(rank);
            rank.ops.notePrograms(number, m_subgroups);
        }
        for (auto& [number, rank] : m_ranks)
            rank.ops.addExchanges(number, m_subgroups);
        m_subgroups.report(m_out.diagnostics);
        report();
    }

private:
    struct Device {
        RankBuilder& out;
        OpRecorder ops;
        const Plane* plane = nullptr;
        bool hasOwnSteps = false;
        std::map<std::int64_t, TimeRange> workOfStep;
        std::vector<std::optional<std::pair<TypeId, TrackId>>> cpuOps;
    };

    std::map<std::int64_t, const Plane*> devicePlanes(std::string_view prefix) const
    {
        std::map<std::int64_t, const Plane*> planes;
        for (const Plane& plane : m_space.planes) {
            if (const auto number = plane.numberAfter(prefix); number && (prefix == tpuPrefix || plane.hasEvents()))
                planes.try_emplace(*number, &plane);
        }
        return planes;
    }

    void addRank(std::int64_t number, const Plane* plane)
    {
        RankBuilder& out = m_out.addRank();
        out.info().host = hostOf(m_out.file());
        out.info().baseTime = m_space.origin.value_or(0);
        out.info().producer = "XLA";
        out.info().isNumberedByOrder = true;
        for (const char* key : {"device_type_string", "gpu_device_name"})
            out.info().device +=
                plane != nullptr && out.info().device.empty() ? validUtf8(statNamed(plane->stats, key).text) : "";
        if (plane != nullptr && out.info().device.empty() && plane->name.starts_with(tpuPrefix))
            out.info().device = "TPU";
        if (plane != nullptr)
            m_subgroups.noteDevice(number, plane->stats);
        m_ranks.try_emplace(number, Device{out, OpRecorder(out, m_programs), plane});
    }

    template <class Visit>
    void forEachEvent(const Plane& plane, const Line& line, Omissions& omissions, Visit visit)
    {
        std::size_t count = 0;
        wire::forEachField(line.message, [&](const wire::Field& field) {
            if (count++ % 4096 == 0)
                throwIfStopped(m_out.stop());
            if (field.number == 4 && plane.readEvent(line, field.bytes, m_event, omissions))
                visit(std::as_const(m_event));
        });
    }

    void findCpuDevices()
    {
        std::set<std::int64_t> ordinals;
        Omissions countedLater;
        for (const Plane& plane : m_space.planes) {
            const bool hasOps =
                std::ranges::any_of(plane.statNames, [](const auto& entry) { return entry.second.first == "hlo_op"; });
            for (const Line& line :
                 hasOps&& plane.name.starts_with("/host:CPU") ? std::span(plane.lines) : std::span<const Line>()) {
                forEachEvent(plane, line, countedLater, [&](const Event& event) {
                    if (findStat(event.stats, "hlo_op") != nullptr)
                        ordinals.insert(statNamed(event.stats, "device_ordinal").integer());
                });
            }
        }
        for (const std::int64_t ordinal : ordinals.empty() ? std::set<std::int64_t>{0} : ordinals)
            addRank(ordinal, nullptr);
    }

    static SliceType typeOfOp(std::string_view category, std::string_view name, StringPool& strings)
    {
        const WorkClass workClass = classOfOp(category, name);
        return {.category = strings.intern(category),
                .role = workClass == WorkClass::None ? Role::DeviceAnnotation : Role::Work,
                .workClass = workClass,
                .classReason = strings.intern("its HLO category is “" + std::string(category) + "” (built-in)")};
    }

    // Steps, modules, and whatever else describes the work of another line.
    void addDeviceRange(PlaneWriter& writer, const Line& line, TrackId track, const Event& event, Device& rank)
    {
        const Stat* group = findStat(event.stats, "group_id");
        const std::optional<std::int64_t> step = line.name != "Steps" ? std::nullopt
                                                 : group != nullptr   ? group->integer()
                                                                      : parseInteger(event.kind->label);
        const Role role = line.name.starts_with("Async") ? Role::DeviceMarker : Role::DeviceAnnotation;
        const SliceId row = writer.add(event, track,
                                       step                         ? 0
                                       : role == Role::DeviceMarker ? -2
                                                                    : -1,
                                       [&] { return SliceType{.role = role}; });
        if (step && row != noSlice) {
            rank.hasOwnSteps = true;
            rank.out.addStep({*step, event.range(), row}, "the line Steps");
        }
    }

    void readTpu(const Plane& plane, Device& rank, bool findsTransfers)
    {
        PlaneWriter writer(plane, rank.out, m_out.omissions);
        PackedColumn<TpuEvent> transfers;
        PackedColumn<TpuEvent> modules;
        for (const Line& line : plane.lines) {
            const TrackId track = writer.trackFor(line, std::string(plane.name.substr(tpuPrefix.size())));
            forEachEvent(plane, line, m_out.omissions, [&](const Event& event) {
                if (line.name != "XLA Ops") {
                    addDeviceRange(writer, line, track, event, rank);
                    if (line.name == "Steps")
                        rank.ops.widenSpan(event);
                    else if (line.name == "XLA Modules")
                        modules.push_back({event.kind->id, event.start, event.duration});
                    return;
                }
                const std::string_view category = statNamed(event.kind->stats, "hlo_category").text;
                const SliceId row = writer.add(
                    event, track, -3, [&] { return typeOfOp(category, event.kind->label, rank.out.strings()); });
                rank.ops.addRun(event, rank.ops.tpuOp(event), row);
                if (findsTransfers && (mentions(category, "host send") || mentions(category, "host recv")))
                    transfers.push_back({event.kind->id, event.start, event.duration, row});
            });
        }
        rank.ops.endLine(true);
        rank.out.draft().programs.transfers =
            findTransfers(plane, std::move(transfers), std::move(modules), m_programs);
    }

    void readGpu(const Plane& plane, Device& rank)
    {
        PlaneWriter writer(plane, rank.out, m_out.omissions);
        for (const Line& line : plane.lines) {
            const TrackId track = writer.trackFor(line, std::string(plane.name.substr(gpuPrefix.size())));
            forEachEvent(plane, line, m_out.omissions, [&](const Event& event) {
                if (line.isDerived()) {
                    addDeviceRange(writer, line, track, event, rank);
                    return;
                }
                const std::optional<std::uint32_t> op = rank.ops.hostCompiledOp(event);
                rank.ops.addRun(event, op, writer.add(event, track, -4 - std::int64_t(op ? *op + 1 : 0), [&] {
                    const SliceType type = typeOfOp(op ? rank.ops[*op].category : "kernel",
                                                    op ? rank.ops[*op].name : "", rank.out.strings());
                    // An async op counts as a copy unless its name tells more, but it may wrap a collective.
                    const std::string name = toLower(event.kind->label);
                    const bool isCollective = name.starts_with("nccl") || name.starts_with("rccl");
                    if (type.workClass == WorkClass::Communication ||
                        (type.workClass == WorkClass::Memory && !isCollective))
                        return type;
                    const std::string_view copy = categoryOfCopy(event);
                    return SliceType{.category = copy.empty() ? type.category : rank.out.strings().intern(copy),
                                     .role = Role::Work};
                }));
                noteStepOfKernel(event, rank);
            });
        }
        rank.ops.endLine(false);
    }

    // The host's slices lie in the first rank only, so the others need their steps by time.
    void noteStepOfKernel(const Event& event, Device& rank)
    {
        const auto launch = m_launchTimes.find(statNamed(event.stats, "correlation_id").bits);
        const Nanos time = launch != m_launchTimes.end() ? launch->second : event.range().start;
        const auto after =
            std::ranges::upper_bound(m_hostSteps, time, {}, [](const Step& step) { return step.marked.start; });
        if (after != m_hostSteps.begin() && after[-1].marked.contains(time)) {
            TimeRange& range = rank.workOfStep.try_emplace(after[-1].number, TimeRange::nothing()).first->second;
            range = range.united(event.range());
        }
    }

    void addCpuOp(const Event& event)
    {
        const auto found = m_ranks.find(statNamed(event.stats, "device_ordinal").integer());
        const std::optional<std::uint32_t> op =
            found != m_ranks.end() ? found->second.ops.hostCompiledOp(event) : std::nullopt;
        if (!op || event.occurrences)
            return;
        Device& rank = found->second;
        rank.cpuOps.resize(std::max<std::size_t>(rank.cpuOps.size(), *op + 1));
        if (!rank.cpuOps[*op]) {
            SliceType type = typeOfOp(rank.ops[*op].category, rank.ops[*op].name, rank.out.strings());
            type.name = type.frame = rank.out.strings().intern(rank.ops[*op].name);
            rank.cpuOps[*op] = {
                rank.out.addType(type),
                rank.out.hostWorkTrack(type.role == Role::Work ? type.workClass : WorkClass::Computation)};
        }
        rank.ops.addRun(event, op,
                        rank.out.addSlice(rank.cpuOps[*op]->second, rank.cpuOps[*op]->first, event.range().start,
                                          event.range().length()));
    }

    void addHostEvent(PlaneWriter& writer, TrackId track, const Event& event, RankBuilder& out)
    {
        const Stat* step = statNamed(event.stats, "_r").bits == 1 ? findStat(event.stats, "step_num") : nullptr;
        const Stat* correlation = findStat(event.stats, "correlation_id");
        const Role role = event.duration == 0                 ? Role::Instant
                          : step != nullptr                   ? Role::Annotation
                          : correlation != nullptr            ? Role::ApiCall
                          : event.kind->name.starts_with('$') ? Role::PythonFrame
                                                              : Role::OtherHost;
        const SliceId row = writer.add(event, track, int(role), [&] { return SliceType{.role = role}; });
        if (row == noSlice)
            return;
        if (step != nullptr)
            m_hostSteps.push_back(
                {step->kind == Stat::Kind::Text ? parseInteger(step->text).value_or(0) : step->integer(),
                 event.range()});
        m_subgroups.noteHostEvent(event);
        if (correlation != nullptr)
            m_launchTimes[correlation->bits] = event.range().start;
        for (const auto& [type, id, phase] :
             {std::tuple("_pt", "_p", FlowPhase::Start), {"_ct", "_c", FlowPhase::Finish}}) {
            if (const Stat* own = findStat(event.stats, id))
                out.addFlowEnd({StringId(statNamed(event.stats, type).bits), own->integer(), track, event.range().start,
                                phase, row});
        }
    }

    void readOtherPlane(const Plane& plane)
    {
        RankBuilder& first = m_ranks.begin()->second.out;
        PlaneWriter writer(plane, first, m_out.omissions);
        const bool hasOps = m_runsOpsOnHost && plane.name.starts_with("/host:CPU");
        for (const Line& line : plane.lines) {
            const TrackId track = writer.trackFor(line, std::string(plane.name));
            forEachEvent(plane, line, m_out.omissions, [&](const Event& event) {
                addHostEvent(writer, track, event, first);
                if (hasOps)
                    addCpuOp(event);
            });
            for (auto rank = m_ranks.begin(); hasOps && rank != m_ranks.end(); ++rank)
                rank->second.ops.endLine(true);
        }
    }

    void finishSteps(Device& rank)
    {
        m_hasSteps |= rank.hasOwnSteps || !m_hostSteps.empty();
        if (rank.hasOwnSteps)
            return;
        if (&rank != &m_ranks.begin()->second && !rank.workOfStep.empty()) {
            for (const auto& [number, range] : rank.workOfStep)
                rank.out.addStep({number, range}, hostStepSource);
            return;
        }
        for (const Step& step : m_hostSteps)
            rank.out.addStep({step.number, step.marked}, hostStepSource);
    }

    void report()
    {
        const auto isDevice = [](const Plane& plane) {
            return plane.numberAfter(tpuPrefix) || plane.numberAfter(gpuPrefix);
        };
        const auto isBusyDevice = [&](const Plane& plane) { return isDevice(plane) && plane.hasEvents(); };
        if (std::ranges::any_of(m_space.planes, isDevice) && std::ranges::none_of(m_space.planes, isBusyDevice))
            m_out.diagnostics.push_back(
                {Severity::Error, "idle-devices",
                 "Nothing was recorded on this profile's devices. The job may not have been running."});
        if (!m_hasSteps)
            m_out.diagnostics.push_back({Severity::Warning, "no-steps",
                                         "The profile marks no steps, so they are inferred or unknown. Mark them with "
                                         "StepTraceAnnotation, or profile for longer than one step."});
        if (!m_space.origin)
            m_out.diagnostics.push_back(
                {Severity::Info, "no-start-time",
                 "The profile has no start time, so it starts at 0 and may be misaligned with other hosts."});
        if (const std::int64_t count = m_programs.missingCount(); count > 0)
            m_out.diagnostics.push_back(
                {Severity::Warning, "missing-program",
                 "The profile is missing " + counted(count, "compiled program") +
                     ". The ops of such a program have the category “unknown”, and no DCN statistics.",
                 count});
    }

    const Space& m_space;
    ImportOutput& m_out;
    Programs m_programs;
    Subgroups m_subgroups{m_programs, validUtf8(hostOf(m_out.file()))};
    std::map<std::int64_t, Device> m_ranks;
    std::vector<Step> m_hostSteps;
    std::unordered_map<std::uint64_t, Nanos> m_launchTimes;
    Event m_event;
    bool m_runsOpsOnHost = false;
    bool m_hasSteps = false;
};

} // namespace

} // namespace xplane

namespace {

// A Perfetto trace begins alike, but a plane has its name in front.
Confidence sniffXPlane(std::string_view firstBytes)
{
    std::optional<wire::Frame> frame = wire::frameAt(firstBytes);
    if (!frame || frame->number != 1)
        return Confidence::No;
    for (int field = 0; field < 2 && frame && frame->number != 2; ++field) {
        firstBytes.remove_prefix(frame->headerSize);
        frame = wire::frameAt(firstBytes);
    }
    const std::string_view name = frame && frame->number == 2 ? firstBytes.substr(frame->headerSize, frame->size) : "";
    return name.starts_with("/host:") || name.starts_with("/device:") || name.starts_with("#Chip") ||
                   name == "Task Environment"
               ? Confidence::Certain
               : Confidence::No;
}

void readXPlane(InputWindow& input, const ImportLimits&, ImportOutput& out)
{
    input.fillWhole();
    const xplane::Space space = xplane::readSpace(input.view(), out);
    if (!input.fault().empty())
        out.reportCut(input.fault());
    xplane::SpaceReader(space, out).read();
    input.release();
}

} // namespace

// The profiles of XLA, JAX and TensorFlow: one host in a file, and a rank for each of its devices.
Importer xplaneImporter()
{
    return {.sniff = sniffXPlane, .read = readXPlane, .noun = "an XPlane profile", .endings = {".xplane.pb"}};
}

} // namespace traceloom
