#pragma once

#include "core/base/string_pool.h"
#include "core/base/time.h"

#include <span>

namespace traceloom::json {

// Stands for an id that was cut out of an event's args.
constexpr std::string_view idPlaceholder = "\x01";

// What a reader made of an event. It holds for all of one file that differ only in their times and ids.
struct EventMemo {
    enum class Use : std::uint8_t { Unknown, None, Slice };

    Use use = Use::Unknown;
    std::uint32_t threadMark = 0; // of the events that lie on `track`
    std::uint32_t track = 0;
    std::uint32_t type = 0;
    std::uint32_t argSet = 0;
};

// One event of Chrome's trace format, as tokens that last until the next chunk. Strings keep their
// quotes and escapes, so that the common case, a token seen before, costs one hash. Absent ones are empty.
struct RawEvent {
    std::string_view process, thread, id, scope, bindId;
    std::optional<Nanos> start, length;        // unset too if they are no possible times
    EventMemo* memo = nullptr;                 // for the reader, if there are others like it
    StringId name = 0, category = 0, args = 0; // among the batch's texts
    StringId idScope = 0;                      // likewise
    std::uint32_t idsBegin = 0, idsEnd = 0;
    std::uint32_t offset = 0;     // in the chunk
    std::uint32_t threadMark = 0; // events with one memo and one mark have one process and one thread
    std::int64_t correlation = 0;
    char phase = 0;
    bool hasTime = false, hasLocalId = false, bindsEnclosing = false, hasFlowIn = false, hasFlowOut = false;
};

// The events of one chunk. The next chunk reuses the storage, but the ids of texts last.
struct EventBatch {
    std::uint64_t offset = 0; // in the file
    std::vector<RawEvent> events;
    StringPool texts; // tokens, and args objects with `idPlaceholder` for the value of each id
    std::vector<std::int64_t> argIds;
    std::vector<std::uint32_t> firstSights; // the events that may have a text which no earlier one of the file has

    std::span<const std::int64_t> idsOf(const RawEvent& event) const
    {
        return {argIds.data() + event.idsBegin, event.idsEnd - event.idsBegin};
    }
};

} // namespace traceloom::json
