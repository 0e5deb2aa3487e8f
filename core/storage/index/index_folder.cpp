#include "core/storage/index/index_folder.h"

#include "core/base/codec.h"
#include "core/base/paths.h"
#include "core/base/text.h"
#include "core/storage/rules/rules_file.h"

#include <charconv>

namespace traceloom {

namespace fs = std::filesystem;

auto fieldsOf(MaybeConst<ListedInput> auto& it)
{
    return std::tie(it.name, it.inside, it.wasNamed, it.bytes, it.modified);
}

auto fieldsOf(MaybeConst<Manifest> auto& it)
{
    return std::tie(it.title, it.root, it.rootFromIndex, it.settings, it.inputs);
}

namespace {

std::string hashName(std::string_view text)
{
    std::string digits(16, '0');
    std::to_chars(digits.data(), digits.data() + digits.size(), stableHash(text) | std::uint64_t(1) << 63, 16);
    return digits;
}

std::string portableText(const fs::path& path)
{
    const std::u8string text = path.generic_u8string();
    return {text.begin(), text.end()};
}

template <class Decode>
auto decodeFile(const fs::path& path, Decode decode) -> std::optional<decltype(decode(""))>
{
    try {
        const std::optional<std::string> content = readSealedFile(path);
        return content ? std::optional(decode(*content)) : std::nullopt;
    } catch (const BadEncoding& error) {
        throw DamagedIndex(error.what());
    }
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

std::string settingsText(const ImportOptions& options)
{
    return encoded(std::tuple(builtInRulesHash(),
                              options.userRules.empty() ? std::string() : encodeRules(options.userRules),
                              options.hasRankPerProcess, options.isLeafFirst));
}

IndexFolder IndexFolder::open(const fs::path& folder)
{
    std::optional<Manifest> manifest =
        decodeFile(folder / manifestName, [](std::string_view bytes) { return Decoder(bytes).take<Manifest>(); });
    if (!manifest)
        throw DamagedIndex("it is missing");
    IndexFolder index;
    index.m_path = folder;
    index.m_manifest = std::move(*manifest);
    return index;
}

IndexFolder IndexFolder::create(const fs::path& folder, std::string title, std::span<const InputFile> inputs,
                                const ImportOptions& options)
{
    std::vector<fs::path> paths;
    paths.reserve(inputs.size());
    for (const InputFile& input : inputs)
        paths.push_back(absolutePath(input.path));
    const fs::path root = commonFolder(paths);
    IndexFolder index;
    index.m_path = folder;
    index.m_manifest = {std::move(title), portableText(root),
                        portableText(root.lexically_relative(absolutePath(folder))), settingsText(options)};
    for (std::size_t i = 0; i < inputs.size(); ++i)
        index.m_manifest.inputs.push_back({portableText(root.empty() ? paths[i] : paths[i].lexically_relative(root)),
                                           portableText(inputs[i].inside), inputs[i].wasNamed, inputs[i].bytes,
                                           inputs[i].modified});

    const std::string content = encoded(index.m_manifest);
    try {
        if (readSealedFile(folder / manifestName) == content)
            return index;
    } catch (const DamagedIndex& damage) {
        index.m_formerDamage = damage.what();
    }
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

fs::path IndexFolder::joinedEntryPath(std::span<const LoadedFile* const> captures) const
{
    Encoder identity;
    for (const LoadedFile* capture : captures)
        identity.put(encodeEntry({.files = {{.summary = capture->summary}}}, {}));
    return m_path / ("joined-" + hashName(identity.bytes).append(summaryEnding));
}

std::optional<IndexEntry> readEntry(const fs::path& path, const std::string& inputPath)
{
    return decodeFile(path, [&](std::string_view bytes) { return decodeEntry(bytes, inputPath); });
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
