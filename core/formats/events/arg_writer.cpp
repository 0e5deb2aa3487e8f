#include "core/formats/events/arg_writer.h"

#include "core/base/format.h"

#include <limits>

namespace traceloom {

void ArgWriter::addUnsigned(StringId key, std::uint64_t value)
{
    if (value <= std::uint64_t(std::numeric_limits<std::int64_t>::max()))
        addInteger(key, std::int64_t(value));
    else
        addText(key, intern(std::to_string(value)));
}

void ArgWriter::addReal(StringId key, double value)
{
    addText(key, intern(formatSignificant(value)));
}

void ArgWriter::addAll(ArgsRef args)
{
    auto integer = m_out.argStore().ids(args).begin();
    for (const Arg& arg : m_out.argStore().set(args.set)) {
        if (arg.isId)
            addInteger(arg.key, *integer++);
        else
            addText(arg.key, arg.text | (arg.isString ? stringMark : 0));
    }
}

bool ArgWriter::isOverridden(StringId key, std::size_t from) const
{
    // Keys far apart may repeat, so that thousands of them do not cost their square.
    for (std::size_t i = from; i + 1 < std::min(m_words.size(), from + 512); i += 2) {
        if (m_words[i] == key)
            return true;
    }
    return false;
}

ArgWriter::KnownSet ArgWriter::addSet(ArgSetId base)
{
    std::vector<Arg> set;
    std::ranges::copy_if(m_out.argStore().set(base), std::back_inserter(set),
                         [&](const Arg& arg) { return !isOverridden(arg.key, 0); });
    bool hasRepeats = false;
    for (std::size_t i = 0; i + 1 < m_words.size(); i += 2) {
        const bool isInteger = m_words[i + 1] == integerMark;
        const StringId text = m_words[i + 1] & ~stringMark;
        if (isOverridden(m_words[i], i + 2))
            hasRepeats = true;
        else
            set.push_back(isInteger ? Arg{m_words[i], 0, true} : Arg{m_words[i], text, false, text != m_words[i + 1]});
    }
    return {m_out.argStore().addSet(set), hasRepeats};
}

ArgsRef ArgWriter::take(ArgSetId base)
{
    if (m_words.empty())
        return {base};
    m_words.push_back(base);
    const StringId seen =
        m_seen.intern({reinterpret_cast<const char*>(m_words.data()), m_words.size() * sizeof(StringId)});
    if (seen == m_sets.size())
        m_sets.push_back(addSet(base));
    if (m_sets[seen].hasRepeats) {
        std::size_t kept = 0;
        for (std::size_t i = 0, next = 0; i + 1 < m_words.size(); i += 2) {
            if (m_words[i + 1] == integerMark && (++next, !isOverridden(m_words[i], i + 2)))
                m_integers[kept++] = m_integers[next - 1];
        }
        m_integers.resize(kept);
    }
    const ArgsRef args = m_out.argStore().add(m_sets[seen].id, m_integers);
    discard();
    return args;
}

} // namespace traceloom
