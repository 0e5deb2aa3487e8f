#include "tests/support/test_registry.h"

#include <QFileInfo>

#include <map>

namespace traceloom::test {
namespace {

auto& registeredTests()
{
    static std::map<QString, std::function<std::unique_ptr<QObject>()>> tests;
    return tests;
}

} // namespace

bool registerTest(const char* sourceFile, std::function<std::unique_ptr<QObject>()> create)
{
    return registeredTests().emplace(QFileInfo(sourceFile).baseName(), std::move(create)).second;
}

int runRegisteredTests(const QStringList& arguments)
{
    const QString wanted = arguments.value(1);
    if (!wanted.isEmpty() && !registeredTests().contains(wanted)) {
        qCritical("There is no test named %s.", qPrintable(wanted));
        return 2;
    }
    int failures = 0;
    for (const auto& [name, create] : registeredTests()) {
        if (wanted.isEmpty() || name == wanted)
            failures += QTest::qExec(create().get(), arguments.mid(0, 1) + arguments.mid(2));
    }
    return failures == 0 ? 0 : 1;
}

} // namespace traceloom::test
