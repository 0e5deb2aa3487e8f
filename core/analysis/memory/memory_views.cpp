#include "core/analysis/memory/memory_views.h"

#include "core/analysis/engine/declare.h"
#include "core/analysis/memory/gpu_memory.h"
#include "core/analysis/memory/memory_chart.h"
#include "core/analysis/registry.h"
#include "core/base/text.h"
#include "core/model/names/labels.h"

#include "core/analysis/stacks/flame_codec.h"
#include <unordered_map>

namespace traceloom {
namespace {

class ByteFlame {
public:
    explicit ByteFlame(const MemoryHistory& history) : m_history(history), m_nameOfFrame(history.frameRoles.size()) {}

    void add(StackId stack, bool precedesRecording, std::int64_t count, std::int64_t bytes)
    {
        FrameId at = precedesRecording ? child(0, m_graph.names.intern(beforeRecordingName), Role::OtherHost) : 0;
        for (const StringId frame : m_history.stacks[stack]) {
            // The allocator, the dispatcher and the interpreter would bury the few frames that tell something.
            if (m_history.frameRoles[frame] == Role::OtherHost)
                continue;
            StringId& name = m_nameOfFrame[frame];
            name = name != 0 ? name : m_graph.names.intern(m_history.texts[frame]);
            at = child(at, name, m_history.frameRoles[frame]);
        }
        Frame& leaf =
            m_graph.frames[at != 0 ? at : child(0, m_graph.names.intern("(no stack recorded)"), Role::OtherHost)];
        leaf.self += bytes;
        leaf.calls += count;
    }

    FlameGraph finish(std::string title) &&
    {
        std::vector<Frame>& frames = m_graph.frames;
        for (auto id = FrameId(frames.size() - 1); id > 0; --id) {
            frames[id].total += frames[id].self;
            frames[frames[id].parent].total += frames[id].total;
            frames[frames[id].parent].calls += frames[id].calls;
        }
        for (FrameId id = 1; id < frames.size(); ++id)
            frames[frames[id].parent].children.push_back(id);
        for (Frame& frame : frames)
            std::ranges::stable_sort(frame.children, std::greater(), [&](FrameId id) { return frames[id].total; });
        std::vector<std::string_view> names;
        for (StringId name = 0; name < m_graph.names.size(); ++name)
            m_graph.labels.push_back(codeLabel(names.emplace_back(m_graph.names[name])));
        tellApart(names, m_graph.labels);
        m_graph.bytesTitle = std::move(title);
        return std::move(m_graph);
    }

private:
    FrameId child(FrameId parent, StringId name, Role role)
    {
        const auto [known, isNew] = m_children.try_emplace(std::uint64_t(parent) << 32 | name, m_graph.frames.size());
        if (isNew)
            m_graph.frames.push_back({.name = name, .parent = parent, .role = role, .key = name});
        return known->second;
    }

    const MemoryHistory& m_history;
    FlameGraph m_graph;
    std::vector<StringId> m_nameOfFrame;
    std::unordered_map<std::uint64_t, FrameId> m_children; // by parent and name
};

std::vector<FlameGraph> shownFlame(AnalysisContext& context)
{
    std::vector<FlameGraph> one(1);
    if (const std::optional<ViewedMemory> viewed = shownMemoryIn(context))
        one.front() = memoryFlameOf(*viewed, context.execution.stop);
    else
        one.front().bytesTitle = "Memory";
    return one;
}

void memoryPageCharts(Answer& answer, const AnalysisContext& context)
{
    const std::optional<ViewedMemory> viewed = shownMemoryIn(context);
    if (!viewed)
        return;
    answer.charts.push_back({memoryChartOf(*viewed, context.job, context.parameters), findView("memory_by_code")});
    Bars chart{"Live at " + viewed->momentText(), Unit::Bytes, {{"", Swatch::Counter}}};
    constexpr std::size_t mostBars = 12;
    for (const Holder& holder : holdersAt(*viewed->history, *viewed->device, viewed->moment)) {
        const std::string_view name = holder.name.empty() ? unknownCode : holder.name;
        const bool saysName = holder.where.ends_with(name);
        RowFilter filter = filterOfGpu(viewed->gpu());
        filter.set("name", std::string(name));
        filter.set("where", std::string(holder.where.empty() ? unknownCode : holder.where));
        chart.bars.push_back(
            {codeLabel(holder.where) + (saysName ? "" : (holder.where.empty() ? "" : " · ") + printable(name)),
             {double(holder.bytes)},
             std::move(filter),
             {},
             printable(holder.where + " " + holder.name)});
    }
    keepLongest(chart, mostBars);
    tellApart(chart);
    if (!chart.bars.empty())
        answer.charts.push_back({std::move(chart), findView("memory_by_code")});
}

} // namespace

FlameGraph memoryFlameOf(const ViewedMemory& viewed, const std::stop_token& stop)
{
    const DeviceHistory& device = *viewed.device;
    const std::vector<AllocationSite>& sites = viewed.history->sites;
    // Those from before the recording follow the others.
    std::vector<std::pair<std::int64_t, std::int64_t>> bySite(2 * sites.size());
    std::int64_t unknown = device.tellsAllocations ? device.allocated[viewed.moment] : 0;
    for (const Allocation& allocation : device.allocations) {
        if (!allocation.isAliveAt(viewed.moment))
            continue;
        auto& [count, bytes] = bySite[allocation.site + (device.precedesRecording(allocation) ? sites.size() : 0)];
        ++count;
        bytes += allocation.bytes;
        unknown -= allocation.bytes;
    }
    bySite[sites.size()].second += std::max<std::int64_t>(unknown, 0);
    ByteFlame flame(*viewed.history);
    for (std::size_t i = 0; i < bySite.size(); ++i) {
        throwIfStopped(stop);
        if (bySite[i].second > 0)
            flame.add(sites[i % sites.size()].stack, i >= sites.size(), bySite[i].first, bySite[i].second);
    }
    return std::move(flame).finish(gpuTitle(viewed.gpu()) + ", live at " + viewed.momentText());
}

Analysis memoryAnalysis()
{
    Analysis analysis{
        {"memory", "Memory", "One GPU's live memory over time, stacked by the code that allocated it.", noAllocations},
        {Topic::Allocations, "Memory"},
        {&memoryGpu, &memoryAt, &memoryBy, &memoryFrom}};
    analysis.charts = memoryPageCharts;
    return analysis;
}

Analysis memoryFlameAnalysis()
{
    Analysis analysis =
        AnalysisOf<FlameGraph>{.about = {"memory_flame", "Flame graph of memory",
                                         "One GPU's live bytes by the stack that allocated them.", noAllocationSites},
                               .parameters = {&memoryGpu, &memoryAt, &memoryFrom},
                               .rows = ofJob(shownFlame),
                               .page = {Topic::Allocations, "Flame graph"}};
    analysis.flame = FlameBaseline::None;
    analysis.rowCodec = flameCodec();
    return analysis;
}

} // namespace traceloom
