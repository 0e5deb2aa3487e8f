#include "core/storage/index/index_folder.h"

#include "core/base/codec.h"
#include "core/base/paths.h"
#include "core/base/text.h"
#include "core/storage/index/rank_guard.h"
#include "core/storage/index/version1.h"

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

std::vector<fs::path> slicesIn(const fs::path& folder)
{
    std::vector<fs::path> paths;
    std::error_code error;
    for (fs::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
        if (entry->path().extension() == slicesEnding)
            paths.push_back(entry->path());
    }
    return paths;
}

std::string joinedName(std::string_view identity)
{
    return "joined-" + hashName(stableHash(identity)).append(summaryEnding);
}

std::string joinedName(std::span<const ListedCapture> captures)
{
    Encoder identity;
    for (const ListedCapture& capture : captures)
        identity.put(std::tie(capture.input->name, capture.input->inside, capture.nth));
    return joinedName(identity.bytes);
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
                                Owner owner, bool addsSlices, std::span<const FileStamp> stamps)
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
    index.m_takesSlices = owner == Owner::User && (addsSlices || !slicesIn(folder).empty());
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
        requireTracesOfRanks(folder, former, inputs, stamps, index.m_manifest.root);
    if (std::error_code error; !fs::create_directories(folder, error) && error)
        throw IndexNotWritten(pathText(folder) + ": Could not be created: " + error.message() + ".");
    writeSealedFile(folder / manifestName, content);
    return index;
}

fs::path IndexFolder::entryPath(const ListedInput& input) const
{
    return m_path / nameInIndex(input.name, stableHash(input.name + '\n' + input.inside)).append(summaryEnding);
}

void IndexFolder::write(const ListedInput& input, const IndexEntry& entry, const std::string& inputPath) const
{
    if (m_owner == Owner::User)
        requireSameRanks(entryPath(input), entry, inputPath);
    writeSealedFile(entryPath(input), {encodeEntry(entry, inputPath)});
}

void IndexFolder::removeSlicesOtherThan(const std::set<std::string>& names) const
{
    for (const fs::path& path : slicesIn(m_path)) {
        if (std::error_code ignored; !names.contains(pathText(path.filename())))
            fs::remove(path, ignored);
    }
}

fs::path IndexFolder::copyPath(const ListedInput& input) const
{
    return entryPath(input).replace_extension(copyEnding) / pathFromText(input.name).filename();
}

void IndexFolder::writeCopy(const ListedInput& input, const fs::path& original) const
{
    try {
        fs::create_directories(copyPath(input).parent_path());
        replaceFile(copyPath(input), [&](const fs::path& unfinished) { fs::copy_file(original, unfinished); });
    } catch (const std::system_error& error) {
        throw IndexNotWritten(pathText(copyPath(input)) + ": Could not be written: " + error.code().message() + ".");
    }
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

} // namespace traceloom
