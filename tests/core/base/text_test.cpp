#include "core/base/string_pool.h"
#include "core/base/text.h"
#include "tests/support/test_registry.h"
#include "tests/support/traces.h"

#include <random>

namespace traceloom::test {

class TextTest : public QObject {
    Q_OBJECT

private slots:
    void shortensKernelNames();
    void spellsOutWhatATerminalWouldObey();
    void ordersNumbersInNames();
    void poolHoldsEachStringOnce();
};

TRACELOOM_TEST(TextTest)

void TextTest::shortensKernelNames()
{
    QCOMPARE(shortName("void at::native::reduce<4, f<(int)2>>(int, float*)"), "at::native::reduce");
    QCOMPARE(shortName("auto run<T>(T)-><int>"), "run");
    QCOMPARE(shortName("Memcpy HtoD (Pinned -> Device)"), "Memcpy HtoD (Pinned -> Device)");
    QCOMPARE(shortName("plain name"), "plain name");
    QCOMPARE(shortName("<all hidden>"), "<all hidden>");
}

void TextTest::spellsOutWhatATerminalWouldObey()
{
    QCOMPARE(printable("a\x1b[31m\n\t\xC2\x9Bµ"), "a\\x1b[31m\\n\\t\\x9bµ");
    QCOMPARE(printable("\xFF\xE2\x82"), "\uFFFD\uFFFD\uFFFD");
    QCOMPARE(validUtf8("\xED\xA0\x80 \xC0\x80 😀"), "\uFFFD\uFFFD\uFFFD \uFFFD\uFFFD 😀");
}

void TextTest::ordersNumbersInNames()
{
    QVERIFY(naturalLess("w2", "w10"));
    QVERIFY(!naturalLess("w10", "w2"));
    QVERIFY(naturalLess("a/9.json", "a/010.json"));
    QVERIFY(naturalLess("w", "w1"));
}

void TextTest::poolHoldsEachStringOnce()
{
    std::mt19937 random(3);
    StringPool pool;
    std::map<std::string, StringId> plain{{"", 0}};
    for (int i = 0; i < 20'000; ++i) {
        std::string text(random() % 40, 'x');
        for (int change = 0; change < 2 && !text.empty(); ++change)
            text[random() % text.size()] = char('a' + random() % 3);
        QCOMPARE(pool.intern(text), plain.try_emplace(text, StringId(plain.size())).first->second);
    }
    for (const auto& [text, id] : plain)
        QCOMPARE(pool[id], text);
    QVERIFY(!pool.find("absent"));
}

} // namespace traceloom::test

#include "text_test.moc"
