#pragma once

#include "core/storage/index/index_entry.h"
#include "core/storage/index/slice_file.h"

#include <mutex>

// The window's cache: an index for each job, and one folder with the slices of all.
namespace traceloom {

// The folder below `cache` for the index of these paths.
std::filesystem::path cacheFolderFor(const std::filesystem::path& cache, std::span<const std::filesystem::path> paths);
// Removes the indexes and the slices that were used longest ago until the rest fit, but never `inUse`, which counts as
// used now.
void trimCache(const std::filesystem::path& cache, std::uint64_t mostBytes, const std::filesystem::path& inUse);

struct CachedFile {
    std::filesystem::file_time_type used;
    std::filesystem::path path;
    std::uint64_t bytes;
};

// The slices, as one job uses them. It makes room by removing those used longest ago, but none of its own: where a job
// is larger than the cache, its first ranks stay. Any threads may call it at once.
class SliceCache {
public:
    SliceCache(std::filesystem::path cache, std::uint64_t mostBytes);

    std::filesystem::path pathOf(const SlicesKey& key) const;
    void markAsUsed(const SlicesKey& key) const;
    // Once a file has been refused, it is not worth laying out another rank for it.
    bool isFull() const;
    // False if there is no room, in the cache or on the disk. Throws IndexNotWritten.
    bool add(const SlicesKey& key, const SliceFileContent& content);
    // The same for any file of that size.
    bool add(const SlicesKey& key, std::uint64_t bytes, const std::function<void(const ByteSink&)>& write);

private:
    void survey();
    bool takeRoom(std::uint64_t bytes);

    const std::filesystem::path m_cache;
    const std::uint64_t m_mostBytes;
    const std::filesystem::file_time_type m_begun = std::filesystem::file_time_type::clock::now();

    mutable std::mutex m_mutex;
    std::optional<std::uint64_t> m_usedBytes; // unset until the folder has been looked at
    std::vector<CachedFile> m_older;          // the oldest last
    bool m_isFull = false;
};

} // namespace traceloom
