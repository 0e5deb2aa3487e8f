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

// The fast path, through simdjson On-Demand.
class EventParser {
public:
    explicit EventParser(Dialect dialect = Dialect::PyTorch);
    ~EventParser();

    // Parses events that are separated by commas; null if the text is anything else. It brackets the text
    // in place for a moment, and so needs InputWindow's margins around it.
    const EventBatch* parse(std::span<char> text, std::uint64_t offset);

private:
    struct State;
    std::unique_ptr<State> m_state;
};

} // namespace traceloom::json
