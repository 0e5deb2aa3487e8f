#include "core/formats/json/trace_reader.h"

#include "core/base/format.h"
#include "core/base/text.h"
#include "core/formats/json/event_borders.h"
#include "core/formats/json/event_list.h"
#include "core/formats/json/json_text.h"

#include <utility>

namespace traceloom::json {
namespace {

constexpr const char* noEventsCause = "it is JSON without the “traceEvents” of a profiler trace";

bool mentionsTraceKey(std::string_view text)
{
    return std::ranges::any_of(std::array{"\"traceEvents\"", "\"deviceProperties\"", "\"distributedInfo\""},
                               [&](const char* key) { return text.find(key) != std::string_view::npos; });
}

class TraceReader {
public:
    TraceReader(InputWindow& input, const ImportLimits& limits, TraceListener& listener, Dialect dialect)
        : m_cursor(input, limits, dialect), m_input(input), m_listener(listener)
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
            if (m_cursor.eventCount() == 0)
                throw ReadError(where);
            const bool isCut = broken.code != std::string_view("value-too-large");
            diagnostics.push_back({isCut ? Severity::Warning : Severity::Error, broken.code,
                                   "Incomplete: " + where + ". Kept the " + counted(m_cursor.eventCount(), "event") +
                                       " before that; totals do not include anything after it.",
                                   1, m_cursor.here(m_cursor.lastTime())});
        }
        m_cursor.repairs().report(diagnostics);
    }

private:
    void readDocument()
    {
        m_input.consume(m_input.view().size() - withoutPreamble(m_input.view()).size());
        const char opener = m_cursor.peek();
        m_input.fill(4096);
        const std::string_view head = m_input.view().substr(0, 4096);
        m_hasBracket = opener != '{' || member(wholeObjectOf(head.substr(0, head.find(eventsKey))), "ph").empty();
        m_input.consume(m_hasBracket ? 1 : 0);
        if (opener == '[' || !m_hasBracket) {
            readEvents();
            return;
        }
        for (bool isFirst = true; m_cursor.nextItem(isFirst) != '}'; isFirst = false) {
            if (!m_cursor.hasFoundEvents() && m_input.offset() > m_cursor.limits().valueBytes)
                m_cursor.failAtLimit();
            if (readSoundMember())
                continue;
            if (m_cursor.hasFoundEvents()) {
                readDamagedFooter();
                return;
            }
            readDamagedHeader();
        }
        m_input.consume(1);
        if (!m_cursor.hasFoundEvents())
            failWithoutEvents();
    }

    [[noreturn]] void failWithoutEvents() const
    {
        if (m_seemsATrace || mentionsTraceKey(m_input.view()))
            throw ReadError("it has the header of a trace, but no readable “traceEvents”");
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
        const Member member = m_cursor.lookAhead(memberAtFront);
        const bool isUnfinished = member.verdict.kind == Verdict::Incomplete && !m_cursor.hasFoundEvents();
        if (isUnfinished && m_input.view().find(eventsKey, 1) == std::string_view::npos) {
            // Other JSON that is cut short is no loss. So little of a file that nothing tells might be.
            const bool isOther = !m_seemsATrace && !mentionsTraceKey(m_input.view()) && m_input.fault().empty() &&
                                 m_input.offset() + m_input.view().size() > 64;
            m_cursor.isAtLimit() ? m_cursor.failAtLimit() : isOther ? failWithoutEvents() : m_cursor.failAtEnd();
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
        const auto [keyStart, events] = m_cursor.lookAhead(
            [&](std::string_view text, bool isAll) -> std::optional<std::pair<std::size_t, std::size_t>> {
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
        m_cursor.repairs().add(repair, header, m_input.offset() - 1, std::nullopt);
        deliverMembers(repair);
        m_input.consume(events);
        readEvents();
    }

    void readDamagedFooter()
    {
        m_cursor.lookAhead([](std::string_view, bool isAll) { return isAll ? std::optional(true) : std::nullopt; });
        const std::string footer = "{" + std::string(m_input.view());
        const Repair repair = repairObject(footer, RepairTarget::Header);
        // A member that the end of the file cuts short, such as half a rank's number, must not be believed.
        if (!repair.isClosed && !repair.has(Fault::TooDeep) &&
            (m_cursor.isAtLimit() || memberAtFront(m_input.view(), true)->verdict.kind == Verdict::Incomplete))
            m_cursor.isAtLimit() ? m_cursor.failAtLimit() : m_cursor.failAtEnd();
        m_cursor.repairs().add(repair, footer, m_input.offset() - 1, std::nullopt);
        deliverMembers(repair);
        m_input.consume(repair.end - 1);
    }

    void readEvents()
    {
        m_cursor.beginEvents();
        readEventList(m_cursor, m_listener, m_hasBracket);
    }

    void reportWhatFollows(std::vector<Diagnostic>& diagnostics)
    {
        if (m_cursor.tryPeek()) {
            diagnostics.push_back(
                {Severity::Warning, "trailing-bytes",
                 "Ignored what follows the end of the trace at byte " + formatCount(std::int64_t(m_input.offset())) +
                     ". Two processes may have written to this file; totals do not include the second one.",
                 1, m_cursor.here()});
        } else if (!m_input.fault().empty()) {
            diagnostics.push_back({Severity::Warning, "damaged-compression",
                                   "The trace is complete, but " + m_input.fault() + ". Values may be wrong.", 1,
                                   m_cursor.here()});
        }
    }

    TraceCursor m_cursor;
    InputWindow& m_input;
    TraceListener& m_listener;
    bool m_seemsATrace = false;
    bool m_hasBracket = true;
};

} // namespace

std::string_view withoutPreamble(std::string_view text)
{
    text = withoutByteOrderMark(text);
    return text.substr(skipSpace(text, 0));
}

std::string wholeObjectOf(std::string_view head)
{
    const Verdict verdict = checkValue(head);
    return verdict.isSound() ? std::string(head.substr(0, verdict.end)) : repairObject(head, RepairTarget::Header).json;
}

void readTrace(InputWindow& input, const ImportLimits& limits, TraceListener& listener,
               std::vector<Diagnostic>& diagnostics, Dialect dialect)
{
    TraceReader(input, limits, listener, dialect).read(diagnostics);
}

} // namespace traceloom::json
