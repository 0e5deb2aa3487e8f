#include "core/model/names/demangle.h"

#include "core/base/text.h"

#include <algorithm>
#include <map>

namespace traceloom {
namespace {

class MangledName {
public:
    explicit MangledName(std::string_view rest) : m_rest(rest) {}

    std::string read()
    {
        do
            readPart();
        while (!m_rest.empty() && (!m_open.empty() || m_text.empty() || m_rest.front() == 'I'));
        while (!m_open.empty())
            close();
        return m_text;
    }

private:
    // What runs to an "E": a nested name, template arguments, or something that shows no brackets.
    struct Group {
        enum Kind : std::uint8_t { Nested, Arguments, Plain };

        Kind kind = Plain;
        bool isEmpty = true;
    };

    bool skip(std::string_view code)
    {
        const bool isThere = m_rest.starts_with(code);
        m_rest.remove_prefix(isThere ? code.size() : 0);
        return isThere;
    }

    std::string_view takeDigits()
    {
        const std::string_view digits = m_rest.substr(0, m_rest.find_first_not_of("0123456789"));
        m_rest.remove_prefix(digits.size());
        return digits;
    }

    std::string_view takeIdentifier()
    {
        const auto length = std::size_t(parseInteger(takeDigits()).value_or(0));
        const std::string_view identifier = m_rest.substr(0, length);
        m_rest.remove_prefix(identifier.size());
        return identifier;
    }

    void skipReference()
    {
        m_rest.remove_prefix(std::min(m_rest.find_first_not_of("0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"), m_rest.size()));
        m_rest.remove_prefix(m_rest.empty() ? 0 : 1);
    }

    bool isInNestedName() const { return !m_open.empty() && m_open.back().kind == Group::Nested; }

    void write(std::string_view word)
    {
        if (!m_text.empty() && m_text.back() != '<')
            m_text += isInNestedName() && !m_open.back().isEmpty ? "::" : ", ";
        if (!m_open.empty())
            m_open.back().isEmpty = false;
        m_text += word;
    }

    void close()
    {
        m_text += m_open.back().kind == Group::Arguments ? ">" : "";
        m_open.pop_back();
    }

    // Its type, which may be an enum's nested name, is passed over.
    void readLiteral()
    {
        const bool isFlag = m_rest.starts_with('b');
        const bool isNested = skip("N");
        do {
            if (skip("S") || skip("T"))
                skipReference();
            else if (!m_rest.empty() && isDigit(m_rest.front()))
                takeIdentifier();
            else
                m_rest.remove_prefix(m_rest.empty() ? 0 : 1);
        } while (isNested && !m_rest.empty() && !skip("E"));
        const std::string sign = skip("n") ? "-" : "";
        const std::string_view digits = takeDigits();
        write(isFlag ? std::string(digits == "0" ? "false" : "true") : sign + std::string(digits));
        if (!skip("E"))
            m_open.emplace_back();
    }

    void readType(char code)
    {
        static const std::map<char, std::string_view> types{
            {'a', "signed char"}, {'b', "bool"},          {'c', "char"},  {'d', "double"},
            {'f', "float"},       {'h', "unsigned char"}, {'i', "int"},   {'j', "unsigned int"},
            {'l', "long"},        {'m', "unsigned long"}, {'s', "short"}, {'t', "unsigned short"},
            {'v', "void"},        {'x', "long long"}};
        if (const auto type = types.find(code); type != types.end() && !m_open.empty() && !isInNestedName())
            write(type->second);
    }

    void readPart()
    {
        const char code = m_rest.front();
        if (isDigit(code)) {
            if (const std::string_view word = takeIdentifier(); !word.empty() && !word.starts_with("_GLOBAL__N"))
                write(word);
        } else if (skip("DF16b")) {
            write("bfloat16");
        } else if (skip("DF16_") || skip("Dh")) {
            write("half");
        } else if (skip("DF") || skip("DB") || skip("DU") || skip("Dv") || skip("A")) {
            write("_" + std::string(takeDigits()));
        } else if (skip("St")) {
            return;
        } else if (skip("S") || skip("T")) {
            skipReference();
            if (!isInNestedName())
                write("…");
        } else if (skip("I")) {
            m_text += '<';
            m_open.push_back({Group::Arguments});
        } else if (skip("N")) {
            m_open.push_back({Group::Nested});
        } else if (skip("J") || skip("X") || skip("Z") || skip("F") || skip("Ul")) {
            m_open.emplace_back();
        } else if (!m_open.empty() && skip("E")) {
            close();
        } else if (!m_open.empty() && !isInNestedName() && skip("L")) {
            readLiteral();
        } else {
            m_rest.remove_prefix(1);
            readType(code);
        }
    }

    std::string_view m_rest;
    std::string m_text;
    std::vector<Group> m_open;
};

} // namespace

std::string demangled(std::string_view name)
{
    const bool isMangled =
        name.size() > 3 && name.starts_with("_Z") && (isDigit(name[2]) || name[2] == 'N' || name[2] == 'L');
    const std::string text = isMangled ? MangledName(name.substr(2)).read() : std::string();
    return text.empty() || text.front() == '<' ? std::string(name) : text;
}

} // namespace traceloom
