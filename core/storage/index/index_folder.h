#pragma once

#include "core/formats/importer.h"
#include "core/storage/index/index_entry.h"
#include "core/storage/index/sealed_file.h"

namespace traceloom {

// An input as the index lists it.
struct ListedInput {
    std::string name; // relative to the root, with forward slashes
    std::string inside;
    bool wasNamed = false;
    std::uint64_t bytes = 0;
    std::int64_t modified = 0;
};

// What belongs in an index. It is written first, so that what is missing can be named.
struct Manifest {
    std::string title;
    std::string root;          // the folder that held all inputs
    std::string rootFromIndex; // for when both are moved together
    std::string settings;
    std::vector<ListedInput> inputs;
};

// All that decides what a file is read as, in a form that can be compared.
std::string settingsText(const ImportOptions& options);

// A manifest, and one entry for each input. Any number of threads and processes may use one at once.
class IndexFolder {
public:
    // Throws DamagedIndex.
    static IndexFolder open(const std::filesystem::path& folder);
    // Lists these inputs, in their order. Entries that are there stay. Throws IndexNotWritten.
    static IndexFolder create(const std::filesystem::path& folder, std::string title, std::span<const InputFile> inputs,
                              const ImportOptions& options);

    const std::filesystem::path& path() const { return m_path; }
    const Manifest& manifest() const { return m_manifest; }
    // Why the manifest that `create` replaced could not be read; else empty.
    const std::string& formerDamage() const { return m_formerDamage; }

    std::filesystem::path entryPath(const ListedInput& input) const;
    // For the entry of a rank's joined captures.
    std::filesystem::path joinedEntryPath(std::span<const LoadedFile* const> captures) const;

private:
    std::filesystem::path m_path;
    Manifest m_manifest;
    std::string m_formerDamage;
};

// Unset if there is none. Throws DamagedIndex.
std::optional<IndexEntry> readEntry(const std::filesystem::path& path, const std::string& inputPath);

// The folder below `cache` for the index of these paths.
std::filesystem::path cacheFolderFor(const std::filesystem::path& cache, std::span<const std::filesystem::path> paths);
// Removes the indexes that were used longest ago until the rest fit, but never `inUse`, which counts as used now.
void trimCache(const std::filesystem::path& cache, std::uint64_t mostBytes, const std::filesystem::path& inUse);

} // namespace traceloom
