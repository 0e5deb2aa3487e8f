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

// Events on their way from one parser to another, while the first goes on.
struct HandedEvents {
    std::uint64_t offset = 0;
    std::vector<RawEvent> events;
    std::vector<std::int64_t> argIds;
    std::vector<std::string_view> newTexts; // since the last handover
};

// Reads events with simdjson, but for those that the shortcut knows.
class EventParser {
public:
    EventParser(Dialect dialect, bool hasShortcut);

    // Parses events that are separated by commas; null if the text is anything else. It reads a little
    // beyond the text, and so needs InputWindow's margin after it.
    const EventBatch* parse(std::string_view text, std::uint64_t offset);
    // Gives away the events that were last parsed.
    void handOver(HandedEvents& handed);
    // Must see all that the other parser hands over, in order. `ownIds` keeps our id for each of its texts.
    const EventBatch& adopt(HandedEvents& handed, std::vector<StringId>& ownIds);

private:
    Dialect m_dialect;
    EventBatch m_batch;
    std::optional<EventShortcut> m_shortcut;
    StringId m_handedTexts = 0;
};

} // namespace traceloom::json
