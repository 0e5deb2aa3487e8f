#include "core/analysis/stacks/flame_codec.h"

#include "core/analysis/stacks/flame_graph.h"
#include "core/base/text.h"

#include <utility>

namespace traceloom {

auto fieldsOf(MaybeConst<Frame> auto& it)
{
    return std::tuple(Field{1, it.name}, Field{2, it.parent}, Field{3, it.role}, Field{4, it.workClass},
                      Field{5, it.key}, Field{6, it.calls}, Field{7, it.self}, Field{8, it.total}, Field{9, it.lit},
                      Field{10, it.baseline});
}

auto fieldsOf(MaybeConst<FlameGraph> auto& it)
{
    auto& options = it.options;
    return std::tie(options.metric, options.isBottomUp, options.hidesPython, options.focus, options.baseline,
                    options.rank, options.joinsPasses, options.keepsLines, it.isPlain, it.countsSamples, it.bytesTitle,
                    it.rootTitle, it.names, it.labels, it.frames);
}

namespace {

void putFlameGraph(Encoder& out, const ErasedList& rows)
{
    const FlameGraph& graph = rows.as<FlameGraph>().front();
    out.put(graph);
    std::vector<FrameId> childOrder;
    for (const Frame& frame : graph.frames)
        childOrder.insert(childOrder.end(), frame.children.begin(), frame.children.end());
    out.put(childOrder);
}

ErasedList takeFlameGraph(Decoder& in)
{
    std::vector<FlameGraph> rows(1);
    FlameGraph& graph = rows.front();
    in.get(graph);
    std::vector<Frame>& frames = graph.frames;
    requireSense(!frames.empty() && graph.options.metric <= FlameMetric::GpuTime &&
                 graph.options.baseline <= FlameBaseline::Peers &&
                 (graph.labels.size() == graph.names.size() || (graph.labels.empty() && frames.size() == 1)));
    graph.labels.resize(graph.names.size());
    std::ranges::transform(graph.labels, graph.labels.begin(), printable);
    if (graph.bytesTitle)
        graph.bytesTitle = printable(*graph.bytesTitle);
    for (FrameId id = 0; id < frames.size(); ++id) {
        const Frame& frame = frames[id];
        requireSense(frame.name < graph.names.size() && frame.key < graph.names.size() &&
                     frame.parent < std::max(id, FrameId(1)) && frame.role <= Role::DeviceMarker &&
                     frame.workClass <= WorkClass::None);
    }
    std::vector<char> isPlaced(frames.size());
    for (const FrameId child : in.take<std::vector<FrameId>>()) {
        requireSense(child > 0 && child < frames.size() && std::exchange(isPlaced[child], 1) == 0);
        frames[frames[child].parent].children.push_back(child);
    }
    return ErasedList(std::move(rows));
}

} // namespace

RowCodec flameCodec()
{
    return {putFlameGraph, takeFlameGraph};
}

} // namespace traceloom
