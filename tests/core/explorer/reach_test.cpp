#include "core/analysis/highlight/highlight_queries.h"
#include "core/analysis/highlight/highlight_search.h"
#include "core/analysis/overview/slice_facts.h"
#include "core/analysis/registry.h"
#include "core/explorer/residency.h"
#include "core/explorer/sql/first_rows.h"
#include "core/explorer/sql/query.h"
#include "core/explorer/sql/slice_list.h"
#include "tests/support/test_registry.h"
#include "tests/support/traces.h"

#include <numeric>

namespace traceloom::test {

// Ranks that are not in memory give what those in memory do.
class ReachTest : public QObject {
    Q_OBJECT

    static HighlightQuery someOperators()
    {
        return searchQuery({.text = "1", .matches = [](std::string_view text) { return mentions(text, "1"); }});
    }

    static std::vector<std::pair<int, SliceId>> walkOf(const Highlight& highlight, const Job& job, const Job& whole)
    {
        std::vector<std::pair<int, SliceId>> walk;
        std::optional<SliceRef> match = highlight.neighbour(job, std::nullopt, job.extent.start, true);
        for (std::int64_t nth = 1; nth <= highlight.count; ++nth) {
            walk.emplace_back(match.value().rank, match->slice);
            // The current slice's rank is always in memory.
            Job shown = job;
            shown.ranks[std::size_t(match->rank)].data = whole.findRank(match->rank)->data;
            if (highlight.ordinalOf(shown, *match) != nth)
                return {};
            match = highlight.neighbour(shown, match, 0, true);
        }
        return walk;
    }

    Folder m_traces;
    JobPtr m_roomy;
    JobPtr m_tight; // has only rank 2 in memory

private slots:
    void initTestCase();

    void aSearchCoversAllRanks();
    void aSearchGoesOnWhereItWas();
    void panelsAndQueriesFollowTheHighlight();
    void theSliceListCoversAllRanks();
    void onlyTheFirstRowsAreKept();
    void aSliceIsComparedWithThoseOfAllRanks();
};

TRACELOOM_TEST(ReachTest)

void ReachTest::initTestCase()
{
    for (int rank = 0; rank < 4; ++rank)
        m_traces.write(QString("%1.json").arg(rank), randomTrace(unsigned(rank), rank, 80).json());
    m_roomy = m_traces.load({.withLayouts = true});
    m_tight = withDetailOf(*m_traces.load({.withLayouts = true, .memory = 1}), std::array{2}, {});
}

void ReachTest::aSearchCoversAllRanks()
{
    const HighlightPtr expected = resolveHighlight(someOperators(), *m_roomy, {});
    const HighlightPtr found = resolveHighlight(someOperators(), *m_tight, {});
    QVERIFY(expected->count > 20);
    QCOMPARE(found->count, expected->count);
    QCOMPARE(found->unsearchedRanks, 0);
    QCOMPARE(found->extent, expected->extent);
    const auto walk = walkOf(*expected, *m_roomy, *m_roomy);
    QCOMPARE(std::ssize(walk), expected->count);
    QCOMPARE(walkOf(*found, *m_tight, *m_roomy), walk);
}

void ReachTest::aSearchGoesOnWhereItWas()
{
    const auto inMemory = [] { return Execution{.coverage = std::make_shared<Coverage>(Coverage::Reach::Memory)}; };
    HighlightSearch search(someOperators(), {});
    QCOMPARE(search.resolve(*m_tight, inMemory())->unsearchedRanks, 3);
    const Execution reading{.coverage = std::make_shared<Coverage>()};
    const std::int64_t count = search.resolve(*m_tight, reading)->count;
    QCOMPARE(reading.coverage->ranksRead.load(), 3);

    const JobPtr other = withDetailOf(*withDetailOnlyOf(*m_tight, {}), std::array{0}, {});
    const HighlightPtr again = search.resolve(*other, inMemory());
    QCOMPARE(again->count, count);
    QVERIFY(!again->ranks.at(0).flags.empty() && again->ranks.at(2).flags.empty());
}

void ReachTest::panelsAndQueriesFollowTheHighlight()
{
    const auto answersOn = [](const JobPtr& job) {
        const HighlightPtr highlight = resolveHighlight(someOperators(), *job, {});
        std::string text = rowsOf(
            runQuery("SELECT id FROM slice WHERE HIGHLIGHTED(id)", {job, {}, {}, highlight})->page(0, 1'000'000));
        for (const char* view : {"kernels", "overlap", "kernel_groups", "slice_stats", "step_times"}) {
            const Answer answer = answerOf(*findView(view), {*job, {}, {}, {}, highlight.get()});
            text += rowsOf(answer.table);
            for (const char isLit : answer.litRows(highlight.get()))
                text += isLit != 0 ? '1' : '0';
            for (const LinkedChart& chart : answer.charts) {
                const auto* bars = std::get_if<Bars>(&chart.chart);
                for (const Bar& bar : bars != nullptr ? bars->bars : std::vector<Bar>())
                    text += std::to_string(std::accumulate(bar.lit.begin(), bar.lit.end(), 0.0));
            }
        }
        return text;
    };
    QCOMPARE(answersOn(m_tight), answersOn(m_roomy));
}

void ReachTest::theSliceListCoversAllRanks()
{
    for (const SliceListing& listing : {SliceListing(),
                                        {.sortColumn = "dur", .isDescending = true},
                                        {.argKeys = {"correlation"}, .isOfHighlight = true, .sortColumn = "name"}}) {
        const auto listOn = [&](const JobPtr& job) {
            return listSlices(listing, {job, {}, {}, resolveHighlight(someOperators(), *job, {})}, {});
        };
        const SliceList expected = listOn(m_roomy);
        const SliceList found = listOn(m_tight);
        QCOMPARE(found.rowCount, expected.rowCount);
        QCOMPARE(found.argKeys, expected.argKeys);
        QCOMPARE(rowsOf(found.table->page(0, 10'000)), rowsOf(expected.table->page(0, 10'000)));
    }
}

void ReachTest::onlyTheFirstRowsAreKept()
{
    constexpr std::size_t duration = 3;
    FirstRows first(25, duration, true);
    first.columns = SliceListing().columns();
    for (const int rank : {3, 0, 2, 1})
        first.offer(*listSlices({}, {m_roomy, {.ranks = NumberSet{rank}}}, {}).table);
    QCOMPARE(rowsOf(first.page(0, 100)),
             rowsOf(listSlices({.sortColumn = "dur", .isDescending = true}, {m_roomy}, {}).table->page(0, 25)));
}

void ReachTest::aSliceIsComparedWithThoseOfAllRanks()
{
    const SliceRef slice{2, m_roomy->ranks[2].data->work.front()};
    const CallDistribution expected = sliceFacts(*m_roomy, {}, slice).calls;
    const CallDistribution found = sliceFacts(*m_tight, {}, slice).calls;
    QCOMPARE(found.stats.count, expected.stats.count);
    QCOMPARE(found.slowest, expected.slowest);
    QVERIFY(found.bins == expected.bins);
}

} // namespace traceloom::test

#include "reach_test.moc"
