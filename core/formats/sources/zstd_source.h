#pragma once

#include "core/formats/sources/byte_source.h"

#include <string_view>

namespace traceloom {

// Takes the first four bytes.
bool isZstdMagic(std::string_view magic);

// Streams the content of one or more zstd frames.
ByteSourcePtr inflateZstd(ByteSourcePtr compressed);

} // namespace traceloom
