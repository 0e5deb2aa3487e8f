#pragma once

#include "core/import/json/json_check.h"
#include "core/model/string_pool.h"
#include "core/support/time.h"

#include <memory>
#include <span>
#include <string>
#include <vector>

namespace traceloom::json {

// One event of Chrome's trace format, as tokens of the chunk that it came from. Strings keep their
// quotes and escapes, so that the common case, a token seen before, costs one hash. Absent ones are empty.
struct RawEvent {
    std::string_view process, thread, time, duration, id, scope, bindId;
    std::optional<Nanos> start, length;        // what `time` and `duration` say
    StringId name = 0, category = 0, args = 0; // among the batch's texts
    std::uint32_t idsBegin = 0, idsEnd = 0;
    std::uint32_t offset = 0; // in the chunk
    std::int64_t correlation = 0;
    char phase = 0;
    bool hasLocalId = false, bindsEnclosing = false, hasFlowIn = false, hasFlowOut = false;
};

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

// PyTorch writes one narrow kind of JSON, in which anything else is damage. Other producers are freer.
enum class Dialect : std::uint8_t { PyTorch, Any, LinePerEvent };

// The fast path: one pass over the bytes, where a general parser takes two and decodes what was seen before.
class EventParser {
public:
    explicit EventParser(Dialect dialect = Dialect::PyTorch) : m_dialect(dialect) {}

    Dialect dialect() const { return m_dialect; }
    // Parses events that are separated by commas; null if the text is anything else. It reads and for a moment
    // writes past the end, and so needs InputWindow's margin there.
    EventBatch* parse(std::span<char> text, std::uint64_t offset);
    // Takes over the events of another parser. `ownIds` remembers what that one's texts are called here.
    const EventBatch& adopt(EventBatch& other, std::vector<StringId>& ownIds);

private:
    Dialect m_dialect;
    EventBatch m_batch;
    std::vector<char> m_isSoundText{1}; // by id
    std::vector<char> m_argText;
};

} // namespace traceloom::json
