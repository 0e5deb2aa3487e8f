#pragma once

#include "core/formats/json/event_shortcut.h"

#include <mutex>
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
    std::vector<std::pair<StringId, std::string_view>> newTexts; // at least those that the file has not had before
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
    // False, with nothing done, if what it has learnt does not hold for that file.
    bool beginFile(Dialect dialect);
    bool isWorthKeeping() const;

private:
    Dialect m_dialect;
    EventBatch m_batch;
    std::optional<EventShortcut> m_shortcut;
};

// The ranks of a job run the same code, so a parser that has read one's trace knows most shapes of the next.
class ParserPool {
public:
    std::unique_ptr<EventParser> take(Dialect dialect);
    void putBack(std::unique_ptr<EventParser> parser);

private:
    std::mutex m_mutex;
    std::vector<std::unique_ptr<EventParser>> m_idle;
};

} // namespace traceloom::json
