#include "core/explorer/remote/run_messages.h"

#include "core/base/text.h"
#include "core/storage/index/stored_rank.h"

namespace traceloom {

auto fieldsOf(MaybeConst<MemoryPoint> auto& it)
{
    return std::tuple(Field{1, it.time}, Field{2, it.bytes});
}

auto fieldsOf(MaybeConst<OperatorValue> auto& it)
{
    return std::tuple(Field{1, it.type}, Field{2, it.shape}, Field{3, it.value});
}

auto fieldsOf(MaybeConst<OperatorNode> auto& it)
{
    return std::tuple(Field{1, it.id}, Field{2, it.parentId}, Field{3, it.recordId}, Field{4, it.thread},
                      Field{5, it.name}, Field{6, it.schema}, Field{7, it.firstValue}, Field{8, it.inputCount},
                      Field{9, it.outputCount});
}

auto fieldsOf(MaybeConst<TensorUse> auto& it)
{
    return std::tuple(Field{1, it.tensor}, Field{2, it.node}, Field{3, it.position});
}

auto fieldsOf(MaybeConst<ExecutionTrace> auto& it)
{
    return std::tie(it.schema, it.process, it.strings, it.nodes, it.values, it.uses);
}

namespace {

using SentSideFile = std::variant<std::monostate, MemoryTimeline, ExecutionTrace>;

void putSideFile(Encoder& out, const SideFile& side)
{
    out.put(side.index());
    if (const auto* points = std::get_if<std::shared_ptr<const MemoryTimeline>>(&side))
        out.put(**points);
    else if (const auto* trace = std::get_if<std::shared_ptr<const ExecutionTrace>>(&side))
        out.put(**trace);
}

bool hasSoundParts(const ExecutionTrace& trace)
{
    const auto valueCountOf = [](const OperatorNode& node) {
        return std::uint64_t(node.inputCount) + node.outputCount;
    };
    const auto isNode = [&](const OperatorNode& node) {
        return std::max(node.name, node.schema) < trace.strings.size() &&
               node.firstValue + valueCountOf(node) <= trace.values.size();
    };
    const auto isValue = [&](const OperatorValue& value) {
        return std::max({value.type, value.shape, value.value}) < trace.strings.size();
    };
    const auto isUse = [&](const TensorUse& use) {
        return use.node < trace.nodes.size() && use.position < valueCountOf(trace.nodes[use.node]);
    };
    return std::ranges::all_of(trace.nodes, isNode) && std::ranges::all_of(trace.values, isValue) &&
           std::ranges::all_of(trace.uses, isUse);
}

SideFile takeSideFile(Decoder& in)
{
    auto sent = in.take<SentSideFile>();
    if (auto* points = std::get_if<MemoryTimeline>(&sent)) {
        requireSense(!points->empty());
        return std::make_shared<const MemoryTimeline>(std::move(*points));
    }
    if (auto* trace = std::get_if<ExecutionTrace>(&sent)) {
        requireSense(hasSoundParts(*trace));
        trace->finish();
        return std::make_shared<const ExecutionTrace>(std::move(*trace));
    }
    return {};
}

IndexEntry takeEntry(Decoder& in, const std::string& name)
{
    IndexEntry entry = decodeEntry(in.take<std::string>(), name);
    for (const LoadedFile& file : entry.files) {
        for (const Diagnostic& diagnostic : file.diagnostics)
            requireSense(diagnostic.severity <= Severity::Error);
    }
    return entry;
}

struct alignas(RawArrays::alignment) AlignedBlock {
    std::array<char, RawArrays::alignment> bytes;
};

} // namespace

std::string encodeRunHeader(const RunHeader& header)
{
    Encoder out;
    out.put(std::tuple(RunPart::Header, header.stamp, header.title, header.inputCount));
    putDiagnostics(out, header.diagnostics);
    return std::move(out.bytes);
}

RunHeader takeRunHeader(Decoder& in)
{
    RunHeader header;
    auto parts = std::tie(header.stamp, header.title, header.inputCount);
    in.get(parts);
    header.diagnostics = takeDiagnostics(in);
    return header;
}

std::string encodeSentInput(const SentInput& input)
{
    const InputFile& file = input.file;
    Encoder out;
    out.put(std::tuple(portableText(file.path), file.bytes, file.wasNamed, portableText(file.inside), file.modified));
    out.put(input.name);
    out.put(encodeEntry(input.entry, input.name));
    for (std::size_t i = 0; i < input.entry.files.size(); ++i) {
        out.put(input.hasSlices[i] != 0);
        putSideFile(out, input.entry.files[i].side);
    }
    return std::move(out.bytes);
}

SentInput decodeSentInput(std::string_view bytes)
{
    Decoder in(bytes);
    SentInput input;
    std::string path;
    std::string inside;
    auto parts = std::tie(path, input.file.bytes, input.file.wasNamed, inside, input.file.modified, input.name);
    in.get(parts);
    input.file.path = pathFromText(path);
    input.file.inside = pathFromText(inside);
    input.entry = takeEntry(in, input.name);
    for (LoadedFile& file : input.entry.files) {
        input.hasSlices.push_back(in.take<bool>() ? 1 : 0);
        file.side = takeSideFile(in);
    }
    return input;
}

std::string encodeRunEnd(const RunEnd& end)
{
    Encoder out;
    out.put(RunPart::End);
    out.put(end.joins.size());
    for (const SentJoin& join : end.joins)
        out.put(std::tuple(join.captures, join.file.path, encodeEntry({.files = {join.file}}, join.file.path)));
    putDiagnostics(out, end.diagnostics);
    return std::move(out.bytes);
}

RunEnd takeRunEnd(Decoder& in)
{
    RunEnd end;
    for (std::size_t left = in.takeCount(); left > 0; --left) {
        auto captures = in.take<std::vector<std::uint64_t>>();
        IndexEntry entry = takeEntry(in, in.take<std::string>());
        requireSense(!captures.empty() && entry.files.size() == 1 && entry.rankCount() == 1);
        end.joins.push_back({std::move(captures), std::move(entry.files.front())});
    }
    end.diagnostics = takeDiagnostics(in);
    return end;
}

std::string encodeSentRank(const Rank& rank)
{
    RawArrays raw;
    std::string message = encoded(encodeRank(rank, raw));
    const std::size_t start = message.size();
    message.reserve(start + raw.bytes);
    for (const SharedArray<char>& array : raw.arrays) {
        message.append(array.values.data(), array.values.size());
        message.resize(start + RawArrays::aligned(message.size() - start));
    }
    return message;
}

Rank decodeSentRank(std::string_view message)
{
    const Decoder start(message);
    Decoder in = start;
    const auto fields = in.take<std::string>();
    const std::string_view raw = message.substr(start.bytesUpTo(in).size());
    const auto blocks = std::make_shared<std::vector<AlignedBlock>>(raw.size() / sizeof(AlignedBlock) + 1);
    auto* const bytes = reinterpret_cast<char*>(blocks->data());
    std::ranges::copy(raw, bytes);
    return decodeRank(fields, {{bytes, raw.size()}, blocks});
}

} // namespace traceloom
