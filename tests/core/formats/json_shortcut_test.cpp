#include "core/base/text.h"
#include "core/formats/json/event_borders.h"
#include "core/formats/json/event_parser.h"
#include "core/formats/json/json_text.h"
#include "tests/support/json_events.h"
#include "tests/support/test_registry.h"
#include "tests/support/traces.h"

#include <random>

namespace traceloom::test {

class JsonShortcutTest : public QObject {
    Q_OBJECT

private slots:
    void changesNothingInGeneratedOrMutatedTraces();
    void readsRepeatsUnlessItIsTurnedOff();
    void knowsTheShapesOfAnotherRank();
    void whatSimdjsonAloneRefusesIsKeptInSilence();
    void aCutValueIsToldFromADamagedOne();
    void tokensKeepTheirText();
};

} // namespace traceloom::test

namespace traceloom::test {
namespace {

#ifdef __SANITIZE_THREAD__
constexpr unsigned shortcutSeeds = 30;
#else
constexpr unsigned shortcutSeeds = 600;
#endif

template <class List>
auto oneOf(std::mt19937& random, const List& list)
{
    return list[random() % std::size(list)];
}

// Mostly plain, and else at or past an edge of what the shortcut may take.
std::string randomValue(std::mt19937& random)
{
    static const std::vector<std::string_view> odd = split(
        "0 -0 00 007 -1 -1.5 0.5 1. .5 1.25 1.2345 1.0005 1e3 1E+2 1e999 null true [] [1] {} - +1 0x1f 1-2 \\u0031 "
        "\xC3\xA9 4000000000000000 4000000000000000.001 9999999999999999.999 12345678901234567 "
        "9223372036854775807 9223372036854775808 -9223372036854775807 -9223372036854775808 "
        "18446744073709551617 0.00000000000000000000001",
        ' ');
    if (random() % 25 == 0)
        return std::string(oneOf(random, odd));
    std::string digits(1, char('1' + random() % 9));
    for (std::size_t count = random() % 18; count > 0; --count)
        digits += char('0' + random() % 10);
    return digits;
}

// Each # becomes a value, and each ~ some decimals.
std::string repeatingTrace(std::mt19937& random)
{
    const std::array<std::string_view, 14> shapes{
        R"({"ph":"X","name":"a","pid":#,"tid":#,"ts":#~,"dur":#~})",
        R"({"ph":"X","name":"a","pid":1,"tid":"#","ts":#~,"dur":#~})",
        R"({"ph":"X","name":"a","pid":1#~, "tid": 2~,"ts":#,"tid":#})",
        R"({"pid":#,"ts":#,"tid":#})",
        R"({"ph":"X","name":"a","pid":1,"tid":2,"ts":#~,"dur":#~,"args":{"correlation":#,"n":[{"x":1},{"x":2}]}})",
        R"({"ph":"X","name":"a","pid":1,"tid":3,"ts":#~,"dur":#~,"args":{"id":#,"correlation_id":"#","size":4}})",
        R"({ "ph": "X", "cat": "c", "name": "b},{\"", "ts": "#~" , "dur": # , "tts": #, "args": { "id": -# } })",
        R"({"ph":"s","id":#,"ts":#,"bp":"e","s":"g","pid":"host"})",
        R"({"ph":"b","id":"0x#","ts":#,"id2":{"local":"#"}})",
        R"({"ph":"e","id2":{"global":#,"local":"#"},"ts":#,"bind_id":"0x1","flow_in":true})",
        R"({"ph":"i","ts":#,"ts":#,"id":#,"id":#})",
        R"({"ph":"C","args":{"correlation":#},"ts":#,"args":{"id":#}})",
        R"({"ph":"M","name":"thread_name","args":{"name":"main"}})",
        "{}"};
    const std::array chosen{oneOf(random, shapes), oneOf(random, shapes), oneOf(random, shapes)};
    std::string text = "{\"traceEvents\":[";
    for (int event = 0; event < 40; ++event) {
        for (const char c : oneOf(random, chosen)) {
            const std::array decimals{"", ".5", ".25", ".125", ".000"};
            text += c == '#' ? randomValue(random) : c == '~' ? oneOf(random, decimals) : std::string(1, c);
        }
        text += event < 39 ? ",\n" : "]}";
    }
    return text;
}

} // namespace

TRACELOOM_TEST(JsonShortcutTest)

void JsonShortcutTest::changesNothingInGeneratedOrMutatedTraces()
{
    const std::vector<std::string> idKeys{"correlation", "External id"};
    const std::string_view junk("\"\\{}[],: \n019-.e\x01\xC3\0", 19);
    const auto pool = std::make_shared<json::ParserPool>();
    std::size_t events = 0;
    std::size_t repeats = 0;
    for (unsigned seed = 0; seed < shortcutSeeds; ++seed) {
        std::mt19937 random(seed);
        std::string text = seed % 8 == 0 ? randomTrace(seed, 0, 20).json() : repeatingTrace(random);
        for (unsigned fault = 0; fault < seed % 3; ++fault)
            text.replace(random() % text.size(), random() % 2, random() % 2, oneOf(random, junk));
        text.resize(seed % 7 == 0 ? random() % text.size() : text.size());
        limitThreads(1 + seed % 2);
        const std::size_t chunkBytes = 200 + random() % 900;
        const auto keys = std::span(idKeys).first(random() % 3);
        const JsonEvents with = readJsonEvents(text, {.chunkBytes = chunkBytes, .hasJsonShortcut = true}, keys);
        const JsonEvents afterOthers =
            readJsonEvents(text, {.chunkBytes = chunkBytes, .hasJsonShortcut = true, .parsers = pool}, keys);
        QVERIFY2(afterOthers.text == with.text, text.c_str());
        const JsonEvents without = readJsonEvents(text, {.chunkBytes = chunkBytes, .hasJsonShortcut = false}, keys);
        QVERIFY2(with.text == without.text, text.c_str());
        QCOMPARE(without.repeats, 0U);
        events += with.count;
        repeats += with.repeats;
    }
    QVERIFY(repeats > events / 4);
}

void JsonShortcutTest::readsRepeatsUnlessItIsTurnedOff()
{
    Trace trace;
    for (int i = 0; i < 300; ++i)
        trace.kernel(i % 3 == 0 ? "gemm" : "relu", 1001 * Nanos(i), 7 + i, 1 + i);
    const std::string text = trace.json();
    const QByteArray setting = qgetenv("TRACELOOM_JSON_SHORTCUT");
    qunsetenv("TRACELOOM_JSON_SHORTCUT");
    QCOMPARE(readJsonEvents(text, {}).repeats, 297U); // the last event is read on its own
    qputenv("TRACELOOM_JSON_SHORTCUT", "0");
    QCOMPARE(readJsonEvents(text, {}).repeats, 0U);
    qputenv("TRACELOOM_JSON_SHORTCUT", setting);
}

void JsonShortcutTest::knowsTheShapesOfAnotherRank()
{
    const auto traceOf = [](int process, const std::string& firstName) {
        std::string text = "[";
        for (int i = 0; i < 50; ++i)
            text += R"({"ph":"X","name":")" + (i == 0 ? firstName : std::to_string(i)) + R"(","pid":)" +
                    std::to_string(process) + R"(,"tid":)" + std::to_string(process + i % 2) + R"(,"ts":1,"dur":2},)";
        return text + "{}]";
    };
    const auto pool = std::make_shared<json::ParserPool>();
    const ImportLimits together{.hasJsonShortcut = true, .parsers = pool};
    QCOMPARE(readJsonEvents(traceOf(99, "one"), together).repeats, 0U);
    const JsonEvents second = readJsonEvents(traceOf(12345, "other"), together);
    QCOMPARE(second.repeats, 48U); // all but the new one, and the last, which is read on its own
    QCOMPARE(second.text, readJsonEvents(traceOf(12345, "other"), {.hasJsonShortcut = false}).text);
}

void JsonShortcutTest::whatSimdjsonAloneRefusesIsKeptInSilence()
{
    const ImportedTrace trace = importText(Trace()
                                               .op("half \\ud83d, whole \\ud83d\\ude00", 1000, 1000,
                                                   R"("a": 007, "b": [1e999], "c": 18446744073709551617)")
                                               .json());
    QCOMPARE(codesOf(trace.diagnostics), "");
    QCOMPARE(trace.rank->name(0), "half \uFFFD, whole \U0001F600");
    QCOMPARE(trace.rank->arg(0, "a").value(), "007");
    QCOMPARE(trace.rank->arg(0, "b").value(), "[1e999]");
    QCOMPARE(trace.rank->arg(0, "c").value(), "18446744073709551617");
}

void JsonShortcutTest::aCutValueIsToldFromADamagedOne()
{
    const std::string value =
        R"({"a": [1.5e3, true, {"b\"": "\u00e9 ]"}], "c": {}, "d": ")" + std::string(1100, 'x') + "\"}";
    for (std::size_t cut = 0; cut < value.size(); ++cut)
        QCOMPARE(json::checkValue(value.substr(0, cut)).kind, json::Verdict::Incomplete);
    QCOMPARE(json::checkValue(value + ", {").end, value.size());
    for (const char* damaged : {R"({"a": "b"c", "d": 1)", R"({"a": {"b": 1}, {"c")", "[1, 2}", "[nan, []", ", 1"})
        QCOMPARE(json::checkValue(damaged).kind, json::Verdict::Damaged);
}

void JsonShortcutTest::tokensKeepTheirText()
{
    const std::string object = R"({ "t" : 1712345678901234.567 , "list":[ "a,", [1 ,2] ,{"k":"v:"} ] , "s":"x\n" })";
    QCOMPARE(json::member(object, "t"), "1712345678901234.567");
    QCOMPARE(json::textOf(json::member(object, "s")), "x\n");
    QCOMPARE(json::member(object, "k"), "");
    const std::vector<std::string_view> expected{R"("a,")", "[1 ,2]", R"({"k":"v:"})"};
    QVERIFY(json::elementsOf(json::member(object, "list")) == expected);
    QVERIFY(!json::forEachMember(R"({"a": 1 "b": 2})", [](std::string_view, std::string_view) {}));
}

} // namespace traceloom::test

#include "json_shortcut_test.moc"
