#include "core/explorer/serving/host_files.h"

#include "core/base/text.h"
#include "core/explorer/loading/discovery.h"
#include "core/storage/index/index_folder.h"

#include <cstdlib>

namespace traceloom {

namespace fs = std::filesystem;

namespace {

bool isIndexOf(const fs::path& folder, const fs::path& traces, const SummaryKey& key)
{
    try {
        const IndexFolder index = IndexFolder::open(folder);
        const Manifest& manifest = index.manifest();
        const auto isThere = [&](const ListedInput& listed) {
            const fs::path place =
                (folder / pathFromText(manifest.rootFromIndex) / pathFromText(listed.name)).lexically_normal();
            const std::optional<InputFile> file = regularFileAt(place);
            return std::mismatch(traces.begin(), traces.end(), place.begin(), place.end()).first == traces.end() &&
                   file && file->bytes == listed.bytes && file->modified == listed.modified;
        };
        if (manifest.inputs.empty() || !std::ranges::all_of(manifest.inputs, isThere))
            return false;
        const std::optional<IndexEntry> first = readEntry(index.entryPath(manifest.inputs.front()), {});
        return first && first->key == key;
    } catch (const DamagedIndex&) {
        return false;
    }
}

} // namespace

fs::path pathOnHost(const std::string& text)
{
    const char* const home = std::getenv("HOME");
    if (home != nullptr && (text == "~" || text.starts_with("~/")))
        return pathFromText(home + text.substr(1));
    return pathFromText(text.empty() ? "." : text);
}

std::optional<fs::path> indexBeside(const fs::path& traces, const SummaryKey& key)
{
    const fs::path whole = absolutePath(traces);
    std::error_code error;
    if (fs::exists(whole / manifestName, error))
        return std::nullopt;
    std::vector<fs::path> indexes;
    for (fs::directory_iterator entry(whole.parent_path(), error), end; !error && entry != end;
         entry.increment(error)) {
        if (std::error_code unknown; entry->is_directory(unknown) && fs::exists(entry->path() / manifestName, unknown))
            indexes.push_back(entry->path());
    }
    std::ranges::sort(indexes);
    const auto found =
        std::ranges::find_if(indexes, [&](const fs::path& index) { return isIndexOf(index, whole, key); });
    return found != indexes.end() ? std::optional(*found) : std::nullopt;
}

std::pair<std::string, std::string> readViewOnHost(const std::string& text)
{
    const fs::path path = absolutePath(pathOnHost(text));
    try {
        std::string content = readWholeFile(path);
        return {portableText(fs::weakly_canonical(path.parent_path())), std::move(content)};
    } catch (const BadFile& bad) {
        throw std::runtime_error(pathText(path) + ": Could not be read: " + bad.what() + ".");
    }
}

RemoteFolder listFolderOnHost(const std::string& text, const std::stop_token& stop)
{
    const fs::path path = absolutePath(pathOnHost(text));
    RemoteFolder folder{pathText(path)};
    std::error_code error;
    for (fs::directory_iterator entry(path, error), end; !error && entry != end; entry.increment(error)) {
        throwIfStopped(stop);
        std::error_code unknown;
        if (std::string name = pathText(entry->path().filename()); !name.starts_with('.'))
            folder.entries.push_back({std::move(name), entry->is_directory(unknown) ? std::nullopt : std::optional(0)});
    }
    if (error)
        throw std::runtime_error(folder.path + " could not be listed: " + error.message() + ".");
    std::ranges::sort(folder.entries, [](const RemoteFolder::Entry& a, const RemoteFolder::Entry& b) {
        return a.bytes != b.bytes ? !a.bytes : naturalLess(a.name, b.name);
    });
    folder.unlisted = folder.entries.size() - std::min(folder.entries.size(), mostFolderEntries);
    folder.entries.resize(folder.entries.size() - folder.unlisted);
    parallelFor(folder.entries.size(), {stop}, [&](std::size_t i) {
        if (RemoteFolder::Entry& entry = folder.entries[i]; entry.bytes)
            entry.bytes = regularFileAt(path / pathFromText(entry.name)).value_or(InputFile()).bytes;
    });
    return folder;
}

} // namespace traceloom
