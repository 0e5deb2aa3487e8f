#pragma once

#include "core/base/string_pool.h"
#include "core/base/time.h"
#include "core/formats/json/event_shapes.h"
#include "core/formats/json/json_check.h"

#include <memory>
#include <span>
#include <string>
#include <vector>

namespace traceloom::json {

// The events of one chunk. The next chunk reuses the storage, but the ids of texts last for the whole file.
struct EventBatch {
    std::uint64_t offset = 0; // in the file
    std::vector<RawEvent> events;
    // Tokens, and args objects with each id's value replaced by `idPlaceholder`. Those of events are valid JSON.
    StringPool texts;
    std::vector<std::int64_t> argIds;

    std::span<const std::int64_t> idsOf(const RawEvent& event) const
    {
        return {argIds.data() + event.idsBegin, event.idsEnd - event.idsBegin};
    }
};

// On their way from one thread's parser to another's. They point into the first, which may go on meanwhile.
struct HandedEvents {
    std::uint64_t offset = 0;
    std::vector<RawEvent> events;
    std::vector<std::int64_t> argIds;
    std::vector<std::string_view> newTexts;
};

struct Dialect {
    // The args whose integers are nearly unique to an event, and so are cut out as ids. Empty means all. A poor choice
    // costs memory, and changes no result.
    std::span<const std::string> idKeys;
    bool hasLinePerEvent = false;
};

// The fast path: one pass over the bytes, where a general parser takes two and decodes what was seen before.
class EventParser {
public:
    explicit EventParser(Dialect dialect = {}) : m_dialect(dialect) {}

    Dialect dialect() const { return m_dialect; }
    // Parses events that are separated by commas; null if the text is anything else. It reads a little
    // beyond the text, and so needs InputWindow's margins around it.
    const EventBatch* parse(std::span<char> text, std::uint64_t offset);
    // Moves the events that were last parsed into `out`, with the texts that are new since the call before.
    void handOver(HandedEvents& out);
    // Takes what another parser handed over, all of it and in its order. `ownIds` is for that parser alone.
    const EventBatch& adopt(HandedEvents& other, std::vector<StringId>& ownIds);

private:
    class Scanner;

    Dialect m_dialect;
    EventBatch m_batch;
    std::vector<char> m_isSoundText{1}; // by id
    std::vector<char> m_argText;
    ShapeGuesser m_shapes;
    StringId m_handedTexts = 0;
};

} // namespace traceloom::json
