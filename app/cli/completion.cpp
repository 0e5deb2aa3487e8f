#include "app/cli/completion.h"

#include "app/cli/command_specs.h"
#include "app/cli/help.h"

namespace traceloom {
namespace {

const OptionSpec* optionWithValue(const CommandSpec& command, const QString& word)
{
    const auto found = std::ranges::find_if(command.options, [&](const OptionSpec& option) {
        return !option.value.isEmpty() && (word == "--" + option.name || word == QString('-') + option.letter);
    });
    return found != command.options.end() ? &*found : nullptr;
}

QStringList choicesAfter(const QStringList& before, const QString& word)
{
    const CommandSpec& command = commandNamed(before.value(0));
    if (const OptionSpec* option = optionWithValue(command, before.value(before.size() - 1)))
        return option->name == "mark" ? tableNames() : option->choices;
    if (word.startsWith('-')) {
        QStringList names{"--help", "--version"};
        for (const OptionSpec& option : command.options)
            names << "--" + option.name;
        return names;
    }
    if (before.isEmpty())
        return commandNames();
    for (qsizetype i = 1; i < before.size(); ++i) {
        if (!before[i].startsWith('-') && optionWithValue(command, before[i - 1]) == nullptr)
            return {};
    }
    return command.name == "report" ? tableNames() : command.name == "export" ? viewNames() : QStringList();
}

} // namespace

std::string completionsOf(const QStringList& words)
{
    const QString word = words.value(words.size() - 1);
    const QString listed = word.left(word.lastIndexOf(',') + 1);
    QString lines;
    for (const QString& choice : choicesAfter(words.mid(0, words.size() - 1), word)) {
        if ((listed + choice).startsWith(word))
            lines += listed + choice + '\n';
    }
    return lines.toStdString();
}

} // namespace traceloom
