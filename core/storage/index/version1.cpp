#include "core/storage/index/version1.h"

#include "core/storage/index/stored_summary.h"
#include "core/storage/index/version1_answers.h"
#include "core/storage/index/version1_layout.h"

namespace traceloom::version1 {
namespace {

template <class Old, class New>
std::vector<New> eachOf(const std::vector<Old>& values, New (*convert)(const Old&))
{
    std::vector<New> converted(values.size());
    std::ranges::transform(values, converted.begin(), convert);
    return converted;
}

template <class Enum>
Enum enumeratorAt(std::uint32_t position, std::initializer_list<Enum> all)
{
    if (position >= all.size())
        throw BadEncoding();
    return all.begin()[position];
}

ListedInput inputFrom(const layout::Input& old)
{
    return {
        .name = old.name, .inside = old.inside, .wasNamed = old.wasNamed, .bytes = old.bytes, .modified = old.modified};
}

Diagnostic diagnosticFrom(const layout::Diagnostic& old)
{
    return {.severity = enumeratorAt(old.severity, {Severity::Info, Severity::Warning, Severity::Error}),
            .code = old.code,
            .message = old.message,
            .count = old.count,
            .first = {.byte = old.byte, .time = old.time, .excerpt = old.excerpt}};
}

Track trackFrom(const layout::Track& old)
{
    return {.process = old.process,
            .thread = old.thread,
            .title = old.title,
            .isOnDevice = old.isOnDevice,
            .isDerived = old.isDerived};
}

Step stepFrom(const layout::Step& old)
{
    return {.number = old.number, .marked = old.marked, .extent = old.extent};
}

ProcessGroup groupFrom(const layout::Group& old)
{
    return {.name = old.name, .description = old.description, .size = old.size, .members = old.members};
}

Call callFrom(const layout::Call& old)
{
    return {.range = old.range,
            .slice = old.slice,
            .step = old.step,
            .track = old.track,
            .operation = old.operation,
            .group = old.group,
            .kind = enumeratorAt(old.kind, {CallKind::Collective, CallKind::Send, CallKind::Receive}),
            .peer = old.peer,
            .sequence = old.sequence,
            .bytes = old.bytes};
}

NameSum nameSumFrom(const layout::NameSum& old)
{
    return {.name = old.name, .count = old.count, .time = old.time};
}

StepDigest stepDigestFrom(const layout::StepDigest& old)
{
    return {.number = old.number,
            .window = old.window,
            .exposed = old.exposed,
            .signature = old.signature,
            .kernelCount = old.kernelCount,
            .tinyKernelCount = old.tinyKernelCount,
            .stalls = old.stalls,
            .kernels = eachOf(old.kernels, nameSumFrom),
            .host = eachOf(old.host, nameSumFrom)};
}

Rank outlineFrom(const layout::Outline& old)
{
    Rank outline;
    outline.info.producer = old.isNotPyTorch ? "" : "PyTorch";
    outline.info.recordsLaunches = !old.isNotPyTorch;
    outline.info.declaredRank = old.declaredRank;
    outline.info.worldSize = old.worldSize;
    outline.info.host = old.host;
    outline.info.device = old.device;
    outline.info.groups = eachOf(old.groups, groupFrom);
    outline.info.baseTime = old.baseTime;
    outline.info.isSimulated = old.isSimulated;
    outline.info.isNumberedByOrder = old.isNumberedByOrder;
    outline.info.hasTimeAxis = old.hasTimeAxis;
    outline.info.countsSamples = old.countsSamples;
    outline.extent = old.extent;
    outline.tracks = eachOf(old.tracks, trackFrom);
    outline.steps = eachOf(old.steps, stepFrom);
    outline.programs.peaks = old.peaks;
    if (const std::optional<layout::AbsentRows>& rows = old.absentRows)
        outline.absentRows = AbsentRows{.sliceCount = rows->sliceCount,
                                        .fingerprint = rows->fingerprint,
                                        .hasWork = rows->hasWork,
                                        .hasDeviceWork = rows->hasDeviceWork};
    return outline;
}

RankDigest digestFrom(const layout::Digest& old)
{
    return {.calls = {.operations = old.operations,
                      .groups = eachOf(old.groups, groupFrom),
                      .calls = eachOf(old.calls, callFrom),
                      .areOnHost = old.areOnHost,
                      .areCertain = old.areCertain},
            .steps = eachOf(old.steps, stepDigestFrom),
            .callers = old.callers,
            .hasWork = old.hasWork};
}

StoredSummary summaryFrom(layout::Summary old)
{
    for (auto& entry : old.digest.callers)
        std::ranges::replace(entry.second, old.names.find("ProfilerStep").value_or(0), 0U);
    return {.outline = outlineFrom(old.outline),
            .digest = digestFrom(old.digest),
            .names = std::move(old.names),
            .coarseCells = std::move(old.coarseCells),
            .answers = std::move(old.answers),
            .detailBytes = old.detailBytes};
}

} // namespace

Manifest decodeManifest(std::string_view bytes)
{
    const auto old = Decoder(bytes).take<layout::Manifest>();
    return {.title = old.title,
            .root = old.root,
            .rootFromIndex = old.rootFromIndex,
            .inputs = eachOf(old.inputs, inputFrom)};
}

IndexEntry decodeEntry(std::string_view bytes, const std::string& inputPath)
{
    auto old = Decoder(bytes).take<layout::Entry>();
    // The entry of joined captures has none.
    const auto settings = old.settings.empty() ? layout::Settings() : Decoder(old.settings).take<layout::Settings>();
    IndexEntry entry{.stamp = {old.bytes, old.modified, old.edges},
                     .key = {.settings = {settings.rules, settings.hasRankPerProcess, settings.isLeafFirst}},
                     .hasSideFiles = old.hasSideFiles};
    for (layout::File& file : old.files) {
        entry.files.push_back({.path = inputPath + file.pathInInput,
                               .claimedRank = file.claimedRank,
                               .diagnostics = eachOf(file.diagnostics, diagnosticFrom)});
        if (file.summary)
            adoptSummary(entry.files.back(), summaryFrom(std::move(*file.summary)), migrateVersion1Answers);
    }
    return entry;
}

std::string captureIdentity(std::string_view entryBytes, std::size_t nth)
{
    auto entry = Decoder(entryBytes).take<layout::Entry>();
    std::erase_if(entry.files, [](const layout::File& file) { return !file.summary; });
    if (nth >= entry.files.size())
        throw BadEncoding();
    layout::Entry bare;
    bare.files.push_back({.summary = std::move(entry.files[nth].summary)});
    return encoded(encoded(bare));
}

} // namespace traceloom::version1
