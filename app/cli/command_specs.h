#pragma once

#include <QStringList>

#include <vector>

// What each command takes. The parser, the help and the shells' completion all go by this.
namespace traceloom {

struct OptionSpec {
    QString name;
    QString value; // what stands for it in the help; empty for a switch
    QString explanation;
    QStringList choices; // to offer in a shell
    QChar letter;        // its short form, if it has one
};

struct CommandSpec {
    QString name; // empty for the window
    QStringList usages;
    QString summary; // a few words, for the list of commands
    QString about;
    QStringList examples;
    std::vector<OptionSpec> options;
};

// The window's first.
const std::vector<CommandSpec>& commandSpecs();
// The window's if the word names no other.
const CommandSpec& commandNamed(const QString& word);
QStringList commandNames();

// " Did you mean …?", or nothing.
QString suggestionFor(const QString& typed, const QStringList& known);

} // namespace traceloom
