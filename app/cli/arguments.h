#pragma once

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

// The words of one command. Whatever does not fit throws WrongCall.
class Arguments {
public:
    Arguments(const QStringList& words, const QStringList& valueOptions, const QStringList& switches);

    QStringList positional() const { return m_parser.positionalArguments(); }
    bool has(const QString& option) const { return m_parser.isSet(option); }
    std::optional<QString> value(const QString& option) const;
    QStringList values(const QString& option) const { return m_parser.values(option); }
    // The position of the option's value among `choices`.
    std::optional<int> choice(const QString& option, const QStringList& choices) const;
    // `expected` ends the sentence "It takes …".
    [[noreturn]] void reject(const QString& option, const QString& expected) const;

private:
    QCommandLineParser m_parser;
};

} // namespace traceloom
