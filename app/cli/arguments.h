#pragma once

#include "app/cli/command_specs.h"
#include "core/base/paths.h"

#include <QCommandLineParser>

#include <optional>
#include <stdexcept>

namespace traceloom {

// Exit status 1: nothing could be read or written.
struct Failure : std::runtime_error {
    explicit Failure(const QString& message) : std::runtime_error(message.toStdString()) {}
};

// Exit status 2.
struct WrongCall : Failure {
    using Failure::Failure;
};

// Exit status 2, for a query whose fault has been printed.
struct QueryRefused {};

// The words of one command. Whatever does not fit throws WrongCall.
class Arguments {
public:
    Arguments(const QStringList& words, const CommandSpec& command);

    QStringList positional() const { return m_parser.positionalArguments(); }
    // An option that the command does not take is not set.
    bool has(const QString& option) const { return m_names.contains(option) && m_parser.isSet(option); }
    std::optional<QString> value(const QString& option) const;
    QStringList values(const QString& option) const { return has(option) ? m_parser.values(option) : QStringList(); }
    // The position of the option's value among `choices`.
    std::optional<int> choice(const QString& option, const QStringList& choices) const;
    // `expected` ends the sentence "It takes …".
    [[noreturn]] void reject(const QString& option, const QString& expected, const QString& hint = {}) const;

private:
    QCommandLineParser m_parser;
    QStringList m_names;
};

// "-" is standard input, unless a file has that name.
Paths inputPaths(const QStringList& words);

} // namespace traceloom
