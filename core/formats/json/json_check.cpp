#include "core/formats/json/json_check.h"

#include "core/base/text.h"
#include "core/formats/json/json_scan.h"

namespace traceloom::json {
namespace {

class Checker {
public:
    Checker(std::string_view text, bool allowsPlaceholders) : m_text(text), m_allowsPlaceholders(allowsPlaceholders) {}

    Verdict run()
    {
        if (value(0))
            return {Verdict::Sound, m_at};
        return {m_at >= m_text.size() ? Verdict::Incomplete : Verdict::Damaged};
    }

private:
    char next()
    {
        m_at = skipSpace(m_text, m_at);
        return m_at < m_text.size() ? m_text[m_at] : '\0';
    }

    bool take(char token)
    {
        const bool isNext = next() == token;
        m_at += isNext ? 1 : 0;
        return isNext;
    }

    bool value(int depth)
    {
        if (next() == '"')
            return string();
        const bool isObject = next() == '{';
        if (!isObject && next() != '[')
            return word();
        if (depth == deepestNesting)
            return false;
        ++m_at;
        const char closer = isObject ? '}' : ']';
        if (take(closer))
            return true;
        do {
            if ((isObject && !(next() == '"' && string() && take(':'))) || !value(depth + 1))
                return false;
        } while (take(','));
        return take(closer);
    }

    bool string()
    {
        for (++m_at; m_at < m_text.size();) {
            const auto byte = static_cast<unsigned char>(m_text[m_at]);
            if (byte == '"') {
                ++m_at;
                return true;
            }
            const std::string_view rest = m_text.substr(m_at);
            const std::size_t length = byte == '\\'   ? escapeLength(rest)
                                       : byte >= 0x80 ? utf8Length(rest)
                                       : byte >= 0x20 ? 1
                                                      : 0;
            if (length == 0) {
                // More text might still complete the escape or the character.
                m_at = rest.size() < 6 ? m_text.size() : m_at;
                return false;
            }
            m_at += length;
        }
        return false;
    }

    bool word()
    {
        std::size_t end = m_at;
        while (end < m_text.size() && !isSpace(m_text[end]) && m_text[end] != ',' && m_text[end] != '}' &&
               m_text[end] != ']')
            ++end;
        const std::string_view token = m_text.substr(m_at, end - m_at);
        const bool isSound = isNumberOrKeyword(token) || (m_allowsPlaceholders && token == idPlaceholder);
        m_at = isSound || end == m_text.size() ? end : m_at;
        return isSound && end < m_text.size();
    }

    std::string_view m_text;
    bool m_allowsPlaceholders;
    std::size_t m_at = 0;
};

} // namespace

Verdict checkValue(std::string_view text, bool allowsPlaceholders)
{
    return Checker(text, allowsPlaceholders).run();
}

bool isNumberOrKeyword(std::string_view token)
{
    if (token == "true" || token == "false" || token == "null")
        return true;
    const auto take = [&](std::string_view anyOf) {
        const bool isNext = !token.empty() && anyOf.find(token.front()) != std::string_view::npos;
        token.remove_prefix(isNext ? 1 : 0);
        return isNext;
    };
    const auto takeDigits = [&] {
        const std::size_t before = token.size();
        while (!token.empty() && isDigit(token.front()))
            token.remove_prefix(1);
        return token.size() < before;
    };
    take("-");
    if (!takeDigits() || (take(".") && !takeDigits()))
        return false;
    if (take("eE")) {
        take("+-");
        return takeDigits() && token.empty();
    }
    return token.empty();
}

std::size_t escapeLength(std::string_view text)
{
    if (text.size() >= 2 && std::string_view("\"\\/bfnrt").find(text[1]) != std::string_view::npos)
        return 2;
    const bool isUnicode = text.size() >= 6 && text[1] == 'u' &&
                           text.substr(2, 4).find_first_not_of("0123456789abcdefABCDEF") == std::string_view::npos;
    return isUnicode ? 6 : 0;
}

} // namespace traceloom::json
