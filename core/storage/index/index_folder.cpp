#include "core/storage/index/index_folder.h"

#include "core/base/codec.h"
#include "core/base/paths.h"
#include "core/base/text.h"
#include "core/storage/index/rank_guard.h"
#include "core/storage/index/version1.h"

#include <charconv>

namespace traceloom {

namespace fs = std::filesystem;

auto fieldsOf(MaybeConst<ListedInput> auto& it)
{
    return std::tuple(Field{1, it.name}, Field{2, it.inside}, Field{3, it.wasNamed}, Field{4, it.bytes},
                      Field{5, it.modified});
}

auto fieldsOf(MaybeConst<Manifest> auto& it)
{
    return std::tuple(Field{1, it.title}, Field{2, it.root}, Field{3, it.rootFromIndex}, Field{4, it.inputs});
}

namespace {

std::string hashName(std::string_view text)
{
    std::string digits(16, '0');
    std::to_chars(digits.data(), digits.data() + digits.size(), stableHash(text) | std::uint64_t(1) << 63, 16);
    return digits;
}

template <class Decode>
auto decodeFile(const fs::path& path, Decode decode) -> std::optional<decltype(decode(SealedContent()))>
{
    try {
        const std::optional<SealedContent> content = readSealedFile(path);
        return content ? std::optional(decode(*content)) : std::nullopt;
    } catch (const BadEncoding& error) {
        throw DamagedIndex(error.what());
    }
}

std::optional<Manifest> readManifest(const fs::path& folder)
{
    return decodeFile(folder / manifestName, [](const SealedContent& content) {
        return content.version == 1 ? version1::decodeManifest(content.bytes) : Decoder(content.bytes).take<Manifest>();
    });
}

std::string joinedName(std::string_view identity)
{
    return "joined-" + hashName(identity).append(summaryEnding);
}

std::string joinedName(std::span<const ListedCapture> captures)
{
    Encoder identity;
    for (const ListedCapture& capture : captures)
        identity.put(std::tie(capture.input->name, capture.input->inside, capture.nth));
    return joinedName(identity.bytes);
}

std::uint64_t bytesInFolder(const fs::path& folder)
{
    std::uint64_t bytes = 0;
    std::error_code error;
    for (fs::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
        std::error_code unknown;
        const std::uint64_t size = entry->file_size(unknown);
        bytes += unknown ? 0 : size;
    }
    return bytes;
}

} // namespace

IndexFolder IndexFolder::open(const fs::path& folder)
{
    std::optional<Manifest> manifest = readManifest(folder);
    if (!manifest)
        throw DamagedIndex("it is missing");
    IndexFolder index;
    index.m_path = folder;
    index.m_manifest = std::move(*manifest);
    return index;
}

IndexFolder IndexFolder::create(const fs::path& folder, std::string title, std::span<const InputFile> inputs,
                                Owner owner)
{
    std::vector<fs::path> paths;
    paths.reserve(inputs.size());
    for (const InputFile& input : inputs)
        paths.push_back(absolutePath(input.path));
    const fs::path root = commonFolder(paths);
    IndexFolder index;
    index.m_path = folder;
    index.m_manifest = {std::move(title), portableText(root),
                        portableText(root.lexically_relative(absolutePath(folder)))};
    index.m_owner = owner;
    for (std::size_t i = 0; i < inputs.size(); ++i)
        index.m_manifest.inputs.push_back({portableText(root.empty() ? paths[i] : paths[i].lexically_relative(root)),
                                           portableText(inputs[i].inside), inputs[i].wasNamed, inputs[i].bytes,
                                           inputs[i].modified});

    const SealedContent content{encoded(index.m_manifest)};
    std::optional<IndexFolder> former;
    try {
        const std::optional<SealedContent> before = readSealedFile(folder / manifestName);
        if (before == content)
            return index;
        if (before)
            former = open(folder);
    } catch (const NewerIndex& newer) {
        if (owner == Owner::User)
            throw IndexNotWritten(pathText(folder) + ": This index is left as it is: " + newer.what() + ".");
    } catch (const DamagedIndex& damage) {
        index.m_formerDamage = damage.what();
    }
    if (owner == Owner::User)
        requireTracesOfRanks(folder, former, inputs, index.m_manifest.root);
    if (std::error_code error; !fs::create_directories(folder, error) && error)
        throw IndexNotWritten(pathText(folder) + ": Could not be made: " + error.message() + ".");
    writeSealedFile(folder / manifestName, content);
    return index;
}

fs::path IndexFolder::entryPath(const ListedInput& input) const
{
    std::string name = pathText(pathFromText(input.name).filename()).substr(0, 80);
    std::ranges::replace_if(
        name, [](unsigned char c) { return c > 127 || (std::isalnum(c) == 0 && c != '-' && c != '.'); }, '_');
    return m_path / (name + "-" + hashName(input.name + '\n' + input.inside).append(summaryEnding));
}

void IndexFolder::write(const ListedInput& input, const IndexEntry& entry, const std::string& inputPath) const
{
    if (m_owner == Owner::User)
        requireSameRanks(entryPath(input), entry, inputPath);
    writeSealedFile(entryPath(input), {encodeEntry(entry, inputPath)});
}

std::optional<IndexEntry> IndexFolder::readJoined(std::span<const ListedCapture> captures,
                                                  const std::string& inputPath) const
{
    if (std::optional<IndexEntry> entry = readEntry(m_path / joinedName(captures), inputPath))
        return entry;
    std::string identity;
    for (const ListedCapture& capture : captures) {
        identity += decodeFile(entryPath(*capture.input), [&](const SealedContent& content) {
                        return content.version == 1 ? version1::captureIdentity(content.bytes, capture.nth) : "";
                    }).value_or("");
    }
    return readEntry(m_path / joinedName(identity), inputPath);
}

void IndexFolder::writeJoined(std::span<const ListedCapture> captures, const IndexEntry& entry,
                              const std::string& inputPath) const
{
    writeSealedFile(m_path / joinedName(captures), {encodeEntry(entry, inputPath)});
}

std::optional<IndexEntry> readEntry(const fs::path& path, const std::string& inputPath)
{
    return decodeFile(path, [&](const SealedContent& content) {
        return (content.version == 1 ? version1::decodeEntry : decodeEntry)(content.bytes, inputPath);
    });
}

fs::path cacheFolderFor(const fs::path& cache, std::span<const fs::path> paths)
{
    std::string all;
    for (const fs::path& path : paths)
        all.append(pathText(absolutePath(path))).append("\n");
    return cache / hashName(all);
}

void trimCache(const fs::path& cache, std::uint64_t mostBytes, const fs::path& inUse)
{
    std::error_code error;
    fs::last_write_time(inUse / manifestName, fs::file_time_type::clock::now(), error);
    std::vector<std::pair<fs::file_time_type, fs::path>> others;
    for (fs::directory_iterator entry(cache, error), end; !error && entry != end; entry.increment(error)) {
        std::error_code isNoIndex;
        const fs::file_time_type used = fs::last_write_time(entry->path() / manifestName, isNoIndex);
        if (!isNoIndex && entry->path() != inUse)
            others.emplace_back(used, entry->path());
    }
    std::ranges::sort(others, std::greater());
    std::uint64_t bytes = bytesInFolder(inUse);
    for (const auto& [used, folder] : others) {
        bytes += bytesInFolder(folder);
        if (bytes > mostBytes)
            fs::remove_all(folder, error);
    }
}

} // namespace traceloom
