#include "core/base/codec.h"
#include "core/base/packed_column.h"
#include "tests/support/test_registry.h"

#include <random>

namespace traceloom::test {
namespace {

struct Reading {
    std::uint32_t id = 0;
    std::optional<std::int64_t> count;
    double value = 0;

    bool operator==(const Reading&) const = default;
    static constexpr auto packedMembers() { return std::tuple(&Reading::id, &Reading::count, &Reading::value); }
};

// Runs of values around one base, with distances of any width.
std::vector<std::int64_t> integersOfAllWidths(std::mt19937_64& random, std::size_t count)
{
    std::vector<std::int64_t> values;
    while (values.size() < count) {
        const std::uint64_t base = random();
        const std::uint64_t mask = random() % 9 == 0 ? 0 : ~std::uint64_t(0) >> random() % 64;
        for (std::size_t left = random() % 200; left > 0 && values.size() < count; --left)
            values.push_back(std::int64_t(base + (random() & mask)));
    }
    return values;
}

} // namespace

class PackedColumnTest : public QObject {
    Q_OBJECT

private slots:
    void agreesWithAVectorUnderAnyChanges();
    void scansAnyStretch();
    void keepsEveryMemberOfAStruct();
    void valuesThatAreAlikeTakeLittleRoom();
    void isStoredAsItIsAndCheckedWhenRead();
    void movesToATemporaryFileOverTheLimit();
};

TRACELOOM_TEST(PackedColumnTest)

void PackedColumnTest::agreesWithAVectorUnderAnyChanges()
{
    std::mt19937_64 random(1);
    for (const std::size_t count : {1U, 63U, 64U, 65U, 128U, 1000U, 5000U}) {
        std::vector<std::int64_t> plain;
        PackedColumn<std::int64_t> column;
        std::vector<std::pair<PackedColumn<std::int64_t>, std::vector<std::int64_t>>> copies;
        for (const std::int64_t value : integersOfAllWidths(random, count)) {
            plain.push_back(value);
            column.push_back(value);
            if (const std::size_t place = random() % plain.size(); random() % 10 == 0)
                column.set(place, plain[place] = random() % 2 == 0 ? plain[place] ^ 1 : std::int64_t(random()));
            if (random() % 300 == 0)
                column.seal();
            if (random() % 200 == 0)
                copies.emplace_back(column, plain);
        }
        QVERIFY(std::ranges::equal(column, plain));
        column.seal();
        QVERIFY(std::ranges::equal(column, plain));
        for (const auto& [copy, expected] : copies)
            QVERIFY(std::ranges::equal(copy, expected));
    }
}

void PackedColumnTest::scansAnyStretch()
{
    std::mt19937_64 random(2);
    const std::vector<std::int64_t> plain = integersOfAllWidths(random, 700);
    const PackedColumn<std::int64_t> column(plain);
    for (int round = 0; round < 200; ++round) {
        std::size_t next = random() % 701;
        const std::size_t end = next + random() % (701 - next);
        bool agrees = true;
        const auto check = [&](std::size_t place, std::int64_t value) {
            agrees &= place == next++ && value == plain[place];
        };
        scanColumns(next, end, check, column);
        QVERIFY(agrees && next == end);
    }
}

void PackedColumnTest::keepsEveryMemberOfAStruct()
{
    const std::vector<Reading> plain{{7, std::nullopt, 0.1}, {~0U, -5, -3e300}, {1U << 31, 0, 4096}};
    PackedColumn<Reading> column(plain);
    QVERIFY(std::ranges::equal(column, plain));
    column.sortBy(&Reading::value);
    column.changeEach([](Reading& own) { own.count = own.count.value_or(9); });
    QVERIFY(std::ranges::equal(column, std::array{plain[1], Reading{7, 9, 0.1}, plain[2]}));
}

void PackedColumnTest::valuesThatAreAlikeTakeLittleRoom()
{
    PackedColumn<std::int64_t> times;
    PackedColumn<std::uint32_t> idsOrNone;
    PackedColumn<double> wholeNumbers;
    for (std::uint32_t i = 0; i < 6400; ++i) {
        times.push_back(1'700'000'000'000'000'000 + 1000 * std::int64_t(i));
        idsOrNone.push_back(i % 3 == 0 ? ~0U : i % 200);
        wholeNumbers.push_back(i % 16);
    }
    times.set(70, 0);
    times.set(70, times[69]);
    times.seal();
    idsOrNone.seal();
    wholeNumbers.seal();
    QCOMPARE(bytesOf(times), 6400 * 2 + 1600);
    QCOMPARE(bytesOf(idsOrNone), 6400 + 1600);
    QCOMPARE(bytesOf(wholeNumbers), 6400 * 2 + 1600);
}

void PackedColumnTest::isStoredAsItIsAndCheckedWhenRead()
{
    std::mt19937_64 random(3);
    const PackedColumn<std::int64_t> column(integersOfAllWidths(random, 300));
    QCOMPARE(encoded(column), encoded(std::vector(column.begin(), column.end())));

    const PackedIntegers::Stored stored = column.parts.front().stored();
    QCOMPARE(PackedIntegers::of(stored).value()[299], column.back());
    PackedIntegers::Stored wrong = stored;
    wrong.words.values = wrong.words.values.first(wrong.words.values.size() - 1);
    QVERIFY(!PackedIntegers::of(wrong));
    wrong = stored;
    wrong.size = 321;
    QVERIFY(!PackedIntegers::of(wrong));
    for (const PackedIntegers::Block block : {PackedIntegers::Block{0, 0, 9}, {0, -1, 1}, {0, 1 << 30, 0}}) {
        const std::array blocks{block};
        QVERIFY(!PackedIntegers::of({1, {blocks}, stored.words}));
    }
}

void PackedColumnTest::movesToATemporaryFileOverTheLimit()
{
    if (residentBytes() == 0)
        QSKIP("Only Linux has that.");
    std::mt19937_64 random(4);
    const std::vector<std::int64_t> plain = integersOfAllWidths(random, 200'000);
    {
        PackedColumn<std::int64_t> column;
        for (const std::int64_t value : plain) {
            column.push_back(value);
            if (column.size() == 50'000) {
                QCOMPARE(spilledBytes(), 0);
                limitResidentMemory(1000);
            }
        }
        column.seal();
        limitResidentMemory(0);
        QVERIFY(spilledBytes() >= bytesOf(column));
        QVERIFY(std::ranges::equal(column, plain));
    }
    QCOMPARE(spilledBytes(), 0);
}

} // namespace traceloom::test

#include "packed_column_test.moc"
