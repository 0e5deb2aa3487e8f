#include "core/base/codec.h"
#include "tests/support/test_registry.h"

namespace traceloom::test {

struct EarlierRecord {
    int kept = 0;
    std::string dropped;
    TimeRange range;

    bool operator==(const EarlierRecord&) const = default;
};

auto fieldsOf(MaybeConst<EarlierRecord> auto& it)
{
    return std::tuple(Field{1, it.kept}, Field{2, it.dropped}, Field{3, it.range});
}

struct LaterRecord {
    TimeRange range;
    std::vector<EarlierRecord> added{{.kept = 7}};
    int kept = 0;

    bool operator==(const LaterRecord&) const = default;
};

auto fieldsOf(MaybeConst<LaterRecord> auto& it)
{
    return std::tuple(Field{3, it.range}, Field{4, it.added}, Field{1, it.kept});
}

class CodecTest : public QObject {
    Q_OBJECT

    using Mixed =
        std::tuple<std::int64_t, std::uint64_t, double, std::optional<bool>, std::array<TimeRange, 2>,
                   std::map<std::string, std::variant<std::monostate, int, std::string>>, std::vector<LaterRecord>>;

    const Mixed m_mixed{std::numeric_limits<std::int64_t>::min(),
                        std::numeric_limits<std::uint64_t>::max(),
                        -0.1,
                        false,
                        {TimeRange::everything(), TimeRange::nothing()},
                        {{"", {}}, {"number", -3}, {"text", "text"}},
                        {{{5, 9}, {}, 1}, {{2, 3}, {{1, "text", {-4, 4}}, {}}, -1}}};

private slots:
    void readsBackWhatItWrites();
    void itsBytesNeverChange();
    void fieldsMayComeAndGo();
    void refusesWhatIsCutShortOrPointsNowhere();
};

TRACELOOM_TEST(CodecTest)

void CodecTest::readsBackWhatItWrites()
{
    QVERIFY(Decoder(encoded(m_mixed)).take<Mixed>() == m_mixed);
    StringPool texts;
    const std::string bytes = encoded(m_mixed, &texts);
    QVERIFY(Decoder(bytes, &texts).take<Mixed>() == m_mixed);
    QCOMPARE(texts.size(), 3);
}

void CodecTest::itsBytesNeverChange()
{
    const std::vector<EarlierRecord> records{{-1, "a", {100, 101}}, {1, "", {102, 104}}};
    // The count, then the tag, the size and the values of each field, then the end.
    QCOMPARE(QByteArray::fromStdString(encoded(records)).toHex(' '),
             "02 01 02 01 02 02 03 01 61 00 03 05 c8 01 02 04 04 00");
    QCOMPARE(stableHash("a"), 0xAF63DC4C8601EC8C);
}

void CodecTest::fieldsMayComeAndGo()
{
    const std::vector<EarlierRecord> earlier{{1, "a", {10, 20}}, {2, "b", {30, 40}}};
    const std::string bytes = encoded(std::tuple(earlier, 99));
    const auto [later, after] = Decoder(bytes).take<std::tuple<std::vector<LaterRecord>, int>>();
    const std::vector<LaterRecord> expected{{.range = {10, 20}, .kept = 1}, {.range = {30, 40}, .kept = 2}};
    QVERIFY(later == expected);
    QCOMPARE(after, 99);
    const EarlierRecord back{2, "", {30, 40}};
    QVERIFY(Decoder(encoded(later.back())).take<EarlierRecord>() == back);
}

void CodecTest::refusesWhatIsCutShortOrPointsNowhere()
{
    const std::string bytes = encoded(m_mixed);
    for (std::size_t size = 0; size < bytes.size(); ++size)
        QVERIFY_THROWS_EXCEPTION(BadEncoding, Decoder(bytes.substr(0, size)).take<Mixed>());
    using Choice = std::variant<int, bool>;
    const StringPool texts;
    const std::vector<std::string> repeated{"a", "a"};
    QVERIFY_THROWS_EXCEPTION(BadEncoding, Decoder(encoded(1ULL << 60)).take<std::vector<EarlierRecord>>());
    QVERIFY_THROWS_EXCEPTION(BadEncoding, Decoder("\x02\x01").take<Choice>());
    QVERIFY_THROWS_EXCEPTION(BadEncoding, Decoder("\x01", &texts).take<std::string>());
    QVERIFY_THROWS_EXCEPTION(BadEncoding, Decoder(encoded(repeated)).take<StringPool>());
    QVERIFY_THROWS_EXCEPTION(BadEncoding, Decoder(std::string(11, '\x80')).take<int>());
}

} // namespace traceloom::test

#include "codec_test.moc"
