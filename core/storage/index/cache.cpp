#include "core/storage/index/cache.h"

#include "core/base/codec.h"
#include "core/base/paths.h"
#include "core/base/text.h"

#include <fstream>

namespace traceloom {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view slicesFolder = "slices";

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

// They are small, and save most.
std::uint64_t leastRoomOfIndexes(std::uint64_t cacheBytes)
{
    return cacheBytes / 10;
}

// The oldest last.
std::vector<CachedFile> slicesByAge(const fs::path& cache)
{
    std::vector<CachedFile> files;
    std::error_code error;
    for (fs::directory_iterator entry(cache / slicesFolder, error), end; !error && entry != end;
         entry.increment(error)) {
        std::error_code isGone;
        if (const CachedFile file{entry->last_write_time(isGone), entry->path(), entry->file_size(isGone)}; !isGone)
            files.push_back(file);
    }
    std::ranges::sort(files, std::greater(), &CachedFile::used);
    return files;
}

} // namespace

fs::path cacheFolderFor(const fs::path& cache, std::span<const fs::path> paths)
{
    std::string all;
    for (const fs::path& path : paths)
        all.append(pathText(absolutePath(path))).append("\n");
    return cache / hashName(stableHash(all));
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
    const std::uint64_t sliceBytes = bytesInFolder(cache / slicesFolder);
    const std::uint64_t room = std::max(mostBytes - std::min(sliceBytes, mostBytes), leastRoomOfIndexes(mostBytes));
    std::uint64_t bytes = bytesInFolder(inUse);
    std::uint64_t keptBytes = bytes + sliceBytes;
    for (const auto& [used, folder] : others) {
        const std::uint64_t own = bytesInFolder(folder);
        if ((bytes += own) > room)
            fs::remove_all(folder, error);
        else
            keptBytes += own;
    }
    for (auto files = slicesByAge(cache); keptBytes > mostBytes && !files.empty(); files.pop_back())
        keptBytes -= fs::remove(files.back().path, error) ? std::min(files.back().bytes, keptBytes) : 0;
}

SliceCache::SliceCache(fs::path cache, std::uint64_t mostBytes) : m_cache(std::move(cache)), m_mostBytes(mostBytes) {}

fs::path SliceCache::pathOf(const SlicesKey& key) const
{
    return m_cache / slicesFolder / key.fileName;
}

void SliceCache::markAsUsed(const SlicesKey& key) const
{
    std::error_code isNotThere;
    fs::last_write_time(pathOf(key), fs::file_time_type::clock::now(), isNotThere);
}

bool SliceCache::isFull() const
{
    const std::lock_guard lock(m_mutex);
    return m_isFull;
}

bool SliceCache::add(const SlicesKey& key, const SliceFileContent& content)
{
    return add(key, content.bytes(), [&](const ByteSink& sink) { content.writeTo(sink); });
}

bool SliceCache::add(const SlicesKey& key, std::uint64_t bytes, const std::function<void(const ByteSink&)>& write)
{
    if (!takeRoom(bytes))
        return false;
    // It does not wait for the disk: a file that a power cut has spoilt fails its checksum, and is made again.
    const auto make = [&](const fs::path& unfinished) {
        std::ofstream file(unfinished, std::ios::binary);
        write([&](std::string_view piece) { file.write(piece.data(), std::ssize(piece)); });
        if (file.close(); !file)
            throw std::system_error(errno, std::generic_category());
    };
    try {
        replaceFile(pathOf(key), make);
        markAsUsed(key); // by the same clock as the others
    } catch (const std::system_error& error) {
        const std::lock_guard lock(m_mutex);
        m_isFull = true;
        throw IndexNotWritten(pathText(pathOf(key)) + ": Could not be written: " + error.code().message() + ".");
    }
    return true;
}

void SliceCache::survey()
{
    std::error_code error;
    fs::create_directories(m_cache / slicesFolder, error);
    std::uint64_t indexBytes = 0;
    for (fs::directory_iterator entry(m_cache, error), end; !error && entry != end; entry.increment(error))
        indexBytes += entry->path().filename() != slicesFolder ? bytesInFolder(entry->path()) : 0;
    m_usedBytes = std::max(indexBytes, leastRoomOfIndexes(m_mostBytes));
    m_older = slicesByAge(m_cache);
    for (const CachedFile& file : m_older)
        *m_usedBytes += file.bytes;
}

bool SliceCache::takeRoom(std::uint64_t bytes)
{
    constexpr std::uint64_t leastLeftOnDisk = 1'000'000'000;
    const std::lock_guard lock(m_mutex);
    if (!m_usedBytes)
        survey();
    std::error_code error;
    const bool couldFit = bytes < m_mostBytes;
    for (; couldFit && *m_usedBytes + bytes > m_mostBytes && !m_older.empty(); m_older.pop_back()) {
        if (fs::last_write_time(m_older.back().path, error) < m_begun && fs::remove(m_older.back().path, error))
            *m_usedBytes -= m_older.back().bytes;
    }
    m_isFull = *m_usedBytes + bytes > m_mostBytes || fs::space(m_cache, error).available < bytes + leastLeftOnDisk;
    *m_usedBytes += m_isFull ? 0 : bytes;
    return !m_isFull;
}

} // namespace traceloom
