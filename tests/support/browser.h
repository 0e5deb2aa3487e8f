#pragma once

#include <QJsonValue>
#include <QProcess>
#include <QTemporaryDir>

namespace traceloom::test {

// Headless Chromium, driven over its debugging pipe, so that no port is opened. Faults throw.
class Browser {
public:
    Browser();
    ~Browser();

    void open(const QString& path, bool runsScripts = true);
    QJsonValue evaluate(const QString& expression);
    // Real input events, at the middle of the element that the expression gives.
    void hover(const QString& element);
    void click(const QString& element);
    void type(const QString& text);

    // What the pages asked for, and the errors of their scripts.
    const QStringList& requests() const { return m_requests; }
    const QStringList& errors() const { return m_errors; }

private:
    QJsonValue call(const QString& method, const QJsonObject& parameters);
    QJsonObject nextMessage();
    void mouse(const QString& element, const QStringList& types);

    QTemporaryDir m_profile;
    QProcess m_process;
    QByteArray m_received;
    QString m_session;
    QStringList m_requests;
    QStringList m_errors;
    int m_lastId = 0;
    bool m_hasLoaded = false;
};

} // namespace traceloom::test
