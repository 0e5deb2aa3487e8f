#pragma once

#include "core/formats/json/event_shortcut.h"

#include <string>

namespace traceloom::json {

struct Dialect {
    // The args whose integers are nearly unique to an event, and so are cut out as ids. Empty means all. A poor choice
    // costs memory, and changes no result.
    std::span<const std::string> idKeys;
    bool hasLinePerEvent = false;
};

// Reads events with simdjson, but for those that the shortcut knows.
class EventParser {
public:
    EventParser(Dialect dialect, bool hasShortcut);

    // Parses events that are separated by commas; null if the text is anything else. It reads a little
    // beyond the text, and so needs InputWindow's margin after it.
    const EventBatch* parse(std::string_view text, std::uint64_t offset);
    // Makes the events that were last parsed those of `other`, which must be the same parser each time.
    const EventBatch& handTo(EventParser& other);

private:
    Dialect m_dialect;
    EventBatch m_batch;
    std::optional<EventShortcut> m_shortcut;
    std::vector<StringId> m_handedIds; // the other parser's, by our own
};

} // namespace traceloom::json
