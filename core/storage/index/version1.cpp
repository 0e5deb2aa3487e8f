#include "core/storage/index/version1.h"

#include "core/base/codec.h"
#include "core/storage/index/stored_summary.h"

// Version 1 goes by position. So the order and the types of what these functions take may never change.
namespace traceloom::version1 {
namespace {

template <class T>
std::vector<T> takeList(Decoder& in, T (*takeOne)(Decoder&))
{
    std::vector<T> values(in.takeCount());
    for (T& value : values)
        value = takeOne(in);
    return values;
}

template <class Enum>
Enum takeOneOf(Decoder& in, std::initializer_list<Enum> all)
{
    const auto position = in.take<std::uint32_t>();
    if (position >= all.size())
        throw BadEncoding();
    return all.begin()[position];
}

ListedInput takeInput(Decoder& in)
{
    ListedInput input;
    input.name = in.take<std::string>();
    input.inside = in.take<std::string>();
    input.wasNamed = in.take<bool>();
    input.bytes = in.take<std::uint64_t>();
    input.modified = in.take<std::int64_t>();
    return input;
}

ReadingSettings decodeSettings(std::string_view bytes)
{
    ReadingSettings settings;
    if (bytes.empty()) // as in the entry of joined captures
        return settings;
    Decoder in(bytes);
    in.take<std::uint64_t>(); // a hash of the built-in rules
    settings.rules = in.take<std::string>();
    settings.hasRankPerProcess = in.take<bool>();
    settings.isLeafFirst = in.take<std::optional<bool>>();
    return settings;
}

Diagnostic takeDiagnostic(Decoder& in)
{
    Diagnostic diagnostic;
    diagnostic.severity = takeOneOf(in, {Severity::Info, Severity::Warning, Severity::Error});
    diagnostic.code = in.take<std::string>();
    diagnostic.message = in.take<std::string>();
    diagnostic.count = in.take<std::int64_t>();
    diagnostic.first.byte = in.take<std::optional<std::uint64_t>>();
    diagnostic.first.time = in.take<std::optional<TimeRange>>();
    diagnostic.first.excerpt = in.take<std::string>();
    return diagnostic;
}

Track takeTrack(Decoder& in)
{
    Track track;
    track.process = in.take<std::string>();
    track.thread = in.take<std::string>();
    track.title = in.take<std::string>();
    track.isOnDevice = in.take<bool>();
    track.isDerived = in.take<bool>();
    return track;
}

Step takeStep(Decoder& in)
{
    Step step;
    step.number = in.take<std::int64_t>();
    step.marked = in.take<TimeRange>();
    step.extent = in.take<TimeRange>();
    return step;
}

ProcessGroup takeGroup(Decoder& in)
{
    ProcessGroup group;
    group.name = in.take<std::string>();
    group.description = in.take<std::string>();
    group.size = in.take<int>();
    group.members = in.take<std::vector<int>>();
    return group;
}

RankInfo takeInfo(Decoder& in)
{
    RankInfo info;
    info.declaredRank = in.take<std::optional<int>>();
    info.worldSize = in.take<std::optional<int>>();
    info.host = in.take<std::string>();
    info.device = in.take<std::string>();
    info.groups = takeList(in, takeGroup);
    info.baseTime = in.take<Nanos>();
    info.isSimulated = in.take<bool>();
    const bool isPyTorch = !in.take<bool>();
    info.producer = isPyTorch ? "PyTorch" : "";
    info.recordsLaunches = isPyTorch;
    info.isNumberedByOrder = in.take<bool>();
    info.hasTimeAxis = in.take<bool>();
    info.countsSamples = in.take<bool>();
    return info;
}

Rank takeOutline(Decoder& in)
{
    Rank outline;
    outline.info = takeInfo(in);
    outline.extent = in.take<TimeRange>();
    outline.tracks = takeList(in, takeTrack);
    outline.steps = takeList(in, takeStep);
    outline.programs.peaks = in.take<std::array<double, 6>>();
    if (in.take<bool>()) {
        AbsentRows rows;
        rows.sliceCount = in.take<std::int64_t>();
        rows.fingerprint = in.take<std::uint64_t>();
        rows.hasWork = in.take<bool>();
        rows.hasDeviceWork = in.take<bool>();
        outline.absentRows = rows;
    }
    return outline;
}

Call takeCall(Decoder& in)
{
    Call call;
    call.range = in.take<TimeRange>();
    call.slice = in.take<std::uint32_t>();
    call.step = in.take<std::uint32_t>();
    call.track = in.take<std::uint32_t>();
    call.operation = in.take<std::uint32_t>();
    call.group = in.take<std::uint32_t>();
    call.kind = takeOneOf(in, {CallKind::Collective, CallKind::Send, CallKind::Receive});
    call.peer = in.take<std::optional<int>>();
    call.sequence = in.take<std::optional<std::int64_t>>();
    call.bytes = in.take<std::optional<std::int64_t>>();
    return call;
}

NameSum takeNameSum(Decoder& in)
{
    NameSum sum;
    sum.name = in.take<std::uint32_t>();
    sum.count = in.take<std::uint32_t>();
    sum.time = in.take<Nanos>();
    return sum;
}

StepDigest takeStepDigest(Decoder& in)
{
    StepDigest step;
    step.number = in.take<std::optional<std::int64_t>>();
    step.window = in.take<TimeRange>();
    step.exposed = in.take<Nanos>();
    step.signature = in.take<std::uint64_t>();
    step.kernelCount = in.take<std::int64_t>();
    step.tinyKernelCount = in.take<std::int64_t>();
    step.stalls = in.take<std::array<Nanos, 4>>();
    step.kernels = takeList(in, takeNameSum);
    step.host = takeList(in, takeNameSum);
    return step;
}

RankDigest takeDigest(Decoder& in)
{
    RankDigest digest;
    digest.calls.operations = in.take<StringPool>();
    digest.calls.groups = takeList(in, takeGroup);
    digest.calls.calls = takeList(in, takeCall);
    digest.calls.areOnHost = in.take<bool>();
    digest.calls.areCertain = in.take<bool>();
    digest.steps = takeList(in, takeStepDigest);
    digest.callers = in.take<std::map<std::uint32_t, std::vector<std::uint32_t>>>();
    digest.hasWork = in.take<bool>();
    return digest;
}

StoredSummary takeSummary(Decoder& in)
{
    StoredSummary summary;
    summary.outline = takeOutline(in);
    summary.names = in.take<StringPool>();
    summary.digest = takeDigest(in);
    summary.coarseCells = in.take<std::vector<std::uint16_t>>();
    summary.answers = in.take<std::map<std::string, std::string, std::less<>>>();
    summary.detailBytes = in.take<std::uint64_t>();
    for (auto& entry : summary.digest.callers)
        std::ranges::replace(entry.second, summary.names.find("ProfilerStep").value_or(0), 0U);
    return summary;
}

// Its summary follows, if it has one.
LoadedFile takeFile(Decoder& in, const std::string& inputPath)
{
    LoadedFile file;
    file.path = inputPath + in.take<std::string>();
    file.claimedRank = in.take<std::optional<int>>();
    file.diagnostics = takeList(in, takeDiagnostic);
    return file;
}

// Its files follow.
IndexEntry takeEntry(Decoder& in)
{
    IndexEntry entry;
    entry.stamp.bytes = in.take<std::uint64_t>();
    entry.stamp.modified = in.take<std::int64_t>();
    entry.stamp.edges = in.take<std::uint64_t>();
    entry.key.settings = decodeSettings(in.take<std::string>());
    entry.hasSideFiles = in.take<bool>();
    return entry;
}

// The bytes of a summary as they would be with no range before them, to which its first is relative.
std::string takeSummaryBytes(Decoder& in)
{
    Decoder front = in;
    takeSummary(in);
    const Decoder start = front;
    takeInfo(front);
    std::string bytes(start.bytesUpTo(front));
    bytes += encoded(front.take<TimeRange>());
    return bytes.append(front.bytesUpTo(in));
}

} // namespace

Manifest decodeManifest(std::string_view bytes)
{
    Decoder in(bytes);
    Manifest manifest;
    manifest.title = in.take<std::string>();
    manifest.root = in.take<std::string>();
    manifest.rootFromIndex = in.take<std::string>();
    in.take<std::string>(); // the settings, which each entry repeats
    manifest.inputs = takeList(in, takeInput);
    return manifest;
}

IndexEntry decodeEntry(std::string_view bytes, const std::string& inputPath)
{
    Decoder in(bytes);
    IndexEntry entry = takeEntry(in);
    for (std::size_t left = in.takeCount(); left > 0; --left) {
        entry.files.push_back(takeFile(in, inputPath));
        if (in.take<bool>())
            adoptSummary(entry.files.back(), takeSummary(in), migrateAnswers);
    }
    return entry;
}

std::string captureIdentity(std::string_view entryBytes, std::size_t nth)
{
    // An entry with nothing but one file, which has nothing but a summary.
    const std::string bareEntry{0, 0, 0, 0, 0, 1, 0, 0, 0, 1};
    Decoder in(entryBytes);
    takeEntry(in);
    for (std::size_t left = in.takeCount(); left > 0; --left) {
        takeFile(in, {});
        if (!in.take<bool>())
            continue;
        if (const std::string summary = takeSummaryBytes(in); nth-- == 0)
            return encoded(bareEntry + summary);
    }
    throw BadEncoding();
}

} // namespace traceloom::version1
