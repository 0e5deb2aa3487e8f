#include "tests/fuzz/fuzz_checks.h"
#include "tests/support/test_registry.h"
#include "tests/support/traces.h"

#include <QDirIterator>
#include <random>
#include <set>

namespace traceloom::test {

#ifdef __SANITIZE_THREAD__
constexpr int damageRounds = 200; // they start no thread, and each takes eighty times as long here
#else
constexpr int damageRounds = 4000;
#endif

class DamageTest : public QObject {
    Q_OBJECT

    // Three kernels, of which the second has this text.
    static ImportedTrace withEvent(const std::string& event)
    {
        return importText(Trace().kernel("before", 1000, 1000).event(event).kernel("after", 9000, 1000).json());
    }

    static std::string kernelText(const std::string& nameToken, const std::string& args);
    static std::multiset<std::string> slicesOf(const Rank& rank);

private slots:
    void mendsNames();
    void mendsArgsAtAnyDepth();
    void mendsTheHeaderAndTheFooter();
    void aCutFooterIsNotBelieved();
    void oneDiagnosticCountsAFaultAndGivesItsFirstPlace();
    void damagingOneEventChangesNoOther();
    void anEventWithoutItsBeginningLeavesTheOneBefore();
    void aHoleInAListOfArgsDoesNotEndTheEvents();
    void damageIsPlacedAtTheLastTimedEvent();
    void aGzipStreamCutAnywhereKeepsAPrefix();
    void inputPastALimitIsRefusedByName();
    void aHugeFileThatIsNoTraceIsNotReadThrough();
    void whatTheFuzzersStartFromAndFoundStillHolds();
    void aDamagedHeaderCostsNeitherTheRankNorTheEvents();
    void aRestartedWriterIsNotCountedTwice();
};

} // namespace traceloom::test

namespace traceloom::test {

TRACELOOM_TEST(DamageTest)

std::string DamageTest::kernelText(const std::string& nameToken, const std::string& args)
{
    return R"({"ph": "X", "cat": "kernel", "name": )" + nameToken +
           R"(, "pid": 0, "tid": 7, "ts": 5, "dur": 2, "args": {)" + args + "}}";
}

// Without the links between them, which do change when one is lost.
std::multiset<std::string> DamageTest::slicesOf(const Rank& rank)
{
    std::multiset<std::string> slices;
    for (SliceId slice = 0; slice < rank.size(); ++slice) {
        std::string text = std::string(rank.name(slice)) + " " + rank.tracks[rank.trackOf(slice)].thread + " " +
                           std::to_string(rank.start[slice]) + " " + std::to_string(rank.duration[slice]);
        for (const auto& [key, value] : rank.argsOf(slice))
            text.append(key).append(value);
        slices.insert(text);
    }
    return slices;
}

void DamageTest::mendsNames()
{
    const std::vector<std::array<std::string, 3>> cases{
        {R"("say "hi" twice")", R"(say "hi" twice)", "unescaped-quote"},
        {R"x("d["a", "b"] = f({"k": "v", "w": "x"})")x", R"x(d["a", "b"] = f({"k": "v", "w": "x"}))x",
         "unescaped-quote"},
        {R"("[{"a": "b"}, {"c": "d"}]")", R"([{"a": "b"}, {"c": "d"}])", "unescaped-quote"},
        {R"("5" disk")", R"(5" disk)", "unescaped-quote"},
        {R"("C:\users\me\")", R"(C:\users\me\)", "invalid-escape"},
        {"\"a\nb\x01\"", "a\nb\x01", "control-character"},
        {"\"a\xFF\xE2\"", "a\uFFFD\uFFFD", "invalid-utf8"},
        {"plain words", "plain words", "bare-word"},
        {"\"no closing quote", "no closing quote", "damaged-json"},
        {"no opening quote\"", "no opening quote", "damaged-json"}};
    for (const auto& [token, name, code] : cases) {
        const auto [rank, diagnostics, isArchive] = withEvent(kernelText(token, ""));
        QCOMPARE(rank->size(), 3U);
        QCOMPARE(rank->name(1), name);
        QCOMPARE(rank->range(1), (TimeRange{5000, 7000}));
        QCOMPARE(codesOf(diagnostics), code);
        QCOMPARE(diagnostics.front().first.time, (TimeRange{5000, 7000}));
    }
}

void DamageTest::mendsArgsAtAnyDepth()
{
    const std::vector<std::array<std::string, 3>> cases{
        {"", "null", "missing-value"},
        {"-nan", "null", "not-a-number"},
        {"[1, [Infinity], {\"x\": inf}]", "[1, [null], {\"x\": null}]", "not-a-number"},
        {"0x7f00", "0x7f00", "bare-word"},
        {"(1, 2) of them", "(1, 2) of them", "bare-word"},
        {"[[1, 2,], [],]", "[[1, 2], []]", "stray-comma"},
        {"{\"x\": [\"a\"b\", \"c\"]}", "{\"x\": [\"a\\\"b\", \"c\"]}", "unescaped-quote"},
        {"[\"\\q\"]", "[\"\\\\q\"]", "invalid-escape"},
        {"[1, 2", "[1, 2]", "damaged-json"}};
    for (const auto& [token, value, code] : cases) {
        for (const std::string& args : {"\"a\": " + token + ", \"z\": 1", "\"z\": 1, \"a\": " + token}) {
            const ImportedTrace trace = withEvent(kernelText("\"k\"", args));
            QCOMPARE(trace.rank->size(), 3U);
            QCOMPARE(trace.rank->arg(1, "a").value_or("absent"), value);
            QCOMPARE(trace.rank->arg(1, "z").value_or("absent"), "1");
            QCOMPARE(codesOf(trace.diagnostics), code);
        }
    }
}

void DamageTest::mendsTheHeaderAndTheFooter()
{
    const std::string damage = "\"path\": \"C:\\u\"x\"\", \"empty\": , \"list\": [inf,],\n\"distributedInfo\": "
                               "{\"backend\": nccl, \"rank\": 6,}";
    const std::string events = Trace(std::nullopt).kernel("k", 1, 1).json();
    for (const std::string& json :
         {"{" + damage + "," + events.substr(1), Trace(std::nullopt).kernel("k", 1, 1).member(damage).json()}) {
        const ImportedTrace trace = importText(json);
        QCOMPARE(trace.rank->info.declaredRank, 6);
        QCOMPARE(codesOf(trace.diagnostics),
                 "unescaped-quote invalid-escape missing-value bare-word not-a-number stray-comma");
    }
}

void DamageTest::aCutFooterIsNotBelieved()
{
    const std::string json =
        Trace(std::nullopt).kernel("k", 1, 1).member("\"distributedInfo\": {\"rank\": 127}").json();
    const ImportedTrace trace = importText(json.substr(0, json.find("127") + 2));
    QVERIFY(!trace.rank->info.declaredRank);
    QCOMPARE(codesOf(trace.diagnostics), "truncated-file");
}

void DamageTest::oneDiagnosticCountsAFaultAndGivesItsFirstPlace()
{
    const std::string json = Trace().op("fine", 1, 1).op("a\"b", 5, 1).op("c\"d\"", 9, 1).json();
    const std::vector<Diagnostic> diagnostics = importText(json).diagnostics;
    QCOMPARE(diagnostics.size(), 1U);
    QCOMPARE(diagnostics.front().count, 2);
    QCOMPARE(diagnostics.front().first.byte, json.find("a\"b") + 1);
    QVERIFY(diagnostics.front().first.excerpt.find("\"a\"b\"") != std::string::npos);
}

void DamageTest::anEventWithoutItsBeginningLeavesTheOneBefore()
{
    std::string json = Trace().op("first", 1000, 1000).op("second", 3000, 1000).op("third", 5000, 1000).json();
    const std::size_t begin = json.rfind('{', json.find("second"));
    json.erase(begin, json.find("\"cat\"", begin) - begin);
    const ImportedTrace trace = importText(json);
    QCOMPARE(trace.rank->start[sliceNamed(*trace.rank, "first")], 1000);
    QCOMPARE(trace.rank->start[sliceNamed(*trace.rank, "third")], 5000);
    QVERIFY(!trace.diagnostics.empty());
}

void DamageTest::damagingOneEventChangesNoOther()
{
    const std::string json = randomTrace(11, 0, 6).json();
    const std::multiset<std::string> clean = slicesOf(*importText(json).rank);
    const std::vector<std::string> junk{"\"",   "\\",  "{",   "}",  "[",      "]", ",", ":", "\n", std::string(3, '\0'),
                                        "\xC3", "inf", "\"}", "}}", "\", \"", ""};
    std::vector<TimeRange> events; // as ranges of bytes
    for (std::size_t at = json.find("{\"ph\""); at != std::string::npos; at = json.find("{\"ph\"", at + 1))
        events.push_back({Nanos(at), Nanos(json.find("}}", at)) + 2});
    std::mt19937 random(12);
    for (int round = 0; round < damageRounds; ++round) {
        const TimeRange event = events[random() % events.size()];
        const auto at = std::size_t(event.start + Nanos(random() % std::uint32_t(event.length())));
        const std::size_t removed =
            std::min<std::size_t>(random() % 3 == 0 ? random() % 12 : 0, std::size_t(event.end) - at);
        const std::string damaged = std::string(json).replace(at, removed, junk[random() % junk.size()]);
        const std::string shown = damaged.substr(std::size_t(event.start), std::size_t(event.length()) + 12);

        const ImportedTrace trace = importText(damaged);
        QVERIFY2(trace.rank && trace.rank->info.declaredRank == 0, shown.c_str());
        std::multiset<std::string> others = clean;
        others.erase(others.find(
            *slicesOf(*importText("[" + json.substr(std::size_t(event.start), std::size_t(event.length())) + "]").rank)
                 .begin()));
        const std::multiset<std::string> found = slicesOf(*trace.rank);
        QVERIFY2(std::includes(found.begin(), found.end(), others.begin(), others.end()) &&
                     found.size() <= clean.size(),
                 shown.c_str());
        const ImportedTrace inPieces = importText(damaged, {.chunkBytes = 1 + random() % 900, .sniffBytes = 64});
        QVERIFY2(dump(*inPieces.rank) == dump(*trace.rank), shown.c_str());
    }
}

void DamageTest::aHoleInAListOfArgsDoesNotEndTheEvents()
{
    const std::string event = kernelText(R"("hit")", R"("strides": [[4, 1], []], "dims": [[2, 4]], "index": 7)");
    for (std::size_t end = 2; end < event.size(); ++end) {
        const ImportedTrace trace = withEvent("{" + std::string(end - 1, '\0') + event.substr(end));
        QVERIFY2(trace.rank->strings.find("after"), event.substr(end).c_str());
        QVERIFY(!trace.diagnostics.empty());
    }
}

void DamageTest::damageIsPlacedAtTheLastTimedEvent()
{
    Trace trace;
    for (Nanos start = 1000; start <= 200'000; start += 1000)
        trace.op("timed", start, 500);
    for (int count = 0; count < 200; ++count)
        trace.event(R"({"ph": "M", "name": "process_name", "pid": 1, "args": {"name": "python"}})");
    const std::string json = trace.event("stray").op("after", 900'000, 500).json();
    for (const std::size_t chunkBytes : {300U, 1000U, 5000U, 20'000U}) {
        const std::vector<Diagnostic> diagnostics = importText(json, {.chunkBytes = chunkBytes}).diagnostics;
        QVERIFY(!diagnostics.empty());
        QCOMPARE(diagnostics.front().first.time.value_or(TimeRange()).start, 200'000);
    }
}

void DamageTest::aGzipStreamCutAnywhereKeepsAPrefix()
{
    const std::string json = randomTrace(13, 0, 8).json();
    const std::multiset<std::string> clean = slicesOf(*importText(json).rank);
    const std::string bytes = gzipped(json);
    std::size_t kept = 0;
    for (std::size_t cut = 0; cut < bytes.size(); ++cut) {
        const ImportedTrace trace = importText(bytes.substr(0, cut));
        QVERIFY(!trace.diagnostics.empty() && trace.diagnostics.front().severity != Severity::Info);
        const std::multiset<std::string> found = trace.rank ? slicesOf(*trace.rank) : std::multiset<std::string>();
        QVERIFY(std::includes(clean.begin(), clean.end(), found.begin(), found.end()));
        QVERIFY(found.size() >= std::exchange(kept, found.size()));
    }
    QCOMPARE(kept, clean.size());
}

void DamageTest::inputPastALimitIsRefusedByName()
{
    const ImportedTrace deep =
        withEvent(kernelText("\"k\"", "\"a\": " + std::string(100000, '[') + std::string(100000, ']')));
    QCOMPARE(deep.rank->size(), 2U);
    QCOMPARE(codesOf(deep.diagnostics), "nesting-too-deep");
    QCOMPARE(withEvent(kernelText("\"k\"", "\"a\": " + std::string(200, '[') + std::string(200, ']'))).rank->size(),
             3U);

    const ImportLimits limits{.chunkBytes = 1000, .valueBytes = 50000};
    for (const std::string& large : {kernelText('"' + std::string(200000, 'x') + '"', ""), std::string(200000, ' ')}) {
        const ImportedTrace trace = importText(Trace().kernel("before", 1, 1).event(large).json(), limits);
        QCOMPARE(trace.rank->size(), 1U);
        QVERIFY(trace.diagnostics.front().message.find("limit of 50.0 kB") != std::string::npos);
    }
}

void DamageTest::aHugeFileThatIsNoTraceIsNotReadThrough()
{
    struct Endless final : ByteSource {
        std::string_view start;
        std::size_t read(std::span<char> into) override
        {
            std::ranges::fill(into, '7');
            start.remove_prefix(start.copy(into.data(), into.size()));
            return into.size();
        }
    };
    for (const char* start : {"a log", "{\"weights\": [", "{\"text\": \"", "{broken"}) {
        auto source = std::make_unique<Endless>();
        source->start = start;
        QCOMPARE(codesOf(importTrace(std::move(source), "large.bin", {{.valueBytes = 100000}}).diagnostics),
                 "not-a-trace");
    }
}

void DamageTest::whatTheFuzzersStartFromAndFoundStillHolds()
{
    int inputs = 0;
    for (QDirIterator files(TRACELOOM_SOURCE_DIR "/tests/fuzz/inputs", QDir::Files, QDirIterator::Subdirectories);
         files.hasNext(); ++inputs) {
        QFile file(files.next());
        QVERIFY(file.open(QIODevice::ReadOnly));
        const std::string bytes = file.readAll().toStdString();
        QVERIFY_THROWS_NO_EXCEPTION(files.filePath().contains("/inputs/json/") ? fuzz::checkJsonReader(bytes)
                                                                               : fuzz::checkByteSources(bytes));
    }
    QVERIFY(inputs >= 9);
}

void DamageTest::aDamagedHeaderCostsNeitherTheRankNorTheEvents()
{
    const std::string json = Trace(3).kernel("a", 1, 1).kernel("b", 5, 1).json();
    for (const std::string& damaged :
         {R"({"cfg": "{"k": "v"}", )" + json.substr(1), std::string(json).erase(json.find('['), 1)}) {
        const ImportedTrace trace = importText(damaged);
        QCOMPARE(trace.rank->info.declaredRank, 3);
        QCOMPARE(trace.rank->size(), 2U);
        QCOMPARE(trace.diagnostics.at(0).severity, Severity::Warning);
    }
    QCOMPARE(codesOf(importText(std::string(json).insert(json.find("Events"), "x")).diagnostics), "unreadable-file");
}

void DamageTest::aRestartedWriterIsNotCountedTwice()
{
    const std::string json = Trace().kernel("a", 1, 1).kernel("b", 5, 1).json();
    const ImportedTrace trace = importText(json.substr(0, json.rfind("\"ts\"")) + json);
    QCOMPARE(trace.rank->size(), 1U);
    QCOMPARE(codesOf(trace.diagnostics), "second-trace");
}

} // namespace traceloom::test

#include "damage_test.moc"
