#include "app/cli/arguments.h"

#include "widgets/support/qt_text.h"

#include <QRegularExpression>

namespace traceloom {

Arguments::Arguments(const QStringList& words, const CommandSpec& command)
{
    QStringList known{"--help", "--version"};
    for (const OptionSpec& option : command.options) {
        const QStringList names =
            option.letter.isNull() ? QStringList{option.name} : QStringList{option.letter, option.name};
        m_parser.addOption({names, {}, option.value});
        m_names << option.name;
        known << "--" + option.name;
    }
    // A query may begin with a comment, and no option has a space in its name.
    QStringList marked = words;
    marked.replaceInStrings(QRegularExpression(R"(\A(?=--[^=]*\s))"), command.name == "sql" ? " " : "");
    if (m_parser.parse(QStringList("traceloom") + marked))
        return;
    const QStringList unknown = m_parser.unknownOptionNames();
    throw WrongCall(m_parser.errorText() + (unknown.isEmpty() ? "" : suggestionFor("--" + unknown.front(), known)));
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
        reject(option, "one of " + choices.join(", "), suggestionFor(m_parser.value(option), choices));
    return position;
}

void Arguments::reject(const QString& option, const QString& expected, const QString& hint) const
{
    throw WrongCall(QString("--%1 cannot be “%2”. It takes %3.%4").arg(option, m_parser.value(option), expected, hint));
}

Paths inputPaths(const QStringList& words)
{
    Paths paths = toPaths(words);
    if (std::error_code error; !std::filesystem::exists("-", error))
        std::ranges::replace(paths, std::filesystem::path("-"), std::filesystem::path("/dev/stdin"));
    return paths;
}

} // namespace traceloom
