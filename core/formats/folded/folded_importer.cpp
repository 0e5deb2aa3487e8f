#include "core/base/format.h"
#include "core/base/text.h"
#include "core/formats/importer.h"

#include <unordered_map>
#include <utility>

namespace traceloom {
namespace {

struct FoldedLine {
    std::string_view stack;
    Nanos weight = 0;
};

// Visits the lines that are not blank, trimmed. They may end with LF, CR or both, and joined files may each bring a
// byte-order mark.
template <class Visit>
void forEachLine(std::string_view text, const Visit& visit)
{
    for (std::size_t at = 0, feed = 0; at < text.size();) {
        feed = feed > at ? feed : std::min(text.find('\n', at), text.size());
        const std::size_t end = std::min(text.substr(0, feed).find('\r', at), feed);
        if (const std::string_view line = trimmed(withoutByteOrderMark(text.substr(at, end - at))); !line.empty())
            visit(line);
        at = end + 1;
    }
}

std::optional<FoldedLine> foldedLineIn(std::string_view line)
{
    const std::size_t space = line.find_last_of(" \t");
    const auto weight = space != std::string_view::npos && isDigit(line[space + 1])
                            ? parseDecimal(line.substr(space + 1), 3)
                            : std::nullopt;
    return weight && *weight <= maxDuration ? std::optional(FoldedLine{trimmed(line.substr(0, space)), *weight})
                                            : std::nullopt;
}

// Lines come in the direction of the file, and only all of them together tell which that is.
class StackTree {
public:
    explicit StackTree(RankBuilder& out) : m_out(out), m_strings(out.strings()) {}

    void add(const FoldedLine& line)
    {
        const StringId known = m_stacks.intern(line.stack);
        m_weights.resize(m_stacks.size());
        ++m_weights[known].lines;
        m_weights[known].total += line.weight;
        m_sum += line.weight;
        m_isPyTorch = m_isPyTorch || mentions(line.stack, "):_");
        m_builtInsInFront += line.stack.starts_with("<built-in") ? 1 : 0;
        m_builtInsInFront -= line.stack.substr(line.stack.rfind(';') + 1).starts_with("<built-in") ? 1 : 0;
    }

    Nanos sum() const { return m_sum; }
    bool isPyTorch() const { return m_isPyTorch; }
    bool seemsLeafFirst() const { return m_isPyTorch && m_builtInsInFront > 0; }

    void layOut(bool isLeafFirst)
    {
        for (StringId stack = 1; stack < m_stacks.size(); ++stack) {
            std::vector<std::string_view> frames = split(m_stacks[stack], ';');
            if (isLeafFirst)
                std::ranges::reverse(frames);
            addStack(frames, stack);
        }
        const TrackId track = m_out.addTrack("", "stacks");
        m_out.tracks()[track].name = "merged stacks";
        for (StringId name = 0; name < m_totals.size(); ++name) {
            m_out.addType({.name = name, .frame = name, .role = m_isPyTorch ? Role::PythonFrame : Role::OtherHost});
            if (m_totals[name].lines > 0)
                m_out.draft().stackTotals.push_back(m_totals[name]);
        }
        // A parent precedes its children, and each takes the next free stretch of it.
        for (Node& node : std::span(m_nodes).subspan(1)) {
            node.free = std::exchange(m_nodes[node.parent].free, m_nodes[node.parent].free + node.total);
            if (node.total > 0)
                m_out.addSlice(track, node.name, node.free, node.total);
        }
    }

private:
    struct Node {
        StringId name = 0;
        std::uint32_t parent = 0;
        Nanos total = 0;
        Nanos free = 0;
    };

    void addStack(std::span<const std::string_view> frames, StringId stack)
    {
        const StackTotal& weight = m_weights[stack];
        std::uint32_t node = 0;
        for (const std::string_view frame : frames) {
            const StringId name = m_strings.intern(frame);
            const auto [child, isNew] =
                m_children.try_emplace(std::uint64_t(node) << 32 | name, std::uint32_t(m_nodes.size()));
            if (isNew)
                m_nodes.push_back({name, node});
            m_nodes[node = child->second].total += weight.total;
            m_totals.resize(m_strings.size());
            m_lastStackOf.resize(m_strings.size());
            if (std::exchange(m_lastStackOf[name], stack) != stack)
                m_totals[name] = {name, m_totals[name].lines + weight.lines, m_totals[name].total + weight.total,
                                  m_totals[name].self};
        }
        m_totals[m_nodes[node].name].self += weight.total;
    }

    RankBuilder& m_out;
    StringPool& m_strings;
    StringPool m_stacks;
    std::vector<StackTotal> m_weights; // by stack
    std::vector<StackTotal> m_totals;  // by name
    std::vector<StringId> m_lastStackOf;
    std::vector<Node> m_nodes{1};
    std::unordered_map<std::uint64_t, std::uint32_t> m_children;
    Nanos m_sum = 0;
    bool m_isPyTorch = false;
    std::int64_t m_builtInsInFront = 0; // less those at the end
};

Confidence sniffFolded(std::string_view firstBytes)
{
    // A log may have lines that end in a number, but hardly all, and with semicolons that no space follows.
    std::vector<std::string_view> lines;
    forEachLine(firstBytes, [&](std::string_view line) { lines.push_back(line); });
    const bool mayBeCut = !firstBytes.ends_with('\n') && !firstBytes.ends_with('\r');
    if (mayBeCut && lines.size() > 1 && !foldedLineIn(lines.back()))
        lines.pop_back();
    const auto sound =
        std::ranges::count_if(lines, [](std::string_view line) { return foldedLineIn(line).has_value(); });
    const bool isText = std::ranges::none_of(firstBytes, [](unsigned char c) { return c < '\t'; });
    const std::size_t semicolon = firstBytes.find(';');
    return isText && sound * 10 >= std::ssize(lines) * 9 && sound > 0 && semicolon != std::string_view::npos &&
                   firstBytes.substr(semicolon, 2) != "; "
               ? Confidence::Possible
               : Confidence::No;
}

void readFolded(InputWindow& input, const ImportLimits& limits, ImportOutput& out)
{
    RankBuilder& rank = out.addRank();
    StackTree tree(rank);
    const auto leaveOut = [&](std::string_view) {
        out.omissions.add(Severity::Warning, "invalid-line", "line", "with no usable number after a stack");
    };
    for (bool isAll = false; !isAll;) {
        if (input.view().size() > limits.valueBytes && input.view().find_first_of("\r\n") == std::string_view::npos)
            throw ReadError("a line is over the limit of " + formatBytes(double(limits.valueBytes)));
        input.fill(std::max(limits.chunkBytes, 2 * input.view().size()));
        isAll = input.holdsTheRest();
        const std::string_view text = input.view();
        const std::size_t whole = isAll && input.fault().empty() ? text.size() : text.find_last_of("\r\n") + 1;
        forEachLine(text.substr(0, whole), [&](std::string_view written) {
            const std::optional<FoldedLine> line = foldedLineIn(written);
            if (line && tree.sum() < maxTime / 2)
                tree.add(*line);
            else
                leaveOut(written);
        });
        input.consume(whole);
    }
    // A number that a fault cuts short must not be believed.
    forEachLine(input.view(), leaveOut);
    input.consume(input.view().size());
    if (!input.fault().empty())
        out.reportCut(input.fault(), input.offset());

    const bool isLeafFirst = out.options().isLeafFirst.value_or(tree.seemsLeafFirst());
    tree.layOut(isLeafFirst);
    rank.info().hasTimeAxis = false;
    rank.info().countsSamples = !tree.isPyTorch();
    if (isLeafFirst && !out.options().isLeafFirst)
        out.diagnostics.push_back(
            {Severity::Info, "stacks-reversed",
             "The stacks seem to list the innermost frame first, as old PyTorch wrote them, and were "
             "reversed. To override this, set stack_order."});
    if (!tree.isPyTorch())
        out.diagnostics.push_back(
            {Severity::Info, "sample-counts",
             "The values are treated as sample counts. In CSV, JSON and SQL, a sample is written as 1 µs."});
}

} // namespace

// One stack and its weight on each line. The stacks are merged and laid side by side, as in a flame graph.
Importer foldedImporter()
{
    return {.sniff = sniffFolded, .read = readFolded};
}

} // namespace traceloom
