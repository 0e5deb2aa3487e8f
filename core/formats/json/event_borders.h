#pragma once

#include "core/formats/json/json_check.h"

#include <optional>

// Telling events apart in text whose quotes and brackets cannot be trusted. Each answer depends only on the
// text from that place on, so where a chunk was cut never changes it. Nothing is answered until `text`
// reaches far enough, or `isAll` says that no more follows.
namespace traceloom::json {

// Sound only if what follows the object could follow an event.
Verdict checkEvent(std::string_view text, bool isAll);

// The first place after the front of `text` at which an event begins; the size if there is none.
std::optional<std::size_t> nextEventStart(std::string_view text, bool isAll);

} // namespace traceloom::json
