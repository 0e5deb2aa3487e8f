#pragma once

#include "core/formats/sources/byte_source.h"

#include <optional>
#include <string>

namespace traceloom {

// Whether libarchive can undo the compression that begins so, such as xz, bzip2 or lz4. Takes 16 bytes.
bool isOtherCompression(std::string_view firstBytes);
ByteSourcePtr inflateOther(ByteSourcePtr compressed);

// Takes at least the first 512 bytes, after decompression.
bool isArchive(std::string_view firstBytes);

struct ArchiveMember {
    std::string name;
    ByteSourcePtr content; // as little of it may be read as one likes
    // Then it may be read on any thread while the archive goes on. Else it lasts until the next member.
    bool isDetached = false;
};

// Streams the regular files of a zip or tar archive, in its order; nothing is unpacked to disk. All of this throws
// ReadError where the archive itself is damaged. It must outlive its members.
class ArchiveReader {
public:
    virtual ~ArchiveReader() = default;
    // Passes over the members whose names are not wanted.
    virtual std::optional<ArchiveMember> next(const std::function<bool(const std::string&)>& isWanted) = 0;
};

std::unique_ptr<ArchiveReader> openArchive(const std::filesystem::path& path, std::function<void(std::size_t)> onRead);
// For bytes that can be read only once.
std::unique_ptr<ArchiveReader> openArchive(ByteSourcePtr source);

} // namespace traceloom
