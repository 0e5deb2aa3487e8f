#include "core/base/format.h"
#include "core/base/number_set.h"
#include "tests/support/test_registry.h"
#include "tests/support/traces.h"

#include <random>
#include <set>

namespace traceloom::test {

class NumbersTest : public QObject {
    Q_OBJECT

private slots:
    void parsesMicrosecondsExactly();
    void refusesWhatIsNoTime();
    void readsBackWhatItWrites();
    void durationsNeedTheirUnit();
    void formatsForPeople();
    void numberSetsParse();
    void numberSetsAgreeWithAPlainSet();
};

TRACELOOM_TEST(NumbersTest)

void NumbersTest::parsesMicrosecondsExactly()
{
    QCOMPARE(parseDecimal("1712195495505582.988", 3), 1712195495505582988);
    QCOMPARE(parseDecimal("1623212388426902", 3), 1623212388426902000);
    QCOMPARE(parseDecimal("1.28", 3), 1280);
    QCOMPARE(parseDecimal("-0.001", 3), -1);
    QCOMPARE(parseDecimal("1.5e+3", 3), 1500000);
    QCOMPARE(parseDecimal("1e-3", 3), 1);
    QCOMPARE(parseDecimal("1.2799999999", 3), 1280);
    QCOMPARE(parseDecimal("0.0004", 3), 0);
}

void NumbersTest::refusesWhatIsNoTime()
{
    for (const char* text :
         {"", "-", ".", "nan", "1.2.3", "12x.000", "1e", "1e999", "9999999999999999", "1234567:.000"})
        QVERIFY2(!parseDecimal(text, 3), text);
}

void NumbersTest::readsBackWhatItWrites()
{
    std::mt19937_64 random(1);
    for (int i = 0; i < 20'000; ++i) {
        const auto time = Nanos((random() % std::uint64_t(maxTime)) >> (random() % 62)) * (i % 5 == 0 ? -1 : 1);
        QCOMPARE(parseDecimal(formatScaled(time, 3), 3), time);
        QCOMPARE(parseDuration(formatExactDuration(time)), time);
    }
}

void NumbersTest::durationsNeedTheirUnit()
{
    QCOMPARE(parseDuration("1.5s"), 1'500'000'000);
    QCOMPARE(parseDuration("250us"), 250'000);
    QCOMPARE(parseDuration("0"), 0);
    QVERIFY(!parseDuration("10"));
    QVERIFY(!parseDuration("10m"));
}

void NumbersTest::formatsForPeople()
{
    QCOMPARE(formatDuration(12'400'317), "12.40 ms");
    QCOMPARE(formatDuration(999), "999 ns");
    QCOMPARE(formatDuration(999'999), "1.000 ms");
    QCOMPARE(formatDuration(99'999), "100.0 µs");
    QCOMPARE(formatExactDuration(12'400'317), "12.400317 ms");
    QCOMPARE(formatCount(-1'234'567), "-1,234,567");
    QCOMPARE(formatBytes(955e6), "955 MB");
    QCOMPARE(formatPercent(0.01), "< 0.1 %");
    QCOMPARE(counted(1024, "rank"), "1,024 ranks");
    QCOMPARE(roundStep(201), 500);
}

void NumbersTest::numberSetsParse()
{
    QCOMPARE(NumberSet::parse("4-7, 0,5,8")->toString(), "0,4-8");
    for (const char* text : {"", "3-1", "1-", "-1", "1,,2", "a", "1-2-3"})
        QVERIFY2(!NumberSet::parse(text), text);
}

void NumbersTest::numberSetsAgreeWithAPlainSet()
{
    std::mt19937 random(2);
    for (int round = 0; round < 100; ++round) {
        NumberSet runs;
        std::set<int> plain;
        for (int i = 0; i < 8; ++i) {
            const int first = int(random() % 50);
            const int last = first + int(random() % 6);
            runs.insert(first, last);
            for (int number = first; number <= last; ++number)
                plain.insert(number);
        }
        for (int number = -1; number < 60; ++number)
            QCOMPARE(runs.contains(number), plain.contains(number));
        QVERIFY(NumberSet::parse(runs.toString()) == runs);
    }
}

} // namespace traceloom::test

#include "numbers_test.moc"
