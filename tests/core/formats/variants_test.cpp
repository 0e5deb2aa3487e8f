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

    static constexpr int zip = ARCHIVE_FORMAT_ZIP;
    static constexpr int tar = ARCHIVE_FORMAT_TAR_USTAR;
    static constexpr int oldTar = 0; // libarchive has no code for it
    static constexpr std::array otherFilters{ARCHIVE_FILTER_XZ,    ARCHIVE_FILTER_LZMA, ARCHIVE_FILTER_LZIP,
                                             ARCHIVE_FILTER_BZIP2, ARCHIVE_FILTER_LZ4,  ARCHIVE_FILTER_COMPRESS};

    static std::string compressed(const std::string& text, int filter)
    {
        return archiveOf({{"", text}}, ARCHIVE_FORMAT_RAW, filter);
    }

    static std::string archiveOf(const std::map<std::string, std::string>& files, int format,
                                 int filter = ARCHIVE_FILTER_NONE)
    {
        std::string bytes(1 << 22, ' ');
        std::size_t size = 0;
        archive* writer = archive_write_new();
        format == oldTar ? archive_write_set_format_v7tar(writer) : archive_write_set_format(writer, format);
        archive_write_add_filter(writer, filter);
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
    void aGzipHeaderMayLieAcrossReads();
    void otherCompressionsAreReadOrReported();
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

void VariantsTest::aGzipHeaderMayLieAcrossReads()
{
    struct SplitSource final : ByteSource {
        std::string_view first, second;
        std::size_t read(std::span<char> into) override
        {
            std::string_view& part = first.empty() ? second : first;
            const std::size_t count = part.copy(into.data(), into.size());
            part.remove_prefix(count);
            return count;
        }
    };
    const auto crcOf = [](std::string_view bytes) {
        std::uint32_t crc = ~0U;
        for (const unsigned char byte : bytes) {
            crc ^= byte;
            for (int bit = 0; bit < 8; ++bit)
                crc = (crc >> 1) ^ ((crc & 1) * 0xEDB88320);
        }
        return ~crc;
    };
    const auto memberOf = [&](std::string_view text, int flags) {
        const std::string plain = gzipped(text);
        std::string header = plain.substr(0, 10);
        header[3] = char(flags);
        header += (flags & 4) != 0 ? std::string("\6\0BC\2\0\0x", 8) : "";
        header += (flags & 8) != 0 ? std::string("name.json\0", 10) : "";
        header += (flags & 16) != 0 ? std::string("a comment\0", 10) : "";
        header += (flags & 2) != 0 ? std::string{char(crcOf(header)), char(crcOf(header) >> 8)} : "";
        return header + plain.substr(10);
    };
    const auto contentOf = [](ByteSourcePtr source) {
        source = decoded(std::move(source));
        InputWindow window(*source, {});
        window.fillWhole();
        return std::string(window.view()) + window.fault();
    };
    for (int flags = 0; flags < 32; flags += 2) {
        const std::string first = memberOf("the first member, ", flags);
        const std::string bytes = first + memberOf("", 30 - flags) + memberOf("and the last", flags);
        for (std::size_t split = 1; split < bytes.size(); ++split) {
            auto source = std::make_unique<SplitSource>();
            source->first = std::string_view(bytes).substr(0, split);
            source->second = std::string_view(bytes).substr(split);
            QCOMPARE(contentOf(std::move(source)), "the first member, and the last");
            QCOMPARE(contentOf(std::make_unique<TextSource>(bytes, split)), "the first member, and the last");
        }
        for (std::size_t cut = 1; cut < first.size(); ++cut)
            QVERIFY(contentOf(openBytes(first + first.substr(0, cut))).ends_with("the gzip stream is cut short"));
    }
}

void VariantsTest::otherCompressionsAreReadOrReported()
{
    const std::string json = randomTrace(23).json();
    const std::string expected = dump(*importText(json).rank);
    std::vector<std::string> files{gzipped(compressed(json, ARCHIVE_FILTER_XZ)),
                                   compressed(gzipped(json), ARCHIVE_FILTER_XZ)};
    for (const int filter : otherFilters)
        files.push_back(compressed(json, filter));
    for (const int filter : {ARCHIVE_FILTER_XZ, ARCHIVE_FILTER_BZIP2, ARCHIVE_FILTER_LZ4})
        files.push_back(compressed(json.substr(0, 500), filter) + compressed(json.substr(500), filter));
    for (const std::string& bytes : files) {
        const ImportedTrace whole = importTrace(std::make_unique<TextSource>(bytes, 7), "trace");
        QCOMPARE(codesOf(whole.diagnostics), "");
        QCOMPARE(dump(*whole.rank), expected);
        const ImportedTrace cut = importText(bytes.substr(0, bytes.size() / 2));
        QVERIFY(!cut.diagnostics.empty() && cut.diagnostics.front().severity != Severity::Info);
    }
    QCOMPARE(codesOf(importTrace(openBytes(compressed("", ARCHIVE_FILTER_XZ)), "a.json.xz").diagnostics),
             "unreadable-file");
    QCOMPARE(codesOf(importTrace(openBytes(compressed("a log", ARCHIVE_FILTER_XZ)), "log.xz").diagnostics),
             "not-a-trace");
    QVERIFY(!importText(std::string(2048, '\0')).isArchive);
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
         {archiveOf(files, zip), gzipped(archiveOf(files, tar)), zstdOf(archiveOf(files, tar)),
          archiveOf(files, oldTar), archiveOf(files, oldTar, ARCHIVE_FILTER_BZIP2),
          archiveOf(files, tar, ARCHIVE_FILTER_XZ), archiveOf(files, tar, ARCHIVE_FILTER_LZ4)}) {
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
        archiveOf({{"a.json", randomTrace(1, 0).json()}, {"b.json", randomTrace(2, 1).json()}}, tar);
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
    for (const QString& path : {folder.path("all"), folder.write("all.zip", archiveOf(files, zip))}) {
        const JobPtr job = loadPath(path);
        QCOMPARE(codesOf(job->diagnostics), "several-runs");
        QVERIFY(job->diagnostics.front().message.find("“base” (2 traces) and “tuned” (1 trace)") != std::string::npos);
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
    folder.write("model.pt", archiveOf({{"data.pkl", "weights"}}, zip));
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
