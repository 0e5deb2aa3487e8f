#include "core/analysis/registry.h"
#include "tests/support/test_registry.h"
#include "tests/support/traces.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QRegularExpression>
#include <archive.h>
#include <archive_entry.h>
#include <zstd.h>

namespace traceloom::test {

class VariantsTest : public QObject {
    Q_OBJECT

    static std::string zstdOf(std::string_view text)
    {
        std::string frame(ZSTD_compressBound(text.size()), ' ');
        frame.resize(ZSTD_compress(frame.data(), frame.size(), text.data(), text.size(), 1));
        return frame;
    }

    static std::string utf16Of(const std::string& text, bool isBigEndian)
    {
        std::string bytes;
        for (const QChar unit : QString::fromStdString(text))
            bytes += isBigEndian ? std::string{char(unit.row()), char(unit.cell())}
                                 : std::string{char(unit.cell()), char(unit.row())};
        return bytes;
    }

    static std::string archiveOf(const std::map<std::string, std::string>& files, bool isZip)
    {
        std::string bytes(1 << 22, ' ');
        std::size_t size = 0;
        archive* writer = archive_write_new();
        isZip ? archive_write_set_format_zip(writer) : archive_write_set_format_ustar(writer);
        archive_write_open_memory(writer, bytes.data(), bytes.size(), &size);
        for (const auto& [name, content] : files) {
            archive_entry* entry = archive_entry_new();
            archive_entry_set_pathname(entry, name.c_str());
            archive_entry_set_filetype(entry, AE_IFREG);
            archive_entry_set_size(entry, la_int64_t(content.size()));
            archive_write_header(writer, entry);
            archive_write_data(writer, content.data(), content.size());
            archive_entry_free(entry);
        }
        archive_write_free(writer);
        return bytes.substr(0, size);
    }

private slots:
    void everyWayOfSavingGivesTheSameResult();
    void aCutZstdStreamIsReported();
    void anArchiveOpensLikeItsFolder();
    void aCutArchiveKeepsItsFirstMembers();
    void differentRunsAreNamedAndCanBeOpenedAlone();
    void unnumberedRunsAreToldByTheirTime();
    void bystandersInAFolderRaiseNoWarning();
    void aCopyBesideItsOriginalCountsOnce();
    void aFolderNamedLikeARankDoesNotMergeRanks();
};

} // namespace traceloom::test

namespace traceloom::test {

TRACELOOM_TEST(VariantsTest)

void VariantsTest::everyWayOfSavingGivesTheSameResult()
{
    Trace trace = randomTrace(21, 3, 20);
    const std::string json =
        trace.op("µ😀", 2000, 7, "\"Input Dims\": [[1, 2], []]").member("\"baseTimeNanoseconds\": 1000").json();
    const QString text = QString::fromStdString(json);
    const std::string mark = "\xEF\xBB\xBF";
    const QJsonDocument document = QJsonDocument::fromJson(text.toUtf8());
    const std::vector<std::string> variants{
        mark + json,
        QString(text).replace("\n", "\r\n").toStdString(),
        utf16Of(mark + json, false),
        utf16Of(mark + json, true),
        utf16Of(json, false),
        document.toJson(QJsonDocument::Compact).toStdString(), // these two also sort the keys
        document.toJson(QJsonDocument::Indented).toStdString(),
        QString(text).replace(QRegularExpression(": ([0-9.]+)"), ": \"\\1\"").toStdString(),
        gzipped(gzipped(json)),
        gzipped(utf16Of(mark + json, false)),
        zstdOf(json.substr(0, 500)) + zstdOf(json.substr(500))};
    const std::string expected = dump(*importText(json).rank);
    for (const std::string& variant : variants) {
        const Folder folder;
        folder.write("läuft gut/trace 一.JSON.GZ", variant);
        const JobPtr job = folder.load();
        QCOMPARE(job->ranks.size(), 1U);
        QCOMPARE(job->ranks.front().number, 3);
        QCOMPARE(dump(*job->ranks.front().data), expected);
        QCOMPARE(codesOf(job->diagnostics), "missing-ranks");
    }
}

void VariantsTest::aCutZstdStreamIsReported()
{
    const std::string json = randomTrace(22).json();
    const ImportedTrace trace = importText(zstdOf(json.substr(0, 9000)) + zstdOf(json.substr(9000)).substr(0, 50));
    QVERIFY(trace.rank->size() > 30);
    QVERIFY(trace.diagnostics.front().message.find("zstd stream is cut short") != std::string::npos);
}

void VariantsTest::anArchiveOpensLikeItsFolder()
{
    const std::map<std::string, std::string> files{{"./job/w10.json.gz", gzipped(randomTrace(1, 1).json())},
                                                   {"job/w2.json", randomTrace(2, 0).json()},
                                                   {"job/._w2.json", "a resource fork"}};
    const Folder unpacked;
    for (const auto& [name, content] : files)
        unpacked.write(QString::fromStdString(name), content);
    const std::string expected = rowsOf(runAnalysis("slice_stats", *unpacked.load()));
    for (const std::string& bytes :
         {archiveOf(files, true), gzipped(archiveOf(files, false)), zstdOf(archiveOf(files, false))}) {
        const Folder folder;
        const JobPtr job = loadPath(folder.write("packed", bytes));
        QCOMPARE(rowsOf(runAnalysis("slice_stats", *job)), expected);
        QCOMPARE(codesOf(job->diagnostics), codesOf(unpacked.load()->diagnostics));
        QCOMPARE(codesOf(folder.load()->diagnostics), "not-a-trace no-traces");
    }
}

void VariantsTest::aCutArchiveKeepsItsFirstMembers()
{
    const Folder folder;
    const std::string bytes =
        archiveOf({{"a.json", randomTrace(1, 0).json()}, {"b.json", randomTrace(2, 1).json()}}, false);
    const JobPtr job = loadPath(folder.write("cut.tar", bytes.substr(0, bytes.size() * 3 / 4)));
    QCOMPARE(job->ranks.front().data->size(), importText(randomTrace(1, 0).json()).rank->size());
    QVERIFY(std::ranges::count(job->diagnostics, Severity::Error, &Diagnostic::severity) > 0);
}

void VariantsTest::differentRunsAreNamedAndCanBeOpenedAlone()
{
    const auto rank = [](int number) { return Trace(number).kernel("k", 1, 1).json(); };
    const std::map<std::string, std::string> files{
        {"all/base/node0/a.json", rank(0)}, {"all/base/node1/a.json", rank(1)}, {"all/tuned/a.json", rank(0)}};
    const Folder folder;
    for (const auto& [name, content] : files)
        folder.write(QString::fromStdString(name), content);
    for (const QString& path : {folder.path("all"), folder.write("all.zip", archiveOf(files, true))}) {
        const JobPtr job = loadPath(path);
        QCOMPARE(codesOf(job->diagnostics), "several-runs");
        QVERIFY(job->diagnostics.front().message.find("“base” (2 traces), “tuned” (1 trace)") != std::string::npos);
        const JobPtr alone = loadPath(QString::fromStdString(job->runs.front().paths.front()));
        QCOMPARE(alone->ranks.size(), 2U);
        QCOMPARE(codesOf(alone->diagnostics), "");
    }
}

void VariantsTest::unnumberedRunsAreToldByTheirTime()
{
    const Folder folder;
    folder.write("a/t.json", Trace(std::nullopt).kernel("k", 1, 1000).json());
    folder.write("b/t.json", Trace(std::nullopt).kernel("k", 500, 1000).json());
    QVERIFY(folder.load()->runs.empty());
    folder.write("b/t.json", Trace(std::nullopt).kernel("k", Nanos(6e10), 1000).json());
    QCOMPARE(folder.load()->runs.size(), 2U);
}

void VariantsTest::bystandersInAFolderRaiseNoWarning()
{
    const Folder folder;
    folder.write("trace.json", Trace().kernel("k", 1, 1).json());
    folder.write(".lock", "");
    folder.write("config.json", "// a comment\n{}");
    folder.write("metrics.jsonl", "{\"loss\": 1}\n{\"loss\": 2}\n");
    folder.write("model.pt", archiveOf({{"data.pkl", "weights"}}, true));
    QVERIFY(QFile::link(folder.path("loop"), folder.path("loop")));
    const JobPtr job = folder.load();
    QCOMPARE(job->ranks.size(), 1U);
    QCOMPARE(std::ranges::count(job->diagnostics, Severity::Info, &Diagnostic::severity), std::ssize(job->diagnostics));
}

void VariantsTest::aCopyBesideItsOriginalCountsOnce()
{
    const Folder folder;
    const std::string json = Trace().kernel("k", 1, 1).json();
    folder.write("t.json", json);
    folder.write("t.json.gz", gzipped(json));
    QCOMPARE(folder.load()->sliceCount(), 1);
    QCOMPARE(codesOf(folder.load()->diagnostics), "duplicate-capture");
}

void VariantsTest::aFolderNamedLikeARankDoesNotMergeRanks()
{
    const Folder folder;
    folder.write("lora_rank16/a.json", Trace(std::nullopt).kernel("k", 1, 9).json());
    folder.write("lora_rank16/b.json", Trace(std::nullopt).kernel("k", 2, 9).json());
    QCOMPARE(folder.load()->ranks.back().number, 1);
}

} // namespace traceloom::test

#include "variants_test.moc"
