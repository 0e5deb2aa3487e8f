#include "core/storage/index/index_entry.h"

#include "core/base/codec.h"
#include "core/layout/rank_layout.h"
#include "core/storage/index/version1_answers.h"
#include "core/storage/summarise.h"
#include "core/structure/steps/rank_digest.h"

#include <fstream>

namespace traceloom {

// These lists are format version 1. A change to one takes a new version, and a reader for the old.

auto fieldsOf(MaybeConst<FileStamp> auto& it)
{
    return std::tie(it.bytes, it.modified, it.edges);
}

auto fieldsOf(MaybeConst<Diagnostic> auto& it)
{
    return std::tie(it.severity, it.code, it.message, it.count, it.first.byte, it.first.time, it.first.excerpt);
}

auto fieldsOf(MaybeConst<Track> auto& it)
{
    return std::tie(it.process, it.thread, it.title, it.isOnDevice, it.isDerived);
}

auto fieldsOf(MaybeConst<Step> auto& it)
{
    return std::tie(it.number, it.marked, it.extent);
}

auto fieldsOf(MaybeConst<ProcessGroup> auto& it)
{
    return std::tie(it.name, it.description, it.size, it.members);
}

auto fieldsOf(MaybeConst<RankInfo> auto& it)
{
    return std::tie(it.declaredRank, it.worldSize, it.host, it.device, it.groups, it.baseTime, it.isSimulated,
                    it.isClassedOnImport, it.isNumberedByOrder, it.hasTimeAxis, it.countsSamples);
}

auto fieldsOf(MaybeConst<AbsentRows> auto& it)
{
    return std::tie(it.sliceCount, it.fingerprint, it.hasWork, it.hasDeviceWork);
}

auto fieldsOf(MaybeConst<Rank> auto& it)
{
    return std::tie(it.info, it.extent, it.tracks, it.steps, it.programs.peaks, it.absentRows);
}

auto fieldsOf(MaybeConst<Call> auto& it)
{
    return std::tie(it.range, it.slice, it.step, it.track, it.operation, it.group, it.kind, it.peer, it.sequence,
                    it.bytes);
}

auto fieldsOf(MaybeConst<NameSum> auto& it)
{
    return std::tie(it.name, it.count, it.time);
}

auto fieldsOf(MaybeConst<StepDigest> auto& it)
{
    return std::tie(it.number, it.window, it.exposed, it.signature, it.kernelCount, it.tinyKernelCount, it.stalls,
                    it.kernels, it.host);
}

auto fieldsOf(MaybeConst<RankDigest> auto& it)
{
    return std::tie(it.calls.operations, it.calls.groups, it.calls.calls, it.calls.areOnHost, it.calls.areCertain,
                    it.steps, it.callers, it.hasWork);
}

namespace {

void putSummary(Encoder& out, const RankSummary& summary)
{
    out.put(std::tie(*summary.outline, summary.names, *summary.digest, summary.layout->coarse.cells, summary.answers,
                     summary.detailBytes));
}

// A checksum guards against damage; this, against a file that was made to pass it.
bool refersWithinItself(const Rank& outline, const RankDigest& digest, const CoarsePicture& picture)
{
    const auto isName = [&](StringId name) { return name < digest.names.size(); };
    const auto isSound = [&](const Call& call) {
        return (call.step == noStep || call.step < outline.steps.size()) &&
               call.operation < digest.calls.operations.size() &&
               (call.group == noGroup || call.group < digest.calls.groups.size()) && call.track < outline.tracks.size();
    };
    const auto hasSoundNames = [&](const StepDigest& step) {
        return (step.number || outline.steps.empty()) && std::ranges::all_of(step.kernels, isName, &NameSum::name) &&
               std::ranges::all_of(step.host, isName, &NameSum::name);
    };
    return outline.absentRows && digest.steps.size() == std::max<std::size_t>(outline.steps.size(), 1) &&
           picture.cells.size() == CoarsePicture::bucketCount &&
           std::ranges::max(picture.cells) < 1 << CoarsePicture::Waiting &&
           std::ranges::all_of(digest.calls.calls, isSound) && std::ranges::all_of(digest.steps, hasSoundNames) &&
           std::ranges::all_of(digest.callers,
                               [&](const auto& entry) { return std::ranges::all_of(entry.second, isName); });
}

std::shared_ptr<const RankSummary> takeSummary(Decoder& in, const std::string& path)
{
    auto summary = std::make_shared<RankSummary>();
    auto outline = std::make_shared<Rank>();
    auto digest = std::make_shared<RankDigest>();
    auto layout = std::make_shared<RankLayout>();
    auto fields =
        std::tie(*outline, summary->names, *digest, layout->coarse.cells, summary->answers, summary->detailBytes);
    in.get(fields);
    outline->info.producer = outline->info.isClassedOnImport ? "" : "PyTorch";
    outline->info.files = {path};
    digest->names = StringPool(summary->names);
    layout->coarse.extent = outline->extent;
    if (!refersWithinItself(*outline, *digest, layout->coarse))
        throw BadEncoding();
    summary->outline = std::move(outline);
    summary->digest = std::move(digest);
    summary->layout = std::move(layout);
    migrateVersion1Answers(*summary);
    summary->bytes = summaryBytesOf(*summary);
    return summary;
}

} // namespace

FileStamp stampOf(const InputFile& file)
{
    constexpr std::uint64_t edgeBytes = 4096;
    std::ifstream content(file.path, std::ios::binary);
    const std::uint64_t size = std::min(file.bytes, edgeBytes);
    std::string edges(2 * size, '\0');
    content.read(edges.data(), std::streamsize(size));
    content.seekg(std::streamoff(file.bytes - size)).read(edges.data() + size, std::streamsize(size));
    return {file.bytes, file.modified, stableHash(edges)};
}

std::string encodeEntry(const IndexEntry& entry, const std::string& inputPath)
{
    Encoder out;
    out.put(std::tie(entry.stamp, entry.settings, entry.hasSideFiles));
    out.put(entry.files.size());
    for (const LoadedFile& file : entry.files) {
        out.put(std::tuple(file.path.substr(inputPath.size()), file.claimedRank, file.diagnostics,
                           file.summary != nullptr));
        if (file.summary)
            putSummary(out, *file.summary);
    }
    return std::move(out.bytes);
}

IndexEntry decodeEntry(std::string_view bytes, const std::string& inputPath)
{
    Decoder in(bytes);
    IndexEntry entry{
        .stamp = in.take<FileStamp>(), .settings = in.take<std::string>(), .hasSideFiles = in.take<bool>()};
    for (auto left = in.take<std::size_t>(); left > 0; --left) {
        LoadedFile& file = entry.files.emplace_back(LoadedFile{.path = inputPath + in.take<std::string>()});
        in.get(file.claimedRank);
        in.get(file.diagnostics);
        if (in.take<bool>()) {
            file.summary = takeSummary(in, file.path);
            file.dropDetail();
        }
    }
    return entry;
}

} // namespace traceloom
