#include "app/cli/arguments.h"

namespace traceloom {

Arguments::Arguments(const QStringList& words, const QStringList& valueOptions, const QStringList& switches)
{
    for (const QString& name : valueOptions)
        m_parser.addOption({name == "output" ? QStringList{"o", name} : QStringList{name}, {}, "value"});
    for (const QString& name : switches)
        m_parser.addOption(QCommandLineOption(name));
    if (!m_parser.parse(QStringList("traceloom") + words))
        throw WrongCall(m_parser.errorText());
}

std::optional<QString> Arguments::value(const QString& option) const
{
    return has(option) ? std::optional(m_parser.value(option)) : std::nullopt;
}

std::optional<int> Arguments::choice(const QString& option, const QStringList& choices) const
{
    if (!has(option))
        return std::nullopt;
    const auto position = int(choices.indexOf(m_parser.value(option)));
    if (position < 0)
        reject(option, "one of " + choices.join(", "));
    return position;
}

void Arguments::reject(const QString& option, const QString& expected) const
{
    throw WrongCall(QString("--%1 cannot be “%2”. It takes %3.").arg(option, m_parser.value(option), expected));
}

} // namespace traceloom
