#pragma once

#include "core/storage/index/index_entry.h"
#include "core/storage/index/manifest.h"
#include "core/storage/index/sealed_file.h"

#include <set>

namespace traceloom {

// One of the captures of a rank.
struct ListedCapture {
    const ListedInput* input = nullptr;
    std::size_t nth = 0; // among the ranks of that input
};

// A manifest, one entry for each input and, if they were asked for, a file of slices for each rank. Any number of
// threads and processes may use one at once.
class IndexFolder {
public:
    // A user's index may be all that is left of its traces. One in the cache is only ever read beside them.
    enum class Owner : std::uint8_t { User, Cache };

    // Throws DamagedIndex.
    static IndexFolder open(const std::filesystem::path& folder);
    // Lists these inputs, in their order. Entries that are there stay. Throws IndexNotWritten, also if a user's index
    // holds ranks of other files. `stamps` are for inputs that lie on another machine.
    static IndexFolder create(const std::filesystem::path& folder, std::string title, std::span<const InputFile> inputs,
                              Owner owner, bool addsSlices = false, std::span<const FileStamp> stamps = {});

    const std::filesystem::path& path() const { return m_path; }
    const Manifest& manifest() const { return m_manifest; }
    // Of one that was created: whether it is to have slices, or has some already.
    bool takesSlices() const { return m_takesSlices; }
    // Why the manifest that `create` replaced could not be read; else empty.
    const std::string& formerDamage() const { return m_formerDamage; }

    std::filesystem::path entryPath(const ListedInput& input) const;
    // Throws IndexNotWritten, also if a user's index has more ranks of that input than the entry.
    void write(const ListedInput& input, const IndexEntry& entry, const std::string& inputPath) const;

    // Those of traces that have changed since.
    void removeSlicesOtherThan(const std::set<std::string>& names) const;

    // Memory timelines and execution traces have no slices, so an index with slices holds them as they are.
    std::filesystem::path copyPath(const ListedInput& input) const;
    // Throws IndexNotWritten.
    void writeCopy(const ListedInput& input, const std::filesystem::path& original) const;

    // Unset if there is none. Throws DamagedIndex.
    std::optional<IndexEntry> readJoined(std::span<const ListedCapture> captures, const std::string& inputPath) const;
    // Throws IndexNotWritten.
    void writeJoined(std::span<const ListedCapture> captures, const IndexEntry& entry,
                     const std::string& inputPath) const;

private:
    std::filesystem::path m_path;
    Manifest m_manifest;
    Owner m_owner = Owner::User;
    bool m_takesSlices = false;
    std::string m_formerDamage;
};

// Unset if there is none. Throws DamagedIndex.
std::optional<IndexEntry> readEntry(const std::filesystem::path& path, const std::string& inputPath);

} // namespace traceloom
