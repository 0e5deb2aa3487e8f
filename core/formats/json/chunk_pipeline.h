#pragma once

#include "core/formats/json/event_parser.h"
#include "core/formats/sources/input_window.h"

#include <functional>

namespace traceloom::json {

// The events at the front of `text` that likely are whole; `incomplete` if there are none.
std::size_t cutChunk(std::span<char> text, Dialect dialect);

// Reads, inflates and parses the chunks at the front of the window on several threads, and hands them to `deliver` in
// order on this one, with their texts among those of `own`. Returns at the first that is not plainly sound, with the
// window just after the last event that was delivered. An event must be at its front.
void pipeChunks(InputWindow& input, std::size_t chunkBytes, EventParser& own,
                const std::function<void(const EventBatch&)>& deliver);

} // namespace traceloom::json
