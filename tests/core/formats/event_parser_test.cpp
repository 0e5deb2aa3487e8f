#include "tests/support/test_registry.h"
#include "tests/support/traces.h"

#include <random>

namespace traceloom::test {

class EventParserTest : public QObject {
    Q_OBJECT

    static std::string outcomeOf(const std::string& text, std::size_t chunkBytes, unsigned threads)
    {
        limitThreads(threads);
        const ImportedTrace trace = importText(text, {.chunkBytes = chunkBytes});
        std::string outcome = trace.rank ? dump(*trace.rank) : "";
        for (const Diagnostic& diagnostic : trace.diagnostics)
            outcome.append(diagnostic.message).append(std::to_string(diagnostic.first.byte.value_or(0)));
        return outcome;
    }

private slots:
    void threadsChangeNothingEvenAroundDamage();
    void aLargeRankIsFinishedAlikeOnThreads();
    void anEventThatOnlyLooksRepeatedIsReadAsItIs();
    void offsetsBeyondFourGibibytesAreExact();
};

TRACELOOM_TEST(EventParserTest)

void EventParserTest::threadsChangeNothingEvenAroundDamage()
{
    std::mt19937 random(8);
    for (unsigned seed = 0; seed < 16; ++seed) {
        std::string text = randomTrace(seed, 0, 120).json();
        for (unsigned fault = 0; fault < seed % 4; ++fault)
            text[text.size() / 8 + random() % (text.size() * 3 / 4)] = "\"{}],\\\x01"[random() % 7];
        text.resize(seed % 5 == 4 ? text.size() * 9 / 10 : text.size());
        const std::string alone = outcomeOf(text, 1 << 20, 1);
        QVERIFY(alone.size() > 1000);
        QCOMPARE(outcomeOf(text, 700, 2), alone);
        QCOMPARE(outcomeOf(gzipped(text), 1500, 5), alone);
    }
}

void EventParserTest::aLargeRankIsFinishedAlikeOnThreads()
{
    const std::string text = randomTrace(3, 0, 24'000).json();
    QVERIFY(outcomeOf(text, 1 << 16, 3) == outcomeOf(text, 1 << 16, 1));
}

void EventParserTest::anEventThatOnlyLooksRepeatedIsReadAsItIs()
{
    const std::vector<std::pair<std::string, std::string>> values{{"7", "7"},
                                                                  {"-7", "-7"},
                                                                  {"1.5", "1.5"},
                                                                  {"7e2", "7e2"},
                                                                  {" 8", "8"},
                                                                  {"null", "null"},
                                                                  {"\"9\"", "9"},
                                                                  {"\"x\"", "x"},
                                                                  {"99999999999999999999", "99999999999999999999"},
                                                                  {"9223372036854775807", "9223372036854775807"},
                                                                  {"[1]", "[1]"}};
    Trace trace;
    for (int i = 0; i < 40 * std::ssize(values); ++i)
        trace.op("aten::mm", 1000 * Nanos(i), 1 + i,
                 "\"External id\":" + (i % 40 == 39 ? values[std::size_t(i / 40)].first : std::to_string(i)));
    const ImportedTrace read = importText(trace.json());
    QCOMPARE(codesOf(read.diagnostics), "");
    QCOMPARE(read.rank->size(), 40 * values.size());
    for (SliceId i = 0; i < read.rank->size(); ++i) {
        QCOMPARE(read.rank->start[i], 1000 * Nanos(i));
        QCOMPARE(read.rank->duration[i], 1 + i);
        QCOMPARE(read.rank->arg(i, "External id").value(), i % 40 == 39 ? values[i / 40].second : std::to_string(i));
    }
}

void EventParserTest::offsetsBeyondFourGibibytesAreExact()
{
    struct Endless final : ByteSource {
        std::size_t read(std::span<char> into) override { return into.size(); }
    } source;
    InputWindow window(source, {});
    std::vector<char> buffer(1 << 20);
    for (int i = 0; i < 4100; ++i)
        QCOMPARE(window.take(buffer), buffer.size());
    window.putBack("abc");
    QCOMPARE(window.offset(), (std::uint64_t(4100) << 20) - 3);
    QCOMPARE(window.view(), "abc");
}

} // namespace traceloom::test

#include "event_parser_test.moc"
