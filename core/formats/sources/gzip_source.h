#pragma once

#include "core/formats/sources/byte_source.h"

#include <string_view>

namespace traceloom {

constexpr std::string_view gzipMagic = "\x1f\x8b";

// Streams the content of one or more gzip members, and checks their checksums.
std::unique_ptr<ByteSource> inflateGzip(std::unique_ptr<ByteSource> compressed);

ByteSourcePtr inflateZlib(ByteSourcePtr compressed);

} // namespace traceloom
