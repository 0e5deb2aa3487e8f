#include "core/import/json/trace_reader.h"

#include "core/import/json/json_scan.h"
#include "core/support/format.h"

namespace traceloom::json {
namespace {

constexpr const char* noEventsCause = "it is JSON without the “traceEvents” of a profiler trace";

// Ends the reading of a file at the window's offset.
struct BrokenText : ReadError {
    BrokenText(const char* diagnosticCode, const std::string& cause) : ReadError(cause), code(diagnosticCode) {}
    const char* code;
};

class TraceReader {
public:
    TraceReader(InputWindow& input, const ImportLimits& limits, TraceListener& listener)
        : m_input(input), m_limits(limits), m_listener(listener)
    {
    }

    void read(std::vector<Diagnostic>& diagnostics)
    {
        try {
            readDocument();
            reportWhatFollows(diagnostics);
        } catch (const BrokenText& broken) {
            const std::string where = std::string(broken.what()) + " at byte " + formatCount(offset());
            if (!m_hasFoundEvents && broken.code == std::string_view("damaged-json") && !mentionsEvents())
                throw NotATrace(noEventsCause);
            if (m_eventCount == 0)
                throw ReadError(where);
            diagnostics.push_back({Severity::Warning, broken.code,
                                   "Read only in part: " + where + ". The " + counted(m_eventCount, "event") +
                                       " before it are kept; totals lack whatever followed."});
        }
        if (m_refusedCount > 0) {
            diagnostics.push_back({Severity::Warning, "damaged-events",
                                   "Left out " + counted(m_refusedCount, "event") +
                                       " that are not valid JSON, the first at byte " + formatCount(m_firstRefused) +
                                       ". Totals lack them.",
                                   m_refusedCount});
        }
    }

private:
    std::int64_t offset() const { return std::int64_t(m_input.offset()); }
    bool mentionsEvents() const { return m_input.view().find("\"traceEvents\"") != std::string_view::npos; }

    [[noreturn]] void failAtEnd() const
    {
        throw BrokenText("truncated-file", m_input.fault().empty() ? "the file ends early" : m_input.fault());
    }

    // Moves to the next token and returns its first character, or nothing at the end.
    std::optional<char> tryPeek()
    {
        for (;;) {
            m_input.consume(skipSpace(m_input.view(), 0));
            if (!m_input.view().empty())
                return m_input.view().front();
            if (m_input.holdsTheRest())
                return std::nullopt;
            m_input.fill(m_limits.chunkBytes);
        }
    }

    char peek()
    {
        if (const auto next = tryPeek())
            return *next;
        failAtEnd();
    }

    bool take(char token)
    {
        const bool isNext = peek() == token;
        m_input.consume(isNext ? 1 : 0);
        return isNext;
    }

    static void require(bool isWellFormed)
    {
        if (!isWellFormed)
            throw BrokenText("damaged-json", "the JSON is damaged");
    }

    // Widens the window until it holds the next value whole, and returns that value's length.
    std::size_t holdValue()
    {
        peek();
        for (;;) {
            if (const std::size_t end = endOfValue(m_input.view(), 0); end != incomplete)
                return end;
            if (m_input.holdsTheRest())
                failAtEnd();
            if (m_input.view().size() >= m_limits.valueBytes) {
                if (!m_hasFoundEvents)
                    throw NotATrace(noEventsCause);
                throw BrokenText("value-too-large",
                                 "a value is over the limit of " + formatBytes(double(m_limits.valueBytes)));
            }
            m_input.fill(std::min(m_limits.valueBytes, m_input.view().size() * 2));
        }
    }

    void readDocument()
    {
        m_input.consume(m_input.view().size() - withoutPreamble(m_input.view()).size());
        if (take('[')) {
            readEvents();
            return;
        }
        require(take('{'));
        while (!take('}')) {
            readMember();
            take(',');
            if (!m_hasFoundEvents && m_input.offset() > m_limits.valueBytes)
                break;
        }
        if (!m_hasFoundEvents)
            throw NotATrace(noEventsCause);
    }

    void readMember()
    {
        require(peek() == '"');
        const std::size_t keyLength = holdValue();
        const std::string key = textOf(m_input.view().substr(0, keyLength));
        m_input.consume(keyLength);
        require(take(':'));
        if (key == "traceEvents" && take('[')) {
            readEvents();
            return;
        }
        const std::size_t length = holdValue();
        m_listener.onMember(key, m_input.view().substr(0, length));
        m_input.consume(length);
    }

    void readEvents()
    {
        m_hasFoundEvents = true;
        while (!take(']')) {
            require(peek() == '{');
            m_input.fill(m_limits.chunkBytes);
            // A guess that simdjson accepts was right. One that it refuses costs an exact scan of this chunk.
            const std::size_t guess = guessLastObjectEnd(m_input.view().substr(0, m_limits.chunkBytes));
            if (guess == incomplete || !deliver(guess))
                readScannedEvents();
            take(',');
        }
    }

    void readScannedEvents()
    {
        std::vector<std::size_t> ends{holdValue()};
        const std::string_view text = m_input.view().substr(0, std::max(ends.back(), m_limits.chunkBytes));
        for (;;) {
            const std::size_t comma = skipSpace(text, ends.back());
            const std::size_t next = skipSpace(text, comma + 1);
            const bool isAnother = next < text.size() && text[comma] == ',' && text[next] == '{';
            const std::size_t end = isAnother ? endOfValue(text, next) : incomplete;
            if (end == incomplete)
                break;
            ends.push_back(end);
        }
        if (deliver(ends.back()))
            return;
        const std::uint64_t base = m_input.offset();
        for (const std::size_t end : ends) {
            take(',');
            peek();
            const std::size_t length = base + end - m_input.offset();
            if (deliver(length))
                continue;
            m_firstRefused = m_refusedCount++ == 0 ? offset() : m_firstRefused;
            m_input.consume(length);
        }
    }

    bool deliver(std::size_t length)
    {
        const EventBatch* batch = m_parser.parse({m_input.data(), length});
        if (batch == nullptr)
            return false;
        m_listener.onEvents(*batch);
        m_eventCount += std::ssize(batch->events);
        m_input.consume(length);
        return true;
    }

    void reportWhatFollows(std::vector<Diagnostic>& diagnostics)
    {
        if (tryPeek()) {
            diagnostics.push_back({Severity::Warning, "trailing-bytes",
                                   "Ignored what follows the end of the trace at byte " + formatCount(offset()) +
                                       ". Two processes may have written to this file."});
        } else if (!m_input.fault().empty()) {
            diagnostics.push_back({Severity::Warning, "damaged-compression",
                                   "The trace is complete, but " + m_input.fault() + ". Values may be wrong."});
        }
    }

    InputWindow& m_input;
    const ImportLimits& m_limits;
    TraceListener& m_listener;
    EventParser m_parser;
    bool m_hasFoundEvents = false;
    std::int64_t m_eventCount = 0;
    std::int64_t m_refusedCount = 0;
    std::int64_t m_firstRefused = 0;
};

} // namespace

std::string_view withoutPreamble(std::string_view text)
{
    constexpr std::string_view byteOrderMark = "\xEF\xBB\xBF";
    return text.substr(skipSpace(text, text.starts_with(byteOrderMark) ? byteOrderMark.size() : 0));
}

void readTrace(InputWindow& input, const ImportLimits& limits, TraceListener& listener,
               std::vector<Diagnostic>& diagnostics)
{
    TraceReader(input, limits, listener).read(diagnostics);
}

} // namespace traceloom::json
