#pragma once

#include "core/support/time.h"

#include <memory>
#include <span>
#include <string>
#include <vector>

namespace traceloom::json {

// One event of Chrome's trace format, as tokens of the chunk that it came from. Strings keep their
// quotes and escapes, so that the common case, a token seen before, costs one hash. Absent ones are empty.
struct RawEvent {
    char phase = 0;
    std::string_view name, category, process, thread, time, duration, id, scope;
    std::uint32_t argsBegin = 0, argsEnd = 0;
    std::uint32_t idsBegin = 0, idsEnd = 0;
    std::int64_t correlation = 0;
};

// The events of one chunk. The next chunk reuses the storage.
struct EventBatch {
    std::vector<RawEvent> events;
    std::vector<char> argText;
    std::vector<std::int64_t> argIds;

    // The args object with each id's value replaced by `idPlaceholder`, and those values.
    std::string_view argsOf(const RawEvent& event) const
    {
        return {argText.data() + event.argsBegin, event.argsEnd - event.argsBegin};
    }
    std::span<const std::int64_t> idsOf(const RawEvent& event) const
    {
        return {argIds.data() + event.idsBegin, event.idsEnd - event.idsBegin};
    }
};

constexpr std::string_view idPlaceholder = "\x01";

// The only user of simdjson.
class EventParser {
public:
    EventParser();
    ~EventParser();

    // Parses events that are separated by commas; null if the text is anything else. It brackets the text
    // in place for a moment, and so needs InputWindow's margins around it.
    const EventBatch* parse(std::span<char> text);

private:
    struct State;
    std::unique_ptr<State> m_state;
};

} // namespace traceloom::json
