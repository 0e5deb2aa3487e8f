#include "core/storage/index/index_entry.h"

#include "core/base/codec.h"
#include "core/base/paths.h"
#include "core/base/text.h"
#include "core/layout/rank_layout.h"
#include "core/model/stored_fields.h"
#include "core/storage/index/code_version.h"
#include "core/storage/index/sealed_file.h"
#include "core/storage/index/stored_summary.h"
#include "core/storage/rules/rules_file.h"

#include <charconv>
#include <fstream>

namespace traceloom {

// These tags are format versions 2 and 3. A new field takes a new tag, and its default must suit the entries that lack
// it. No tag may get another type or meaning, no enumerator another number, and no array another length.
static_assert(allAxes.size() == 4 && stallCount == 4 && std::tuple_size_v<ResourceAmounts> == 6 &&
              CoarsePicture::bucketCount == 2048);

auto fieldsOf(MaybeConst<FileStamp> auto& it)
{
    return std::tuple(Field{1, it.bytes}, Field{2, it.modified}, Field{3, it.edges});
}

auto fieldsOf(MaybeConst<SummaryKey> auto& it)
{
    return std::tuple(Field{1, it.code}, Field{2, it.settings.rules}, Field{3, it.settings.hasRankPerProcess},
                      Field{4, it.settings.isLeafFirst}, Field{5, it.settings.keepsFilesWhole},
                      Field{6, it.settings.stepMarker});
}

auto fieldsOf(MaybeConst<Diagnostic> auto& it)
{
    return std::tuple(Field{1, it.severity}, Field{2, it.code}, Field{3, it.message}, Field{4, it.count},
                      Field{5, it.first.byte}, Field{6, it.first.time}, Field{7, it.first.excerpt});
}

auto fieldsOf(MaybeConst<Track> auto& it)
{
    return std::tuple(Field{1, it.process}, Field{2, it.thread}, Field{3, it.title}, Field{4, it.isOnDevice},
                      Field{5, it.isDerived});
}

auto fieldsOf(MaybeConst<AbsentRows> auto& it)
{
    return std::tuple(Field{1, it.sliceCount}, Field{2, it.fingerprint}, Field{3, it.hasWork},
                      Field{4, it.hasDeviceWork});
}

auto fieldsOf(MaybeConst<Rank> auto& it)
{
    return std::tuple(Field{1, it.info}, Field{2, it.extent}, Field{3, it.tracks}, Field{4, it.steps},
                      Field{5, it.programs.peaks}, Field{6, it.absentRows}, Field{7, it.stepMarks.source},
                      Field{8, it.stepMarks.kind}, Field{9, it.stepMarks.areCounted},
                      Field{10, it.stepMarks.choice.marker});
}

auto fieldsOf(MaybeConst<NameSum> auto& it)
{
    return std::tuple(Field{1, it.name}, Field{2, it.count}, Field{3, it.time});
}

auto fieldsOf(MaybeConst<StepDigest> auto& it)
{
    return std::tuple(Field{1, it.number}, Field{2, it.window}, Field{3, it.exposed}, Field{4, it.signature},
                      Field{5, it.kernelCount}, Field{6, it.tinyKernelCount}, Field{7, it.stalls}, Field{8, it.kernels},
                      Field{9, it.host}, Field{10, it.capture}, Field{11, it.isDoubtful});
}

auto fieldsOf(MaybeConst<RankDigest> auto& it)
{
    return std::tuple(Field{1, it.calls}, Field{2, it.steps}, Field{3, it.callers}, Field{4, it.hasWork});
}

auto fieldsOf(MaybeConst<StoredSummary> auto& it)
{
    return std::tuple(Field{1, it.outline}, Field{2, it.digest}, Field{3, it.names}, Field{4, it.coarseCells},
                      Field{5, it.answers}, Field{6, it.detailBytes});
}

struct StoredFile {
    std::string pathInInput;
    std::optional<int> claimedRank;
    std::vector<Diagnostic> diagnostics;
    std::optional<StoredSummary> summary;
};

auto fieldsOf(MaybeConst<StoredFile> auto& it)
{
    return std::tuple(Field{1, it.pathInInput}, Field{2, it.claimedRank}, Field{3, it.diagnostics},
                      Field{4, it.summary});
}

// Its files follow it.
auto fieldsOf(MaybeConst<IndexEntry> auto& it)
{
    return std::tuple(Field{1, it.stamp}, Field{2, it.key}, Field{3, it.hasSideFiles}, Field{4, it.captureStamps},
                      Field{5, it.copyChecksum});
}

FileStamp stampOf(const InputFile& file)
{
    constexpr std::uint64_t edgeBytes = 4096;
    std::ifstream content(file.path, std::ios::binary);
    const std::uint64_t size = std::min(file.bytes, edgeBytes);
    std::string edges(2 * size, '\0');
    content.read(edges.data(), std::streamsize(size));
    content.seekg(std::streamoff(file.bytes - size)).read(edges.data() + size, std::streamsize(size));
    // A database's newest rows may lie in a log beside it.
    if (edges.starts_with("SQLite format 3")) {
        std::error_code error;
        const std::uintmax_t logBytes = std::filesystem::file_size(std::filesystem::path(file.path) += "-wal", error);
        edges += error || logBytes == 0 ? "" : std::to_string(logBytes);
    }
    return {file.bytes, file.modified, stableHash(edges)};
}

std::uint64_t checksumOfFile(const std::filesystem::path& path)
{
    try {
        const SharedArray<char> content = mapFile(path);
        return stableHash({content.values.data(), content.values.size()});
    } catch (const std::system_error&) {
        return 0;
    }
}

SummaryKey summaryKeyFor(const ImportOptions& options)
{
    return {codeVersion(),
            {options.userRules.empty() ? std::string() : encodeRules(options.userRules), options.hasRankPerProcess,
             options.isLeafFirst, options.keepsFilesWhole, options.stepMarker}};
}

std::int64_t IndexEntry::rankCount() const
{
    return std::ranges::count_if(files, [](const LoadedFile& file) { return file.summary != nullptr; });
}

// Stored files depend on what goes into the identity.
SlicesKey slicesKeyOf(const IndexEntry& entry, const LoadedFile& file, std::size_t nth, const std::string& inputPath)
{
    const ReadingSettings& settings = entry.key.settings;
    const std::uint64_t identity = stableHash(encoded(std::tuple(
        entry.stamp.bytes, entry.stamp.modified, entry.stamp.edges, entry.key.code, settings.rules,
        settings.hasRankPerProcess, settings.isLeafFirst, settings.keepsFilesWhole, settings.stepMarker,
        portableText(pathFromText(file.path.substr(inputPath.size()))), nth, file.summary->outline->fingerprint())));
    return {identity, nameInIndex(file.path, identity).append(slicesEnding)};
}

std::vector<SlicesKey> slicesKeysOf(const IndexEntry& entry, const std::string& inputPath)
{
    std::vector<SlicesKey> keys;
    std::map<std::string_view, std::size_t> rankCounts;
    for (const LoadedFile& file : entry.files) {
        if (file.summary)
            keys.push_back(slicesKeyOf(entry, file, rankCounts[file.path]++, inputPath));
    }
    return keys;
}

std::string nameInIndex(const std::string& path, std::uint64_t hash)
{
    std::string name = pathText(pathFromText(path).filename()).substr(0, 80);
    std::ranges::replace_if(
        name, [](unsigned char c) { return c > 127 || (std::isalnum(c) == 0 && c != '-' && c != '.'); }, '_');
    return name + "-" + hashName(hash);
}

std::string hashName(std::uint64_t hash)
{
    std::string digits(16, '0');
    std::to_chars(digits.data(), digits.data() + digits.size(), hash | std::uint64_t(1) << 63, 16);
    return digits;
}

std::string encodeEntry(const IndexEntry& entry, const std::string& inputPath)
{
    Encoder out;
    out.put(entry);
    out.put(entry.files.size());
    for (const LoadedFile& file : entry.files) {
        StoredFile stored{file.path.substr(inputPath.size()), file.claimedRank, file.diagnostics};
        if (const RankSummary* summary = file.summary.get())
            stored.summary =
                StoredSummary{*summary->outline, *summary->digest,    summary->names, summary->layout->coarse.cells,
                              summary->answers,  summary->detailBytes};
        out.put(stored);
    }
    return std::move(out.bytes);
}

IndexEntry decodeEntry(std::string_view bytes, const std::string& inputPath)
{
    Decoder in(bytes);
    auto entry = in.take<IndexEntry>();
    for (std::size_t left = in.takeCount(); left > 0; --left) {
        auto stored = in.take<StoredFile>();
        entry.files.push_back({.path = inputPath + stored.pathInInput,
                               .claimedRank = stored.claimedRank,
                               .diagnostics = std::move(stored.diagnostics)});
        if (stored.summary)
            adoptSummary(entry.files.back(), std::move(*stored.summary));
    }
    return entry;
}

} // namespace traceloom
