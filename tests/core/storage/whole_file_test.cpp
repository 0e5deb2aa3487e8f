#include "core/storage/files/whole_file.h"
#include "tests/support/test_registry.h"
#include "tests/support/traces.h"

namespace traceloom::test {

class WholeFileTest : public QObject {
    Q_OBJECT

private slots:
    void keepsLinksAndPermissions();
    void namesWhyItCannotWrite();
};

TRACELOOM_TEST(WholeFileTest)

void WholeFileTest::keepsLinksAndPermissions()
{
#ifdef Q_OS_UNIX
    namespace fs = std::filesystem;
    const Folder folder;
    const fs::path file = folder.write("file", "old").toStdString();
    const fs::path link = folder.path("link").toStdString();
    constexpr fs::perms ownerOnly = fs::perms::owner_read | fs::perms::owner_write;
    fs::permissions(file, ownerOnly);
    fs::create_symlink("file", link);
    writeWholeFile(link, "new");
    QVERIFY(fs::is_symlink(link));
    QCOMPARE(readWholeFile(file), "new");
    QVERIFY(fs::status(file).permissions() == ownerOnly);
    QCOMPARE(contentsOf(folder.path()).size(), 2U);
#else
    QSKIP("It needs POSIX links and permissions.");
#endif
}

void WholeFileTest::namesWhyItCannotWrite()
{
    const Folder folder;
    const std::string path = folder.path("absent/file").toStdString();
    std::string message;
    try {
        writeWholeFile(path, "text");
    } catch (const std::runtime_error& error) {
        message = error.what();
    }
    QCOMPARE(message, path + ": Could not be written: No such file or directory.");
}

} // namespace traceloom::test

#include "whole_file_test.moc"
