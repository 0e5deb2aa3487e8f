#include "core/import/json/trace_reader.h"

#include "core/import/json/chunk_pipeline.h"
#include "core/import/json/event_borders.h"
#include "core/import/json/json_scan.h"
#include "core/import/json/repair_log.h"
#include "core/support/format.h"

#include <utility>

namespace traceloom::json {
namespace {

constexpr const char* noEventsCause = "it is JSON without the “traceEvents” of a profiler trace";
constexpr std::string_view eventsKey = "\"traceEvents\"";

// Ends the reading of a file at the window's offset.
struct BrokenText : ReadError {
    BrokenText(const char* diagnosticCode, const std::string& cause) : ReadError(cause), code(diagnosticCode) {}
    const char* code;
};

std::optional<TimeRange> timeOfEvent(const RawEvent& event)
{
    const Nanos duration = std::clamp<Nanos>(event.length.value_or(0), 0, maxDuration);
    return event.start ? std::optional(TimeRange{*event.start, *event.start + duration}) : std::nullopt;
}

// Where a skip of the text should stop so as to leave the comma before the next event, if there is one.
std::size_t commaAtEnd(std::string_view text)
{
    const std::size_t last = text.find_last_not_of(" \t\r\n");
    return last != std::string_view::npos && text[last] == ',' ? last : text.size();
}

bool mentionsTraceKey(std::string_view text)
{
    return std::ranges::any_of(std::array{"\"traceEvents\"", "\"deviceProperties\"", "\"distributedInfo\""},
                               [&](const char* key) { return text.find(key) != std::string_view::npos; });
}

// Where the key of the events begins, and the place after their opening bracket.
std::optional<std::pair<std::size_t, std::size_t>> eventsKeyIn(std::string_view text)
{
    for (std::size_t at = text.find(eventsKey); at != std::string_view::npos; at = text.find(eventsKey, at + 1)) {
        const std::size_t colon = skipSpace(text, at + eventsKey.size());
        const std::size_t opener = colon < text.size() && text[colon] == ':' ? skipSpace(text, colon + 1) : colon;
        if (opener < text.size() && text[opener] == '[')
            return std::pair(at, opener + 1);
    }
    return std::nullopt;
}

class TraceReader {
public:
    TraceReader(InputWindow& input, const ImportLimits& limits, TraceListener& listener, Dialect dialect)
        : m_input(input), m_limits(limits), m_listener(listener), m_dialect(dialect), m_parser(dialect)
    {
    }

    void read(std::vector<Diagnostic>& diagnostics)
    {
        try {
            readDocument();
            reportWhatFollows(diagnostics);
        } catch (const BrokenText& broken) {
            const std::string where =
                std::string(broken.what()) + " at byte " + formatCount(std::int64_t(m_input.offset()));
            if (m_eventCount == 0)
                throw ReadError(where);
            const bool isCut = broken.code != std::string_view("value-too-large");
            diagnostics.push_back({isCut ? Severity::Warning : Severity::Error, broken.code,
                                   "Incomplete: " + where + ". Kept the " + counted(m_eventCount, "event") +
                                       " before that; totals lack whatever followed.",
                                   1, here(m_lastTime)});
        }
        m_repairs.report(diagnostics);
    }

private:
    Place here(std::optional<TimeRange> time = {}) const
    {
        return {m_input.offset(), time, excerptAround(m_input.view(), 0)};
    }

    [[noreturn]] void failAtEnd() const
    {
        throw BrokenText("truncated-file", m_input.fault().empty() ? "the file ends early" : m_input.fault());
    }

    [[noreturn]] void failAtLimit() const
    {
        if (!m_hasFoundEvents)
            throw NotATrace("it has no “traceEvents” within the limit of " + formatBytes(double(m_limits.valueBytes)));
        throw BrokenText("value-too-large",
                         "an event or a value is over the limit of " + formatBytes(double(m_limits.valueBytes)));
    }

    // Moves past white space, and past commas if asked to. Returns the next character, or nothing at the end.
    std::optional<char> tryPeek(std::size_t* commas = nullptr)
    {
        for (const std::uint64_t from = m_input.offset();; m_input.fill(m_limits.chunkBytes)) {
            const std::string_view text = m_input.view();
            std::size_t at = skipSpace(text, 0);
            for (; commas != nullptr && at < text.size() && text[at] == ','; at = skipSpace(text, at + 1))
                ++*commas;
            m_input.consume(at);
            if (at < text.size())
                return text[at];
            if (m_input.holdsTheRest())
                return std::nullopt;
            if (m_input.offset() - from > m_limits.valueBytes)
                failAtLimit();
        }
    }

    char peek(std::size_t* commas = nullptr)
    {
        if (const auto next = tryPeek(commas))
            return *next;
        failAtEnd();
    }

    // Widens the window until look(text, isAll) gives an answer. At the limit it has to do with what there is.
    template <class Look>
    auto lookAhead(Look look)
    {
        for (;; m_input.fill(std::min(m_limits.valueBytes, m_input.view().size() * 2 + 1))) {
            if (const auto answer = look(m_input.view(), m_input.holdsTheRest() || isAtLimit()))
                return *answer;
        }
    }

    bool isAtLimit() const { return m_input.view().size() >= m_limits.valueBytes; }

    void noteHere(Fault fault)
    {
        Repair repair;
        repair.firstFault[std::size_t(fault)] = 0;
        m_repairs.add(repair, m_input.view(), m_input.offset(), m_lastTime);
    }

    // Moves to the next item of a container or to its closer, and returns its first character.
    char nextItem(bool isFirst)
    {
        std::size_t commas = 0;
        const char next = peek(&commas);
        const std::size_t expected = isFirst || next == ']' || next == '}' ? 0 : 1;
        if ((m_dialect != Dialect::PyTorch && commas == 1 && next == ']') ||
            (m_dialect == Dialect::LinePerEvent && commas == 0))
            return next;
        if (commas > expected)
            noteHere(Fault::StrayComma);
        else if (commas < expected && (next == '{' || next == '"'))
            noteHere(Fault::BrokenStructure);
        return next;
    }

    void readDocument()
    {
        m_input.consume(m_input.view().size() - withoutPreamble(m_input.view()).size());
        const char opener = peek();
        m_input.fill(4096);
        m_hasBracket =
            m_dialect == Dialect::PyTorch || opener == '[' || member(m_input.view().substr(0, 4096), "ph").empty();
        m_input.consume(m_hasBracket ? 1 : 0);
        if (opener == '[' || !m_hasBracket) {
            readEvents();
            return;
        }
        for (bool isFirst = true; nextItem(isFirst) != '}'; isFirst = false) {
            if (!m_hasFoundEvents && m_input.offset() > m_limits.valueBytes)
                failAtLimit();
            if (readSoundMember())
                continue;
            if (m_hasFoundEvents) {
                readDamagedFooter();
                return;
            }
            readDamagedHeader();
        }
        m_input.consume(1);
        if (!m_hasFoundEvents)
            failWithoutEvents();
    }

    [[noreturn]] void failWithoutEvents() const
    {
        if (m_seemsATrace || mentionsTraceKey(m_input.view()))
            throw ReadError("it has the header of a trace, but no “traceEvents” can be made out");
        throw NotATrace(noEventsCause);
    }

    struct Member {
        std::string key;
        std::size_t value = 0;
        Verdict verdict; // of the value; the events are not checked here, and end at their bracket
    };

    static std::optional<Member> memberAtFront(std::string_view text, bool isAll)
    {
        auto unfinished = isAll ? std::optional(Member{.verdict = {Verdict::Incomplete}}) : std::nullopt;
        const Verdict key = text.starts_with('"') ? checkValue(text) : Verdict();
        if (!key.isSound())
            return key.kind == Verdict::Incomplete ? unfinished : Member();
        const std::size_t colon = skipSpace(text, key.end);
        Member member{textOf(text.substr(0, key.end)), skipSpace(text, colon + 1)};
        if (member.value >= text.size())
            return unfinished;
        if (text[colon] != ':' || (member.key == "traceEvents" && text[member.value] == '{'))
            return Member();
        const bool isEvents = member.key == "traceEvents" && text[member.value] == '[';
        member.verdict = isEvents ? Verdict{Verdict::Sound, 1} : checkValue(text.substr(member.value));
        if (!member.verdict.isSound() || isEvents)
            return member.verdict.kind == Verdict::Incomplete ? unfinished : member;
        const std::size_t after = skipSpace(text, member.value + member.verdict.end);
        if (after == text.size())
            return isAll ? std::optional(member) : std::nullopt;
        return text[after] == ',' || text[after] == '}' ? member : Member();
    }

    bool readSoundMember()
    {
        const Member member = lookAhead(memberAtFront);
        const bool isUnfinished = member.verdict.kind == Verdict::Incomplete && !m_hasFoundEvents;
        if (isUnfinished && m_input.view().find(eventsKey, 1) == std::string_view::npos) {
            // Other JSON that is cut short is no loss. So little of a file that nothing tells might be.
            const bool isOther = !m_seemsATrace && !mentionsTraceKey(m_input.view()) && m_input.fault().empty() &&
                                 m_input.offset() + m_input.view().size() > 64;
            isAtLimit() ? failAtLimit() : isOther ? failWithoutEvents() : failAtEnd();
        }
        if (!member.verdict.isSound())
            return false;
        const std::string_view value = m_input.view().substr(member.value, member.verdict.end);
        const bool isEvents = value == "[";
        m_seemsATrace = m_seemsATrace || mentionsTraceKey(m_input.view().substr(0, member.value));
        if (!isEvents)
            m_listener.onMember(member.key, value);
        m_input.consume(member.value + member.verdict.end);
        if (isEvents)
            readEvents();
        return true;
    }

    void deliverMembers(const Repair& repair)
    {
        if (!repair.has(Fault::TooDeep))
            forEachMember(repair.json, [&](std::string_view key, std::string_view value) {
                m_listener.onMember(textOf(key), value);
            });
    }

    void readDamagedHeader()
    {
        // Where the header ends, and where the events begin.
        const auto [keyStart, events] =
            lookAhead([&](std::string_view text, bool isAll) -> std::optional<std::pair<std::size_t, std::size_t>> {
                const auto found = eventsKeyIn(text);
                if (found || !isAll)
                    return found;
                const std::size_t first = *nextEventStart(text, true);
                if (first == text.size() || !(m_seemsATrace || mentionsTraceKey(text)))
                    failWithoutEvents();
                return std::pair(std::min(text.find(eventsKey), first), first);
            });
        // The key, with a value and a closer, makes the header an object of its own.
        const std::string header = "{" + std::string(m_input.view().substr(0, keyStart)) + "\"traceEvents\":0}";
        Repair repair = repairObject(header, RepairTarget::Header);
        if (repair.end < header.size() ||
            std::ranges::none_of(repair.firstFault, [](const auto& at) { return at.has_value(); }))
            repair.firstFault[std::size_t(Fault::BrokenStructure)] = std::min(repair.end, keyStart + 1);
        m_repairs.add(repair, header, m_input.offset() - 1, std::nullopt);
        deliverMembers(repair);
        m_input.consume(events);
        readEvents();
    }

    void readDamagedFooter()
    {
        lookAhead([](std::string_view, bool isAll) { return isAll ? std::optional(true) : std::nullopt; });
        const std::string footer = "{" + std::string(m_input.view());
        const Repair repair = repairObject(footer, RepairTarget::Header);
        // A member that the end of the file cuts short, such as half a rank's number, must not be believed.
        if (!repair.isClosed && !repair.has(Fault::TooDeep) &&
            (isAtLimit() || memberAtFront(m_input.view(), true)->verdict.kind == Verdict::Incomplete))
            isAtLimit() ? failAtLimit() : failAtEnd();
        m_repairs.add(repair, footer, m_input.offset() - 1, std::nullopt);
        deliverMembers(repair);
        m_input.consume(repair.end - 1);
    }

    void readEvents()
    {
        m_hasFoundEvents = true;

        for (bool isFirst = true;; isFirst = false) {
            if (std::size_t commas = 0; !m_hasBracket && !tryPeek(&commas))
                return;
            const char next = m_hasBracket ? nextItem(isFirst) : peek();
            if (next == ']' && !isFollowedByEvent()) {
                m_input.consume(1);
                return;
            }
            if ((next != '{' || !readChunks()) && !readOneEvent())
                return;
        }
    }

    // A guess at a border that the parser accepts was right. Only a chunk that it refuses is read event by event.
    bool readChunks()
    {
        if (m_input.offset() < m_carefulUntil)
            return false;
        // Threads are not worth starting for a small file, or between the faults of a damaged one.
        const std::uint64_t before = m_input.offset();
        if (const unsigned threads = std::exchange(m_soundChunks, m_soundChunks + 1) >= 4 ? m_limits.threads() : 1;
            threads > 1) {
            m_soundChunks = 0;
            pipeChunks(m_input, m_limits.chunkBytes, threads, m_parser,
                       [this](const EventBatch& batch) { deliver(batch); });
            if (m_input.offset() > before)
                return true;
        }
        m_input.fill(m_limits.chunkBytes);
        const std::span<char> chunk(m_input.data(), std::min(m_input.view().size(), m_limits.chunkBytes));
        const std::size_t guess = cutChunk(chunk, m_dialect);
        m_carefulUntil = before + std::min(guess, chunk.size());
        const bool isSound = guess != incomplete && deliver(chunk.first(guess));
        m_input.consume(isSound ? guess : 0);
        m_soundChunks = isSound ? m_soundChunks : 0;
        return isSound;
    }

    bool isFollowedByEvent()
    {
        m_input.fill(4096);
        const std::string_view text = m_input.view().substr(0, 4096);
        const std::size_t brace = text.find_first_not_of(", \t\r\n", 1);
        const bool opensObject = brace != std::string_view::npos && text[brace] == '{';
        const auto key = keyAt(text, opensObject ? skipSpace(text, brace + 1) : brace);
        return key ? isEventKey(*key) && (opensObject || *key == "ph") : opensObject;
    }

    // Returns false if the events turn out to have ended without their bracket.
    bool readOneEvent()
    {
        const Verdict verdict = lookAhead([](std::string_view text, bool isAll) {
            const Verdict found = checkEvent(text, isAll);
            return found.kind != Verdict::Incomplete || isAll ? std::optional(found) : std::nullopt;
        });
        if (verdict.isSound() && deliver({m_input.data(), verdict.end})) {
            m_input.consume(verdict.end);
            return true;
        }
        const std::size_t border = lookAhead(nextEventStart);
        const std::string_view text = m_input.view().substr(0, border);
        const bool isLast = text.size() == m_input.view().size();
        if (isLast && isAtLimit())
            failAtLimit();
        if (eventsKeyIn(text))
            throw BrokenText("second-trace", "the trace breaks off and another begins, which is ignored,");
        const auto key = keyAt(text, 0);
        if (text.front() == '{' || (key && isEventKey(*key))) {
            readDamagedEvent(text, isLast, verdict.kind == Verdict::Incomplete);
            return true;
        }
        if (isLast && (key || text.front() == '}')) {
            noteHere(Fault::BrokenStructure);
            return false;
        }
        noteHere(Fault::StrayBytes);
        m_input.consume(std::min(isLast ? text.find(']', 1) : commaAtEnd(text), text.size()));
        return true;
    }

    void readDamagedEvent(std::string_view text, bool isLast, bool isSoundSoFar)
    {
        Repair repair = repairObject(text, RepairTarget::Event);
        const bool isTooDeep = repair.has(Fault::TooDeep);
        if (isLast && !isTooDeep && !repair.isClosed && (isSoundSoFar || repair.end == text.size()))
            failAtEnd();
        std::optional<TimeRange> time = m_lastTime;
        if (!isTooDeep) {
            const std::size_t size = repair.json.size();
            repair.json.insert(0, InputWindow::margin, ' ').append(InputWindow::margin, ' ');
            if (deliver({repair.json.data() + InputWindow::margin, size}))
                time = m_lastTime;
            else
                repair.firstFault[std::size_t(Fault::StrayBytes)] = 0;
        }
        // What is left before the next event is this one's too, unless it begins another or ends them all.
        const std::string_view rest =
            text.substr(std::min(text.find_first_not_of(", \t\r\n", repair.end), text.size()));
        if (!isLast && !rest.empty() && rest.front() != '{' && !endsAllEvents(rest)) {
            repair.firstFault[std::size_t(Fault::StrayBytes)] = repair.end;
            repair.end = text.size();
        }
        m_repairs.add(repair, text, m_input.offset(), time);
        m_input.consume(std::max<std::size_t>(commaAtEnd(text.substr(0, repair.end)), 1));
    }

    bool deliver(std::span<char> text)
    {
        const EventBatch* batch = m_parser.parse(text, m_input.offset());
        if (batch != nullptr)
            deliver(*batch);
        return batch != nullptr;
    }

    void deliver(const EventBatch& batch)
    {
        m_listener.onEvents(batch);
        m_eventCount += std::ssize(batch.events);
        if (const auto time = batch.events.empty() ? std::nullopt : timeOfEvent(batch.events.back()))
            m_lastTime = time;
    }

    void reportWhatFollows(std::vector<Diagnostic>& diagnostics)
    {
        if (tryPeek()) {
            diagnostics.push_back({Severity::Warning, "trailing-bytes",
                                   "Ignored what follows the end of the trace at byte " +
                                       formatCount(std::int64_t(m_input.offset())) +
                                       ". Two processes may have written to this file; totals lack the other one.",
                                   1, here()});
        } else if (!m_input.fault().empty()) {
            diagnostics.push_back({Severity::Warning, "damaged-compression",
                                   "The trace is complete, but " + m_input.fault() + ". Values may be wrong.", 1,
                                   here()});
        }
    }

    InputWindow& m_input;
    const ImportLimits& m_limits;
    TraceListener& m_listener;
    Dialect m_dialect;
    EventParser m_parser;
    RepairLog m_repairs;
    bool m_seemsATrace = false;
    bool m_hasFoundEvents = false;
    bool m_hasBracket = true;
    std::uint64_t m_carefulUntil = 0;
    std::size_t m_soundChunks = 0; // in a row
    std::int64_t m_eventCount = 0;
    std::optional<TimeRange> m_lastTime; // of the last event that was read
};

} // namespace

std::string_view withoutPreamble(std::string_view text)
{
    constexpr std::string_view byteOrderMark = "\xEF\xBB\xBF";
    return text.substr(skipSpace(text, text.starts_with(byteOrderMark) ? byteOrderMark.size() : 0));
}

void readTrace(InputWindow& input, const ImportLimits& limits, TraceListener& listener,
               std::vector<Diagnostic>& diagnostics, Dialect dialect)
{
    TraceReader(input, limits, listener, dialect).read(diagnostics);
}

} // namespace traceloom::json
