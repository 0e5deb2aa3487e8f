#include "core/analysis/registry.h"
#include "core/base/sequence_match.h"
#include "core/base/text.h"
#include "tests/support/side_files.h"
#include "tests/support/test_registry.h"

namespace traceloom::test {

class SideFilesTest : public QObject {
    Q_OBJECT

    static JobPtr loadBeside(std::string_view text)
    {
        const Folder folder;
        folder.write("trace.json", traceOfThoseOperators().json());
        folder.write("other.json", text);
        return folder.load();
    }

private slots:
    void bothLayoutsLinkByRecordId();
    void otherCountsLinkByOrder();
    void anotherRunLinksNothingAndSaysSo();
    void tensorsLeadToTheirMakersAndUsers();
    void aCutExecutionTraceKeepsItsNodes();
    void aNodeWithRawBytesOrBareNumbersIsKept();
    void memoryRowsBecomePoints();
    void sequencesMatchAsLongAsAPlainSearchFinds();
};

TRACELOOM_TEST(SideFilesTest)

void SideFilesTest::bothLayoutsLinkByRecordId()
{
    for (const bool hasAttributes : {false, true}) {
        const JobPtr job = loadBeside(executionTraceText(hasAttributes));
        QCOMPARE(codesOf(job->diagnostics), "");
        QVERIFY(mentions(rowsOf(runAnalysis("execution_trace_summary", *job)), ",6,4,0,100,"));
        QCOMPARE(rowsOf(runAnalysis("execution_trace_links", *job)),
                 "0,1,aten::empty,3,1\n0,2,aten::linear,4,5\n0,3,aten::mm,5,3\n0,4,aten::relu,6,2\n");
    }
}

void SideFilesTest::otherCountsLinkByOrder()
{
    const JobPtr job = loadBeside(executionTraceText(true, 2));
    QVERIFY(rowsOf(runAnalysis("execution_trace_links", *job)).ends_with("0,5,aten::relu,6,2\n"));
    QCOMPARE(job->executionFiles.front().links->bySlice.size(), 4U);
}

void SideFilesTest::anotherRunLinksNothingAndSaysSo()
{
    const QString otherOperators =
        QString::fromStdString(executionTraceText(true)).replace("aten::linear", "aten::conv");
    for (const std::string& text : {executionTraceText(true, 1, 555), otherOperators.toStdString()}) {
        const JobPtr job = loadBeside(text);
        QCOMPARE(codesOf(job->diagnostics), "unlinked-execution-trace");
        QCOMPARE(rowsOf(runAnalysis("execution_trace_links", *job)), "");
    }
}

void SideFilesTest::tensorsLeadToTheirMakersAndUsers()
{
    using Flow = std::vector<std::vector<NodeId>>;
    const JobPtr job = loadBeside(executionTraceText(false));
    const ExecutionTrace& trace = *job->executionFiles.front().trace;
    QCOMPARE(trace.name(3), "aten::linear");
    QCOMPARE(trace.dataFlowOf(2), (Flow{{3}, {}}));
    QCOMPARE(trace.dataFlowOf(3), (Flow{{2}, {}, {5}, {}}));
    QCOMPARE(trace.dataFlowOf(5), (Flow{{3}, {}, {}, {}}));
    QCOMPARE(trace.childrenOf(1).size(), 3U);
}

void SideFilesTest::aCutExecutionTraceKeepsItsNodes()
{
    const std::string text = executionTraceText(true);
    const JobPtr job = loadBeside(text.substr(0, text.find("aten::relu")));
    QCOMPARE(codesOf(job->diagnostics), "truncated-file");
    QCOMPARE(job->executionFiles.front().links->bySlice.size(), 3U);
    for (std::size_t length = 0; length < text.size(); length += 7) {
        const ImportedFile file = importFile(std::make_unique<TextSource>(text.substr(0, length), 5), "et.json");
        QVERIFY(!file.diagnostics.empty() || length > text.rfind(']'));
    }
}

void SideFilesTest::aNodeWithRawBytesOrBareNumbersIsKept()
{
    for (const char* member : {"\"note\": \"a\tb\xFF\", ", "\"limit\": -inf, "}) {
        std::string text = executionTraceText(false);
        text.insert(text.find('{', text.find("\"nodes\"")) + 1, member);
        const Folder folder;
        folder.write("et.json", text);
        folder.write("trace.json", traceOfThoseOperators().json());
        QCOMPARE(codesOf(folder.load()->diagnostics), "");
    }
}

void SideFilesTest::memoryRowsBecomePoints()
{
    const Folder folder;
    folder.write(
        "memory.raw.json.gz",
        gzipped("[[-1, 1, 100, 0], [-1, 1, 50, 1], [2000000005000, 2, 900, 4], [2000000005000, 4, -600, 4], [1, 2], "
                "[2000000008000, 2, 70, 5], [2000000009000, 4, -300, 4]]"));
    const JobPtr job = folder.load();
    QCOMPARE(codesOf(job->diagnostics), "invalid-record");
    QVERIFY(rowsOf(runAnalysis("memory_timeline", *job)).starts_with("4,4,520,3,220,"));
    QVERIFY(mentions(rowsOf(runAnalysis("memory_categories", *job)), "activation,0,300,0,300,"));
    QCOMPARE(codesOf(importText("[[1, 2, 3, 4]]").diagnostics), "not-a-trace");
}

void SideFilesTest::sequencesMatchAsLongAsAPlainSearchFinds()
{
    for (unsigned seed = 0; seed < 300; ++seed) {
        std::mt19937 random(seed);
        std::vector<std::uint32_t> a(random() % 25);
        std::vector<std::uint32_t> b(random() % 25);
        for (auto* sequence : {&a, &b})
            std::ranges::generate(*sequence, [&] { return random() % 3; });
        std::vector longest(a.size() + 1, std::vector<std::size_t>(b.size() + 1));
        for (std::size_t i = 0; i < a.size(); ++i) {
            for (std::size_t j = 0; j < b.size(); ++j)
                longest[i + 1][j + 1] =
                    a[i] == b[j] ? longest[i][j] + 1 : std::max(longest[i][j + 1], longest[i + 1][j]);
        }
        const auto matches = matchSequences(a, b);
        QCOMPARE(matches.size(), longest.back().back());
        for (std::size_t i = 0; i < matches.size(); ++i) {
            QCOMPARE(a[matches[i].first], b[matches[i].second]);
            QVERIFY(i == 0 || (matches[i - 1].first < matches[i].first && matches[i - 1].second < matches[i].second));
        }
    }
}

} // namespace traceloom::test

#include "side_files_test.moc"
