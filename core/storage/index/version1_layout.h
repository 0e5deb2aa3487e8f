#pragma once

#include "core/base/codec.h"

// The content of a version 1 index. It goes by position, so nothing here may ever change.
namespace traceloom::version1::layout {

struct Input {
    std::string name;
    std::string inside;
    bool wasNamed = false;
    std::uint64_t bytes = 0;
    std::int64_t modified = 0;
};

auto fieldsOf(MaybeConst<Input> auto& it)
{
    return std::tie(it.name, it.inside, it.wasNamed, it.bytes, it.modified);
}

struct Manifest {
    std::string title;
    std::string root;
    std::string rootFromIndex;
    std::string settings;
    std::vector<Input> inputs;
};

auto fieldsOf(MaybeConst<Manifest> auto& it)
{
    return std::tie(it.title, it.root, it.rootFromIndex, it.settings, it.inputs);
}

struct Settings {
    std::uint64_t builtInRulesHash = 0;
    std::string rules;
    bool hasRankPerProcess = false;
    std::optional<bool> isLeafFirst;
};

auto fieldsOf(MaybeConst<Settings> auto& it)
{
    return std::tie(it.builtInRulesHash, it.rules, it.hasRankPerProcess, it.isLeafFirst);
}

struct Diagnostic {
    std::uint32_t severity = 0;
    std::string code;
    std::string message;
    std::int64_t count = 0;
    std::optional<std::uint64_t> byte;
    std::optional<TimeRange> time;
    std::string excerpt;
};

auto fieldsOf(MaybeConst<Diagnostic> auto& it)
{
    return std::tie(it.severity, it.code, it.message, it.count, it.byte, it.time, it.excerpt);
}

struct Track {
    std::string process;
    std::string thread;
    std::string title;
    bool isOnDevice = false;
    bool isDerived = false;
};

auto fieldsOf(MaybeConst<Track> auto& it)
{
    return std::tie(it.process, it.thread, it.title, it.isOnDevice, it.isDerived);
}

struct Step {
    std::int64_t number = 0;
    TimeRange marked;
    TimeRange extent;
};

auto fieldsOf(MaybeConst<Step> auto& it)
{
    return std::tie(it.number, it.marked, it.extent);
}

struct Group {
    std::string name;
    std::string description;
    int size = 0;
    std::vector<int> members;
};

auto fieldsOf(MaybeConst<Group> auto& it)
{
    return std::tie(it.name, it.description, it.size, it.members);
}

struct AbsentRows {
    std::int64_t sliceCount = 0;
    std::uint64_t fingerprint = 0;
    bool hasWork = false;
    bool hasDeviceWork = false;
};

auto fieldsOf(MaybeConst<AbsentRows> auto& it)
{
    return std::tie(it.sliceCount, it.fingerprint, it.hasWork, it.hasDeviceWork);
}

struct Outline {
    std::optional<int> declaredRank;
    std::optional<int> worldSize;
    std::string host;
    std::string device;
    std::vector<Group> groups;
    Nanos baseTime = 0;
    bool isSimulated = false;
    bool isNotPyTorch = false;
    bool isNumberedByOrder = false;
    bool hasTimeAxis = false;
    bool countsSamples = false;
    TimeRange extent;
    std::vector<Track> tracks;
    std::vector<Step> steps;
    std::array<double, 6> peaks{};
    std::optional<AbsentRows> absentRows;
};

auto fieldsOf(MaybeConst<Outline> auto& it)
{
    return std::tie(it.declaredRank, it.worldSize, it.host, it.device, it.groups, it.baseTime, it.isSimulated,
                    it.isNotPyTorch, it.isNumberedByOrder, it.hasTimeAxis, it.countsSamples, it.extent, it.tracks,
                    it.steps, it.peaks, it.absentRows);
}

struct Call {
    TimeRange range;
    std::uint32_t slice = 0;
    std::uint32_t step = 0;
    std::uint32_t track = 0;
    std::uint32_t operation = 0;
    std::uint32_t group = 0;
    std::uint32_t kind = 0;
    std::optional<int> peer;
    std::optional<std::int64_t> sequence;
    std::optional<std::int64_t> bytes;
};

auto fieldsOf(MaybeConst<Call> auto& it)
{
    return std::tie(it.range, it.slice, it.step, it.track, it.operation, it.group, it.kind, it.peer, it.sequence,
                    it.bytes);
}

struct NameSum {
    std::uint32_t name = 0;
    std::uint32_t count = 0;
    Nanos time = 0;
};

auto fieldsOf(MaybeConst<NameSum> auto& it)
{
    return std::tie(it.name, it.count, it.time);
}

struct StepDigest {
    std::optional<std::int64_t> number;
    TimeRange window;
    Nanos exposed = 0;
    std::uint64_t signature = 0;
    std::int64_t kernelCount = 0;
    std::int64_t tinyKernelCount = 0;
    std::array<Nanos, 4> stalls{};
    std::vector<NameSum> kernels;
    std::vector<NameSum> host;
};

auto fieldsOf(MaybeConst<StepDigest> auto& it)
{
    return std::tie(it.number, it.window, it.exposed, it.signature, it.kernelCount, it.tinyKernelCount, it.stalls,
                    it.kernels, it.host);
}

struct Digest {
    StringPool operations;
    std::vector<Group> groups;
    std::vector<Call> calls;
    bool areOnHost = false;
    bool areCertain = false;
    std::vector<StepDigest> steps;
    std::map<std::uint32_t, std::vector<std::uint32_t>> callers;
    bool hasWork = false;
};

auto fieldsOf(MaybeConst<Digest> auto& it)
{
    return std::tie(it.operations, it.groups, it.calls, it.areOnHost, it.areCertain, it.steps, it.callers, it.hasWork);
}

struct Summary {
    Outline outline;
    StringPool names;
    Digest digest;
    std::vector<std::uint16_t> coarseCells;
    std::map<std::string, std::string, std::less<>> answers;
    std::uint64_t detailBytes = 0;
};

auto fieldsOf(MaybeConst<Summary> auto& it)
{
    return std::tie(it.outline, it.names, it.digest, it.coarseCells, it.answers, it.detailBytes);
}

struct File {
    std::string pathInInput;
    std::optional<int> claimedRank;
    std::vector<Diagnostic> diagnostics;
    std::optional<Summary> summary;
};

auto fieldsOf(MaybeConst<File> auto& it)
{
    return std::tie(it.pathInInput, it.claimedRank, it.diagnostics, it.summary);
}

struct Entry {
    std::uint64_t bytes = 0;
    std::int64_t modified = 0;
    std::uint64_t edges = 0;
    std::string settings;
    bool hasSideFiles = false;
    std::vector<File> files;
};

auto fieldsOf(MaybeConst<Entry> auto& it)
{
    return std::tie(it.bytes, it.modified, it.edges, it.settings, it.hasSideFiles, it.files);
}

} // namespace traceloom::version1::layout
