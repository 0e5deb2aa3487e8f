#pragma once

#include <QTest>

#include <functional>
#include <memory>

namespace traceloom::test {

// Files a test class under the name of its source file.
bool registerTest(const char* sourceFile, std::function<std::unique_ptr<QObject>()> create);

template <class Test>
bool registerTest(const char* sourceFile)
{
    return registerTest(sourceFile, [] { return std::make_unique<Test>(); });
}

// Runs the test that the first argument names, passing the rest on to Qt Test; with no arguments, all.
int runRegisteredTests(const QStringList& arguments);

} // namespace traceloom::test

#define TRACELOOM_TEST(Class) const bool isRegistered##Class = ::traceloom::test::registerTest<Class>(__FILE__);

namespace QTest {

template <>
inline char* toString(const std::string& text)
{
    return qstrdup(text.c_str());
}

template <>
inline char* toString(const std::string_view& text)
{
    return qstrdup(std::string(text).c_str());
}

} // namespace QTest
