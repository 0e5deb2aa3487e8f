#include "tests/support/browser.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QStandardPaths>
#include <QUrl>

#include <unistd.h>

namespace traceloom::test {

Browser::Browser()
{
    const QString program = qEnvironmentVariable("TRACELOOM_CHROMIUM", QStandardPaths::findExecutable("chromium"));
    if (program.isEmpty())
        throw std::runtime_error("chromium is not on the PATH, and TRACELOOM_CHROMIUM is not set");
    QStringList arguments{"--headless",
                          "--disable-gpu",
                          "--disable-quic",
                          "--no-first-run",
                          "--disable-background-networking",
                          "--disable-component-update",
                          "--disable-sync",
                          "--disable-dev-shm-usage",
                          "--remote-debugging-pipe",
                          "--window-size=1500,1100",
                          "--user-data-dir=" + m_profile.path()};
    if (geteuid() == 0)
        arguments << "--no-sandbox"; // it refuses to start as root otherwise
    m_process.setChildProcessModifier([] {
        dup2(STDIN_FILENO, 3);
        dup2(STDOUT_FILENO, 4);
        dup2(STDERR_FILENO, STDOUT_FILENO);
    });
    m_process.setStandardErrorFile(QProcess::nullDevice());
    m_process.start(program, arguments);
    const QJsonValue target = call("Target.createTarget", {{"url", "about:blank"}})["targetId"];
    m_session = call("Target.attachToTarget", {{"targetId", target}, {"flatten", true}})["sessionId"].toString();
    for (const char* domain : {"Page.enable", "Runtime.enable", "Network.enable"})
        call(domain, {});
}

Browser::~Browser()
{
    m_process.closeWriteChannel();
    if (!m_process.waitForFinished(10'000))
        m_process.kill();
}

QJsonObject Browser::nextMessage()
{
    while (!m_received.contains('\0')) {
        if (!m_process.waitForReadyRead(120'000))
            throw std::runtime_error("the browser does not answer");
        m_received += m_process.readAll();
    }
    const qsizetype end = m_received.indexOf('\0');
    const QJsonValue message = QJsonDocument::fromJson(m_received.left(end)).object();
    m_received.remove(0, end + 1);
    if (message["method"] == "Network.requestWillBeSent")
        m_requests << message["params"]["request"]["url"].toString();
    else if (message["method"] == "Runtime.exceptionThrown")
        m_errors << message["params"]["exceptionDetails"]["exception"]["description"].toString();
    m_hasLoaded |= message["method"] == "Page.loadEventFired";
    return message.toObject();
}

QJsonValue Browser::call(const QString& method, const QJsonObject& parameters)
{
    QJsonObject request{{"id", ++m_lastId}, {"method", method}, {"params", parameters}};
    if (!m_session.isEmpty())
        request["sessionId"] = m_session;
    m_process.write(QJsonDocument(request).toJson(QJsonDocument::Compact) + '\0');
    QJsonValue answer;
    while (answer["id"] != m_lastId)
        answer = nextMessage();
    if (answer["error"].isObject() || answer["result"]["exceptionDetails"].isObject())
        throw std::runtime_error(QJsonDocument(answer.toObject()).toJson().toStdString());
    return answer["result"];
}

void Browser::open(const QString& path, bool runsScripts)
{
    call("Emulation.setScriptExecutionDisabled", {{"value", !runsScripts}});
    m_requests.clear();
    m_hasLoaded = false;
    call("Page.navigate", {{"url", QUrl::fromLocalFile(path).toString()}});
    while (!m_hasLoaded)
        nextMessage();
}

QJsonValue Browser::evaluate(const QString& expression)
{
    return call("Runtime.evaluate", {{"expression", expression}, {"returnByValue", true}})["result"]["value"];
}

void Browser::mouse(const QString& element, const QStringList& types)
{
    const QJsonValue middle =
        evaluate("(e => { e.scrollIntoView({block: 'center'}); const r = e.getBoundingClientRect(); "
                 "return [r.x + r.width / 2, r.y + r.height / 2]; })(" +
                 element + ")");
    for (const QString& type : types)
        call("Input.dispatchMouseEvent", {{"type", type},
                                          {"x", middle[0]},
                                          {"y", middle[1]},
                                          {"button", type == "mouseMoved" ? "none" : "left"},
                                          {"clickCount", 1}});
}

void Browser::hover(const QString& element)
{
    mouse(element, {"mouseMoved"});
}

void Browser::click(const QString& element)
{
    mouse(element, {"mouseMoved", "mousePressed", "mouseReleased"});
}

void Browser::type(const QString& text)
{
    call("Input.insertText", {{"text", text}});
}

} // namespace traceloom::test
