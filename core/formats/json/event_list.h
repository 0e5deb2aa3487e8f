#pragma once

#include "core/formats/json/trace_cursor.h"
#include "core/formats/json/trace_reader.h"

namespace traceloom::json {

// Reads from the first event to past the closing bracket: in chunks where the text is sound, and else one by one.
// A list with no opening bracket ends with the file.
void readEventList(TraceCursor& cursor, TraceListener& listener, bool hasBracket);

} // namespace traceloom::json
