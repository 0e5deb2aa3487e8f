#include "core/formats/json/json_repair.h"

#include "core/base/text.h"
#include "core/formats/json/json_text.h"

#include <algorithm>

namespace traceloom::json {
namespace {

constexpr std::size_t longestKey = 200;
constexpr std::size_t longestBareWord = 1000;

// Any zeros may lead it, and it may have any size.
bool isNumber(std::string_view token)
{
    const auto take = [&](std::string_view anyOf, std::size_t most) {
        const std::size_t count = std::min({token.find_first_not_of(anyOf), token.size(), most});
        token.remove_prefix(count);
        return count > 0;
    };
    const auto takeDigits = [&] { return take("0123456789", token.size()); };
    take("-", 1);
    if (!takeDigits() || (take(".", 1) && !takeDigits()))
        return false;
    const bool hasExponent = take("eE", 1);
    take("+-", hasExponent ? 1 : 0);
    return (!hasExponent || takeDigits()) && token.empty();
}

bool isScalar(std::string_view token)
{
    return token == "true" || token == "false" || token == "null" || isNumber(token);
}

// The length of the valid escape at the front of `text`, or 0.
std::size_t escapeLength(std::string_view text)
{
    if (text.size() >= 2 && mentions("\"\\/bfnrt", text.substr(1, 1)))
        return 2;
    const bool isUnicode = text.size() >= 6 && text[1] == 'u' &&
                           text.substr(2, 4).find_first_not_of("0123456789abcdefABCDEF") == std::string_view::npos;
    return isUnicode ? 6 : 0;
}

// Whether the text begins with the escape of a surrogate, whose second digit is one of these.
bool isSurrogate(std::string_view text, std::string_view digits)
{
    return (text.starts_with("\\ud") || text.starts_with("\\uD")) && escapeLength(text) == 6 &&
           mentions(digits, text.substr(3, 1));
}

bool namesNoNumber(std::string_view token)
{
    const std::string word = toLower(token.substr(token.starts_with('-') || token.starts_with('+') ? 1 : 0));
    return word == "inf" || word == "infinity" || word == "nan" || word.starts_with("nan(");
}

// Where a string or a word ends is decided by whether what follows could continue the open containers.
class Mender {
public:
    Mender(std::string_view text, RepairTarget target) : m_text(text), m_isEvent(target == RepairTarget::Event) {}

    Repair run()
    {
        if (next() == '{')
            ++m_at;
        else if (m_isEvent)
            note(Fault::BrokenStructure);
        m_result.isClosed = container('{');
        m_result.end = std::min(m_at, m_text.size());
        return std::move(m_result);
    }

private:
    char charAt(std::size_t at) const { return at < m_text.size() ? m_text[at] : '\0'; }
    bool isAtEnd() const { return m_at >= m_text.size(); }
    char next() { return charAt(m_at = skipSpace(m_text, m_at)); }
    bool isAtEventLevel() const { return m_isEvent && m_open.size() == 1; }

    void note(Fault fault, std::optional<std::size_t> at = std::nullopt)
    {
        std::optional<std::size_t>& first = m_result.firstFault[std::size_t(fault)];
        first = first.value_or(std::min(at.value_or(m_at), m_text.size()));
    }

    // Whether a value could end before `at`, with `depth` containers open.
    bool canContinue(std::size_t at, std::size_t depth, bool needsEventKey = false, bool mustEndAll = false) const
    {
        for (;; --depth, needsEventKey = false) {
            at = skipSpace(m_text, at);
            const bool hasComma = charAt(at) == ',';
            while (charAt(at) == ',')
                at = skipSpace(m_text, at + 1);
            const char c = charAt(at);
            if (at >= m_text.size())
                return true;
            if (depth == 0)
                return mustEndAll ? m_isEvent && endsAllEvents(m_text.substr(at))
                                  : !m_isEvent || c == '{' || c == ']' || keyAt(m_text, at);
            const bool isObject = m_open[depth - 1] == '{';
            if (c == (isObject ? '}' : ']')) {
                ++at;
                continue;
            }
            if (!isObject)
                return hasComma && (c == '"' || c == '{' || c == '[' || c == '-' || isDigit(c) || keywordAt(at));
            const auto key = keyAt(m_text, at);
            return key && (!needsEventKey || isEventKey(*key));
        }
    }

    bool keywordAt(std::size_t at) const
    {
        const std::string_view rest = m_text.substr(at);
        return rest.starts_with("true") || rest.starts_with("false") || rest.starts_with("null");
    }

    // Returns whether its own closer ended it.
    bool container(char opener)
    {
        if (m_open.size() == deepestNesting) {
            note(Fault::TooDeep);
            m_at = m_text.size();
            return false;
        }
        m_open += opener;
        m_result.json += opener;
        const bool isClosed = items(opener == '{');
        if (!isClosed)
            note(Fault::BrokenStructure);
        m_result.json += opener == '{' ? '}' : ']';
        m_open.pop_back();
        return isClosed;
    }

    bool items(bool isObject)
    {
        for (bool isFirst = true;; isFirst = false) {
            const std::size_t before = skipSpace(m_text, m_at);
            const std::size_t commas = skipSeparators(isObject);
            const char c = next();
            const bool isCloser = c == '}' || c == ']';
            // A key in a list means that the list's closer was lost.
            if (isAtEnd() || isCloser || (!isObject && keyAt(m_text, m_at))) {
                if (commas > 0 && isCloser)
                    note(Fault::StrayComma, before);
                const bool isOwn = c == (isObject ? '}' : ']');
                m_at += isOwn ? 1 : 0;
                return isOwn;
            }
            if (commas != (isFirst ? 0 : 1))
                note(commas == 0 ? Fault::BrokenStructure : Fault::StrayComma, before);
            m_result.json += isFirst ? "" : ",";
            if (isObject)
                key();
            value();
        }
    }

    // Commas, and closers that nothing opened.
    std::size_t skipSeparators(bool isObject)
    {
        for (std::size_t commas = 0;; ++m_at) {
            const char c = next();
            const std::size_t after = c == '}' || c == ']' ? skipSpace(m_text, m_at + 1) : m_at;
            const auto following = charAt(after) == ',' ? keyAt(m_text, skipSpace(m_text, after + 1)) : std::nullopt;
            const bool endsEventEarly = c == '}' && isAtEventLevel() && following;
            const bool isStrayBracket = c == ']' && isObject && m_open.find('[') == std::string::npos &&
                                        !(isAtEventLevel() && endsAllEvents(m_text.substr(m_at)));
            if (c == ',')
                ++commas;
            else if (endsEventEarly || isStrayBracket)
                note(Fault::BrokenStructure);
            else
                return commas;
        }
    }

    void key()
    {
        const bool isQuoted = next() == '"';
        const std::size_t from = m_at + (isQuoted ? 1 : 0);
        std::size_t end = isQuoted ? closingQuote(m_text, from) : from;
        if (isQuoted && charAt(skipSpace(m_text, end + 1)) == ':') {
            m_at = skipSpace(m_text, end + 1) + 1;
            appendString(from, end);
        } else {
            // Up to a colon, but never into the next member.
            for (end = from; end < m_text.size() && m_text[end] != ':' && m_text[end] != '}' && m_text[end] != ']' &&
                             !(m_text[end] == ',' && canContinue(end, m_open.size()));)
                ++end;
            m_at = end + (charAt(end) == ':' ? 1 : 0);
            while (end > from && isSpace(m_text[end - 1]))
                --end;
            const bool endsQuoted = end > from && m_text[end - 1] == '"';
            if (!isQuoted || !endsQuoted || charAt(m_at - 1) != ':')
                note(isQuoted || endsQuoted ? Fault::BrokenStructure : Fault::BareWord, from);
            appendString(from, end - (endsQuoted ? 1 : 0));
        }
        m_result.json += ':';
    }

    void value()
    {
        const char c = next();
        if (isAtEnd() || c == ',' || c == '}' || c == ']' || (m_open.back() == '{' && keyAt(m_text, m_at))) {
            note(Fault::MissingValue);
            m_result.json += "null";
        } else if (c == '{' || c == '[') {
            ++m_at;
            container(c);
        } else if (c == '"') {
            string();
        } else {
            word();
        }
    }

    bool isBareMemberAt(std::size_t at) const
    {
        at = skipSpace(m_text, at);
        const std::string_view rest = charAt(at) == ',' ? m_text.substr(at + 1, longestKey) : std::string_view();
        const std::size_t colon = rest.find(':');
        return colon != std::string_view::npos &&
               isEventKey(trimmed(rest.substr(0, colon).substr(0, rest.substr(0, colon).rfind('"'))));
    }

    std::size_t damagedStringEnd(std::size_t at, bool mustEndAll) const
    {
        for (; at < m_text.size(); ++at) {
            if (m_text[at] == '"' && canContinue(at + 1, m_open.size(), isAtEventLevel(), mustEndAll))
                break;
            const auto following = m_text[at] == ',' ? keyAt(m_text, skipSpace(m_text, at + 1)) : std::nullopt;
            if (following && isAtEventLevel() && isEventKey(*following))
                break;
        }
        return at;
    }

    void string()
    {
        const std::size_t from = m_at + 1;
        std::size_t end = closingQuote(m_text, from);
        if (end < m_text.size() && (canContinue(end + 1, m_open.size()) || isBareMemberAt(end + 1))) {
            m_at = end + 1;
            appendString(from, end);
            return;
        }
        // The string is damaged, so it may hold anything, even text that looks like further members.
        // An end that would close the object early is the last resort.
        end = m_needsLastResort ? m_text.size() : damagedStringEnd(from, true);
        m_needsLastResort = end == m_text.size();
        if (m_needsLastResort)
            end = damagedStringEnd(from, false);
        if (charAt(end) != '"')
            note(Fault::BrokenStructure, end);
        m_at = end + (charAt(end) == '"' ? 1 : 0);
        appendString(from, end);
    }

    void word()
    {
        const std::size_t from = m_at;
        const std::size_t limit = std::min(m_text.size(), from + longestBareWord);
        const auto isDelimiter = [&](std::size_t at) {
            return m_text[at] == ',' || m_text[at] == '}' || m_text[at] == ']';
        };
        std::size_t first = from;
        while (first < m_text.size() && !isDelimiter(first) && !(first > from && keyAt(m_text, first)))
            ++first;
        // A word such as "(1, 2)" runs past its first comma.
        std::size_t end = first;
        if (m_open.back() == '{' && !isScalar(trimmed(m_text.substr(from, first - from)))) {
            while (end < limit && !((isDelimiter(end) || end == first) && canContinue(end, m_open.size())))
                ++end;
        }
        m_at = end < limit ? end : first;
        const std::string_view token = trimmed(m_text.substr(from, m_at - from));
        if (isScalar(token)) {
            m_result.json += token;
        } else if (namesNoNumber(token)) {
            note(Fault::NotANumber, from);
            m_result.json += "null";
        } else {
            const bool lostItsFirstQuote = token.ends_with('"');
            note(lostItsFirstQuote ? Fault::BrokenStructure : Fault::BareWord, from);
            appendString(from, from + token.size() - (lostItsFirstQuote ? 1 : 0));
        }
    }

    void appendString(std::size_t at, std::size_t end)
    {
        constexpr std::string_view hex = "0123456789abcdef";
        std::string& out = m_result.json;
        out += '"';
        while (at < end) {
            const std::string_view rest = m_text.substr(at, end - at);
            const auto byte = static_cast<unsigned char>(rest.front());
            const std::size_t length = byte == '\\'                 ? escapeLength(rest)
                                       : byte == '"' || byte < 0x20 ? 0
                                                                    : utf8Length(rest);
            if (length > 0) {
                out += rest.substr(0, length);
            } else if (byte == '\\' || byte == '"') {
                note(byte == '"' ? Fault::UnescapedQuote : Fault::InvalidEscape, at);
                out += {'\\', rest.front()};
            } else if (byte < 0x20) {
                note(Fault::ControlCharacter, at);
                out += {'\\', 'u', '0', '0', hex[byte >> 4], hex[byte & 15]};
            } else {
                note(Fault::InvalidUtf8, at);
                out += "\xEF\xBF\xBD";
            }
            at += std::max<std::size_t>(length, 1);
        }
        out += '"';
    }

    std::string_view m_text;
    bool m_isEvent;
    bool m_needsLastResort = false; // stays set, or each string would search all the rest again
    std::size_t m_at = 0;
    std::string m_open; // the openers of the containers around m_at
    Repair m_result;
};

} // namespace

std::size_t closingQuote(std::string_view text, std::size_t from)
{
    while (from < text.size() && text[from] != '"')
        from += text[from] == '\\' ? 2 : 1;
    return std::min(from, text.size());
}

std::string tamed(std::string text)
{
    bool isInString = false;
    for (std::size_t at = 0, size = 1; at < text.size(); at += size) {
        const std::string_view rest = std::string_view(text).substr(at);
        size = 1;
        isInString ^= rest[0] == '"';
        if (!isInString && isDigit(rest[0])) {
            size = std::min(rest.find_first_not_of("0123456789.eE+-"), rest.size());
            if (isNumber(rest.substr(0, size)))
                text.replace(at, size, size, ' ')[at] = '0';
        } else if (rest[0] == '\\') {
            const bool isPair = isSurrogate(rest, "89abAB") && isSurrogate(rest.substr(6), "cdefCDEF");
            size = isPair ? 12 : 2;
            if (!isPair && isSurrogate(rest, "89abcdefABCDEF"))
                text.replace(at, 6, "\\uFFFD");
        }
    }
    return text;
}

bool isEventKey(std::string_view key)
{
    constexpr std::array<std::string_view, 14> keys{"ph",   "cat", "name", "pid", "tid", "ts",   "dur",
                                                    "args", "id",  "bp",   "s",   "tts", "tdur", "cname"};
    return std::find(keys.begin(), keys.end(), key) != keys.end();
}

std::optional<std::string_view> keyAt(std::string_view text, std::size_t at)
{
    if (at >= text.size() || text[at] != '"')
        return std::nullopt;
    const std::string_view rest = text.substr(at + 1, longestKey);
    const std::size_t end = rest.find('"');
    const std::size_t colon = end == std::string_view::npos ? text.size() : skipSpace(text, at + end + 2);
    return colon < text.size() && text[colon] == ':' ? std::optional(rest.substr(0, end)) : std::nullopt;
}

bool endsAllEvents(std::string_view text)
{
    const std::size_t at = skipSpace(text, 1);
    if (!text.starts_with(']') || at == text.size())
        return text.starts_with(']');
    const std::size_t next = skipSpace(text, at + 1);
    const auto key = text[at] == ',' ? keyAt(text, next) : std::nullopt;
    return key ? !isEventKey(*key)
               : text[at] == '}' && (next == text.size() || (text[next] != ',' && text[next] != '}'));
}

Repair repairObject(std::string_view text, RepairTarget target)
{
    return Mender(text, target).run();
}

} // namespace traceloom::json
