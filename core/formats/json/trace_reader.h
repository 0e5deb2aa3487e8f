#pragma once

#include "core/formats/importer.h"
#include "core/formats/json/event_parser.h"

namespace traceloom::json {

class TraceListener {
public:
    virtual ~TraceListener() = default;
    // A member of the outermost object other than `traceEvents`.
    virtual void onMember(std::string_view key, std::string_view valueToken) = 0;
    virtual void onEvents(const EventBatch& batch) = 0;
};

// Streams a trace in Chrome's JSON format, an object with `traceEvents` or the bare array, in chunks of
// whole events. Where the text is cut or damaged, all before that place is kept and a diagnostic says so.
void readTrace(InputWindow& input, const ImportLimits& limits, TraceListener& listener,
               std::vector<Diagnostic>& diagnostics, Dialect dialect = {});

// The text from its first token on.
std::string_view withoutPreamble(std::string_view text);
// The object that the first bytes of a file begin, closed where they end.
std::string wholeObjectOf(std::string_view head);

} // namespace traceloom::json
