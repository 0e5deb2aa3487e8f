#include "core/analysis/stacks/folded_stacks.h"

#include "core/base/text.h"

namespace traceloom {
namespace {

std::string foldedFrame(std::string_view name)
{
    std::string frame = printable(trimmed(name));
    std::ranges::replace(frame, ';', ',');
    // flamegraph.pl would take a number at the end for the first count of a differential graph.
    if (const std::size_t last = frame.find_last_not_of("0123456789."); last != std::string::npos && frame[last] == ' ')
        frame[last] = '_';
    return frame.empty() ? "(unnamed)" : frame;
}

} // namespace

std::string foldedStacks(const FlameGraph& graph)
{
    std::string out;
    std::string path;
    Total sum;
    std::vector<std::pair<FrameId, std::size_t>> pending{{0, 0}}; // with the length of its parent's path
    while (!pending.empty()) {
        const auto [index, length] = pending.back();
        pending.pop_back();
        const Frame& frame = graph.frames[index];
        path.resize(length);
        if (index != 0)
            path.append(length > 0 ? ";" : "").append(foldedFrame(graph.nameOf(index)));
        const Total before = (sum + 500) / 1000;
        sum += frame.self;
        if (const Nanos micros = ((sum + 500) / 1000 - before).capped(); micros > 0)
            out.append(path).append(" ").append(std::to_string(micros)).append("\n");
        for (auto child = frame.children.rbegin(); child != frame.children.rend(); ++child)
            pending.emplace_back(*child, path.size());
    }
    return out;
}

} // namespace traceloom
