#pragma once

#include "core/formats/sources/byte_source.h"

#include <bit>
#include <optional>
#include <string_view>

// Sources that undo a compression or an encoding, and how each is told from the first four bytes.
namespace traceloom {

constexpr std::string_view gzipMagic = "\x1f\x8b";
// Streams the content of one or more gzip members, and checks their checksums.
ByteSourcePtr inflateGzip(ByteSourcePtr compressed);
ByteSourcePtr inflateZlib(ByteSourcePtr compressed);

bool isZstdMagic(std::string_view magic);
// Streams the content of one or more zstd frames.
ByteSourcePtr inflateZstd(ByteSourcePtr compressed);

// By a byte-order mark, or two ASCII characters with their zero bytes.
std::optional<std::endian> utf16OrderOf(std::string_view magic);
// Half a surrogate pair becomes a byte that is not UTF-8, which the reader then reports.
ByteSourcePtr utf8FromUtf16(ByteSourcePtr source, std::endian order);

} // namespace traceloom
