#pragma once

#include "core/formats/sources/byte_source.h"

#include <string>

namespace traceloom {

// Whether libarchive can undo the compression that begins so, such as xz, bzip2 or lz4. Takes 16 bytes.
bool isOtherCompression(std::string_view firstBytes);
ByteSourcePtr inflateOther(ByteSourcePtr compressed);

// Takes at least the first 512 bytes, after decompression.
bool isArchive(std::string_view firstBytes);

using MemberVisitor = std::function<void(const std::string&, ByteSourcePtr)>;

// Streams the regular files of a zip or tar archive, in its order; nothing is written to disk. visit(name, content)
// may read as little of a member as it likes. Throws ReadError where the archive itself is damaged.
void forEachArchiveMember(const std::filesystem::path& path, const std::function<void(std::size_t)>& onRead,
                          const MemberVisitor& visit);
// The same for bytes that can be read only once.
void forEachArchiveMember(ByteSourcePtr source, const MemberVisitor& visit);

} // namespace traceloom
