#pragma once

#include "core/formats/sources/byte_source.h"

#include <bit>
#include <optional>
#include <string_view>

namespace traceloom {

// From the first four bytes: a byte-order mark, or two ASCII characters with their zero bytes.
std::optional<std::endian> utf16OrderOf(std::string_view magic);

constexpr std::string_view withoutByteOrderMark(std::string_view utf8)
{
    return utf8.substr(utf8.starts_with("\xEF\xBB\xBF") ? 3 : 0);
}

// Half a surrogate pair becomes a byte that is not UTF-8, which the reader then reports.
ByteSourcePtr utf8FromUtf16(ByteSourcePtr source, std::endian order);

} // namespace traceloom
